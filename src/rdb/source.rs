//! Reading RDB's numbers and strings.

use std::io::{ErrorKind, Read};

use either::Either::{self, Left, Right};
use smallvec::SmallVec;

use super::format::prefix;
use super::{Fault, Result, ensure};
use crate::clock::Millis;

/// LZF's best: three bytes that stand for 264.
const GREATEST_EXPANSION: u64 = 88;
/// What a string gets at first, where there is no telling whether its bytes will come.
const FIRST_ALLOCATION: usize = 64 * 1024;
/// A length below this takes one byte.
const SHORT: usize = prefix::LENGTH_14 as usize;

pub struct Source<'a> {
    input: Input<'a>,
    position: u64,
    len: Option<u64>,
}

enum Input<'a> {
    /// What is left to read.
    Memory(&'a [u8]),
    Stream(&'a mut dyn Read),
}

impl<'a> Source<'a> {
    /// `len` is the length of the input, if that is known.
    pub fn new(input: &'a mut dyn Read, len: Option<u64>) -> Self {
        Self {
            input: Input::Stream(input),
            position: 0,
            len,
        }
    }

    pub fn in_memory(bytes: &'a [u8]) -> Self {
        Self {
            input: Input::Memory(bytes),
            position: 0,
            len: Some(bytes.len() as u64),
        }
    }

    /// How many bytes have been read.
    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn is_at_end(&self) -> bool {
        self.len == Some(self.position)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.advance(N as u64)?;
        let mut bytes = [0; N];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    pub fn byte(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn time(&mut self) -> Result<Millis> {
        self.array().map(Millis::from_le_bytes)
    }

    /// A length, a count or any other unsigned number.
    pub fn number(&mut self) -> Result<u64> {
        let first = self.byte()?;
        self.number_from(first)
    }

    pub fn skip_numbers(&mut self, count: usize) -> Result {
        (0..count).try_for_each(|_| self.number().map(drop))
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        let first = self.byte()?;
        self.string_from(first)
    }

    /// A string of a collection. Most are short, and those need no allocation, nor a copy if the
    /// input is in memory.
    #[inline(always)]
    pub fn element(&mut self) -> Result<Either<&'a [u8], SmallVec<[u8; SHORT]>>> {
        if let Input::Memory(unread) = &mut self.input
            && let [len @ ..prefix::LENGTH_14, rest @ ..] = *unread
            && let Some((element, rest)) = rest.split_at_checked((*len).into())
        {
            *unread = rest;
            self.position += 1 + u64::from(*len);
            return Ok(Left(element));
        }
        self.copied_element().map(Right)
    }

    fn copied_element(&mut self) -> Result<SmallVec<[u8; SHORT]>> {
        let first = self.byte()?;
        if first >= prefix::LENGTH_14 {
            return self.string_from(first).map(SmallVec::from_vec);
        }
        self.advance(first.into())?;
        let mut bytes = SmallVec::from_buf_and_len([0; SHORT], first.into());
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    fn string_from(&mut self, first: u8) -> Result<Vec<u8>> {
        let integer: i32 = match first {
            prefix::INTEGER_8 => i8::from_le_bytes(self.array()?).into(),
            prefix::INTEGER_16 => i16::from_le_bytes(self.array()?).into(),
            prefix::INTEGER_32 => i32::from_le_bytes(self.array()?),
            prefix::COMPRESSED => return self.compressed_string(),
            _ => return self.number_from(first).and_then(|len| self.bytes(len)),
        };
        Ok(itoa::Buffer::new().format(integer).into())
    }

    pub fn bytes(&mut self, len: u64) -> Result<Vec<u8>> {
        self.advance(len)?;
        let len = string_len(len)?;
        if let Input::Memory(unread) = &mut self.input {
            return Ok(unread.split_off(..len).ok_or(Fault::Truncated)?.to_vec());
        }
        let first = self.len.map_or(len.min(FIRST_ALLOCATION), |_| len);
        let mut bytes = vec![0; first];
        self.fill(&mut bytes)?;
        while bytes.len() < len {
            let filled = bytes.len();
            let more = filled.min(len - filled);
            bytes.reserve_exact(more);
            bytes.resize(filled + more, 0);
            self.fill(&mut bytes[filled..])?;
        }
        Ok(bytes)
    }

    fn compressed_string(&mut self) -> Result<Vec<u8>> {
        const BROKEN: &str = "a compressed string is malformed";
        let (compressed_len, len) = (self.number()?, self.number()?);
        let compressed = self.bytes(compressed_len)?;
        ensure(len <= compressed_len * GREATEST_EXPANSION, BROKEN)?;
        lzf_rust::decompress_into_vec(&compressed, string_len(len)?).or(Err(Fault::Damaged(BROKEN)))
    }

    fn number_from(&mut self, first: u8) -> Result<u64> {
        Ok(match first {
            ..prefix::LENGTH_14 => first.into(),
            prefix::LENGTH_14..prefix::LENGTH_32 => {
                u16::from_be_bytes([first - prefix::LENGTH_14, self.byte()?]).into()
            }
            prefix::LENGTH_32 => u32::from_be_bytes(self.array()?).into(),
            prefix::LENGTH_64 => u64::from_be_bytes(self.array()?),
            _ => return Err(Fault::Damaged("a length is malformed")),
        })
    }

    #[inline]
    fn advance(&mut self, len: u64) -> Result {
        self.position = self.position.saturating_add(len);
        match self.len {
            Some(end) if self.position > end => Err(Fault::Truncated),
            _ => Ok(()),
        }
    }

    #[inline]
    fn fill(&mut self, bytes: &mut [u8]) -> Result {
        let filled = match &mut self.input {
            Input::Memory(unread) => unread.read_exact(bytes),
            Input::Stream(stream) => stream.read_exact(bytes),
        };
        filled.map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => Fault::Truncated,
            _ => error.into(),
        })
    }
}

/// Keys and elements keep their lengths in 32 bits.
fn string_len(len: u64) -> Result<usize> {
    let too_long = |_| Fault::Unsupported("a string of 4 GB or more".into());
    Ok(u32::try_from(len).map_err(too_long)? as usize)
}
