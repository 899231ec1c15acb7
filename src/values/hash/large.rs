//! A hash in a table.

use std::ops::Range;

use crate::packing::Packing;
use crate::values::ValueType;
use crate::values::sorted_set::SortedSet;
use crate::values::storage::{Element, Table};

#[derive(Clone, Default)]
pub struct Large {
    pairs: Table,
    /// The fields that have a deadline, with it as their score.
    deadlines: SortedSet,
}

impl Large {
    pub fn with_capacity(len: usize) -> Self {
        Self {
            pairs: Table::with_capacity(len),
            deadlines: SortedSet::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    pub fn table(&self) -> &Table {
        &self.pairs
    }

    pub fn heap_size(&self) -> usize {
        self.pairs.heap_size() + self.deadlines.heap_size()
    }

    pub fn get(&self, field: &[u8]) -> Option<&[u8]> {
        self.pairs.get(field)
    }

    pub fn at(&self, position: usize) -> (Element<'_>, Element<'_>) {
        let (field, value) = self.pairs.at(position);
        (field.into(), value.into())
    }

    pub fn scan(&self, cursor: u64, count: usize) -> Range<usize> {
        self.pairs.scan(cursor, count)
    }

    pub fn insert(&mut self, field: &[u8], value: &[u8]) -> bool {
        let Some(position) = self.pairs.position_or_push(field, value) else {
            return true;
        };
        self.pairs.set_value(position, value);
        false
    }

    pub fn remove(&mut self, field: &[u8]) -> bool {
        self.deadlines.remove(field);
        self.pairs.remove(field)
    }

    pub fn deadline(&self, field: &[u8]) -> Option<i64> {
        self.deadlines.score(field).map(|score| score as i64)
    }

    pub fn set_deadline(&mut self, field: &[u8], deadline: Option<i64>) {
        match deadline {
            Some(deadline) if self.get(field).is_some() => {
                self.deadlines
                    .insert(field, deadline as f64, Packing::DEFAULT.sorted_set);
            }
            _ => {
                self.deadlines.remove(field);
            }
        }
    }

    #[inline]
    pub fn next_deadline(&self) -> Option<i64> {
        self.deadlines.lowest_score().map(|score| score as i64)
    }

    pub fn count_expired(&self, now: i64) -> usize {
        self.deadlines.count_scores_while(|at| (at as i64) < now)
    }

    pub fn expired_fields(&self, now: i64) -> impl Iterator<Item = Element<'_>> {
        let expired = self.deadlines.range(0..self.count_expired(now));
        expired.map(|(field, _)| field)
    }

    pub fn remove_expired(&mut self, now: i64, limit: usize) -> usize {
        let expired = self.count_expired(now).min(limit);
        for (field, _) in self.deadlines.range(0..expired) {
            self.pairs.remove(&field);
        }
        self.deadlines.remove_range(0..expired);
        expired
    }
}
