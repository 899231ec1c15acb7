//! The hash table of large hashes, sets and sorted sets.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::quality::RandomState;

use super::dense::Dense;
use super::index::Index;

pub trait Entry {
    fn key(&self) -> &[u8];
    fn heap_size(&self) -> usize;
}

/// Entries at positions `0..len`, and an index that finds them by key.
///
/// Positions make a random pick uniform and O(1), and serve as SCAN cursors.
#[derive(Clone)]
pub struct Table<E> {
    entries: Dense<E>,
    index: Index,
    hasher: RandomState,
    entry_bytes: usize,
}

impl<E> Default for Table<E> {
    fn default() -> Self {
        Self {
            entries: Dense::new(),
            index: Index::new(),
            hasher: RandomState::default(),
            entry_bytes: 0,
        }
    }
}

impl<E: Entry> Table<E> {
    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn at(&self, position: usize) -> &E {
        &self.entries[position]
    }

    #[inline]
    pub fn position(&self, key: &[u8]) -> Option<usize> {
        self.index
            .find(self.hash(key), |at| self.at(at).key() == key)
    }

    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<&E> {
        self.position(key).map(|position| self.at(position))
    }

    /// Returns the position of `key`, or else appends the entry that `make` gives for it.
    #[inline]
    pub fn position_or_push(&mut self, key: &[u8], make: impl FnOnce() -> E) -> Option<usize> {
        let hash = self.hash(key);
        let found = self.index.find(hash, |at| self.at(at).key() == key);
        if found.is_none() {
            let entry = make();
            self.entry_bytes += entry.heap_size();
            self.index.insert(hash, self.len());
            self.entries.push(entry);
        }
        found
    }

    /// Changes an entry in anything but its key.
    #[inline]
    pub fn edit(&mut self, position: usize, edit: impl FnOnce(&mut E)) {
        let entry = &mut self.entries[position];
        self.entry_bytes -= entry.heap_size();
        edit(entry);
        self.entry_bytes += entry.heap_size();
    }

    /// Removes the entry at `position`, and puts the last one there.
    pub fn swap_remove(&mut self, position: usize) {
        let removed = self.entries.swap_remove(position);
        self.entry_bytes -= removed.heap_size();
        self.index.remove(self.hash(removed.key()), position);
        if position < self.len() {
            let moved = self.hash(self.at(position).key());
            self.index.relocate(moved, self.len(), position);
        }
    }

    pub fn remove(&mut self, key: &[u8]) -> bool {
        let position = self.position(key);
        position.map(|at| self.swap_remove(at)).is_some()
    }

    /// The positions that one step of a scan visits. Their start is the next cursor.
    ///
    /// A scan walks downwards and entries only ever move down, so it cannot miss one.
    pub fn scan(&self, cursor: u64, count: usize) -> Range<usize> {
        let end = match cursor {
            0 => self.len(),
            _ => cursor.min(self.len() as u64) as usize,
        };
        end.saturating_sub(count.max(1))..end
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        self.entries.heap_size() + self.index.heap_size() + self.entry_bytes
    }

    #[inline]
    fn hash(&self, key: &[u8]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(key);
        hasher.finish() as u32
    }
}
