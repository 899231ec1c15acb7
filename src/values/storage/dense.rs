//! A vector in runs, so that growing never copies more than one of them.

use std::ops::{Index, IndexMut};

use super::PAGE_FILLING_BLOCK;
use crate::heap::block_size;

#[derive(Clone, Default)]
pub struct Dense<T> {
    /// All are full but the last, which is not empty.
    runs: Vec<Vec<T>>,
    len: usize,
}

impl<T> Dense<T> {
    const RUN: usize = PAGE_FILLING_BLOCK / size_of::<T>();

    pub fn push(&mut self, value: T) {
        if self.len.is_multiple_of(Self::RUN) {
            self.runs.push(Vec::new());
        }
        let run = &mut self.runs[self.len / Self::RUN];
        if run.len() == run.capacity() {
            // Grow by a quarter of the whole, so that only the first runs are ever copied.
            run.reserve_exact((self.len / 4 + 1).min(Self::RUN - run.len()));
        }
        run.push(value);
        self.len += 1;
    }

    /// Removes the last element, which must exist.
    pub fn pop(&mut self) -> T {
        self.len -= 1;
        let run = &mut self.runs[self.len / Self::RUN];
        let last = run.pop().expect("the last run is not empty");
        if run.is_empty() {
            self.runs.pop();
            if self.runs.len() < self.runs.capacity() / 4 {
                self.runs.shrink_to_fit();
            }
        } else if self.len < run.capacity() / 2 {
            // A copy, because an allocator may answer a shrink by keeping the block.
            let mut smaller = Vec::with_capacity(self.len + self.len / 4);
            smaller.append(run);
            *run = smaller;
        }
        last
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        let run_size = |capacity| block_size(capacity * size_of::<T>());
        block_size(self.runs.capacity() * size_of::<Vec<T>>())
            + self.runs.len().saturating_sub(1) * run_size(Self::RUN)
            + run_size(self.runs.last().map_or(0, Vec::capacity))
    }
}

impl<T> Index<usize> for Dense<T> {
    type Output = T;

    #[inline]
    fn index(&self, position: usize) -> &T {
        &self.runs[position / Self::RUN][position % Self::RUN]
    }
}

impl<T> IndexMut<usize> for Dense<T> {
    #[inline]
    fn index_mut(&mut self, position: usize) -> &mut T {
        &mut self.runs[position / Self::RUN][position % Self::RUN]
    }
}
