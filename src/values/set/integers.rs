//! Sorted integers of one width in a buffer, found by binary search.

use std::cmp::Ordering;

use crate::values::storage::{Buffer, integer_width, read_integer};

/// The layout byte of packed rows of one member. A buffer of integers never has it: its layout
/// byte is their width, of two bytes or more, or zero while nothing has been added.
const ROWS: u8 = 1;

#[inline]
pub fn are_in(buffer: &Buffer) -> bool {
    buffer.layout() != ROWS
}

#[inline]
pub fn at(buffer: &Buffer, position: usize) -> i64 {
    let width = usize::from(buffer.layout());
    read_integer(&buffer.bytes()[position * width..][..width])
}

/// The position of `value`, or else where it belongs.
pub fn search(buffer: &Buffer, value: i64) -> Result<usize, usize> {
    let (bytes, width) = (buffer.bytes(), usize::from(buffer.layout()));
    let (mut low, mut high) = (0, buffer.count());
    while low < high {
        let middle = low.midpoint(high);
        match read_integer(&bytes[middle * width..][..width]).cmp(&value) {
            Ordering::Less => low = middle + 1,
            Ordering::Equal => return Ok(middle),
            Ordering::Greater => high = middle,
        }
    }
    Err(low)
}

pub fn insert(buffer: &mut Buffer, value: i64) -> bool {
    let Err(position) = search(buffer, value) else {
        return false;
    };
    let width = integer_width(value).max(2);
    if width > buffer.layout().into() {
        let narrow = std::mem::take(buffer);
        buffer.set_layout(width as u8);
        (0..narrow.count()).for_each(|position| insert_at(buffer, position, at(&narrow, position)));
    }
    insert_at(buffer, position, value);
    true
}

pub fn remove(buffer: &mut Buffer, value: i64) -> bool {
    search(buffer, value)
        .map(|position| remove_at(buffer, position))
        .is_ok()
}

pub fn remove_at(buffer: &mut Buffer, position: usize) {
    let width = usize::from(buffer.layout());
    buffer.splice(position * width..(position + 1) * width, 0, -1);
}

fn insert_at(buffer: &mut Buffer, position: usize, value: i64) {
    let width = usize::from(buffer.layout());
    let gap = buffer.splice(position * width..position * width, width, 1);
    gap.copy_from_slice(&value.to_le_bytes()[..width]);
}
