//! Rows of items in one buffer, searched from the start.

use std::ops::Range;

use super::{Buffer, Item};

/// Rows that all have the same number of items, which is the buffer's layout byte.
pub trait Packed {
    fn rows(&self) -> impl Iterator<Item = Row<'_>>;

    /// The row whose first item is `key`.
    fn find_row(&self, key: Item) -> Option<Row<'_>>;

    /// The same for rows of two items. If there is none, it gives the last row.
    fn find_pair_or_last(&self, key: Item) -> Result<Row<'_>, Option<Row<'_>>>;

    /// Inserts a row at a byte offset, or at the end.
    fn insert_row(&mut self, at: Option<usize>, items: &[Item]);

    /// Overwrites the item that [`Row::item_span`] found.
    fn replace_item(&mut self, span: Range<usize>, item: Item);

    fn remove_rows(&mut self, span: Range<usize>, rows: usize);
}

impl Packed for Buffer {
    #[inline]
    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let (all, width) = (self.bytes(), self.layout());
        let mut end = 0;
        (0..self.count()).map(move |_| {
            let start = end;
            for _ in 0..width {
                end += Item::size_at(&all[end..]);
            }
            let bytes = &all[start..end];
            Row { start, bytes }
        })
    }

    fn find_row(&self, key: Item) -> Option<Row<'_>> {
        match self.layout() {
            1 => find_row::<1>(self.bytes(), key).ok(),
            2 => find_row::<2>(self.bytes(), key).ok(),
            _ => self.rows().find(|row| key.starts(row.bytes)),
        }
    }

    fn find_pair_or_last(&self, key: Item) -> Result<Row<'_>, Option<Row<'_>>> {
        find_row::<2>(self.bytes(), key)
    }

    fn insert_row(&mut self, at: Option<usize>, items: &[Item]) {
        let at = at.unwrap_or(self.bytes().len());
        let size = items.iter().map(|item| item.size()).sum();
        let gap = self.splice(at..at, size, 1);
        items.iter().fold(gap, |gap, item| item.write(gap));
        self.set_layout(items.len() as u8);
    }

    fn replace_item(&mut self, span: Range<usize>, item: Item) {
        item.write(self.splice(span, item.size(), 0));
    }

    fn remove_rows(&mut self, span: Range<usize>, rows: usize) {
        self.splice(span, 0, -(rows as isize));
    }
}

/// The hot loop of small collections, unrolled for the usual widths.
#[inline(always)]
fn find_row<'a, const WIDTH: usize>(all: &'a [u8], key: Item) -> Result<Row<'a>, Option<Row<'a>>> {
    let (mut rest, mut last) = (all, None);
    while !rest.is_empty() {
        let from_row = rest;
        for _ in 0..WIDTH {
            rest = &rest[Item::size_at(rest)..];
        }
        let row = Row {
            start: all.len() - from_row.len(),
            bytes: &from_row[..from_row.len() - rest.len()],
        };
        if key.starts(from_row) {
            return Ok(row);
        }
        last = Some(row);
    }
    Err(last)
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    start: usize,
    bytes: &'a [u8],
}

impl<'a> Row<'a> {
    #[inline]
    pub fn item(self, column: usize) -> Item<'a> {
        Item::read(&self.bytes[self.offset(column)..])
    }

    /// Where the row lies in its buffer.
    #[inline]
    pub fn span(self) -> Range<usize> {
        self.start..self.start + self.bytes.len()
    }

    #[inline]
    pub fn item_span(self, column: usize) -> Range<usize> {
        self.start + self.offset(column)..self.start + self.offset(column + 1)
    }

    #[inline]
    fn offset(self, column: usize) -> usize {
        (0..column).fold(0, |at, _| at + Item::size_at(&self.bytes[at..]))
    }
}
