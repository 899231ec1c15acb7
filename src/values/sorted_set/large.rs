//! A sorted set as a table of members and a tree that orders them.

use std::ops::Range;

use super::tree::{Link, Tree};
use crate::values::storage::{Element, Entry, Table, Text};

#[derive(Clone)]
struct Scored {
    member: Text,
    score: f64,
}

impl Entry for Scored {
    #[inline]
    fn key(&self) -> &[u8] {
        &self.member
    }

    #[inline]
    fn heap_size(&self) -> usize {
        self.member.heap_size()
    }
}

#[derive(Clone, Default)]
pub struct Large {
    members: Table<Scored>,
    order: Tree,
}

impl Large {
    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn heap_size(&self) -> usize {
        self.members.heap_size() + self.order.heap_size()
    }

    pub fn score(&self, member: &[u8]) -> Option<f64> {
        self.members.get(member).map(|entry| entry.score)
    }

    pub fn lowest_score(&self) -> Option<f64> {
        (self.len() > 0).then(|| self.order.get(0).score())
    }

    pub fn rank(&self, member: &[u8]) -> Option<(usize, f64)> {
        let position = self.members.position(member)?;
        Some((self.rank_of(position), self.members.at(position).score))
    }

    pub fn insert(&mut self, member: &[u8], score: f64) -> Option<f64> {
        let found = self.members.position_or_push(member, || Scored {
            member: Text::concat(&[member]),
            score,
        });
        let previous = found.map(|position| self.members.at(position).score);
        if previous == Some(score) {
            return previous;
        }
        if let Some(position) = found {
            self.order.remove(self.rank_of(position));
            self.members.edit(position, |entry| entry.score = score);
        }
        let position = found.unwrap_or(self.len() - 1);
        let link = Link::new(score, position);
        self.order.insert(self.rank_of(position), link);
        previous
    }

    pub fn remove(&mut self, member: &[u8]) -> bool {
        let rank = self.rank(member);
        rank.map(|(rank, _)| self.remove_rank(rank)).is_some()
    }

    pub fn remove_rank(&mut self, rank: usize) {
        let position = self.order.remove(rank).position();
        let last = self.len() - 1;
        if position != last {
            // The table is about to move its last entry into the gap.
            let link = Link::new(self.members.at(last).score, position);
            self.order.replace(self.rank_of(last), link);
        }
        self.members.swap_remove(position);
    }

    pub fn count_scores_while(&self, is_before: impl Fn(f64) -> bool) -> usize {
        self.order.partition_point(|link| is_before(link.score()))
    }

    pub fn count_members_while(&self, is_before: impl Fn(&[u8]) -> bool) -> usize {
        self.order
            .partition_point(|link| is_before(self.member(link)))
    }

    pub fn range(
        &self,
        ranks: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = (Element<'_>, f64)> {
        self.order.range(ranks).map(|link| self.at(link.position()))
    }

    pub fn at(&self, position: usize) -> (Element<'_>, f64) {
        let entry = self.members.at(position);
        (entry.key().into(), entry.score)
    }

    pub fn scan(&self, cursor: u64, count: usize) -> Range<usize> {
        self.members.scan(cursor, count)
    }

    #[inline]
    fn member(&self, link: Link) -> &[u8] {
        self.members.at(link.position()).key()
    }

    /// Where the entry at `position` is, or belongs, in the order.
    fn rank_of(&self, position: usize) -> usize {
        let entry = self.members.at(position);
        let (member, score) = (entry.key(), entry.score);
        self.order.partition_point(|link| {
            if link.score() == score {
                self.member(link) < member
            } else {
                link.score() < score
            }
        })
    }
}
