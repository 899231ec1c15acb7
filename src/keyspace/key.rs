//! A key with its hash, and what each part of the hash decides.
//!
//! ```text
//! | 63..57 | 53..48 | 47..23                  | 15..0  |
//! | tag    | shard  | position in the shard   | bucket |
//! ```
//! The tag and the bucket are hashbrown's.

use std::hash::Hasher;
use std::num::NonZero;
use std::sync::LazyLock;

use foldhash::{SharedSeed, quality::FoldHasher};

/// More would lessen contention, but each shard's table has a fixed cost that a small cache feels.
pub const SHARDS: usize = 64;

/// With the shard's six, a SCAN cursor has 31 bits. Some clients read it as a signed 32-bit number.
pub const POSITION_BITS: u32 = 25;

/// Random, so that no list of keys collides on every server. A client that studies SCAN's cursors,
/// which show parts of hashes, may still find keys that do. They cost time, and nothing else.
static SEED: LazyLock<(u64, SharedSeed)> =
    LazyLock::new(|| (rand::random(), SharedSeed::from_u64(rand::random())));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KeyHash(pub u64);

impl KeyHash {
    #[inline]
    pub fn of(key: &[u8]) -> Self {
        let (first, shared) = &*SEED;
        let mut hasher = FoldHasher::with_seed(*first, shared);
        hasher.write(key);
        #[cfg(test)]
        if key.starts_with(super::tests::COLLIDING) {
            return Self(hasher.finish() & !(u64::from(u32::MAX) << 16) | 1 << 47);
        }
        Self(hasher.finish())
    }

    #[inline]
    pub fn shard(self) -> usize {
        (self.0 >> 48) as usize % SHARDS
    }

    /// Orders the keys of a shard, whatever shape its table has.
    #[inline]
    pub fn position(self) -> u32 {
        (self.0 >> 16) as u32 >> (u32::BITS - POSITION_BITS)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct ShardSet(pub u64);

const _: () = assert!(SHARDS <= u64::BITS as usize);

impl ShardSet {
    pub const ALL: Self = Self(u64::MAX >> (u64::BITS as usize - SHARDS));

    #[inline]
    pub fn of(shard: usize) -> Self {
        Self(1 << shard)
    }

    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline]
    pub fn covers(self, other: Self) -> bool {
        other.without(self).is_empty()
    }

    /// In the order of locking.
    #[inline]
    pub fn iter(mut self) -> impl ExactSizeIterator<Item = usize> {
        (0..self.0.count_ones()).map(move |_| self.pop().expect("it was counted"))
    }

    #[inline]
    pub fn are_before(self, shard: usize) -> bool {
        self.0 >> shard == 0
    }

    #[inline]
    pub fn add(&mut self, shard: usize) {
        self.0 |= 1 << shard;
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Takes out the shard that is first in the order of locking.
    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        let first = NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(first as usize)
    }
}

/// A name has the same shard in every database, so MOVE and SWAPDB stay within shards.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub db: usize,
    pub name: &'a [u8],
    pub hash: KeyHash,
}

impl<'a> Key<'a> {
    #[inline]
    pub fn new(db: usize, name: &'a [u8]) -> Self {
        Self {
            db,
            name,
            hash: KeyHash::of(name),
        }
    }
}

/// A key that outlives its request.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OwnedKey {
    pub db: usize,
    pub name: Box<[u8]>,
    pub hash: KeyHash,
}

impl OwnedKey {
    #[inline]
    pub fn is(&self, key: Key) -> bool {
        self.db == key.db && *self.name == *key.name
    }

    pub fn as_key(&self) -> Key<'_> {
        Key {
            db: self.db,
            name: &self.name,
            hash: self.hash,
        }
    }
}

impl From<Key<'_>> for OwnedKey {
    fn from(key: Key) -> Self {
        Self {
            db: key.db,
            name: key.name.into(),
            hash: key.hash,
        }
    }
}
