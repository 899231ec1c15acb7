//! A map from hashes to positions that grows and shrinks one small part at a time.

use std::hint::black_box;

use crate::heap::block_size;

/// The average size of a part. A part is split when it holds about twice as many.
const PART_LOAD: usize = 256;
/// The position of a record that is not there.
pub const REMOVED: u32 = u32::MAX;

/// Keeps the hash, so that moving a slot never has to read its record.
#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    position: u32,
}

impl Slot {
    const VACANT: Self = Self {
        hash: 0,
        position: REMOVED,
    };

    #[inline]
    fn is_vacant(self) -> bool {
        self.position == Self::VACANT.position
    }
}

/// Linear hashing on the low bits, with a whole hash table in place of each bucket.
#[derive(Clone)]
pub struct Index {
    parts: Vec<Part>,
    len: usize,
    part_bytes: usize,
}

impl Default for Index {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl Index {
    /// Has the parts that it would have after growing to `len`, and they will be as full.
    pub fn with_capacity(len: usize) -> Self {
        let count = len.div_ceil(PART_LOAD).max(1);
        let round = count.next_power_of_two();
        let parts = Vec::from_iter((0..count).map(|part| {
            let is_split = part >= round / 2 || part + round / 2 < count;
            let share = if is_split {
                len / round
            } else {
                2 * len / round
            };
            Part::with_room_for(share * 4 / 5)
        }));
        Self {
            part_bytes: parts.iter().map(Part::heap_size).sum(),
            parts,
            len: 0,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        block_size(self.parts.capacity() * size_of::<Part>()) + self.part_bytes
    }

    #[inline]
    pub fn find(&self, hash: u32, matches: impl Fn(usize) -> bool) -> Option<usize> {
        let part = &self.parts[self.part_of(hash)];
        let is_it = |slot: Slot| slot.hash == hash && matches(slot.position as usize);
        let slot = part.slots[part.probe(hash, is_it)];
        (!slot.is_vacant()).then_some(slot.position as usize)
    }

    /// Starts to load the slot at which a search for this hash begins.
    #[inline]
    pub fn warm(&self, hash: u32) {
        let part = &self.parts[self.part_of(hash)];
        black_box(part.slots[part.home(hash)]);
    }

    /// Gives the next position to a record with this hash.
    pub fn push(&mut self, hash: u32) {
        let position = self.len as u32;
        let slot = Slot { hash, position };
        assert!(!slot.is_vacant(), "a collection has under 2^32 elements");
        self.place(slot);
        self.len += 1;
        if self.len > self.parts.len() * PART_LOAD {
            let parts = self.parts.len();
            let split = parts - (1 << parts.ilog2());
            let half = Part::with_room_for(self.parts[split].len / 2);
            self.part_bytes += half.heap_size();
            self.parts.push(half);
            self.rebuild(split, self.parts[split].len / 2);
        }
    }

    /// Forgets `position`, and gives it to the last position's record, whose hash is `last_hash`.
    pub fn swap_remove(&mut self, hash: u32, position: usize, last_hash: u32) {
        let (part, last_part) = (self.part_of(hash), self.part_of(last_hash));
        // Lets the two cache misses overlap.
        self.warm(last_hash);
        self.parts[part].remove(hash, position);
        self.len -= 1;
        if position != self.len {
            let last_part = &mut self.parts[last_part];
            last_part.slots[last_part.slot_of(last_hash, self.len)].position = position as u32;
        }

        if self.parts[part].is_sparse() {
            self.rebuild(part, self.parts[part].len);
        }
        if self.len < (self.parts.len() - 1) * PART_LOAD / 2
            && let Some(last) = self.parts.pop()
        {
            let parts = self.parts.len();
            let merged = parts - (1 << parts.ilog2());
            self.rebuild(merged, self.parts[merged].len + last.len);
            self.place_all(last);
            if parts < self.parts.capacity() / 4 {
                self.parts.shrink_to_fit();
            }
        }
    }

    /// Gives each position the one that `moves` has for it. `len` of them are not [`REMOVED`].
    pub fn renumber(&mut self, moves: &[u32], len: usize) {
        let old = std::mem::replace(self, Self::with_capacity(len));
        self.len = len;
        for mut part in old.parts {
            for slot in &mut part.slots {
                slot.position = *moves.get(slot.position as usize).unwrap_or(&REMOVED);
            }
            self.part_bytes += part.heap_size();
            self.place_all(part);
        }
    }

    #[inline]
    fn part_of(&self, hash: u32) -> usize {
        let round = self.parts.len().next_power_of_two();
        let part = hash as usize & (round - 1);
        if part < self.parts.len() {
            part
        } else {
            part - round / 2
        }
    }

    #[inline]
    fn place(&mut self, slot: Slot) {
        let part = self.part_of(slot.hash);
        if self.parts[part].is_full() {
            self.rebuild(part, self.parts[part].len);
        }
        self.parts[part].insert(slot);
    }

    /// Gives a part room for `len` slots, and reinserts those that it had.
    #[cold]
    fn rebuild(&mut self, part: usize, len: usize) {
        let old = std::mem::replace(&mut self.parts[part], Part::with_room_for(len));
        self.part_bytes += self.parts[part].heap_size();
        self.place_all(old);
    }

    fn place_all(&mut self, part: Part) {
        self.part_bytes -= part.heap_size();
        // Gathered without a branch, which would often be mispredicted.
        let (mut slots, mut len) = (part.slots, 0);
        for at in 0..slots.len() {
            slots[len] = slots[at];
            len += usize::from(!slots[at].is_vacant());
        }
        slots[..len].iter().for_each(|&slot| self.place(slot));
    }
}

/// Linear probing on the high bits, with at least one slot vacant.
///
/// Unlike hashbrown's tables, it can be as large as any of the allocator's size classes, so it
/// stays about 60% full as it grows, and a lookup is one cache miss rather than two.
#[derive(Clone)]
struct Part {
    slots: Box<[Slot]>,
    len: usize,
}

impl Part {
    fn with_room_for(len: usize) -> Self {
        let bytes = block_size((len * 2 + 4) * size_of::<Slot>());
        let slots = vec![Slot::VACANT; bytes / size_of::<Slot>()].into();
        Self { slots, len: 0 }
    }

    fn heap_size(&self) -> usize {
        size_of_val(&*self.slots)
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.len >= self.slots.len() * 3 / 4
    }

    #[inline]
    fn is_sparse(&self) -> bool {
        self.len + 2 < self.slots.len() / 4
    }

    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.slots.len() {
            0
        } else {
            at + 1
        }
    }

    /// The first slot from the hash's home on that is vacant or is wanted.
    #[inline]
    fn probe(&self, hash: u32, is_wanted: impl Fn(Slot) -> bool) -> usize {
        let mut at = self.home(hash);
        while !self.slots[at].is_vacant() && !is_wanted(self.slots[at]) {
            at = self.after(at);
        }
        at
    }

    #[inline]
    fn slot_of(&self, hash: u32, position: usize) -> usize {
        let at = self.probe(hash, |slot| slot.position as usize == position);
        assert!(!self.slots[at].is_vacant(), "every record has a slot");
        at
    }

    #[inline]
    fn insert(&mut self, slot: Slot) {
        self.slots[self.probe(slot.hash, |_| false)] = slot;
        self.len += 1;
    }

    fn remove(&mut self, hash: u32, position: usize) {
        let mut gap = self.slot_of(hash, position);
        let mut at = self.after(gap);
        while !self.slots[at].is_vacant() {
            // A slot moves back if its probe passes the gap. Distances wrap around the end.
            let home = self.home(self.slots[at].hash);
            if at.wrapping_sub(home) >= at.wrapping_sub(gap) {
                self.slots[gap] = self.slots[at];
                gap = at;
            }
            at = self.after(at);
        }
        self.slots[gap] = Slot::VACANT;
        self.len -= 1;
    }
}
