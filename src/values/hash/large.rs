//! A hash in a table.

use std::ops::Range;

use crate::values::sorted_set::SortedSet;
use crate::values::storage::{Element, Entry, Table, Text};

/// Marks a field whose length takes four more bytes.
const LONG_FIELD: u8 = u8::MAX;

/// The field's length, the field and the value, in one string.
#[derive(Clone)]
struct Pair(Text);

impl Pair {
    fn new(field: &[u8], value: &[u8]) -> Self {
        Self(match u8::try_from(field.len()) {
            Ok(len) if len < LONG_FIELD => Text::concat(&[&[len], field, value]),
            _ => {
                let len = (field.len() as u32).to_le_bytes();
                Text::concat(&[&[LONG_FIELD], &len, field, value])
            }
        })
    }

    #[inline]
    fn split(&self) -> (&[u8], &[u8]) {
        match *self.0 {
            [LONG_FIELD, a, b, c, d, ref rest @ ..] => {
                rest.split_at(u32::from_le_bytes([a, b, c, d]) as usize)
            }
            ref short => short[1..].split_at(short[0].into()),
        }
    }
}

impl Entry for Pair {
    #[inline]
    fn key(&self) -> &[u8] {
        self.split().0
    }

    #[inline]
    fn heap_size(&self) -> usize {
        self.0.heap_size()
    }
}

#[derive(Clone, Default)]
pub struct Large {
    pairs: Table<Pair>,
    /// The fields that have a deadline, with it as their score.
    deadlines: SortedSet,
}

impl Large {
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    pub fn heap_size(&self) -> usize {
        self.pairs.heap_size() + self.deadlines.heap_size()
    }

    pub fn get(&self, field: &[u8]) -> Option<&[u8]> {
        Some(self.pairs.get(field)?.split().1)
    }

    pub fn at(&self, position: usize) -> (Element<'_>, Element<'_>) {
        let (field, value) = self.pairs.at(position).split();
        (field.into(), value.into())
    }

    pub fn scan(&self, cursor: u64, count: usize) -> Range<usize> {
        self.pairs.scan(cursor, count)
    }

    pub fn insert(&mut self, field: &[u8], value: &[u8]) -> bool {
        let make = || Pair::new(field, value);
        let Some(position) = self.pairs.position_or_push(field, make) else {
            return true;
        };
        self.pairs.edit(position, |pair| *pair = make());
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
                self.deadlines.insert(field, deadline as f64);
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

    pub fn remove_expired(&mut self, now: i64) -> usize {
        let expired = self.deadlines.count_scores_while(|at| (at as i64) < now);
        for (field, _) in self.deadlines.range(0..expired) {
            self.pairs.remove(&field);
        }
        self.deadlines.remove_range(0..expired);
        expired
    }
}
