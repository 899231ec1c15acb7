//! The hash table of large hashes, sets and sorted sets.
//!
//! Records are packed into pages, and an index holds a hash and a position for each. Together they
//! add about 19 bytes to an element, before the page is rounded up to a size class.

use std::hash::{BuildHasher, Hasher};
use std::hint::black_box;
use std::ops::Range;

use foldhash::quality::RandomState;

use super::dense::Dense;
use super::index::{Index, REMOVED};
use super::page::{Page, Record, SLOTS};

/// From this length on, the last page has room to fill up in, rather than growing step by step.
const PREALLOCATE_FROM: usize = 8 * SLOTS;

/// Keys with values at positions `0..len`, and an index that finds them by key.
///
/// Positions make a random pick uniform and O(1), and serve as SCAN cursors.
#[derive(Clone, Default)]
pub struct Table {
    pages: Dense<Page>,
    index: Index,
    hasher: RandomState,
    page_bytes: usize,
}

impl Table {
    pub fn with_capacity(len: usize) -> Self {
        Self {
            pages: Dense::default(),
            index: Index::with_capacity(len),
            hasher: RandomState::default(),
            page_bytes: 0,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.index.len()
    }

    /// The key and the value.
    #[inline]
    pub fn at(&self, position: usize) -> (&[u8], &[u8]) {
        self.pages[position / SLOTS].get(position % SLOTS)
    }

    #[inline]
    pub fn position(&self, key: &[u8]) -> Option<usize> {
        self.index.find(self.hash(key), |at| self.at(at).0 == key)
    }

    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.position(key).map(|position| self.at(position).1)
    }

    /// Brings these keys' records towards the processor. A lookup is three cache misses in a row,
    /// for a slot, a page and its bytes, so each step is taken for all keys before the next.
    pub fn warm<'k>(&self, keys: impl Iterator<Item = &'k [u8]>) {
        /// A smaller table is likely to be in the processor's cache.
        const SMALLEST: usize = 1 << 20;
        if self.heap_size() < SMALLEST {
            return;
        }
        let hashes = Vec::from_iter(keys.map(|key| self.hash(key)));
        hashes.iter().for_each(|&hash| self.index.warm(hash));
        let likely_position = |hash| self.index.find(hash, |_| true);
        let positions = Vec::from_iter(hashes.into_iter().filter_map(likely_position));
        for (key, value) in Vec::from_iter(positions.into_iter().map(|at| self.at(at))) {
            black_box((key.first().copied(), value.last().copied()));
        }
    }

    /// Returns the position of `key`, or else appends it with `value`.
    #[inline]
    pub fn position_or_push(&mut self, key: &[u8], value: &[u8]) -> Option<usize> {
        let (hash, position) = (self.hash(key), self.len());
        let found = self.index.find(hash, |at| self.at(at).0 == key);
        if found.is_none() {
            if position.is_multiple_of(SLOTS) {
                self.add_page();
            }
            self.index.push(hash);
            self.edit_page(position, |page, slot| page.append(slot, key, value));
        }
        found
    }

    #[inline]
    pub fn set_value(&mut self, position: usize, value: &[u8]) {
        match self.pages[position / SLOTS].packed_value_mut(position % SLOTS) {
            Some(old) if old.len() == value.len() => old.copy_from_slice(value),
            _ => self.put(position, Record::new(self.at(position).0, value)),
        }
    }

    /// Removes the record at `position`, and puts the last one there.
    pub fn swap_remove(&mut self, position: usize) {
        let last = self.len() - 1;
        let [removed, moved] = [position, last].map(|at| self.hash(self.at(at).0));
        self.index.swap_remove(removed, position, moved);
        let record = self.edit_page(last, Page::take);
        if last.is_multiple_of(SLOTS) {
            self.page_bytes -= self.pages.pop().heap_size();
        }
        if position != last {
            self.put(position, record);
        }
    }

    /// Removes the records at these distinct positions, and fills the gaps with the last ones, in
    /// one pass over the index. Returns the new position for the old one of each that is left.
    pub fn remove_many(&mut self, positions: impl Iterator<Item = usize>) -> Vec<u32> {
        let (len, mut gaps) = (self.len(), Vec::from_iter(positions));
        let kept = len - gaps.len();
        let mut moves = Vec::from_iter(0..len as u32);
        gaps.iter().for_each(|&gap| moves[gap] = REMOVED);
        gaps.retain(|&gap| gap < kept);
        let movers = moves[kept..].iter_mut().filter(|it| **it != REMOVED);
        for (position, gap) in movers.zip(gaps) {
            let (key, value) = self.at(*position as usize);
            self.put(gap, Record::new(key, value));
            *position = gap as u32;
        }
        self.index.renumber(&moves, kept);
        for _ in kept.div_ceil(SLOTS)..len.div_ceil(SLOTS) {
            self.page_bytes -= self.pages.pop().heap_size();
        }
        for position in (kept..kept.next_multiple_of(SLOTS)).rev() {
            self.edit_page(position, Page::take);
        }
        moves
    }

    pub fn remove(&mut self, key: &[u8]) -> bool {
        let position = self.position(key);
        position.map(|at| self.swap_remove(at)).is_some()
    }

    /// The positions that one step of a scan visits. Their start is the next cursor.
    ///
    /// A scan walks downwards and records only ever move down, so it cannot miss one.
    pub fn scan(&self, cursor: u64, count: usize) -> Range<usize> {
        let end = match cursor {
            0 => self.len(),
            _ => cursor.min(self.len() as u64) as usize,
        };
        end.saturating_sub(count.max(1))..end
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        self.pages.heap_size() + self.index.heap_size() + self.page_bytes
    }

    fn add_page(&mut self) {
        let page = match self.len() {
            ..PREALLOCATE_FROM => Page::default(),
            len => Page::with_capacity(self.pages[len / SLOTS - 1].packed_len()),
        };
        self.page_bytes += page.heap_size();
        self.pages.push(page);
    }

    #[inline]
    fn put(&mut self, position: usize, record: Record) {
        self.edit_page(position, |page, slot| page.put(slot, record));
    }

    #[inline]
    fn edit_page<R>(&mut self, position: usize, edit: impl FnOnce(&mut Page, usize) -> R) -> R {
        let is_roomy = self.len() >= PREALLOCATE_FROM && position / SLOTS == self.len() / SLOTS;
        let page = &mut self.pages[position / SLOTS];
        self.page_bytes -= page.heap_size();
        let result = edit(page, position % SLOTS);
        if !is_roomy {
            page.trim();
        }
        self.page_bytes += page.heap_size();
        result
    }

    #[inline]
    fn hash(&self, key: &[u8]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(key);
        hasher.finish() as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::values::testing::Source;

    #[test]
    fn keeps_count_of_its_pages() {
        for mut source in Source::all() {
            let mut table = Table::default();
            for (step, growing) in source.steps() {
                let (key, value) = (source.string(), source.string());
                if !growing {
                    table.remove(&key);
                } else if let Some(position) = table.position_or_push(&key, &value) {
                    table.set_value(position, &value);
                }
                if step % 50 == 0 {
                    let pages = (0..table.len().div_ceil(SLOTS)).map(|page| &table.pages[page]);
                    assert_eq!(table.page_bytes, pages.map(Page::heap_size).sum::<usize>());
                }
            }
        }
    }

    #[test]
    fn removing_many_says_where_the_rest_went() {
        for mut source in Source::all() {
            let mut table = Table::with_capacity(source.below(5000));
            for share in [7, 2, 1, 3] {
                for _ in source.steps().step_by(4) {
                    table.position_or_push(&source.string(), &source.string());
                }
                let before = table.clone();
                let (removed, kept): (Vec<_>, Vec<_>) =
                    (0..table.len()).partition(|_| source.below(share) == 0);
                let moves = table.remove_many(removed.iter().copied());
                assert_eq!(table.len(), kept.len());
                for old in removed {
                    assert_eq!(table.position(before.at(old).0), None);
                }
                for old in kept {
                    let new = moves[old] as usize;
                    assert_eq!(table.position(before.at(old).0), Some(new));
                    assert_eq!(table.at(new), before.at(old));
                }
                let pages = (0..table.len().div_ceil(SLOTS)).map(|page| &table.pages[page]);
                assert_eq!(table.page_bytes, pages.map(Page::heap_size).sum::<usize>());
            }
        }
    }

    #[test]
    fn takes_little_more_than_its_bytes_as_it_grows_and_shrinks() {
        let key = |n: usize| format!("{n:016}").into_bytes();
        let check = |table: &Table, most: usize| {
            let (len, size) = (table.len(), table.heap_size());
            assert!(len < 1000 || size < len * most, "{size} bytes for {len}");
        };
        let mut table = Table::default();
        for n in 0..20_000 {
            table.position_or_push(&key(n), &key(n));
            check(&table, 32 + 30);
        }
        for n in 0..20_000 {
            assert!(table.remove(&key(n)));
            check(&table, 32 + 48);
        }
    }
}
