//! The numbers that RDB is made of.

use crc_fast::CrcAlgorithm;

use super::{Fault, Result};

pub const CHECKSUM: CrcAlgorithm = CrcAlgorithm::Crc64Redis;

/// A checksum that is being worked out.
pub type Checksum = crc_fast::Digest;

/// A version of the format. Each is named after the first release that wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u16);

impl Version {
    /// The first with a checksum.
    const REDIS_2_6: Self = Self(5);
    pub const REDIS_5: Self = Self(9);
    pub const REDIS_7: Self = Self(10);
    pub const REDIS_7_2: Self = Self(11);
    pub const REDIS_7_4: Self = Self(12);
    pub const REDIS_8_6: Self = Self(13);
    pub const REDIS_8_8: Self = Self(14);
    /// The two share versions up to 11. After that, they give the same codes different meanings.
    pub const VALKEY_9: Self = Self(80);

    pub fn readable(number: u16) -> Result<Self> {
        match Self(number) {
            version if version < Self::REDIS_2_6 => Err(Fault::TooOld(number)),
            version if version <= Self::REDIS_8_8 || version == Self::VALKEY_9 => Ok(version),
            _ => Err(Fault::TooNew(number)),
        }
    }
}

/// The byte that says how a value is laid out.
pub mod layout {
    pub const STRING: u8 = 0;
    pub const LIST: u8 = 1;
    pub const SET: u8 = 2;
    pub const SORTED_SET_TEXT_SCORES: u8 = 3;
    pub const HASH: u8 = 4;
    pub const SORTED_SET: u8 = 5;
    pub const MODULE: u8 = 7;
    pub const LIST_ZIPLIST: u8 = 10;
    pub const SET_INTSET: u8 = 11;
    pub const SORTED_SET_ZIPLIST: u8 = 12;
    pub const HASH_ZIPLIST: u8 = 13;
    pub const LIST_OF_ZIPLISTS: u8 = 14;
    pub const STREAM: u8 = 15;
    pub const HASH_LISTPACK: u8 = 16;
    pub const SORTED_SET_LISTPACK: u8 = 17;
    pub const LIST_OF_LISTPACKS: u8 = 18;
    /// Each stream layout adds to the one before. This one: what was added, deleted and read.
    pub const STREAM_WITH_HISTORY: u8 = 19;
    pub const SET_LISTPACK: u8 = 20;
    pub const STREAM_WITH_ACTIVITY: u8 = 21;
    pub const VALKEY_HASH_WITH_DEADLINES: u8 = 22;
    pub const HASH_WITH_DEADLINES: u8 = 24;
    pub const HASH_LISTPACK_WITH_DEADLINES: u8 = 25;
    pub const STREAM_WITH_PRODUCERS: u8 = 26;
    pub const STREAM_WITH_RELEASES: u8 = 27;
    pub const ARRAY: u8 = 28;
}

/// What may stand in place of a layout.
pub mod opcode {
    pub const KEY_METADATA: u8 = 243;
    pub const SLOT_SIZES: u8 = 244;
    pub const LIBRARY: u8 = 245;
    pub const MODULE_DATA: u8 = 247;
    pub const IDLE_SECONDS: u8 = 248;
    pub const FREQUENCY: u8 = 249;
    pub const PROPERTY: u8 = 250;
    pub const DATABASE_SIZES: u8 = 251;
    pub const DEADLINE: u8 = 252;
    pub const DEADLINE_IN_SECONDS: u8 = 253;
    pub const DATABASE: u8 = 254;
    pub const END: u8 = 255;
}

/// The first byte of a length. Below these, its top two bits choose 6 or 14 bits of length.
pub mod prefix {
    pub const LENGTH_14: u8 = 0x40;
    pub const LENGTH_32: u8 = 0x80;
    pub const LENGTH_64: u8 = 0x81;
    /// In place of a string's length: the string is a number, or is compressed.
    pub const INTEGER_8: u8 = 0xC0;
    pub const INTEGER_16: u8 = 0xC1;
    pub const INTEGER_32: u8 = 0xC2;
    pub const COMPRESSED: u8 = 0xC3;
}
