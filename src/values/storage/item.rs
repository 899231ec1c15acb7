//! How one string is packed: a tag byte, then its bytes or the integer that they spell.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use super::names;
use crate::number::parse_integer;

// Each kind of tag runs up to the next. Tags below the first are the length of a string.
/// An integer from 0 to 63, in the tag itself.
const TINY: u8 = 0xA0;
/// The high bits of a shared name's number. The low byte follows.
const SHARED: u8 = 0xE0;
/// An integer that follows in one to eight bytes.
const INTEGER: u8 = SHARED + (names::SLOTS >> 8) as u8;
/// A string whose length follows in four bytes.
const LONG: u8 = INTEGER + 8;

const TINY_LIMIT: i64 = (SHARED - TINY) as i64;

/// A string in the form in which it is packed. Equal strings give equal items.
#[derive(Clone, Copy, Debug, Eq)]
pub enum Item<'a> {
    Integer(i64),
    Bytes(&'a [u8]),
    /// The number of one of the [`names`].
    Shared(u16),
}

impl<'a> Item<'a> {
    #[inline]
    pub fn new(text: &'a [u8]) -> Self {
        parse_integer(text).map_or(Self::Bytes(text), Self::Integer)
    }

    /// The form in which to store a string that many collections may have.
    pub fn shared(self) -> Self {
        match self {
            Self::Bytes(name @ [_, _, ..]) => names::number(name).map_or(self, Self::Shared),
            _ => self,
        }
    }

    /// Reads the item that `packed` starts with.
    #[inline]
    pub fn read(packed: &'a [u8]) -> Self {
        let size = Self::size_at(packed);
        match packed[0] {
            ..TINY => Self::Bytes(&packed[1..size]),
            tag @ TINY..SHARED => Self::Integer((tag - TINY).into()),
            tag @ SHARED..INTEGER => Self::Shared(u16::from_be_bytes([tag - SHARED, packed[1]])),
            INTEGER..LONG => Self::Integer(read_integer(&packed[1..size])),
            LONG.. => Self::Bytes(&packed[5..size]),
        }
    }

    /// Whether `packed` starts with this item.
    #[inline(always)]
    pub fn starts(self, packed: &[u8]) -> bool {
        match (self, packed[0]) {
            (Self::Bytes(bytes), len @ ..TINY) => same_bytes(bytes, &packed[1..][..len.into()]),
            (Self::Bytes(bytes), tag @ SHARED..INTEGER) => same_bytes(
                bytes,
                names::get(u16::from_be_bytes([tag - SHARED, packed[1]])),
            ),
            (Self::Integer(value), INTEGER..LONG) if packed[1] != value as u8 => false,
            _ => Item::read(packed) == self,
        }
    }

    /// The size of the item that `packed` starts with.
    #[inline]
    pub fn size_at(packed: &[u8]) -> usize {
        match packed[0] {
            len @ ..TINY => 1 + usize::from(len),
            TINY..SHARED => 1,
            SHARED..INTEGER => 2,
            tag @ INTEGER..LONG => 2 + usize::from(tag - INTEGER),
            LONG.. => 5 + u32::from_le_bytes([packed[1], packed[2], packed[3], packed[4]]) as usize,
        }
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::Integer(0..TINY_LIMIT) => 1,
            Self::Integer(value) => 1 + integer_width(value),
            Self::Shared(_) => 2,
            Self::Bytes(bytes) if bytes.len() < TINY.into() => 1 + bytes.len(),
            Self::Bytes(bytes) => 5 + bytes.len(),
        }
    }

    /// Writes the item at the start of `out`, and returns the rest.
    #[inline(always)]
    pub fn write(self, out: &mut [u8]) -> &mut [u8] {
        let (out, rest) = out.split_at_mut(self.size());
        match self {
            Self::Integer(value @ 0..TINY_LIMIT) => out[0] = TINY + value as u8,
            Self::Integer(value) => {
                let width = out.len() - 1;
                out[0] = INTEGER + (width - 1) as u8;
                out[1..].copy_from_slice(&value.to_le_bytes()[..width]);
            }
            Self::Shared(number) => {
                let [high, low] = number.to_be_bytes();
                out.copy_from_slice(&[SHARED + high, low]);
            }
            Self::Bytes(bytes) if bytes.len() < TINY.into() => {
                out[0] = bytes.len() as u8;
                out[1..].copy_from_slice(bytes);
            }
            Self::Bytes(bytes) => {
                out[0] = LONG;
                out[1..5].copy_from_slice(&(bytes.len() as u32).to_le_bytes());
                out[5..].copy_from_slice(bytes);
            }
        }
        rest
    }

    #[inline]
    fn bytes_or_integer(self) -> Result<&'a [u8], i64> {
        match self {
            Self::Integer(value) => Err(value),
            Self::Bytes(bytes) => Ok(bytes),
            Self::Shared(number) => Ok(names::get(number)),
        }
    }
}

impl PartialEq for Item<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self.bytes_or_integer(), other.bytes_or_integer()) {
            (Ok(a), Ok(b)) => same_bytes(a, b),
            (a, b) => a.err() == b.err(),
        }
    }
}

/// Names in one collection tend to share a prefix, so their last bytes decide most comparisons.
#[inline]
fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.last_chunk::<4>() == b.last_chunk() && a == b
}

/// The fewest bytes that hold `value` in two's complement.
#[inline]
pub fn integer_width(value: i64) -> usize {
    let magnitude_bits = 64 - (value ^ (value >> 63)).leading_zeros() as usize;
    magnitude_bits / 8 + 1
}

/// Reads a little-endian signed integer of one to eight bytes.
#[inline]
pub fn read_integer(bytes: &[u8]) -> i64 {
    let sign = i64::from(bytes[bytes.len() - 1] as i8 >> 7);
    let digits = bytes.iter().rev();
    digits.fold(sign, |value, &byte| value << 8 | i64::from(byte))
}

/// A string read from a collection. Dereferences to its bytes.
#[derive(Clone, Copy, Eq)]
pub enum Element<'a> {
    Borrowed(&'a [u8]),
    /// A packed integer, spelled out again.
    Digits {
        len: u8,
        digits: [u8; 20],
    },
}

impl<'a> From<&'a [u8]> for Element<'a> {
    #[inline]
    fn from(bytes: &'a [u8]) -> Self {
        Self::Borrowed(bytes)
    }
}

impl<'a> From<Item<'a>> for Element<'a> {
    #[inline]
    fn from(item: Item<'a>) -> Self {
        match item.bytes_or_integer() {
            Ok(bytes) => Self::Borrowed(bytes),
            Err(value) => {
                let mut buffer = itoa::Buffer::new();
                let text = buffer.format(value).as_bytes();
                let mut digits = [0; 20];
                digits[..text.len()].copy_from_slice(text);
                let len = text.len() as u8;
                Self::Digits { len, digits }
            }
        }
    }
}

impl Deref for Element<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Digits { len, digits } => &digits[..usize::from(*len)],
        }
    }
}

impl AsRef<[u8]> for Element<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl PartialEq for Element<'_> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Hash for Element<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}
