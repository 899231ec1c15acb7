//! A hash in one buffer.

use std::ops::Range;

use crate::values::storage::{Buffer, Element, Item, Packed, Row};

const FIELD: usize = 0;
const VALUE: usize = 1;
const DEADLINE: usize = 2;
const NO_DEADLINE: Item = Item::Bytes(&[]);

/// Rows of field and value, in insertion order.
///
/// The first deadline adds a third column. Rows with a deadline then come first, earliest first.
#[derive(Clone, Default)]
pub struct Small(Buffer);

impl Small {
    pub fn len(&self) -> usize {
        self.0.count()
    }

    pub fn heap_size(&self) -> usize {
        self.0.heap_size()
    }

    #[inline]
    pub fn has_deadline_column(&self) -> bool {
        usize::from(self.0.layout()) > DEADLINE
    }

    pub fn get(&self, field: &[u8]) -> Option<Element<'_>> {
        Some(self.0.find_row(Item::new(field))?.item(VALUE).into())
    }

    pub fn insert(&mut self, field: &[u8], value: &[u8]) -> bool {
        let (field, value) = (Item::new(field), Item::new(value));
        if let Some(row) = self.0.find_row(field) {
            self.0.replace_item(row.item_span(VALUE), value);
            return false;
        }
        let field = field.shared();
        if self.has_deadline_column() {
            self.0.insert_row(None, &[field, value, NO_DEADLINE]);
        } else {
            self.0.insert_row(None, &[field, value]);
        }
        true
    }

    pub fn remove(&mut self, field: &[u8]) -> bool {
        let span = self.0.find_row(Item::new(field)).map(Row::span);
        span.map(|span| self.0.remove_rows(span, 1)).is_some()
    }

    pub fn slice(
        &self,
        positions: Range<usize>,
    ) -> impl Iterator<Item = (Element<'_>, Element<'_>)> {
        let rows = self.0.rows().take(positions.end).skip(positions.start);
        rows.map(|row| (row.item(FIELD).into(), row.item(VALUE).into()))
    }

    pub fn deadline(&self, field: &[u8]) -> Option<i64> {
        self.deadline_in(self.0.find_row(Item::new(field))?)
    }

    /// The fields that have a deadline, earliest first.
    pub fn deadlines(&self) -> impl Iterator<Item = (Element<'_>, i64)> {
        let rows = self.0.rows();
        rows.map_while(|row| Some((row.item(FIELD).into(), self.deadline_in(row)?)))
    }

    #[inline]
    pub fn next_deadline(&self) -> Option<i64> {
        if !self.has_deadline_column() {
            return None;
        }
        self.deadline_in(self.0.rows().next()?)
    }

    pub fn set_deadline(&mut self, field: &[u8], deadline: Option<i64>) {
        let Some(row) = self.0.find_row(Item::new(field)) else {
            return;
        };
        if deadline.is_none() && self.deadline_in(row).is_none() {
            return;
        }
        let field = match row.item(FIELD) {
            Item::Shared(number) => Item::Shared(number),
            _ => Item::new(field),
        };
        let value = Element::from(row.item(VALUE)).to_vec();
        self.0.remove_rows(row.span(), 1);
        self.add_deadline_column();
        let successor = deadline.and_then(|deadline| {
            let is_later = |row: &Row| self.deadline_in(*row).is_none_or(|at| at >= deadline);
            self.0.rows().find(is_later)
        });
        let deadline = deadline.map_or(NO_DEADLINE, Item::Integer);
        let items = [field, Item::new(&value), deadline];
        let at = successor.map(|row| row.span().start);
        self.0.insert_row(at, &items);
    }

    pub fn count_expired(&self, now: i64) -> usize {
        self.expired_rows(now).count()
    }

    pub fn expired_fields(&self, now: i64) -> impl Iterator<Item = Element<'_>> {
        self.expired_rows(now).map(|row| row.item(FIELD).into())
    }

    pub fn remove_expired(&mut self, now: i64, limit: usize) -> usize {
        let Some((last, row)) = self.expired_rows(now).take(limit).enumerate().last() else {
            return 0;
        };
        self.0.remove_rows(0..row.span().end, last + 1);
        last + 1
    }

    fn expired_rows(&self, now: i64) -> impl Iterator<Item = Row<'_>> {
        let is_expired = move |row: &Row| self.deadline_in(*row).is_some_and(|at| at < now);
        self.0.rows().take_while(is_expired)
    }

    fn deadline_in(&self, row: Row) -> Option<i64> {
        match self.has_deadline_column().then(|| row.item(DEADLINE))? {
            Item::Integer(deadline) => Some(deadline),
            _ => None,
        }
    }

    fn add_deadline_column(&mut self) {
        if !self.has_deadline_column() {
            for row in std::mem::take(&mut self.0).rows() {
                let items = [row.item(FIELD), row.item(VALUE), NO_DEADLINE];
                self.0.insert_row(None, &items);
            }
        }
    }
}
