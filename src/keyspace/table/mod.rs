//! The keys of one database in one shard.
//!
//! Keys are ordered by the position in their hash, and that order is cut into small segments.
//! Growing or shrinking touches two segments at most, so nothing pauses; and a SCAN cursor is
//! just a position, which no reshaping can invalidate.

mod rehash;
mod sampling;
mod scan;

use smallvec::SmallVec;

pub use scan::ScanOrder;

use super::capture::{Batch, Capture};
use super::entry::Entry;
use super::key::KeyHash;
use super::segment::{Segment, prefetch};
use crate::clock::{Millis, NEVER};
use crate::values::Feature;

/// Where an entry is, until the table next gains or loses one.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub(super) segment: usize,
    pub(super) bucket: usize,
}

impl Slot {
    pub const NOWHERE: Self = Self {
        segment: usize::MAX,
        bucket: usize::MAX,
    };
}

/// What a table has counted of an entry.
#[derive(Clone, Copy)]
pub struct Counted {
    size: usize,
    deadline: Option<Millis>,
    due: Millis,
}

impl Counted {
    #[inline(always)]
    pub fn of(entry: &Entry) -> Self {
        Self {
            size: entry.size(),
            deadline: entry.deadline(),
            due: entry.sweep_time(),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Totals {
    pub keys: usize,
    /// Keys with a deadline.
    pub volatile: usize,
    pub deadline_sum: i128,
    pub entry_bytes: usize,
    pub table_bytes: usize,
}

impl Totals {
    #[inline]
    fn add(&mut self, entry: Counted) {
        self.keys += 1;
        self.entry_bytes += entry.size;
        self.volatile += usize::from(entry.deadline.is_some());
        self.deadline_sum += i128::from(entry.deadline.unwrap_or(0));
    }

    #[inline]
    fn subtract(&mut self, entry: Counted) {
        self.keys -= 1;
        self.entry_bytes -= entry.size;
        self.volatile -= usize::from(entry.deadline.is_some());
        self.deadline_sum -= i128::from(entry.deadline.unwrap_or(0));
    }

    #[inline]
    pub fn plus(self, other: Self) -> Self {
        Self {
            keys: self.keys + other.keys,
            volatile: self.volatile + other.volatile,
            deadline_sum: self.deadline_sum + other.deadline_sum,
            entry_bytes: self.entry_bytes + other.entry_bytes,
            table_bytes: self.table_bytes + other.table_bytes,
        }
    }

    #[inline]
    pub fn minus(self, other: Self) -> Self {
        Self {
            keys: self.keys - other.keys,
            volatile: self.volatile - other.volatile,
            deadline_sum: self.deadline_sum - other.deadline_sum,
            entry_bytes: self.entry_bytes - other.entry_bytes,
            table_bytes: self.table_bytes - other.table_bytes,
        }
    }
}

/// In this order, the totals that every write changes share no cache line with what requests read.
#[derive(Default)]
#[repr(C)]
pub struct Table {
    totals: Totals,
    /// How many entries have ever been added, so that a [`ScanOrder`] can be checked.
    inserts: u64,
    /// Where eviction looks next.
    hand: Slot,
    /// The position at which each segment but the first starts.
    starts: SmallVec<[u32; 8]>,
    /// Drawn anew whenever the segments change, so that a copy of their layout can be checked.
    shape: u64,
    /// Present while a snapshot has yet to take some of the entries.
    capture: Option<Box<Capture>>,
    segments: Vec<Segment>,
    /// How many values use each. Apart from the totals, which every SET updates.
    features: [u32; Feature::ALL.len()],
}

impl Table {
    #[inline]
    pub fn totals(&self) -> Totals {
        self.totals
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.totals.entry_bytes + self.totals.table_bytes
    }

    #[inline]
    pub fn find(&self, hash: KeyHash, is_wanted: impl Fn(&Entry) -> bool) -> Option<Slot> {
        let segment = segment_index(&self.starts, hash.position());
        let entries = self.segments.get(segment)?;
        // Or the bucket would be asked for only once its control byte had arrived.
        let [_, home] = entries.homes().addresses(hash);
        prefetch(home);
        let bucket = entries.find(hash, is_wanted)?;
        Some(Slot { segment, bucket })
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> &Entry {
        self.try_get(slot).expect("the slot is current")
    }

    /// Whatever is now in a slot that may be out of date.
    #[inline]
    pub fn try_get(&self, slot: Slot) -> Option<&Entry> {
        self.segments.get(slot.segment)?.get(slot.bucket)
    }

    /// For a change that [`Self::recount`] follows.
    #[inline]
    pub fn get_mut(&mut self, slot: Slot) -> &mut Entry {
        self.segment_mut(slot)
            .get_mut(slot.bucket)
            .expect("the slot is current")
    }

    /// Returns when the entry is now due.
    #[inline]
    pub fn recount(&mut self, slot: Slot, before: Counted) -> Millis {
        let after = Counted::of(self.get(slot));
        self.totals.subtract(before);
        self.totals.add(after);
        if after.due < before.due {
            self.segments[slot.segment].note_due(slot.bucket, after.due);
        }
        if before.deadline.is_none() && after.deadline.is_some() {
            self.segments[slot.segment].note_volatile(slot.bucket);
        }
        after.due
    }

    pub fn users_of(&self, feature: Feature) -> usize {
        self.features[feature as usize] as usize
    }

    /// Follows whatever may have added, changed or replaced a collection.
    #[inline]
    pub fn recount_feature(&mut self, before: Option<Feature>, after: Option<Feature>) {
        if let Some(feature) = before {
            self.features[feature as usize] -= 1;
        }
        if let Some(feature) = after {
            self.features[feature as usize] += 1;
        }
    }

    /// Adds an entry whose key is not in the table.
    #[inline]
    pub fn insert(&mut self, hash: KeyHash, entry: Entry) -> Slot {
        let segment = loop {
            let index = segment_index(&self.starts, hash.position());
            match self.segments.get(index) {
                Some(segment) if !segment.is_full() => break index,
                _ => self.make_room(index),
            }
        };
        self.totals.add(Counted::of(&entry));
        self.inserts += 1;
        let bucket = self.segments[segment].insert(hash, entry);
        let slot = Slot { segment, bucket };
        self.mark_done(slot);
        slot
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot) -> Entry {
        let entry = self.remove_in_place(slot);
        self.shrink(slot.segment);
        entry
    }

    /// Removes an entry and leaves other slots valid.
    #[inline]
    pub fn remove_in_place(&mut self, slot: Slot) -> Entry {
        let segment = self.segment_mut(slot);
        let entry = segment.remove(slot.bucket).expect("the slot is current");
        self.totals.subtract(Counted::of(&entry));
        self.recount_feature(entry.feature(), None);
        entry
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.segments.iter().flat_map(Segment::iter)
    }

    /// Takes one segment's entries out of a table that is being thrown away. Only its size and
    /// its count of keys stay right, and are zero after the last.
    pub fn dismantle(&mut self) -> impl Iterator<Item = Entry> + use<> {
        let segment = self.segments.pop();
        if self.segments.is_empty() {
            self.totals = Totals::default();
        } else if let Some(segment) = &segment {
            self.totals.entry_bytes -= segment.iter().map(Entry::size).sum::<usize>();
            self.totals.keys -= segment.len();
            self.totals.table_bytes -= segment.size();
        }
        segment.into_iter().flat_map(Segment::into_entries)
    }

    /// No entry is due before this.
    pub fn due(&self) -> Millis {
        self.segments
            .iter()
            .map(Segment::due)
            .min()
            .unwrap_or(NEVER)
    }

    /// Offers `expire` every entry that is due in the first segment that has any. It may change
    /// the entry or remove it in place. Returns whether there was such a segment.
    pub fn sweep(&mut self, now: Millis, mut expire: impl FnMut(&mut Self, Slot)) -> bool {
        let Some(segment) = self.segments.iter().position(|segment| segment.due() < now) else {
            return false;
        };
        let mut buckets = Vec::new();
        self.segments[segment].take_due(now, &mut buckets);
        for bucket in buckets {
            expire(self, Slot { segment, bucket });
            if let Some(due) = self.segments[segment].get(bucket).map(Entry::sweep_time) {
                self.segments[segment].note_due(bucket, due);
            }
        }
        self.shrink(segment);
        true
    }

    /// Every change to an entry, and its removal, comes through here first.
    #[inline]
    fn segment_mut(&mut self, slot: Slot) -> &mut Segment {
        let segment = &mut self.segments[slot.segment];
        if let Some(capture) = &mut self.capture {
            let entry = segment.get(slot.bucket).expect("the slot is current");
            capture.keep(slot.segment, slot.bucket, entry);
        }
        segment
    }
}

/// What a prefetch needs to know.
impl Table {
    #[inline]
    pub(super) fn shape(&self) -> u64 {
        self.shape
    }

    pub(super) fn starts(&self) -> &[u32] {
        &self.starts
    }

    #[inline]
    pub(super) fn segments(&self) -> &[Segment] {
        &self.segments
    }
}

/// A snapshot's side of the table. None of this changes an entry or the table's size.
impl Table {
    pub fn begin_capture(&mut self, db: usize) {
        let capture = || Box::new(Capture::new(db, self.segments.len()));
        self.capture = (self.totals.keys > 0).then(capture);
    }

    pub fn end_capture(&mut self) -> Option<Box<Capture>> {
        self.capture.take()
    }

    pub fn captured_db(&self) -> Option<usize> {
        self.capture.as_ref().map(|capture| capture.db)
    }

    /// The next part of the capture. When there is none, the capture ends.
    pub fn take_batch(&mut self) -> Option<Batch> {
        self.capture.take_if(|capture| capture.is_finished());
        Some(self.capture.as_mut()?.take_batch(&self.segments))
    }

    /// Finds a key that has neither changed nor been taken since the capture began.
    pub fn find_pending(&self, key: &[u8]) -> Option<Slot> {
        let slot = self.find(KeyHash::of(key), |entry| entry.key() == key)?;
        (self.capture.as_ref()?.is_pending(slot.segment, slot.bucket)).then_some(slot)
    }

    /// Takes the copy that a change to `key` has left.
    pub fn take_kept(&mut self, key: &[u8]) -> Option<Entry> {
        self.capture.as_mut()?.take_kept(key)
    }

    /// Marks an entry as one that the snapshot does not need.
    #[inline]
    pub fn mark_done(&mut self, slot: Slot) {
        if let Some(capture) = &mut self.capture {
            capture.mark_done(slot.segment, slot.bucket);
        }
    }
}

#[inline]
pub(super) fn segment_index(starts: &[u32], position: u32) -> usize {
    starts.partition_point(|start| *start <= position)
}
