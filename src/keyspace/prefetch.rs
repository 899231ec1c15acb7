//! Bringing a key into the processor's cache in two steps: its bucket, then its entry.

use super::segment::Segment;
use super::{Ghosts, KeyHash, Keyspace};

/// A key whose bucket is on its way.
pub struct Prefetch<'a> {
    hash: KeyHash,
    segment: &'a Segment,
    ghosts: &'a Ghosts,
}

impl Keyspace {
    #[inline]
    pub fn start_prefetch(&self, db: usize, hash: KeyHash) -> Option<Prefetch<'_>> {
        let (segment, ghosts) = (self.table(db)?.segment_for(hash)?, &self.ghosts);
        segment.prefetch_bucket(hash);
        Some(Prefetch {
            hash,
            segment,
            ghosts,
        })
    }
}

impl Prefetch<'_> {
    #[inline]
    pub fn finish(&self) {
        if !self.segment.prefetch_entry(self.hash) && self.ghosts.size() > 0 {
            self.ghosts.prefetch(self.hash);
        }
    }
}
