//! Writing RDB's numbers and strings.

use std::ops::RangeInclusive;

use super::format::{Version, prefix};
use crate::clock::Millis;
use crate::number::parse_integer;

/// The compressor clears a large table for each string, which a short one does not repay. A very
/// long one would hold a lock for too long.
const COMPRESSED_LENGTHS: RangeInclusive<usize> = 512..=1 << 20;

pub struct Sink {
    pub bytes: Vec<u8>,
    /// The oldest version that has everything written so far.
    pub version: Version,
    compresses: bool,
}

impl Sink {
    pub fn new(compresses: bool) -> Self {
        Self {
            bytes: Vec::new(),
            version: Version::REDIS_5,
            compresses,
        }
    }

    pub fn require(&mut self, version: Version) {
        self.version = self.version.max(version);
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn time(&mut self, time: Millis) {
        self.raw(&time.to_le_bytes());
    }

    pub fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    pub fn number(&mut self, number: u64) {
        match number {
            ..0x40 => self.byte(number as u8),
            0x40..0x4000 => self.raw(&[prefix::LENGTH_14 | (number >> 8) as u8, number as u8]),
            0x4000..=0xFFFF_FFFF => self.prefixed(prefix::LENGTH_32, (number as u32).to_be_bytes()),
            _ => self.prefixed(prefix::LENGTH_64, number.to_be_bytes()),
        }
    }

    #[inline(always)]
    pub fn string(&mut self, text: &[u8]) {
        // Most elements are short, and show by their first byte that they are no number.
        if text.len() < prefix::LENGTH_14.into() && !matches!(text, [b'-' | b'0'..=b'9', ..]) {
            self.byte(text.len() as u8);
            return self.raw(text);
        }
        self.any_string(text);
    }

    fn any_string(&mut self, text: &[u8]) {
        if let Some(integer) = parse_integer(text).and_then(|it| i32::try_from(it).ok()) {
            return match (i8::try_from(integer), i16::try_from(integer)) {
                (Ok(narrow), _) => self.prefixed(prefix::INTEGER_8, narrow.to_le_bytes()),
                (_, Ok(narrow)) => self.prefixed(prefix::INTEGER_16, narrow.to_le_bytes()),
                _ => self.prefixed(prefix::INTEGER_32, integer.to_le_bytes()),
            };
        }
        if self.compresses
            && COMPRESSED_LENGTHS.contains(&text.len())
            && let Some(compressed) = compress(text)
        {
            self.byte(prefix::COMPRESSED);
            self.count(compressed.len());
            self.count(text.len());
            return self.raw(&compressed);
        }
        self.count(text.len());
        self.raw(text);
    }

    fn prefixed<const N: usize>(&mut self, prefix: u8, bytes: [u8; N]) {
        self.byte(prefix);
        self.raw(&bytes);
    }
}

/// Inlined, the compressor's table would be on the stack for every string, however short.
#[inline(never)]
fn compress(text: &[u8]) -> Option<Vec<u8>> {
    const SAMPLE: usize = 4096;
    // Many long strings are compressed already, and LZF is slowest on those.
    if text.len() >= 8 * SAMPLE {
        lzf_rust::compress(&text[text.len() / 2..][..SAMPLE], &mut [0; SAMPLE]).ok()?;
    }
    // It fails unless it saves more than the longer header takes.
    let mut compressed = vec![0; text.len() - 8];
    let len = lzf_rust::compress(text, &mut compressed).ok()?;
    compressed.truncate(len);
    Some(compressed)
}
