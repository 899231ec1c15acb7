//! The hash slots of a cluster, which clients work out from keys in the same way.

use crc::{CRC_16_XMODEM, Crc};
use memchr::memchr;

const SLOTS: u16 = 16_384;
static CHECKSUM: Crc<u16> = Crc::<u16>::new(&CRC_16_XMODEM);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot(u16);

impl Slot {
    pub const LAST: u16 = SLOTS - 1;

    pub fn numbered(number: i64) -> Option<Self> {
        let number = u16::try_from(number).ok()?;
        (number < SLOTS).then_some(Self(number))
    }

    pub fn number(self) -> u16 {
        self.0
    }

    pub fn of(key: &[u8]) -> Self {
        Self(CHECKSUM.checksum(hash_tag(key).unwrap_or(key)) % SLOTS)
    }

    /// The slot of every key that a glob pattern can match, if they must share one.
    pub fn of_pattern(pattern: &[u8]) -> Option<Self> {
        let fixed = pattern.split(|byte| br"*?[\".contains(byte)).next()?;
        (fixed.len() == pattern.len() || hash_tag(fixed).is_some()).then(|| Self::of(fixed))
    }
}

/// What stands between the first `{` and the next `}`, unless that is nothing.
fn hash_tag(key: &[u8]) -> Option<&[u8]> {
    let rest = &key[memchr(b'{', key)? + 1..];
    Some(&rest[..memchr(b'}', rest)?]).filter(|tag| !tag.is_empty())
}

/// How far some keys spread.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Spread {
    #[default]
    NoKeys,
    One(Slot),
    Several,
}

impl Spread {
    pub fn of<'a>(keys: impl Iterator<Item = &'a [u8]>) -> Self {
        keys.fold(Self::NoKeys, |all, key| all.with(Self::One(Slot::of(key))))
    }

    pub fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::NoKeys, only) | (only, Self::NoKeys) => only,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}
