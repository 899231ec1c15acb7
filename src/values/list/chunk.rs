//! A few kilobytes of consecutive elements, readable from both ends.

use std::ops::Range;

use super::End;
use crate::values::storage::{Buffer, Item, PAGE_FILLING_BLOCK};

/// What a chain fills a chunk to. Only the chunk that it began with, or one of a single
/// element, is ever larger.
pub const MAX_BYTES: usize = PAGE_FILLING_BLOCK - Buffer::OVERHEAD;
/// Ends an item whose size is in the four bytes before.
const LONG: u8 = u8::MAX;

/// Items, each followed by its size.
#[derive(Clone, Default)]
pub struct Chunk(Buffer);

/// The size of an item together with what follows it.
#[inline]
pub fn framed(item_size: usize) -> usize {
    item_size + if item_size < LONG.into() { 1 } else { 5 }
}

/// Fills `out`, which has the item's [`framed`] size.
#[inline(always)]
pub fn write_framed(item: Item, out: &mut [u8]) {
    let size = item.size();
    match item.write(out) {
        [short] => *short = size as u8,
        long => {
            long[..4].copy_from_slice(&(size as u32).to_le_bytes());
            long[4] = LONG;
        }
    }
}

impl Chunk {
    /// Takes `count` items as [`write_framed`] wrote them.
    pub fn from_framed(bytes: &[u8], count: usize) -> Self {
        let mut chunk = Self::default();
        chunk.copy_in(0, bytes, count);
        chunk
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.count()
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.0.bytes().len()
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        self.0.heap_size()
    }

    #[inline]
    pub fn size_with(&self, item: Item) -> usize {
        self.size() + framed(item.size())
    }

    #[inline]
    pub fn items(&self) -> Items<'_> {
        Items(self.0.bytes())
    }

    pub fn items_from(&self, index: usize) -> Items<'_> {
        Items(&self.0.bytes()[self.offset(index)..])
    }

    /// How far from `end` each copy of `item` is, nearest first.
    pub fn find(&self, end: End, item: Item) -> impl Iterator<Item = usize> {
        let (mut items, mut taken) = (self.items(), 0);
        std::iter::from_fn(move || {
            taken += items.pass_to(end, item)? + 1;
            Some(taken - 1)
        })
    }

    #[inline]
    pub fn push(&mut self, end: End, item: Item) {
        let at = self.edge(end);
        self.write(at..at, item, 1);
    }

    pub fn insert(&mut self, index: usize, item: Item) {
        let at = self.offset(index);
        self.write(at..at, item, 1);
    }

    pub fn set(&mut self, index: usize, item: Item) {
        let at = self.offset(index);
        let size = framed(Item::size_at(&self.0.bytes()[at..]));
        self.write(at..at + size, item, 0);
    }

    pub fn discard(&mut self, end: End, count: usize) {
        let span = match end {
            End::Front => 0..self.offset(count),
            End::Back => self.offset(self.len() - count)..self.size(),
        };
        self.0.splice(span, 0, -(count as isize));
    }

    /// Removes the `limit` copies of `item` that are nearest to `end`, and counts them.
    pub fn remove(&mut self, end: End, item: Item, limit: usize) -> usize {
        let (mut removed, mut passed) = (0, 0);
        while removed < limit {
            let mut items = Items(match end {
                End::Front => &self.0.bytes()[passed..],
                End::Back => &self.0.bytes()[..self.size() - passed],
            });
            if items.pass_to(end, item).is_none() {
                break;
            }
            let size = framed(item.size());
            passed = self.size() - items.0.len() - size;
            let start = match end {
                End::Front => passed,
                End::Back => items.0.len(),
            };
            self.0.splice(start..start + size, 0, -1);
            removed += 1;
        }
        removed
    }

    /// Adds all of `other` at one end.
    pub fn join(&mut self, end: End, other: &Self) {
        self.copy_in(self.edge(end), other.0.bytes(), other.len());
    }

    /// Takes the second half of the elements.
    pub fn split(&mut self) -> Self {
        let count = self.len() / 2;
        let second = Self::from_framed(self.items_from(self.len() - count).0, count);
        self.discard(End::Back, count);
        second
    }

    fn copy_in(&mut self, at: usize, bytes: &[u8], count: usize) {
        let gap = self.0.splice(at..at, bytes.len(), count as isize);
        gap.copy_from_slice(bytes);
    }

    #[inline]
    fn edge(&self, end: End) -> usize {
        match end {
            End::Front => 0,
            End::Back => self.size(),
        }
    }

    /// Where the element at `index` starts, walking from the nearer end.
    #[inline]
    fn offset(&self, index: usize) -> usize {
        let mut items = self.items();
        if index <= self.len() / 2 {
            (0..index).for_each(|_| _ = items.take_first());
            self.size() - items.0.len()
        } else {
            (index..self.len()).for_each(|_| _ = items.take_last());
            items.0.len()
        }
    }

    #[inline]
    fn write(&mut self, span: Range<usize>, item: Item, added: isize) {
        write_framed(item, self.0.splice(span, framed(item.size()), added));
    }
}

pub struct Items<'a>(&'a [u8]);

impl<'a> Items<'a> {
    /// Takes items from one end, up to and with the first that is `wanted`, and counts the others.
    /// Without one, it takes them all.
    pub fn pass_to(&mut self, end: End, wanted: Item) -> Option<usize> {
        let (mut rest, mut passed) = (Self(self.0), 0);
        let found = loop {
            let packed = match end {
                _ if rest.0.is_empty() => break None,
                End::Front => rest.take_first(),
                End::Back => rest.take_last(),
            };
            if wanted.starts(packed) {
                break Some(passed);
            }
            passed += 1;
        };
        *self = rest;
        found
    }

    #[inline(always)]
    fn take_first(&mut self) -> &'a [u8] {
        let first;
        (first, self.0) = self.0.split_at(framed(Item::size_at(self.0)));
        first
    }

    #[inline(always)]
    fn take_last(&mut self) -> &'a [u8] {
        let size = match *self.0 {
            [.., a, b, c, d, LONG] => u32::from_le_bytes([a, b, c, d]) as usize,
            _ => self.0[self.0.len() - 1].into(),
        };
        let last;
        (self.0, last) = self.0.split_at(self.0.len() - framed(size));
        last
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Item<'a>;

    #[inline]
    fn next(&mut self) -> Option<Item<'a>> {
        (!self.0.is_empty()).then(|| Item::read(self.take_first()))
    }
}

impl DoubleEndedIterator for Items<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        (!self.0.is_empty()).then(|| Item::read(self.take_last()))
    }
}
