//! Distinct members ordered by score, and by their bytes among equal scores.

mod large;
mod links;
mod small;
#[cfg(test)]
mod tests;
mod tree;

use std::ops::Range;

use either::Either::{Left, Right};

use self::large::Large;
use self::small::Small;
use super::storage::Table;
use super::{Element, Preview, ValueType};
use crate::heap::block_size;
use crate::number::format_float;
use crate::packing::RowLimit;

/// Scores are never NaN. Every kind of range is first turned into a range of ranks.
#[derive(Clone)]
pub struct SortedSet(Form);

#[derive(Clone)]
enum Form {
    Small(Small),
    Large(Box<Large>),
}

impl Default for SortedSet {
    fn default() -> Self {
        Self(Form::Small(Small::default()))
    }
}

impl ValueType for SortedSet {
    const NAME: &'static str = "zset";

    fn encoding(&self) -> &'static str {
        match &self.0 {
            Form::Small(_) => "listpack",
            Form::Large(_) => "skiplist",
        }
    }

    fn heap_size(&self) -> usize {
        match &self.0 {
            Form::Small(small) => small.heap_size(),
            Form::Large(large) => block_size(size_of::<Large>()) + large.heap_size(),
        }
    }

    fn element_count(&self) -> Option<usize> {
        Some(self.len())
    }

    fn table(&self) -> Option<&Table> {
        match &self.0 {
            Form::Small(_) => None,
            Form::Large(large) => Some(large.table()),
        }
    }

    fn must_be_deleted(&self) -> bool {
        self.is_empty()
    }

    fn preview(&self, preview: &Preview) -> String {
        let line = |(member, score): (Element, f64)| {
            format!("{}: {}", preview.element(&member), format_float(score))
        };
        preview.join(self.iter().map(line), "\n")
    }
}

impl SortedSet {
    /// An empty set, in the form that `len` members will need.
    pub fn expecting(len: usize, limit: RowLimit) -> Self {
        match limit.allows_rows(len) {
            true => Self::default(),
            false => Self(Form::Large(Box::new(Large::with_capacity(len)))),
        }
    }

    pub fn from_members<M: AsRef<[u8]>>(
        members: impl IntoIterator<Item = (M, f64)>,
        limit: RowLimit,
    ) -> Self {
        let mut set = Self::default();
        for (member, score) in members {
            set.insert(member.as_ref(), score, limit);
        }
        set
    }

    pub fn len(&self) -> usize {
        match &self.0 {
            Form::Small(small) => small.len(),
            Form::Large(large) => large.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn score(&self, member: &[u8]) -> Option<f64> {
        match &self.0 {
            Form::Small(small) => small.score(member),
            Form::Large(large) => large.score(member),
        }
    }

    #[inline]
    pub fn lowest_score(&self) -> Option<f64> {
        match &self.0 {
            Form::Small(small) => small.lowest_score(),
            Form::Large(large) => large.lowest_score(),
        }
    }

    /// How many members come before this one, and its score.
    pub fn rank(&self, member: &[u8]) -> Option<(usize, f64)> {
        match &self.0 {
            Form::Small(small) => small.rank(member),
            Form::Large(large) => large.rank(member),
        }
    }

    /// Adds a member or changes its score. Returns the score that it had.
    pub fn insert(&mut self, member: &[u8], score: f64, limit: RowLimit) -> Option<f64> {
        debug_assert!(!score.is_nan());
        let previous = match &mut self.0 {
            Form::Small(small) if limit.allows_element(member) => small.insert(member, score),
            Form::Small(_) => {
                self.unpack();
                return self.insert(member, score, limit);
            }
            Form::Large(large) => return large.insert(member, score),
        };
        if !limit.allows_rows(self.len()) {
            self.unpack();
        }
        previous
    }

    pub fn remove(&mut self, member: &[u8]) -> bool {
        match &mut self.0 {
            Form::Small(small) => small.remove(member),
            Form::Large(large) => large.remove(member),
        }
    }

    pub fn remove_range(&mut self, ranks: Range<usize>) {
        match &mut self.0 {
            Form::Small(small) => small.remove_range(ranks),
            Form::Large(large) => large.remove_range(ranks),
        }
    }

    /// The rank of the first member whose score fails `is_before`.
    pub fn count_scores_while(&self, is_before: impl Fn(f64) -> bool) -> usize {
        match &self.0 {
            Form::Small(small) => small.count_scores_while(is_before),
            Form::Large(large) => large.count_scores_while(is_before),
        }
    }

    /// The rank of the first member that fails `is_before`, provided that all scores are equal.
    pub fn count_members_while(&self, is_before: impl Fn(&[u8]) -> bool) -> usize {
        match &self.0 {
            Form::Small(small) => small.count_members_while(is_before),
            Form::Large(large) => large.count_members_while(is_before),
        }
    }

    /// Members with their scores, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Element<'_>, f64)> {
        self.range(0..self.len())
    }

    pub fn range(
        &self,
        ranks: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = (Element<'_>, f64)> {
        match &self.0 {
            Form::Small(small) => Left(small.range(ranks)),
            Form::Large(large) => Right(large.range(ranks)),
        }
    }

    /// The members at these positions, which unlike ranks do not depend on scores in a large set.
    pub fn slice(&self, positions: Range<usize>) -> impl Iterator<Item = (Element<'_>, f64)> {
        match &self.0 {
            Form::Small(small) => Left(small.range(positions)),
            Form::Large(large) => Right(positions.map(|position| large.at(position))),
        }
    }

    /// The positions that one step of a scan visits. Their start is the next cursor.
    pub fn scan(&self, cursor: u64, count: usize) -> Range<usize> {
        match &self.0 {
            Form::Small(small) => 0..small.len(),
            Form::Large(large) => large.scan(cursor, count),
        }
    }

    fn unpack(&mut self) {
        let mut large = Box::<Large>::default();
        for (member, score) in self.iter() {
            large.insert(&member, score);
        }
        self.0 = Form::Large(large);
    }
}
