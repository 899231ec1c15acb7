//! A map from hashes to positions that grows and shrinks one small part at a time.

use hashbrown::HashTable;

use crate::heap::block_size;

/// The average size of a part. A part is split when it holds about twice as many, which is just
/// under what 4,096 buckets take.
const PART_LOAD: usize = 1700;
/// A part finds its bucket with the hash's low bits, so those above choose the part.
const BUCKET_BITS: u32 = 13;

/// Keeps the hash, so that moving a slot never has to read its entry.
#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    position: u32,
}

/// Linear hashing, with a whole hash table in place of each bucket.
#[derive(Clone)]
pub struct Index {
    parts: Vec<HashTable<Slot>>,
    len: usize,
    part_bytes: usize,
}

impl Index {
    pub fn new() -> Self {
        Self {
            parts: vec![HashTable::new()],
            len: 0,
            part_bytes: 0,
        }
    }

    #[inline]
    pub fn find(&self, hash: u32, mut matches: impl FnMut(usize) -> bool) -> Option<usize> {
        let is_it = |slot: &Slot| slot.hash == hash && matches(slot.position as usize);
        let slot = self.parts[self.part_of(hash)].find(widen(hash), is_it)?;
        Some(slot.position as usize)
    }

    pub fn insert(&mut self, hash: u32, position: usize) {
        let position = u32::try_from(position).expect("a collection has under 2^32 elements");
        self.place(Slot { hash, position });
        self.len += 1;
        if self.len > self.parts.len() * PART_LOAD {
            let parts = self.parts.len();
            let split = std::mem::take(&mut self.parts[parts - (1 << parts.ilog2())]);
            self.parts.push(HashTable::new());
            self.place_all(split);
        }
    }

    pub fn remove(&mut self, hash: u32, position: usize) {
        self.edit_part(hash, |part| {
            part.find_entry(widen(hash), |slot| slot.position as usize == position)
                .unwrap_or_else(|_| unreachable!("every entry has a slot"))
                .remove();
            if part.len() < part.num_buckets() / 8 {
                part.shrink_to(part.len() * 2, |slot| widen(slot.hash));
            }
        });
        self.len -= 1;
        if self.len < (self.parts.len() - 1) * PART_LOAD / 2
            && let Some(last) = self.parts.pop()
        {
            self.place_all(last);
            if self.parts.len() < self.parts.capacity() / 4 {
                self.parts.shrink_to_fit();
            }
        }
    }

    /// Notes that the entry at `from` is now at `to`, which is lower.
    pub fn relocate(&mut self, hash: u32, from: usize, to: usize) {
        let part = self.part_of(hash);
        self.parts[part]
            .find_mut(widen(hash), |slot| slot.position as usize == from)
            .expect("every entry has a slot")
            .position = to as u32;
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        block_size(self.parts.capacity() * size_of::<HashTable<Slot>>()) + self.part_bytes
    }

    #[inline]
    fn part_of(&self, hash: u32) -> usize {
        let round = self.parts.len().next_power_of_two();
        let part = hash.rotate_right(BUCKET_BITS) as usize & (round - 1);
        if part < self.parts.len() {
            part
        } else {
            part - round / 2
        }
    }

    fn place(&mut self, slot: Slot) {
        self.edit_part(slot.hash, |part| {
            part.insert_unique(widen(slot.hash), slot, |slot| widen(slot.hash));
        });
    }

    fn place_all(&mut self, part: HashTable<Slot>) {
        self.part_bytes -= block_size(part.allocation_size());
        part.into_iter().for_each(|slot| self.place(slot));
    }

    #[inline]
    fn edit_part(&mut self, hash: u32, edit: impl FnOnce(&mut HashTable<Slot>)) {
        let part = self.part_of(hash);
        let part = &mut self.parts[part];
        let before = part.allocation_size();
        edit(part);
        let after = part.allocation_size();
        if after != before {
            self.part_bytes = self.part_bytes + block_size(after) - block_size(before);
        }
    }
}

/// Spreads a hash over 64 bits, since hashbrown takes its tags from the top seven.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
