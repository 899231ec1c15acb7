//! A sorted set as a table of members and a tree that orders them.

use std::ops::Range;

use super::tree::{Link, Tree};
use crate::values::storage::{Element, Table};

#[derive(Clone, Default)]
pub struct Large {
    /// Each with its score as the value.
    members: Table,
    order: Tree,
}

impl Large {
    pub fn with_capacity(len: usize) -> Self {
        Self {
            members: Table::with_capacity(len),
            order: Tree::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn table(&self) -> &Table {
        &self.members
    }

    pub fn heap_size(&self) -> usize {
        self.members.heap_size() + self.order.heap_size()
    }

    pub fn score(&self, member: &[u8]) -> Option<f64> {
        self.members.get(member).map(read_score)
    }

    pub fn lowest_score(&self) -> Option<f64> {
        (self.len() > 0).then(|| self.order.get(0).score())
    }

    pub fn rank(&self, member: &[u8]) -> Option<(usize, f64)> {
        let position = self.members.position(member)?;
        Some((self.rank_at(position), self.at(position).1))
    }

    pub fn insert(&mut self, member: &[u8], score: f64) -> Option<f64> {
        let found = self.members.position_or_push(member, &score.to_ne_bytes());
        let previous = found.map(|position| self.at(position).1);
        if previous == Some(score) {
            return previous;
        }
        if let Some(position) = found {
            self.order.remove(self.rank_at(position));
            self.members.set_value(position, &score.to_ne_bytes());
        }
        let link = Link::new(score, found.unwrap_or(self.len() - 1));
        // Times, and the members of another sorted set, come in order.
        let is_last = self.order.last().is_some_and(|last| last.score() < score);
        let rank = match is_last {
            true => self.len() - 1,
            false => (self.order).partition_point(precedes(&self.members, member, score)),
        };
        self.order.insert(rank, link);
        previous
    }

    pub fn remove(&mut self, member: &[u8]) -> bool {
        let rank = self.rank(member);
        rank.map(|(rank, _)| self.remove_rank(rank)).is_some()
    }

    pub fn remove_range(&mut self, ranks: Range<usize>) {
        // One pass over the tree and the table costs about as much as searching them for this
        // share of the members.
        const SHARE: usize = 32;
        if ranks.len() <= 1 + self.len() / SHARE {
            return ranks.rev().for_each(|rank| self.remove_rank(rank));
        }
        let removed = self.order.range(ranks.clone()).map(Link::position);
        let moves = self.members.remove_many(removed);
        self.order.remove_range(ranks);
        self.order.repoint_all(&|old| moves[old] as usize);
    }

    fn remove_rank(&mut self, rank: usize) {
        let position = self.order.remove(rank).position();
        let last = self.len() - 1;
        if position != last {
            // The table is about to move its last record into the gap.
            let (member, score) = self.members.at(last);
            let is_before = precedes(&self.members, member, read_score(score));
            self.order.repoint(last, position, is_before);
        }
        self.members.swap_remove(position);
    }

    pub fn count_scores_while(&self, is_before: impl Fn(f64) -> bool) -> usize {
        self.order.partition_point(|link| is_before(link.score()))
    }

    pub fn count_members_while(&self, is_before: impl Fn(&[u8]) -> bool) -> usize {
        self.order
            .partition_point(|link| is_before(self.members.at(link.position()).0))
    }

    pub fn range(
        &self,
        ranks: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = (Element<'_>, f64)> {
        let member = |link: Link| self.members.at(link.position()).0.into();
        (self.order.range(ranks)).map(move |link| (member(link), link.score()))
    }

    pub fn at(&self, position: usize) -> (Element<'_>, f64) {
        let (member, score) = self.members.at(position);
        (member.into(), read_score(score))
    }

    pub fn scan(&self, cursor: u64, count: usize) -> Range<usize> {
        self.members.scan(cursor, count)
    }

    fn rank_at(&self, position: usize) -> usize {
        let (member, score) = self.members.at(position);
        let is_before = precedes(&self.members, member, read_score(score));
        self.order.rank_of(position, is_before)
    }
}

/// A predicate for the links that come before a member with this score.
#[inline]
fn precedes(members: &Table, member: &[u8], score: f64) -> impl Fn(Link) -> bool {
    move |link| {
        if link.score() == score {
            members.at(link.position()).0 < member
        } else {
            link.score() < score
        }
    }
}

#[inline]
fn read_score(value: &[u8]) -> f64 {
    f64::from_ne_bytes(value.try_into().expect("every value is a score"))
}
