//! A sequence with cheap ends.

mod builder;
mod chain;
mod chunk;
#[cfg(test)]
mod tests;

use std::ops::Range;

use either::Either::{Left, Right};

pub use self::builder::ListBuilder;
use self::chain::Chain;
use self::chunk::Chunk;
use super::storage::{Buffer, Element, Item};
use super::{Preview, ValueType};
use crate::heap::block_size;
use crate::packing::ListLimit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Front,
    Back,
}

#[derive(Clone)]
pub struct List(Form);

#[derive(Clone)]
enum Form {
    Small(Chunk),
    Large(Box<Chain>),
}

impl Default for List {
    fn default() -> Self {
        Self(Form::Small(Chunk::default()))
    }
}

impl ValueType for List {
    const NAME: &'static str = "list";

    fn encoding(&self) -> &'static str {
        match &self.0 {
            Form::Small(_) => "listpack",
            Form::Large(_) => "quicklist",
        }
    }

    fn heap_size(&self) -> usize {
        match &self.0 {
            Form::Small(chunk) => chunk.heap_size(),
            Form::Large(chain) => block_size(size_of::<Chain>()) + chain.heap_size(),
        }
    }

    fn element_count(&self) -> Option<usize> {
        Some(self.len())
    }

    fn must_be_deleted(&self) -> bool {
        self.is_empty()
    }

    fn preview(&self, preview: &Preview) -> String {
        preview.join(self.iter().map(|it| preview.element(&it)), "\n")
    }
}

impl List {
    pub fn len(&self) -> usize {
        match &self.0 {
            Form::Small(chunk) => chunk.len(),
            Form::Large(chain) => chain.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn peek(&self, end: End) -> Option<Element<'_>> {
        let chunk = match &self.0 {
            Form::Small(chunk) => chunk,
            Form::Large(chain) => chain.chunk_at(end)?,
        };
        let item = match end {
            End::Front => chunk.items().next(),
            End::Back => chunk.items().next_back(),
        };
        item.map(Element::from)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Element<'_>> {
        self.items().map(Element::from)
    }

    /// The elements, starting at one end.
    pub fn iter_from(&self, end: End) -> impl Iterator<Item = Element<'_>> {
        match end {
            End::Front => Left(self.iter()),
            End::Back => Right(self.iter().rev()),
        }
    }

    /// The indexes of `element` among the `reach` elements nearest to `end`, nearest first.
    pub fn find(&self, end: End, element: &[u8], reach: usize) -> impl Iterator<Item = usize> {
        let chunks = match (&self.0, end) {
            (Form::Small(chunk), _) => Left(std::iter::once(chunk)),
            (Form::Large(chain), End::Front) => Right(Left(chain.chunks())),
            (Form::Large(chain), End::Back) => Right(Right(chain.chunks().rev())),
        };
        let (wanted, mut passed) = (Item::new(element), 0);
        let within_reach = chunks.map_while(move |chunk| {
            let start = passed;
            passed += chunk.len();
            (start < reach).then(|| chunk.find(end, wanted).map(move |at| start + at))
        });
        let distances = within_reach.flatten().take_while(move |it| *it < reach);
        distances.map(move |distance| match end {
            End::Front => distance,
            End::Back => self.len() - 1 - distance,
        })
    }

    /// The elements at these indexes, which are within the list.
    pub fn range(&self, indexes: Range<usize>) -> impl Iterator<Item = Element<'_>> {
        let items = match &self.0 {
            Form::Small(chunk) => Left(chunk.items_from(indexes.start)),
            Form::Large(chain) => Right(chain.items_from(indexes.start)),
        };
        items.take(indexes.len()).map(Element::from)
    }

    /// The element at `index`, which is within the list, and the rest of the few kilobytes that are
    /// stored with it. Walking a list in such runs is faster than [`Self::range`].
    pub fn run_from(&self, index: usize) -> impl Iterator<Item = Element<'_>> {
        let (chunk, index) = match &self.0 {
            Form::Small(chunk) => (chunk, index),
            Form::Large(chain) => chain.chunk_with(index),
        };
        chunk.items_from(index).map(Element::from)
    }

    pub fn push(&mut self, end: End, element: &[u8], limit: ListLimit) {
        let item = Item::new(element);
        match self.with_room_for(item, 1, limit) {
            Form::Small(chunk) => chunk.push(end, item),
            Form::Large(chain) => chain.push(end, item),
        }
    }

    /// Inserts before `index`, which may be the length.
    pub fn insert(&mut self, index: usize, element: &[u8], limit: ListLimit) {
        if index == self.len() {
            return self.push(End::Back, element, limit);
        }
        let item = Item::new(element);
        match self.with_room_for(item, 1, limit) {
            Form::Small(chunk) => chunk.insert(index, item),
            Form::Large(chain) => chain.insert(index, item),
        }
    }

    /// Overwrites the element at `index`, which is within the list.
    pub fn set(&mut self, index: usize, element: &[u8], limit: ListLimit) {
        let item = Item::new(element);
        match self.with_room_for(item, 0, limit) {
            Form::Small(chunk) => chunk.set(index, item),
            Form::Large(chain) => chain.set(index, item),
        }
        self.pack_if_small(limit);
    }

    /// Drops up to `count` elements from one end.
    pub fn discard(&mut self, end: End, count: usize, limit: ListLimit) {
        let count = count.min(self.len());
        match &mut self.0 {
            Form::Small(chunk) => chunk.discard(end, count),
            Form::Large(chain) => chain.discard(end, count),
        }
        self.pack_if_small(limit);
    }

    /// Removes the `count` copies of `element` that are nearest to `end`, and counts them.
    pub fn remove(&mut self, end: End, element: &[u8], count: usize, limit: ListLimit) -> usize {
        let item = Item::new(element);
        let removed = match &mut self.0 {
            Form::Small(chunk) => chunk.remove(end, item, count),
            Form::Large(chain) => chain.remove(end, item, count),
        };
        self.pack_if_small(limit);
        removed
    }

    fn append(&mut self, chunk: Chunk, limit: ListLimit) {
        match self.with_room(chunk.len(), chunk.size(), limit) {
            Form::Small(small) if small.len() == 0 => *small = chunk,
            Form::Small(small) => small.join(End::Back, &chunk),
            Form::Large(chain) => chain.attach(End::Back, chunk),
        }
    }

    fn items(&self) -> impl DoubleEndedIterator<Item = Item<'_>> {
        match &self.0 {
            Form::Small(chunk) => Left(chunk.items()),
            Form::Large(chain) => Right(chain.items()),
        }
    }

    /// The item makes the list longer by `added`.
    #[inline]
    fn with_room_for(&mut self, item: Item, added: usize, limit: ListLimit) -> &mut Form {
        self.with_room(added, chunk::framed(item.size()), limit)
    }

    #[inline]
    fn with_room(&mut self, elements: usize, bytes: usize, limit: ListLimit) -> &mut Form {
        if let Form::Small(chunk) = &mut self.0
            && !limit.allows(
                chunk.len() + elements,
                chunk.size() + bytes + Buffer::OVERHEAD,
            )
        {
            self.0 = Form::Large(Box::new(Chain::new(std::mem::take(chunk))));
        }
        &mut self.0
    }

    #[inline]
    fn pack_if_small(&mut self, limit: ListLimit) {
        if let Form::Large(chain) = &mut self.0
            && let Some(chunk) = chain.take_if_small(limit)
        {
            self.0 = Form::Small(chunk);
        }
    }
}
