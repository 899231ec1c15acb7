//! The settings that shape a collection, chiefly how far it stays in its compact form. They have
//! Redis's meaning, since OBJECT ENCODING, the order of elements, `XTRIM ~` and XINFO show them.

use std::ops::RangeInclusive;

/// A compact form counts its rows in 16 bits, and its bytes in 32.
const MOST_ROWS: usize = 16_384;
const LONGEST_ELEMENT: usize = 65_536;

#[derive(Clone, Copy)]
pub struct Packing {
    pub hash: RowLimit,
    pub set: SetLimit,
    pub sorted_set: RowLimit,
    pub list: ListLimit,
    pub stream: BlockLimit,
    /// What a new stream starts with.
    pub retention: Retention,
}

impl Packing {
    pub const DEFAULT: Self = Self {
        hash: RowLimit {
            entries: 512,
            value: 64,
        },
        set: SetLimit {
            integers: 512,
            others: RowLimit {
                entries: 128,
                value: 64,
            },
        },
        sorted_set: RowLimit {
            entries: 128,
            value: 64,
        },
        list: ListLimit { size: -2 },
        stream: BlockLimit {
            entries: 100,
            bytes: 4096,
        },
        retention: Retention::USUAL,
    };
}

#[derive(Clone, Copy)]
pub struct RowLimit {
    pub entries: usize,
    /// The length of one element.
    pub value: usize,
}

impl RowLimit {
    #[inline]
    pub fn allows_rows(self, count: usize) -> bool {
        count <= self.entries.min(MOST_ROWS)
    }

    #[inline]
    pub fn allows_element(self, element: &[u8]) -> bool {
        element.len() <= self.value.min(LONGEST_ELEMENT)
    }
}

#[derive(Clone, Copy)]
pub struct SetLimit {
    pub integers: usize,
    pub others: RowLimit,
}

impl SetLimit {
    #[inline]
    pub fn allows_integers(self, count: usize) -> bool {
        count <= self.integers.min(MOST_ROWS)
    }
}

#[derive(Clone, Copy)]
pub struct ListLimit {
    /// A number of elements, or from -1 to -5 for 4 to 64 KB.
    pub size: i32,
}

impl ListLimit {
    #[inline]
    pub fn allows(self, elements: usize, bytes: usize) -> bool {
        match usize::try_from(self.size) {
            Ok(most) => elements <= most.max(1) && bytes <= 8192,
            Err(_) => elements <= MOST_ROWS && bytes <= 2048 << self.size.unsigned_abs().min(5),
        }
    }
}

/// When a stream starts a new block. Zero is no limit.
#[derive(Clone, Copy)]
pub struct BlockLimit {
    pub entries: usize,
    pub bytes: usize,
}

impl BlockLimit {
    #[inline]
    pub fn allows(self, entries: usize, bytes: usize) -> bool {
        const LARGEST: usize = 1 << 30;
        (self.entries == 0 || entries <= self.entries)
            && (self.bytes == 0 || bytes < self.bytes)
            && bytes < LARGEST
    }
}

/// For how long a stream remembers an idempotent message, and how many for each producer.
#[derive(Clone, Copy, PartialEq)]
pub struct Retention {
    pub seconds: u32,
    pub ids: u32,
}

impl Retention {
    pub const SECONDS: RangeInclusive<u32> = 1..=86_400;
    pub const IDS: RangeInclusive<u32> = 1..=10_000;
    /// What Redis gives a stream unless it is set up otherwise.
    pub const USUAL: Self = Self {
        seconds: 100,
        ids: 100,
    };
}
