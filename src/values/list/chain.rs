//! A list of many chunks.

use std::collections::VecDeque;

use super::End;
use super::chunk::{Chunk, MAX_BYTES};
use crate::heap::block_size;
use crate::packing::ListLimit;
use crate::values::storage::Item;

#[derive(Clone)]
struct Link {
    /// The number of the chunk's first element. Elements are numbered consecutively from any
    /// start, so an index is a binary search away and a change at an end renumbers nothing.
    first: i64,
    chunk: Chunk,
}

/// No chunk is empty.
#[derive(Clone, Default)]
pub struct Chain {
    links: VecDeque<Link>,
    len: usize,
    chunk_bytes: usize,
}

impl Chain {
    pub fn new(chunk: Chunk) -> Self {
        let mut chain = Self::default();
        chain.attach(End::Back, chunk);
        chain
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn heap_size(&self) -> usize {
        block_size(self.links.capacity() * size_of::<Link>()) + self.chunk_bytes
    }

    /// Takes out all that is left, if that is little enough not to need a chain again soon.
    #[inline]
    pub fn take_if_small(&mut self, limit: ListLimit) -> Option<Chunk> {
        let is_small = |link: &Link| limit.allows(2 * link.chunk.len(), 2 * link.chunk.size());
        (self.links.len() <= 1 && self.links.iter().all(is_small))
            .then(|| self.detach(End::Back).unwrap_or_default())
    }

    #[inline]
    pub fn chunk_at(&self, end: End) -> Option<&Chunk> {
        Some(&self.links.get(self.outermost(end))?.chunk)
    }

    pub fn items(&self) -> impl DoubleEndedIterator<Item = Item<'_>> {
        self.chunks().flat_map(Chunk::items)
    }

    pub fn chunks(&self) -> impl DoubleEndedIterator<Item = &Chunk> {
        self.links.iter().map(|link| &link.chunk)
    }

    /// `index` is below the length.
    pub fn items_from(&self, index: usize) -> impl Iterator<Item = Item<'_>> {
        let (link, index) = self.locate(index);
        let rest = self.links.range(link + 1..);
        let first = self.links[link].chunk.items_from(index);
        first.chain(rest.flat_map(|link| link.chunk.items()))
    }

    /// The chunk that holds `index`, which is below the length, and the index within it.
    pub fn chunk_with(&self, index: usize) -> (&Chunk, usize) {
        let (link, index) = self.locate(index);
        (&self.links[link].chunk, index)
    }

    pub fn push(&mut self, end: End, item: Item) {
        if self
            .chunk_at(end)
            .is_some_and(|chunk| chunk.size_with(item) <= MAX_BYTES)
        {
            self.edit(self.outermost(end), |chunk| chunk.push(end, item));
        } else {
            let mut chunk = Chunk::default();
            chunk.push(end, item);
            self.attach(end, chunk);
        }
    }

    pub fn discard(&mut self, end: End, mut count: usize) {
        while let Some(chunk) = self.chunk_at(end)
            && chunk.len() <= count
        {
            count -= chunk.len();
            self.detach(end);
            self.release_links();
        }
        if count > 0 {
            self.edit(self.outermost(end), |chunk| chunk.discard(end, count));
        }
    }

    pub fn insert(&mut self, index: usize, item: Item) {
        let (link, index) = self.locate(index);
        self.edit(link, |chunk| chunk.insert(index, item));
        self.split_if_oversized(link);
    }

    pub fn set(&mut self, index: usize, item: Item) {
        let (link, index) = self.locate(index);
        self.edit(link, |chunk| chunk.set(index, item));
        self.split_if_oversized(link);
    }

    /// Takes chunks off while searching them, so that putting them back renumbers and merges them.
    pub fn remove(&mut self, end: End, item: Item, limit: usize) -> usize {
        let (mut searched, mut removed) = (Vec::new(), 0);
        while removed < limit
            && let Some(mut chunk) = self.detach(end)
        {
            removed += chunk.remove(end, item, limit - removed);
            searched.push(chunk);
        }
        for chunk in searched.into_iter().rev() {
            self.attach(end, chunk);
        }
        self.release_links();
        removed
    }

    /// The link that holds `index`, and the index within it.
    fn locate(&self, index: usize) -> (usize, usize) {
        let number = self.links[0].first + index as i64;
        let link = self.links.partition_point(|link| link.first <= number) - 1;
        (link, (number - self.links[link].first) as usize)
    }

    #[inline]
    fn outermost(&self, end: End) -> usize {
        match end {
            End::Front => 0,
            End::Back => self.links.len().saturating_sub(1),
        }
    }

    #[inline]
    fn edit(&mut self, link: usize, edit: impl FnOnce(&mut Chunk)) {
        let chunk = &mut self.links[link].chunk;
        let (len, bytes) = (chunk.len(), chunk.heap_size());
        edit(chunk);
        let added = chunk.len() as i64 - len as i64;
        self.len = self.len + chunk.len() - len;
        self.chunk_bytes = self.chunk_bytes + chunk.heap_size() - bytes;
        if added == 0 {
            return;
        }
        if link < self.links.len() / 2 {
            let before = self.links.range_mut(..=link);
            before.for_each(|link| link.first -= added);
        } else {
            let after = self.links.range_mut(link + 1..);
            after.for_each(|link| link.first += added);
        }
    }

    fn split_if_oversized(&mut self, link: usize) {
        let Link { first, chunk: kept } = &mut self.links[link];
        if kept.size() <= MAX_BYTES || kept.len() == 1 {
            return;
        }
        self.chunk_bytes -= kept.heap_size();
        let chunk = kept.split();
        self.chunk_bytes += kept.heap_size() + chunk.heap_size();
        let first = *first + kept.len() as i64;
        self.links.insert(link + 1, Link { first, chunk });
        self.split_if_oversized(link + 1);
        self.split_if_oversized(link);
    }

    pub fn attach(&mut self, end: End, chunk: Chunk) {
        if chunk.len() == 0 {
            return;
        }
        let outermost = self.outermost(end);
        let first = match (self.links.get(outermost), end) {
            (Some(link), _) if link.chunk.size() + chunk.size() <= MAX_BYTES => {
                return self.edit(outermost, |neighbour| neighbour.join(end, &chunk));
            }
            (Some(link), End::Front) => link.first - chunk.len() as i64,
            (Some(link), End::Back) => link.first + link.chunk.len() as i64,
            (None, _) => 0,
        };
        self.len += chunk.len();
        self.chunk_bytes += chunk.heap_size();
        match end {
            End::Front => self.links.push_front(Link { first, chunk }),
            End::Back => self.links.push_back(Link { first, chunk }),
        }
    }

    fn detach(&mut self, end: End) -> Option<Chunk> {
        let Link { chunk, .. } = match end {
            End::Front => self.links.pop_front(),
            End::Back => self.links.pop_back(),
        }?;
        self.len -= chunk.len();
        self.chunk_bytes -= chunk.heap_size();
        Some(chunk)
    }

    fn release_links(&mut self) {
        if self.links.len() < self.links.capacity() / 4 {
            self.links.shrink_to(self.links.len() * 2);
        }
    }
}
