//! A few consecutive records of a table, packed into one allocation.

use std::ops::Range;

use arrayvec::ArrayVec;

use crate::heap::block_size;

pub const SLOTS: usize = 16;
/// A longer record has an allocation of its own, so that an edit never shifts many bytes.
const MAX_PACKED: usize = 160;
/// Stands for the key's length where a record is not packed.
const LONG: u8 = u8::MAX;

/// A key and a value on their way into or out of a page.
pub enum Record {
    Short {
        key_len: u8,
        bytes: ArrayVec<u8, MAX_PACKED>,
    },
    /// The key's length in four bytes, the key and the value.
    Long(Box<[u8]>),
}

impl Record {
    #[inline]
    pub fn new(key: &[u8], value: &[u8]) -> Self {
        let mut bytes = ArrayVec::new();
        if bytes.try_extend_from_slice(key).is_ok() && bytes.try_extend_from_slice(value).is_ok() {
            let key_len = key.len() as u8;
            return Self::Short { key_len, bytes };
        }
        let key_len = u32::try_from(key.len()).expect("an element is under 4 GB");
        Self::Long([&key_len.to_le_bytes(), key, value].concat().into())
    }
}

/// A slot that is not in use holds an empty key and value.
#[derive(Clone, Default)]
pub struct Page {
    /// Where each slot ends in `packed`.
    ends: [u16; SLOTS],
    key_lens: [u8; SLOTS],
    /// Always a whole block, or nothing.
    packed: Box<[u8]>,
    /// By slot, and only as far as is needed.
    long: Box<[Box<[u8]>]>,
}

impl Page {
    pub fn with_capacity(bytes: usize) -> Self {
        let mut page = Self::default();
        page.reallocate(bytes);
        page
    }

    #[inline]
    pub fn packed_len(&self) -> usize {
        self.ends[SLOTS - 1].into()
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        let long = self.long.iter().map(|record| block_size(record.len()));
        self.packed.len() + block_size(size_of_val(&*self.long)) + long.sum::<usize>()
    }

    #[inline]
    pub fn get(&self, slot: usize) -> (&[u8], &[u8]) {
        match self.key_lens[slot] {
            LONG => {
                let (key_len, bytes) = self.long[slot].split_first_chunk().expect("a long record");
                bytes.split_at(u32::from_le_bytes(*key_len) as usize)
            }
            key_len => self.packed[self.span(slot)].split_at(key_len.into()),
        }
    }

    #[inline]
    pub fn packed_value_mut(&mut self, slot: usize) -> Option<&mut [u8]> {
        let (key_len, span) = (self.key_lens[slot], self.span(slot));
        (key_len != LONG).then(|| &mut self.packed[span][key_len.into()..])
    }

    #[inline]
    pub fn put(&mut self, slot: usize, record: Record) {
        match record {
            Record::Short { key_len, ref bytes } => {
                if self.key_lens[slot] == LONG {
                    self.take_long(slot);
                }
                self.pack(slot, key_len, bytes);
            }
            Record::Long(bytes) => {
                if slot >= self.long.len() {
                    let mut long = std::mem::take(&mut self.long).into_iter();
                    let slots = 0..(slot + 1).next_power_of_two();
                    self.long = slots.map(|_| long.next().unwrap_or_default()).collect();
                }
                self.long[slot] = bytes;
                self.pack(slot, LONG, &[]);
            }
        }
    }

    /// Like [`Self::put`], for a slot that is not in use and has none in use after it.
    #[inline]
    pub fn append(&mut self, slot: usize, key: &[u8], value: &[u8]) {
        let (start, len) = (self.packed_len(), key.len() + value.len());
        match self.packed.get_mut(start..start + len) {
            Some(room) if len <= MAX_PACKED => {
                room[..key.len()].copy_from_slice(key);
                room[key.len()..].copy_from_slice(value);
                self.ends[slot..].fill((start + len) as u16);
                self.key_lens[slot] = key.len() as u8;
            }
            _ => self.put(slot, Record::new(key, value)),
        }
    }

    #[inline]
    pub fn take(&mut self, slot: usize) -> Record {
        let record = match self.key_lens[slot] {
            LONG => Record::Long(self.take_long(slot)),
            _ => {
                let (key, value) = self.get(slot);
                Record::new(key, value)
            }
        };
        self.pack(slot, 0, &[]);
        record
    }

    /// Moves to a smaller block, unless the records would only just fit it.
    #[inline]
    pub fn trim(&mut self) {
        let len = self.packed_len();
        if block_size(len + len / 16) < self.packed.len() {
            self.reallocate(len);
        }
    }

    #[inline]
    fn span(&self, slot: usize) -> Range<usize> {
        let start = slot.checked_sub(1).map_or(0, |before| self.ends[before]);
        start.into()..self.ends[slot].into()
    }

    fn pack(&mut self, slot: usize, key_len: u8, bytes: &[u8]) {
        let (old, len) = (self.span(slot), self.packed_len());
        let end = old.start + bytes.len();
        if end != old.end {
            let needed = len - old.len() + bytes.len();
            if needed > self.packed.len() {
                self.reallocate(needed);
            }
            self.packed.copy_within(old.end..len, end);
            let growth = end as i16 - old.end as i16;
            for later in &mut self.ends[slot..] {
                *later = later.wrapping_add_signed(growth);
            }
        }
        self.packed[old.start..end].copy_from_slice(bytes);
        self.key_lens[slot] = key_len;
    }

    fn take_long(&mut self, slot: usize) -> Box<[u8]> {
        let record = std::mem::take(&mut self.long[slot]);
        if self.long.iter().all(|other| other.is_empty()) {
            self.long = Box::default();
        }
        record
    }

    fn reallocate(&mut self, capacity: usize) {
        let mut moved = Vec::with_capacity(block_size(capacity));
        moved.extend_from_slice(&self.packed[..self.packed_len()]);
        moved.resize(block_size(capacity), 0);
        self.packed = moved.into();
    }
}
