//! A faint memory of evicted keys, so that one that comes back is known to matter.

use super::key::{KeyHash, POSITION_BITS};
use crate::heap::block_size;

const WAYS: usize = 4;
const COUNT_BITS: u32 = 4;

/// Each ghost is a 12-bit fingerprint and the key's count. A bucket forgets its oldest first.
#[derive(Default)]
pub struct Ghosts {
    buckets: Box<[[u16; WAYS]]>,
}

impl Ghosts {
    #[inline]
    pub fn size(&self) -> usize {
        block_size(size_of_val(&*self.buckets))
    }

    /// Notes an eviction from a shard that holds `live_keys`.
    pub fn remember(&mut self, hash: KeyHash, count: u32, live_keys: usize) {
        // About one ghost for each key. Resizing forgets them all, so it waits for a large change.
        let wanted = live_keys / WAYS + 1;
        if !(wanted.div_ceil(2)..=wanted * 2 + 2).contains(&self.buckets.len()) {
            self.buckets = vec![[0; WAYS]; wanted].into();
        }
        let bucket = &mut self.buckets[self.index(hash)];
        bucket.rotate_right(1);
        bucket[0] = fingerprint(hash) << COUNT_BITS | count as u16;
    }

    /// The count that the key had when it was evicted, if it is remembered.
    #[inline]
    pub fn recall(&mut self, hash: KeyHash) -> Option<u32> {
        let bucket = self.buckets.get_mut(self.index(hash))?;
        let way = bucket
            .iter()
            .position(|ghost| ghost >> COUNT_BITS == fingerprint(hash))?;
        let ghost = std::mem::take(&mut bucket[way]);
        bucket[way..].rotate_left(1);
        Some(u32::from(ghost) & ((1 << COUNT_BITS) - 1))
    }

    #[inline]
    pub fn address_of(&self, hash: KeyHash) -> Option<usize> {
        Some(self.buckets.get(self.index(hash))?.as_ptr().addr())
    }

    #[inline]
    fn index(&self, hash: KeyHash) -> usize {
        ((u64::from(hash.position()) * self.buckets.len() as u64) >> POSITION_BITS) as usize
    }
}

/// Never zero, which marks an empty way.
#[inline]
fn fingerprint(hash: KeyHash) -> u16 {
    (hash.0 as u16 >> COUNT_BITS).max(1)
}
