//! Reading a tree's links in order.

use std::ops::Range;
use std::slice;

use super::tree::{Link, Tree};

impl Tree {
    pub fn range(&self, ranks: Range<usize>) -> Links<'_> {
        Links {
            tree: self,
            ranks,
            front: [].iter(),
            back: [].iter(),
        }
    }
}

/// Walks a range of ranks from either end, with one descent for each leaf.
pub struct Links<'a> {
    tree: &'a Tree,
    ranks: Range<usize>,
    front: slice::Iter<'a, Link>,
    back: slice::Iter<'a, Link>,
}

impl Iterator for Links<'_> {
    type Item = Link;

    #[inline]
    fn next(&mut self) -> Option<Link> {
        let rank = self.ranks.next()?;
        if self.front.len() == 0 {
            let (links, offset) = self.tree.leaf_at(rank);
            self.front = links[offset..].iter();
        }
        self.front.next().copied()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ranks.size_hint()
    }
}

impl DoubleEndedIterator for Links<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Link> {
        let rank = self.ranks.next_back()?;
        if self.back.len() == 0 {
            let (links, offset) = self.tree.leaf_at(rank);
            self.back = links[..=offset].iter();
        }
        self.back.next_back().copied()
    }
}
