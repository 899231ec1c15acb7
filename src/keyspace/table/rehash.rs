//! How a table grows and shrinks: by rehashing the entries of one or two segments into new ones.

use std::ops::Range;

use super::Table;
use crate::heap::block_size;
use crate::keyspace::segment::{Segment, prefetch};
use crate::keyspace::{Entry, KeyHash};

/// The most entries that a new segment starts with. The rest is room for inserts.
const FILL: usize = 1560;
/// A segment with fewer entries than this joins its neighbour.
const SPARSE: usize = FILL / 5;
/// So few that a smaller segment would save next to nothing.
const FEW_BUCKETS: usize = 16;

impl Table {
    #[cold]
    pub(super) fn make_room(&mut self, index: usize) {
        match self.segments.get(index) {
            None => self.rehash(0..0),
            Some(segment) if segment.len() < FILL => self.rehash(index..index + 1),
            // Sharing with a neighbour keeps segments fuller than splitting in two would.
            Some(_) => self.rehash(self.with_neighbour(index)),
        }
    }

    #[inline]
    pub(super) fn shrink(&mut self, index: usize) {
        let segment = &self.segments[index];
        if segment.len() >= SPARSE {
            return;
        }
        if self.totals.keys == 0 {
            self.capture = std::mem::take(self).capture;
            self.capture.iter_mut().for_each(|it| it.forget_segments());
        } else if self.segments.len() > 1 || segment.buckets() > FEW_BUCKETS.max(3 * segment.len())
        {
            self.rehash(self.with_neighbour(index));
        }
    }

    /// A segment and the emptier of its neighbours.
    fn with_neighbour(&self, index: usize) -> Range<usize> {
        let neighbour = [index.wrapping_sub(1), index + 1]
            .into_iter()
            .filter_map(|at| Some((self.segments.get(at)?.len(), at)))
            .min()
            .map_or(index, |(_, at)| at);
        index.min(neighbour)..index.max(neighbour) + 1
    }

    /// Replaces adjacent segments with as few equally full ones as hold their entries.
    #[cold]
    fn rehash(&mut self, old: Range<usize>) {
        let pending = (self.capture.as_ref()).map(|it| it.pending(&self.segments, old.clone()));
        let mut entries = Vec::with_capacity(old.len() * Segment::CAPACITY);
        for index in old.clone() {
            let segment = std::mem::replace(&mut self.segments[index], Segment::with_capacity(0));
            entries.extend(segment.into_entries().map(|entry| (KeyHash(0), entry)));
        }
        for index in 0..entries.len() {
            if let Some((_, ahead)) = entries.get(index + 16) {
                prefetch(ahead.address());
            }
            entries[index].0 = KeyHash::of(entries[index].1.key());
        }

        let (mut segments, mut starts) = (Vec::new(), Vec::new());
        for parts_left in (1..=(entries.len() + 1).div_ceil(FILL)).rev() {
            let mut cut = 0;
            if parts_left > 1 {
                cut = cut_between_positions(&mut entries, parts_left);
                let Some(start) = entries[cut..].iter().map(|it| it.0.position()).min() else {
                    continue;
                };
                starts.insert(0, start);
            }
            let len = entries.len() - cut;
            let mut segment = Segment::with_capacity(len + len / 8 + 1);
            for (hash, entry) in entries.drain(cut..) {
                segment.insert(hash, entry);
            }
            segments.insert(0, segment);
        }

        if let Some((capture, pending)) = self.capture.as_mut().zip(pending) {
            capture.follow(old.clone(), &segments, &pending);
        }
        self.starts.drain(old.start..old.end.saturating_sub(1));
        self.starts.insert_from_slice(old.start, &starts);
        self.segments.splice(old, segments);
        self.shape = rand::random();
        self.starts.shrink_to_fit();
        self.segments.shrink_to_fit();
        let spilled_starts = if self.starts.spilled() {
            size_of_val(&self.starts[..])
        } else {
            0
        };
        self.totals.table_bytes = self.segments.iter().map(Segment::size).sum::<usize>()
            + block_size(size_of_val(&self.segments[..]))
            + block_size(spilled_starts);
    }
}

/// Moves the last of `parts` equal parts, by position, to the end and returns where it starts.
/// Entries at one position stay on one side.
fn cut_between_positions(entries: &mut [(KeyHash, Entry)], parts: usize) -> usize {
    let middle = entries.len() * (parts - 1) / parts;
    let pivot = entries
        .select_nth_unstable_by_key(middle, |it| it.0.position())
        .1
        .0
        .position();
    let mut cut = middle + 1;
    for index in middle + 1..entries.len() {
        if entries[index].0.position() == pivot {
            entries.swap(index, cut);
            cut += 1;
        }
    }
    cut
}
