//! The classes of keyspace notifications.

use std::fmt::{self, Write};

use super::formats::{Format, Result};

bitflags::bitflags! {
    /// Which events are published, and on which kinds of channel.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct EventClasses: u32 {
        const GENERIC = 1 << 0;
        const STRING = 1 << 1;
        const LIST = 1 << 2;
        const SET = 1 << 3;
        const HASH = 1 << 4;
        const SORTED_SET = 1 << 5;
        const EXPIRED = 1 << 6;
        const EVICTED = 1 << 7;
        const STREAM = 1 << 8;
        const MODULE = 1 << 9;
        const ARRAY = 1 << 10;
        const NEW = 1 << 11;
        const OVERWRITTEN = 1 << 12;
        const TYPE_CHANGED = 1 << 13;
        const MISS = 1 << 14;
        const KEYSPACE = 1 << 15;
        const KEYEVENT = 1 << 16;
        const SUBKEYSPACE = 1 << 17;
        const SUBKEYEVENT = 1 << 18;
        const SUBKEYSPACE_ITEM = 1 << 19;
        const SUBKEYSPACE_EVENT = 1 << 20;
    }
}

impl EventClasses {
    /// The kinds of channel whose messages name a hash's fields.
    pub const FIELD_CHANNELS: Self = Self::SUBKEYSPACE
        .union(Self::SUBKEYEVENT)
        .union(Self::SUBKEYSPACE_ITEM)
        .union(Self::SUBKEYSPACE_EVENT);
    pub const CHANNELS: Self = Self::KEYSPACE
        .union(Self::KEYEVENT)
        .union(Self::FIELD_CHANNELS);
}

/// What `A` stands for: `GENERIC` to `ARRAY`.
const USUAL: EventClasses = EventClasses::from_bits_retain(EventClasses::NEW.bits() - 1);

/// In the order that Redis prints them.
const LETTERS: [(u8, EventClasses); 22] = [
    (b'A', USUAL),
    (b'g', EventClasses::GENERIC),
    (b'$', EventClasses::STRING),
    (b'l', EventClasses::LIST),
    (b's', EventClasses::SET),
    (b'h', EventClasses::HASH),
    (b'z', EventClasses::SORTED_SET),
    (b'x', EventClasses::EXPIRED),
    (b'e', EventClasses::EVICTED),
    (b't', EventClasses::STREAM),
    (b'd', EventClasses::MODULE),
    (b'a', EventClasses::ARRAY),
    (b'n', EventClasses::NEW),
    (b'o', EventClasses::OVERWRITTEN),
    (b'c', EventClasses::TYPE_CHANGED),
    (b'K', EventClasses::KEYSPACE),
    (b'E', EventClasses::KEYEVENT),
    (b'm', EventClasses::MISS),
    (b'S', EventClasses::SUBKEYSPACE),
    (b'T', EventClasses::SUBKEYEVENT),
    (b'I', EventClasses::SUBKEYSPACE_ITEM),
    (b'V', EventClasses::SUBKEYSPACE_EVENT),
];

impl fmt::Display for EventClasses {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut left = *self;
        for (letter, classes) in LETTERS {
            if left.contains(classes) {
                left.remove(classes);
                f.write_char(letter.into())?;
            }
        }
        Ok(())
    }
}

pub struct EventLetters;

impl Format for EventLetters {
    type Value = EventClasses;
    const PLACEHOLDER: &str = "LETTERS";

    fn set(&self, value: &mut EventClasses, text: &[u8]) -> Result<()> {
        let classes = |byte: &u8| Some(LETTERS.iter().find(|(letter, _)| letter == byte)?.1);
        let all: Option<EventClasses> = text.iter().map(classes).collect();
        *value = all.ok_or("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.")?;
        Ok(())
    }

    fn print(&self, value: &EventClasses) -> Vec<u8> {
        value.to_string().into()
    }
}
