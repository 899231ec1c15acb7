//! Samples of a table: a random entry, and the hands that show eviction and compression their
//! candidates.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Slot, Table};
use crate::keyspace::Entry;
use crate::keyspace::segment::prefetch;

/// How many buckets have their entries prefetched together.
const STRIDE: usize = 64;

impl Table {
    /// Any entry, each as likely as the others.
    pub fn random_entry(&self) -> Option<&Entry> {
        let mut index = rand::random_range(0..self.totals.keys.max(1));
        let segment = self.segments.iter().find(|segment| {
            let is_within = index < segment.len();
            index = index.wrapping_sub(segment.len());
            is_within
        })?;
        // A segment shrinks before it is sparse, so this takes few tries.
        std::iter::repeat_with(|| rand::random_range(0..segment.buckets()))
            .find_map(|bucket| segment.get(bucket))
    }

    /// Moves the hand over the next `count` entries, or keys with a TTL, and visits them. `count`
    /// is at most the number that there are.
    pub fn sample(&mut self, mut count: usize, only_volatile: bool, mut visit: impl FnMut(&Entry)) {
        while count > 0 {
            let Some(buckets) = self.buckets_ahead(only_volatile) else {
                let next = self.hand.segment + 1;
                let segment = if next < self.segments.len() { next } else { 0 };
                self.hand = Slot { segment, bucket: 0 };
                continue;
            };
            let segment = &mut self.segments[self.hand.segment];
            let seen: SmallVec<[(usize, &Entry); STRIDE]> = (buckets.clone())
                .filter_map(|bucket| Some((bucket, segment.get(bucket)?)))
                .inspect(|(_, entry)| prefetch(entry.address()))
                .collect();
            let (mut end, mut has_candidate) = (buckets.end, false);
            for (bucket, entry) in seen {
                if only_volatile && entry.deadline().is_none() {
                    continue;
                }
                has_candidate = true;
                if bucket < self.hand.bucket {
                    continue;
                }
                if count == 0 {
                    end = bucket;
                    break;
                }
                visit(entry);
                count -= 1;
            }
            if only_volatile && !has_candidate {
                segment.forget_volatile(buckets.start);
            }
            self.hand.bucket = end;
        }
    }

    /// Visits the entries of a few buckets from `start` on, and returns where to go on, unless the
    /// table has ended. If it changes between calls, some entries are missed or seen twice.
    pub fn visit_from(&self, start: Slot, visit: impl FnMut(&Entry)) -> Option<Slot> {
        let segment = self.segments.get(start.segment)?;
        let end = segment.buckets().min(start.bucket + STRIDE);
        let seen: SmallVec<[&Entry; STRIDE]> = (start.bucket..end)
            .filter_map(|bucket| segment.get(bucket))
            .inspect(|entry| prefetch(entry.address()))
            .collect();
        seen.into_iter().for_each(visit);
        let (segment, bucket) = if end < segment.buckets() {
            (start.segment, end)
        } else {
            (start.segment + 1, 0)
        };
        (segment < self.segments.len()).then_some(Slot { segment, bucket })
    }

    /// The next buckets of the hand's segment that are worth a look. They may start before it.
    fn buckets_ahead(&self, only_volatile: bool) -> Option<Range<usize>> {
        let (segment, start) = (self.segments.get(self.hand.segment)?, self.hand.bucket);
        if only_volatile {
            return segment.next_volatile_stripe(start);
        }
        (start < segment.buckets()).then(|| start..segment.buckets().min(start + STRIDE))
    }
}
