//! The three ways in which Redis packs a small collection into one string.
//!
//! ```text
//! intset:   | width:4 | count:4 | integer* |
//! ziplist:  | size:4 | tail:4 | count:2 | (previous length, tag, data)* | FF |
//! listpack: | size:4 | count:2 | (tag, data, own length backwards)* | FF |
//! ```

use std::borrow::Cow;

use super::{Fault, Result};
use crate::number::parse_integer;

const END: u8 = 0xFF;
/// A count that says only that there are many.
const UNCOUNTED: u16 = u16::MAX;

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Integer(i64),
    Text(&'a [u8]),
}

impl<'a> Item<'a> {
    pub fn text(self) -> Cow<'a, [u8]> {
        match self {
            Self::Integer(value) => Cow::Owned(itoa::Buffer::new().format(value).into()),
            Self::Text(text) => Cow::Borrowed(text),
        }
    }

    pub fn integer(self) -> Result<i64> {
        match self {
            Self::Integer(value) => Ok(value),
            Self::Text(text) => parse_integer(text).ok_or(Fault::Damaged("a number is malformed")),
        }
    }
}

/// Any of [`intset`], [`ziplist`] and [`listpack`].
pub type Unpack = fn(&[u8]) -> Result<Vec<Item<'_>>>;

pub fn intset(bytes: &[u8]) -> Result<Vec<Item<'_>>> {
    let mut input = Input(bytes);
    let mut unpack = || {
        let (width, count) = (input.unsigned(4)?, input.unsigned(4)?);
        if ![2, 4, 8].contains(&width) || count.checked_mul(width)? != input.0.len() {
            return None;
        }
        (0..count).map(|_| input.integer(width)).collect()
    };
    unpack().ok_or(Fault::Damaged("an intset is malformed"))
}

pub fn ziplist(bytes: &[u8]) -> Result<Vec<Item<'_>>> {
    framed(bytes, 4, ziplist_item).ok_or(Fault::Damaged("a ziplist is malformed"))
}

pub fn listpack(bytes: &[u8]) -> Result<Vec<Item<'_>>> {
    framed(bytes, 0, listpack_item).ok_or(Fault::Damaged("a listpack is malformed"))
}

/// Reads items between a header, with `gap` bytes between its size and its count, and the end.
fn framed<'a>(
    bytes: &'a [u8],
    gap: usize,
    item: fn(&mut Input<'a>) -> Option<Item<'a>>,
) -> Option<Vec<Item<'a>>> {
    let mut input = Input(bytes.strip_suffix(&[END])?);
    let (size, _, count) = (input.unsigned(4)?, input.take(gap)?, input.unsigned(2)?);
    let mut items = Vec::new();
    while !input.0.is_empty() {
        items.push(item(&mut input)?);
    }
    (size == bytes.len() && (count == items.len() || count == usize::from(UNCOUNTED)))
        .then_some(items)
}

fn ziplist_item<'a>(input: &mut Input<'a>) -> Option<Item<'a>> {
    match input.byte()? {
        END => return None,
        0xFE => _ = input.take(4)?,
        _ => {}
    }
    let tag = input.byte()?;
    let len = match tag {
        ..0x40 => tag.into(),
        0x40..0x80 => usize::from(tag & 0x3F) << 8 | input.unsigned(1)?,
        0x80 => (input.unsigned(4)? as u32).swap_bytes() as usize,
        0xFE => return input.integer(1),
        0xC0 => return input.integer(2),
        0xF0 => return input.integer(3),
        0xD0 => return input.integer(4),
        0xE0 => return input.integer(8),
        0xF1..=0xFD => return Some(Item::Integer((tag - 0xF1).into())),
        _ => return None,
    };
    input.text(len)
}

fn listpack_item<'a>(input: &mut Input<'a>) -> Option<Item<'a>> {
    let before = input.0.len();
    let tag = input.byte()?;
    let item = match tag {
        ..0x80 => Item::Integer(tag.into()),
        0x80..0xC0 => input.text((tag & 0x3F).into())?,
        0xC0..0xE0 => Item::Integer((i16::from_be_bytes([tag, input.byte()?]) << 3 >> 3).into()),
        0xE0..0xF0 => {
            let len = usize::from(tag & 0x0F) << 8 | input.unsigned(1)?;
            input.text(len)?
        }
        0xF0 => input.unsigned(4).and_then(|len| input.text(len))?,
        0xF1..=0xF3 => input.integer(usize::from(tag - 0xF1) + 2)?,
        0xF4 => input.integer(8)?,
        _ => return None,
    };
    // Seven bits a byte, highest first. Up to Redis 7.4, a zero comes before a few lengths.
    let (len, mut stated) = (before - input.0.len(), 0);
    while stated < len {
        stated = stated << 7 | usize::from(input.byte()? & 0x7F);
    }
    (stated == len).then_some(item)
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn text(&mut self, len: usize) -> Option<Item<'a>> {
        self.take(len).map(Item::Text)
    }

    fn unsigned(&mut self, width: usize) -> Option<usize> {
        let digits = self.take(width)?.iter().rev();
        Some(digits.fold(0, |value, byte| value << 8 | usize::from(*byte)))
    }

    fn integer(&mut self, width: usize) -> Option<Item<'a>> {
        let mut bytes = [0; 8];
        bytes[8 - width..].copy_from_slice(self.take(width)?);
        Some(Item::Integer(i64::from_le_bytes(bytes) >> (64 - 8 * width)))
    }
}

/// A listpack being written. Streams have no other form.
pub struct Listpack {
    bytes: Vec<u8>,
    count: u16,
}

impl Listpack {
    pub fn new() -> Self {
        Self {
            bytes: vec![0; 6],
            count: 0,
        }
    }

    pub fn integer(&mut self, value: i64) {
        match value {
            0..0x80 => self.push(&[value as u8], &[]),
            -0x1000..0x1000 => self.push(&[0xC0 | (value >> 8) as u8 & 0x1F, value as u8], &[]),
            -0x8000_0000..0x8000_0000 => self.push(&[0xF3], &(value as i32).to_le_bytes()),
            _ => self.push(&[0xF4], &value.to_le_bytes()),
        }
    }

    pub fn text(&mut self, text: &[u8]) {
        let [a, b, c, d] = (text.len() as u32).to_le_bytes();
        match text.len() {
            ..0x40 => self.push(&[0x80 | a], text),
            0x40..0x1000 => self.push(&[0xE0 | b, a], text),
            _ => self.push(&[0xF0, a, b, c, d], text),
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.push(END);
        let size = self.bytes.len() as u32;
        self.bytes[..4].copy_from_slice(&size.to_le_bytes());
        self.bytes[4..6].copy_from_slice(&self.count.to_le_bytes());
        self.bytes
    }

    fn push(&mut self, tag: &[u8], data: &[u8]) {
        self.count = self.count.saturating_add(1);
        self.bytes.extend_from_slice(tag);
        self.bytes.extend_from_slice(data);
        let len = tag.len() + data.len();
        let width = len.ilog2() / 7 + 1;
        for place in (0..width).rev() {
            let more = if place + 1 < width { 0x80 } else { 0 };
            self.bytes.push(more | (len >> (7 * place)) as u8 & 0x7F);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Redis 8.8 and Valkey crash on the longer form that Redis 7.4 writes.
    #[test]
    fn a_length_that_fills_its_bytes_takes_no_more() {
        let mut pack = Listpack::new();
        pack.text(&[b'x'; 16_378]);
        assert!(pack.finish().ends_with(b"x\x7f\xff\xff"));
    }
}
