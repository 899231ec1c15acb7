//! A vector in pages, so that growing never copies more than one of them.

use std::ops::{Index, IndexMut};

use crate::heap::block_size;

const PAGE: usize = 512;

#[derive(Clone)]
pub struct Dense<T> {
    /// All are full but the last, which is not empty.
    pages: Vec<Vec<T>>,
    len: usize,
}

impl<T> Dense<T> {
    pub fn new() -> Self {
        let pages = Vec::new();
        Self { pages, len: 0 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push(&mut self, value: T) {
        if self.len.is_multiple_of(PAGE) {
            self.pages.push(Vec::new());
        }
        let page = &mut self.pages[self.len / PAGE];
        if page.len() == page.capacity() {
            // Grow by a quarter of the whole, so that only the first pages are ever copied.
            page.reserve_exact((self.len / 4 + 2).min(PAGE - page.len()));
        }
        page.push(value);
        self.len += 1;
    }

    /// Removes the element at `position`, and puts the last one there.
    pub fn swap_remove(&mut self, position: usize) -> T {
        self.len -= 1;
        let page = &mut self.pages[self.len / PAGE];
        let last = page.pop().expect("the last page is not empty");
        if page.is_empty() {
            self.pages.pop();
            if self.pages.len() < self.pages.capacity() / 4 {
                self.pages.shrink_to_fit();
            }
        } else if self.len < page.capacity() / 2 {
            // A copy, because an allocator may answer a shrink by keeping the block.
            let mut smaller = Vec::with_capacity(self.len + self.len / 4);
            smaller.append(page);
            *page = smaller;
        }
        if position == self.len {
            last
        } else {
            std::mem::replace(&mut self[position], last)
        }
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        let page_size = |capacity| block_size(capacity * size_of::<T>());
        block_size(self.pages.capacity() * size_of::<Vec<T>>())
            + self.pages.len().saturating_sub(1) * page_size(PAGE)
            + page_size(self.pages.last().map_or(0, Vec::capacity))
    }
}

impl<T> Index<usize> for Dense<T> {
    type Output = T;

    #[inline]
    fn index(&self, position: usize) -> &T {
        &self.pages[position / PAGE][position % PAGE]
    }
}

impl<T> IndexMut<usize> for Dense<T> {
    #[inline]
    fn index_mut(&mut self, position: usize) -> &mut T {
        &mut self.pages[position / PAGE][position % PAGE]
    }
}
