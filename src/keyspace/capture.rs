//! A table as it was at one moment, for a snapshot to take away at its own pace.
//!
//! Each entry of that moment is pending until its bucket is marked as done. The snapshot marks
//! entries as it copies them. A change does too, just before it is made (copy on write), and a new
//! entry is done from the start. That takes one bit a bucket, and copies only what changes.

use std::ops::Range;

use hashbrown::HashSet;

use super::entry::Entry;
use super::segment::{Segment, prefetch};

/// About how many bytes are copied under one hold of the lock.
const BATCH: usize = 32 * 1024;

pub struct Capture {
    /// The table's database at that moment, which SWAPDB does not change.
    pub db: usize,
    /// By segment.
    done: Vec<Marks>,
    /// Nothing is pending in the segments before this one.
    next: usize,
    /// Copies that have not been taken yet.
    kept: Vec<Entry>,
}

/// A part of a capture.
pub struct Batch {
    pub entries: Vec<Entry>,
    /// The key of an entry that is too large to copy without a pause. It is still pending.
    pub large: Option<Vec<u8>>,
}

impl Capture {
    pub(super) fn new(db: usize, segments: usize) -> Self {
        Self {
            db,
            done: vec![Marks::default(); segments],
            next: 0,
            kept: Vec::new(),
        }
    }

    pub(super) fn is_pending(&self, segment: usize, bucket: usize) -> bool {
        segment >= self.next && !self.done[segment].has(bucket)
    }

    pub(super) fn is_finished(&self) -> bool {
        self.next == self.done.len() && self.kept.is_empty()
    }

    #[cold]
    pub(super) fn mark_done(&mut self, segment: usize, bucket: usize) {
        self.done[segment].add(bucket);
    }

    /// Copies an entry that is about to change, if it is pending.
    #[cold]
    pub(super) fn keep(&mut self, segment: usize, bucket: usize, entry: &Entry) {
        if self.is_pending(segment, bucket) {
            self.kept.push(entry.copied());
            self.mark_done(segment, bucket);
        }
    }

    pub(super) fn take_kept(&mut self, key: &[u8]) -> Option<Entry> {
        let index = self.kept.iter().position(|entry| entry.key() == key)?;
        Some(self.kept.swap_remove(index))
    }

    /// Takes what changes have left, and some more.
    pub(super) fn take_batch(&mut self, segments: &[Segment]) -> Batch {
        const LOOKAHEAD: usize = 16;
        let (mut entries, mut copied) = (std::mem::take(&mut self.kept), 0);
        while let Some(segment) = segments.get(self.next) {
            for bucket in 0..segment.buckets() {
                let is_pending = |_: &&Entry| self.is_pending(self.next, bucket);
                let Some(entry) = segment.get(bucket).filter(is_pending) else {
                    continue;
                };
                if let Some(ahead) = segment.get(bucket + LOOKAHEAD) {
                    prefetch(ahead.address());
                    prefetch(ahead.address() + 64);
                }
                let large = is_large(entry).then(|| entry.key().to_vec());
                if large.is_some() || copied >= BATCH {
                    return Batch { entries, large };
                }
                copied += entry.size();
                entries.push(entry.copied());
                self.mark_done(self.next, bucket);
            }
            self.next += 1;
        }
        let large = None;
        Batch { entries, large }
    }

    /// The addresses of the entries that are pending in some segments.
    pub(super) fn pending(&self, segments: &[Segment], among: Range<usize>) -> HashSet<usize> {
        let pending_in = |index: usize| {
            let pending = entries(&segments[index]).filter(move |it| self.is_pending(index, it.0));
            pending.map(|(_, entry)| entry.address())
        };
        among.flat_map(pending_in).collect()
    }

    /// Follows the `pending` entries from the `old` segments into the `new` ones that replace them.
    pub(super) fn follow(&mut self, old: Range<usize>, new: &[Segment], pending: &HashSet<usize>) {
        let marks = |segment| {
            let mut marks = Marks::default();
            let done = entries(segment).filter(|(_, it)| !pending.contains(&it.address()));
            done.for_each(|(bucket, _)| marks.add(bucket));
            marks
        };
        self.next = match self.next.checked_sub(old.end) {
            Some(beyond) => old.start + new.len() + beyond,
            None => self.next.min(old.start),
        };
        self.done.splice(old, new.iter().map(marks));
    }

    /// Follows a table that has lost its last entry, and with it its segments.
    pub(super) fn forget_segments(&mut self) {
        (self.done, self.next) = (Vec::new(), 0);
    }
}

fn entries(segment: &Segment) -> impl Iterator<Item = (usize, &Entry)> {
    (0..segment.buckets()).filter_map(|bucket| Some((bucket, segment.get(bucket)?)))
}

fn is_large(entry: &Entry) -> bool {
    // A compressed string is copied, so that it is decompressed outside the lock.
    match entry.plain_string() {
        Some(text) => text.len() > 1 << 20,
        None => entry.is_slow_to_free(),
    }
}

/// A set of buckets, which takes no memory while it is empty.
#[derive(Clone, Default)]
struct Marks(Vec<u64>);

impl Marks {
    fn has(&self, bucket: usize) -> bool {
        let word = self.0.get(bucket / 64);
        word.is_some_and(|word| word >> (bucket % 64) & 1 != 0)
    }

    fn add(&mut self, bucket: usize) {
        if self.0.len() <= bucket / 64 {
            self.0.resize((bucket / 64 + 1).next_multiple_of(16), 0);
        }
        self.0[bucket / 64] |= 1 << (bucket % 64);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::super::{KeyHash, Table, table::Counted};
    use super::*;

    /// Whether the table grows, churns or empties meanwhile, each key comes out once, as it was.
    #[test]
    fn a_capture_is_the_table_as_it_was() {
        for (seed, removals_in_ten) in [0, 3, 5, 8, 10].into_iter().enumerate() {
            let mut random = StdRng::seed_from_u64(seed as u64);
            let (mut table, mut expected) = (Table::default(), BTreeMap::new());
            for key in (0..4000u32).map(u32::to_be_bytes) {
                table.insert(KeyHash::of(&key), Entry::from_string(&key, &[0; 100]));
                expected.insert(key.to_vec(), vec![0; 100]);
            }
            table.begin_capture(0);
            let mut taken = BTreeMap::new();
            while let Some(batch) = table.take_batch() {
                for entry in batch.entries {
                    let (key, value) = (entry.key().to_vec(), entry.string().unwrap().to_vec());
                    assert_eq!(taken.insert(key, value), None);
                }
                for _ in 0..[20_000, 3000][seed % 2] {
                    let key = random.random_range(0..8000u32).to_be_bytes();
                    let (hash, new) = (KeyHash::of(&key), Entry::from_string(&key, b"new"));
                    let removes = random.random_range(0..10) < removals_in_ten;
                    match (table.find(hash, |it| it.key() == key), removes) {
                        (Some(slot), true) => _ = table.remove(slot),
                        (Some(slot), false) => {
                            let before = Counted::of(table.get(slot));
                            *table.get_mut(slot) = new;
                            table.recount(slot, before);
                        }
                        (None, false) => _ = table.insert(hash, new),
                        (None, true) => {}
                    }
                }
            }
            assert!(taken == expected, "seed {seed}");
        }
    }
}
