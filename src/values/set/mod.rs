//! Unordered distinct members.

mod integers;
#[cfg(test)]
mod tests;

use std::ops::Range;

use either::Either::{Left, Right};

use super::storage::{Buffer, Element, Item, Packed, Row, Table};
use super::{Preview, ValueType};
use crate::heap::block_size;
use crate::packing::SetLimit;

#[derive(Clone)]
pub struct Set(Form);

#[derive(Clone)]
enum Form {
    /// Sorted integers until another kind of member comes; then rows, in insertion order.
    Small(Buffer),
    Large(Box<Table>),
}

impl Default for Set {
    fn default() -> Self {
        Self(Form::Small(Buffer::default()))
    }
}

impl ValueType for Set {
    const NAME: &'static str = "set";

    fn encoding(&self) -> &'static str {
        match &self.0 {
            Form::Small(buffer) if integers::are_in(buffer) => "intset",
            Form::Small(_) => "listpack",
            Form::Large(_) => "hashtable",
        }
    }

    fn heap_size(&self) -> usize {
        match &self.0 {
            Form::Small(buffer) => buffer.heap_size(),
            Form::Large(table) => block_size(size_of::<Table>()) + table.heap_size(),
        }
    }

    fn element_count(&self) -> Option<usize> {
        Some(self.len())
    }

    fn table(&self) -> Option<&Table> {
        match &self.0 {
            Form::Small(_) => None,
            Form::Large(table) => Some(table),
        }
    }

    fn must_be_deleted(&self) -> bool {
        self.is_empty()
    }

    fn preview(&self, preview: &Preview) -> String {
        preview.join(self.iter().map(|it| preview.element(&it)), "\n")
    }
}

impl Set {
    /// An empty set, which is large already if `len` members of any kind will make it so.
    pub fn expecting(len: usize, limit: SetLimit) -> Self {
        match limit.allows_integers(len) || limit.others.allows_rows(len) {
            true => Self::default(),
            false => Self(Form::Large(Box::new(Table::with_capacity(len)))),
        }
    }

    pub fn from_members(members: impl IntoIterator<Item: AsRef<[u8]>>, limit: SetLimit) -> Self {
        let mut set = Self::default();
        for member in members {
            set.insert(member.as_ref(), limit);
        }
        set
    }

    pub fn len(&self) -> usize {
        match &self.0 {
            Form::Small(buffer) => buffer.count(),
            Form::Large(table) => table.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn contains(&self, member: &[u8]) -> bool {
        match &self.0 {
            Form::Small(buffer) => match (integers::are_in(buffer), Item::new(member)) {
                (true, Item::Integer(value)) => integers::search(buffer, value).is_ok(),
                (true, _) => false,
                (false, item) => buffer.find_row(item).is_some(),
            },
            Form::Large(table) => table.position(member).is_some(),
        }
    }

    /// Returns whether the member is new.
    pub fn insert(&mut self, member: &[u8], limit: SetLimit) -> bool {
        let buffer = match &mut self.0 {
            Form::Small(buffer) => buffer,
            Form::Large(table) => return insert_into(table, member),
        };
        let item = Item::new(member);
        match (integers::are_in(buffer), item) {
            (true, Item::Integer(value)) => {
                let added = integers::insert(buffer, value);
                if !limit.allows_integers(buffer.count()) {
                    self.unpack();
                }
                return added;
            }
            (false, _) if buffer.find_row(item).is_some() => return false,
            _ if !limit.others.allows_rows(buffer.count() + 1)
                || !limit.others.allows_element(member) =>
            {
                self.unpack();
                return self.insert(member, limit);
            }
            (true, _) => {
                let sorted = std::mem::take(buffer);
                for position in 0..sorted.count() {
                    buffer.insert_row(None, &[Item::Integer(integers::at(&sorted, position))]);
                }
            }
            (false, _) => {}
        }
        buffer.insert_row(None, &[item]);
        true
    }

    pub fn remove(&mut self, member: &[u8]) -> bool {
        match &mut self.0 {
            Form::Small(buffer) => match (integers::are_in(buffer), Item::new(member)) {
                (true, Item::Integer(value)) => integers::remove(buffer, value),
                (true, _) => false,
                (false, item) => {
                    let span = buffer.find_row(item).map(Row::span);
                    span.map(|span| buffer.remove_rows(span, 1)).is_some()
                }
            },
            Form::Large(table) => table.remove(member),
        }
    }

    pub fn remove_at(&mut self, position: usize) {
        match &mut self.0 {
            Form::Small(buffer) if integers::are_in(buffer) => {
                integers::remove_at(buffer, position)
            }
            Form::Small(buffer) => {
                let span = buffer.rows().nth(position).map(Row::span);
                buffer.remove_rows(span.expect("the position is within the set"), 1);
            }
            Form::Large(table) => table.swap_remove(position),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Element<'_>> {
        self.slice(0..self.len())
    }

    /// The part of [`Self::iter`] at these positions, without walking to it in a large set.
    pub fn slice(&self, positions: Range<usize>) -> impl Iterator<Item = Element<'_>> {
        match &self.0 {
            Form::Small(buffer) if integers::are_in(buffer) => {
                Left(Left(positions.map(|position| {
                    Item::Integer(integers::at(buffer, position)).into()
                })))
            }
            Form::Small(buffer) => {
                let rows = buffer.rows().take(positions.end).skip(positions.start);
                Left(Right(rows.map(|row| row.item(0).into())))
            }
            Form::Large(table) => Right(positions.map(|position| table.at(position).0.into())),
        }
    }

    /// The positions that one step of a scan visits. Their start is the next cursor.
    pub fn scan(&self, cursor: u64, count: usize) -> Range<usize> {
        match &self.0 {
            Form::Small(buffer) => 0..buffer.count(),
            Form::Large(table) => table.scan(cursor, count),
        }
    }

    fn unpack(&mut self) {
        let mut table = Box::<Table>::default();
        for member in self.iter() {
            insert_into(&mut table, &member);
        }
        self.0 = Form::Large(table);
    }
}

fn insert_into(table: &mut Table, member: &[u8]) -> bool {
    table.position_or_push(member, &[]).is_none()
}
