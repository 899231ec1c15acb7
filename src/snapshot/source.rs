//! Reading RDB's numbers and strings from input of a known size.

use std::io::Read;

use super::format::prefix;
use super::{Fault, Result, ensure};
use crate::clock::Millis;

/// LZF's best: three bytes that stand for 264.
const GREATEST_EXPANSION: u64 = 88;

pub struct Source<'a> {
    input: &'a mut dyn Read,
    remaining: u64,
}

impl<'a> Source<'a> {
    pub fn new(input: &'a mut dyn Read, len: u64) -> Self {
        Self {
            input,
            remaining: len,
        }
    }

    pub fn remaining(&self) -> u64 {
        self.remaining
    }

    pub fn finish(&self) -> Result {
        ensure(self.remaining == 0, "there are bytes after its end")
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.consume(N as u64)?;
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes)?;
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
        let integer: i32 = match self.byte()? {
            prefix::INTEGER_8 => i8::from_le_bytes(self.array()?).into(),
            prefix::INTEGER_16 => i16::from_le_bytes(self.array()?).into(),
            prefix::INTEGER_32 => i32::from_le_bytes(self.array()?),
            prefix::COMPRESSED => return self.compressed_string(),
            first => return self.number_from(first).and_then(|len| self.bytes(len)),
        };
        Ok(itoa::Buffer::new().format(integer).into())
    }

    pub fn bytes(&mut self, len: u64) -> Result<Vec<u8>> {
        self.consume(len)?;
        let mut bytes = vec![0; string_len(len)?];
        self.input.read_exact(&mut bytes)?;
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

    fn consume(&mut self, len: u64) -> Result {
        self.remaining = self.remaining.checked_sub(len).ok_or(Fault::Truncated)?;
        Ok(())
    }
}

/// Keys and elements keep their lengths in 32 bits.
fn string_len(len: u64) -> Result<usize> {
    let too_long = |_| Fault::Unsupported("a string of 4 GB or more".into());
    Ok(u32::try_from(len).map_err(too_long)? as usize)
}
