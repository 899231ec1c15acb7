//! Fields with values and optional deadlines.

mod large;
mod small;
#[cfg(test)]
mod tests;

use std::ops::Range;

use either::Either::{Left, Right};

use self::large::Large;
use self::small::Small;
use super::storage::Table;
use super::{Element, Preview, ValueType};
use crate::heap::block_size;
use crate::packing::RowLimit;

/// Deadlines are Unix milliseconds, below 2^53.
#[derive(Clone)]
pub struct Hash(Form);

#[derive(Clone)]
enum Form {
    Small(Small),
    Large(Box<Large>),
}

impl Default for Hash {
    fn default() -> Self {
        Self(Form::Small(Small::default()))
    }
}

impl ValueType for Hash {
    const NAME: &'static str = "hash";

    fn encoding(&self) -> &'static str {
        match &self.0 {
            Form::Small(small) if small.has_deadline_column() => "listpackex",
            Form::Small(_) => "listpack",
            Form::Large(_) => "hashtable",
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
        let is_live = |field: &[u8]| self.deadline(field).is_none_or(|it| it >= preview.now);
        let live = self.iter().filter(|(field, _)| is_live(field));
        preview.join(
            live.map(|(field, value)| preview.pair(&field, &value)),
            "\n",
        )
    }
}

impl Hash {
    /// An empty hash, in the form that `len` fields will need.
    pub fn expecting(len: usize, limit: RowLimit) -> Self {
        match limit.allows_rows(len) {
            true => Self::default(),
            false => Self(Form::Large(Box::new(Large::with_capacity(len)))),
        }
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

    pub fn get(&self, field: &[u8]) -> Option<Element<'_>> {
        match &self.0 {
            Form::Small(small) => small.get(field),
            Form::Large(large) => large.get(field).map(Element::from),
        }
    }

    /// Sets a field and clears its deadline. Returns whether the field is new.
    pub fn insert(&mut self, field: &[u8], value: &[u8], limit: RowLimit) -> bool {
        let added = self.insert_keeping_deadline(field, value, limit);
        if !added && self.next_deadline().is_some() {
            self.set_deadline(field, None);
        }
        added
    }

    pub fn insert_keeping_deadline(&mut self, field: &[u8], value: &[u8], limit: RowLimit) -> bool {
        if !limit.allows_element(field) || !limit.allows_element(value) {
            self.unpack();
        }
        let added = match &mut self.0 {
            Form::Small(small) => small.insert(field, value),
            Form::Large(large) => return large.insert(field, value),
        };
        if !limit.allows_rows(self.len()) {
            self.unpack();
        }
        added
    }

    pub fn remove(&mut self, field: &[u8]) -> bool {
        match &mut self.0 {
            Form::Small(small) => small.remove(field),
            Form::Large(large) => large.remove(field),
        }
    }

    /// Fields with their values.
    pub fn iter(&self) -> impl Iterator<Item = (Element<'_>, Element<'_>)> {
        self.slice(0..self.len())
    }

    /// The part of [`Self::iter`] at these positions, without walking to it in a large hash.
    pub fn slice(
        &self,
        positions: Range<usize>,
    ) -> impl Iterator<Item = (Element<'_>, Element<'_>)> {
        match &self.0 {
            Form::Small(small) => Left(small.slice(positions)),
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

    /// `None` both for a field without a deadline and for a missing one.
    pub fn deadline(&self, field: &[u8]) -> Option<i64> {
        self.next_deadline()?;
        match &self.0 {
            Form::Small(small) => small.deadline(field),
            Form::Large(large) => large.deadline(field),
        }
    }

    /// Does nothing if the field is missing.
    pub fn set_deadline(&mut self, field: &[u8], deadline: Option<i64>) {
        match &mut self.0 {
            Form::Small(small) => small.set_deadline(field, deadline),
            Form::Large(large) => large.set_deadline(field, deadline),
        }
    }

    /// The earliest deadline of any field.
    #[inline]
    pub fn next_deadline(&self) -> Option<i64> {
        match &self.0 {
            Form::Small(small) => small.next_deadline(),
            Form::Large(large) => large.next_deadline(),
        }
    }

    /// How many fields have a deadline before `now`, without visiting them in a large hash.
    pub fn count_expired(&self, now: i64) -> usize {
        match &self.0 {
            Form::Small(small) => small.count_expired(now),
            Form::Large(large) => large.count_expired(now),
        }
    }

    /// The fields whose deadline is before `now`, in the order in which they are removed.
    pub fn expired_fields(&self, now: i64) -> impl Iterator<Item = Element<'_>> {
        match &self.0 {
            Form::Small(small) => Left(small.expired_fields(now)),
            Form::Large(large) => Right(large.expired_fields(now)),
        }
    }

    /// Removes up to `limit` fields whose deadline is before `now`, and counts them.
    pub fn remove_expired(&mut self, now: i64, limit: usize) -> usize {
        match &mut self.0 {
            Form::Small(small) => small.remove_expired(now, limit),
            Form::Large(large) => large.remove_expired(now, limit),
        }
    }

    fn unpack(&mut self) {
        let Form::Small(small) = &self.0 else { return };
        let mut large = Box::<Large>::default();
        for (field, value) in small.slice(0..small.len()) {
            large.insert(&field, &value);
        }
        for (field, deadline) in small.deadlines() {
            large.set_deadline(&field, Some(deadline));
        }
        self.0 = Form::Large(large);
    }
}
