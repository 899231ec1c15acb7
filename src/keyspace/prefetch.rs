//! Following a key through memory ahead of its request: to its bucket, to its entry, and along a
//! long string.

use std::ops::Range;

use super::segment::{Homes, Segment, prefetch};
use super::table::segment_index;
use super::{KeyHash, Keyspace, Slot, Table};

const CACHE_LINE: usize = 64;

/// Where a key seemed to be a moment ago. It outlives the lock, so it is never more than a hint.
#[derive(Clone, Copy)]
pub struct PrefetchHint {
    pub hash: KeyHash,
    slot: Slot,
    /// The addresses that the next step will read.
    lines: [usize; 2],
}

/// A worker's own copy of where one table's segments lie, so that the first step takes no lock.
#[derive(Default)]
pub struct TableLayout {
    shape: u64,
    starts: Vec<u32>,
    segments: Vec<Homes>,
}

impl Default for PrefetchHint {
    fn default() -> Self {
        Self::of(KeyHash(0))
    }
}

impl PrefetchHint {
    /// A key that is yet to be looked for.
    #[inline]
    pub fn of(hash: KeyHash) -> Self {
        Self {
            hash,
            slot: Slot::NOWHERE,
            lines: [0; 2],
        }
    }

    /// A prefetch holds the processor up until its page is found, and an entry's two lines often
    /// share one. So all the first lines go first, and their pages are found side by side.
    #[inline]
    pub fn prefetch_entries(hints: &[Self]) {
        hints.iter().for_each(|it| prefetch(it.lines[0]));
        hints.iter().for_each(|it| prefetch(it.lines[1]));
    }

    /// A probe often runs over the end of its first lines: it reads 16 control bytes at once, and
    /// the entry may lie some buckets past its home, which is downwards in memory.
    #[inline]
    pub fn prefetch_probe(&self) {
        let [control, bucket] = self.lines;
        prefetch(control);
        prefetch(bucket);
        prefetch(control.wrapping_add(15));
        prefetch(bucket.wrapping_sub(CACHE_LINE));
    }

    #[inline]
    pub fn is_missing(&self) -> bool {
        self.slot.bucket == Slot::NOWHERE.bucket
    }

    #[inline]
    pub(super) fn slot_of(&self, hash: KeyHash) -> Slot {
        if self.hash == hash {
            self.slot
        } else {
            Slot::NOWHERE
        }
    }
}

impl TableLayout {
    #[inline]
    pub fn locate_bucket(&self, key: &mut PrefetchHint) {
        key.slot.segment = segment_index(&self.starts, key.hash.position());
        if let Some(homes) = self.segments.get(key.slot.segment) {
            key.lines = homes.addresses(key.hash);
        }
    }

    #[cold]
    fn renew(&mut self, table: &Table) {
        *self = Self {
            shape: table.shape(),
            starts: table.starts().to_vec(),
            segments: table.segments().iter().map(Segment::homes).collect(),
        };
    }
}

impl Keyspace {
    /// Takes the first entry with the key's tag for the key, as its name is not loaded yet.
    /// Without one, it aims at what an insert will need. Returns whether it has a long string.
    #[inline]
    pub fn locate_entry(
        &self,
        db: usize,
        key: &mut PrefetchHint,
        layout: &mut TableLayout,
    ) -> bool {
        let Some(table) = self.table(db) else {
            return false;
        };
        if layout.shape != table.shape() {
            layout.renew(table);
            layout.locate_bucket(key);
        }
        let Some(segment) = table.segments().get(key.slot.segment) else {
            return false;
        };
        let found = segment.find(key.hash, |_| true);
        match found.and_then(|bucket| Some((bucket, segment.get(bucket)?))) {
            Some((bucket, entry)) => {
                let start = entry.address();
                (key.slot.bucket, key.lines) = (bucket, [start, start + CACHE_LINE]);
                entry.has_long_string()
            }
            None => {
                let due = segment.address_of_due(key.hash);
                key.lines = [due, self.ghosts.address_of(key.hash).unwrap_or(due)];
                false
            }
        }
    }

    /// The long string of the entry that [`Self::locate_entry`] has found, if it has one.
    pub fn locate_string(&self, db: usize, key: &PrefetchHint) -> Option<StringHint> {
        let entry = self.table(db)?.try_get(key.slot);
        let text = entry.filter(|it| it.has_long_string())?.plain_string()?;
        let start = text.as_ptr().addr();
        Some(StringHint(
            start..start + text.len().min(StringHint::LONGEST),
        ))
    }
}

/// The addresses of the start of a long string.
pub struct StringHint(Range<usize>);

impl StringHint {
    /// A window of these fills the first-level cache, and the processor follows a longer one itself.
    const LONGEST: usize = 1024;

    /// First lines go first, as in [`PrefetchHint::prefetch_entries`].
    pub fn prefetch_all(hints: &[Self]) {
        hints.iter().for_each(|it| prefetch(it.0.start));
        let later_lines = |it: &Self| it.0.clone().step_by(CACHE_LINE).skip(1);
        hints.iter().flat_map(later_lines).for_each(prefetch);
    }
}
