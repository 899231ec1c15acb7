//! A string as an array of bits. Bit 0 is the highest bit of the first byte, and every bit past
//! the end reads as zero.

use std::borrow::Cow;
use std::ops::Range;

use super::simd::vectorised;

/// Counts the set bits in a range that lies within `bytes` and isn't empty.
pub fn count(bytes: &[u8], bits: Range<u64>) -> u64 {
    let (words, tail) = bytes[byte_range(&bits)].as_chunks();
    let whole = vectorised(
        #[inline(always)]
        || {
            let mut sum = 0;
            for word in words {
                sum += u64::from(u64::from_ne_bytes(*word).count_ones());
            }
            sum
        },
    );
    let rest: u32 = tail.iter().map(|byte| byte.count_ones()).sum();
    let before = bits.start / 8 * 8..bits.start;
    let after = bits.end..bits.end.next_multiple_of(8);
    let outside = before.chain(after).filter(|&bit| get(bytes, bit)).count();
    whole + u64::from(rest) - outside as u64
}

/// Finds the first bit equal to `wanted` in a range that lies within `bytes`.
pub fn position(bytes: &[u8], wanted: bool, bits: Range<u64>) -> Option<u64> {
    const STRIDE: usize = 16;
    let matches = |bit: &u64| get(bytes, *bit) == wanted;
    let aligned = bits.start.next_multiple_of(8).min(bits.end);
    (bits.start..aligned).find(matches).or_else(|| {
        let unwanted = [if wanted { 0 } else { 0xff }; STRIDE];
        let (strides, _) = bytes[byte_range(&(aligned..bits.end))].as_chunks();
        let skipped = strides
            .iter()
            .take_while(|stride| **stride == unwanted)
            .count();
        (aligned + (skipped * STRIDE * 8) as u64..bits.end).find(matches)
    })
}

/// Strings that come one at a time, since each may be a large copy.
pub type Sources<'a, 'b> = &'a mut dyn Iterator<Item = Cow<'b, [u8]>>;

/// Combines strings byte by byte, as if the shorter ones were padded with zeros. The operator must
/// make zero of two zeros.
pub fn combine(sources: Sources, operator: impl Fn(u8, u8) -> u8) -> Vec<u8> {
    let mut result = sources.next().unwrap_or_default().into_owned();
    for other in sources {
        pad(&mut result, other.len());
        let (shared, beyond) = result.split_at_mut(other.len());
        vectorised(
            #[inline(always)]
            || {
                for (byte, other) in shared.iter_mut().zip(&*other) {
                    *byte = operator(*byte, *other);
                }
                for byte in beyond {
                    *byte = operator(*byte, 0);
                }
            },
        );
    }
    result
}

/// Combines the first source with the union of the others.
pub fn first_with_rest(sources: Sources, operator: impl Fn(u8, u8) -> u8) -> Vec<u8> {
    let first = sources.next().unwrap_or_default();
    let rest = combine(sources, |a, b| a | b);
    combine(&mut [first, rest.into()].into_iter(), operator)
}

/// The bits that are set in one source and no other.
pub fn in_exactly_one(sources: Sources) -> Vec<u8> {
    let (mut once, mut ever) = (Vec::new(), Vec::new());
    for source in sources {
        pad(&mut once, source.len());
        pad(&mut ever, source.len());
        for ((once, ever), byte) in once.iter_mut().zip(&mut ever).zip(&*source) {
            *once = (*once & !byte) | (byte & !*ever);
            *ever |= byte;
        }
    }
    once
}

/// The bits that are not set in the first source.
pub fn inverted(sources: Sources) -> Vec<u8> {
    let source = sources.next().unwrap_or_default();
    source.iter().map(|byte| !byte).collect()
}

fn pad(bytes: &mut Vec<u8>, len: usize) {
    let missing = len.saturating_sub(bytes.len());
    bytes.reserve_exact(missing);
    bytes.resize(bytes.len() + missing, 0);
}

pub fn get(bytes: &[u8], bit: u64) -> bool {
    bytes
        .get((bit / 8) as usize)
        .is_some_and(|byte| byte & (0x80 >> (bit % 8)) != 0)
}

fn byte_range(bits: &Range<u64>) -> Range<usize> {
    (bits.start / 8) as usize..bits.end.div_ceil(8) as usize
}

/// What to do with a number that a field can't hold.
#[derive(Clone, Copy, Debug)]
pub enum Overflow {
    Wrap,
    Saturate,
    Fail,
}

/// An integer at any bit offset: signed and of 1 to 64 bits, or unsigned and of 1 to 63.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub offset: u64,
    pub width: u32,
    pub signed: bool,
}

impl Field {
    /// The bytes that it touches.
    pub fn bytes(self) -> Range<usize> {
        byte_range(&(self.offset..self.end()))
    }

    pub fn get(self, bytes: &[u8]) -> i64 {
        self.wrap((self.window(bytes) >> self.padding()) as i128)
    }

    /// Stores the low bits of `value`. The field must lie within `bytes`.
    pub fn set(self, bytes: &mut [u8], value: i64) {
        let mask = ((1 << self.width) - 1) << self.padding();
        let window = self.window(bytes) & !mask | (value as u128) << self.padding() & mask;
        let touched = &mut bytes[self.bytes()];
        touched.copy_from_slice(&window.to_be_bytes()[16 - touched.len()..]);
    }

    /// What the field holds when it is given `value`.
    pub fn fit(self, value: i128, overflow: Overflow) -> Option<i64> {
        let max = (1 << (self.width - u32::from(self.signed))) - 1;
        let nearest = value.clamp(if self.signed { -max - 1 } else { 0 }, max);
        match overflow {
            Overflow::Wrap => Some(self.wrap(value)),
            Overflow::Saturate => Some(nearest as i64),
            Overflow::Fail => (nearest == value).then_some(value as i64),
        }
    }

    fn wrap(self, value: i128) -> i64 {
        let spare = i64::BITS - self.width;
        let high = (value as i64) << spare;
        if self.signed {
            high >> spare
        } else {
            (high as u64 >> spare) as i64
        }
    }

    /// The bytes that it touches, as one number.
    fn window(self, bytes: &[u8]) -> u128 {
        let byte = |index| bytes.get(index).copied().map_or(0, u128::from);
        self.bytes()
            .fold(0, |window, index| window << 8 | byte(index))
    }

    /// The bits of its last byte that come after it.
    fn padding(self) -> u64 {
        self.end().next_multiple_of(8) - self.end()
    }

    fn end(self) -> u64 {
        self.offset + u64::from(self.width)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn counts_and_positions_match_a_walk_over_the_bits() {
        let rng = &mut StdRng::seed_from_u64(1);
        for _ in 0..2000 {
            let mut bytes = [if rng.random() { 0 } else { 0xff }; 70];
            bytes[rng.random_range(0..70)] = rng.random();
            let start = rng.random_range(0..560);
            let bits = start..rng.random_range(start + 1..=560);
            let set = bits.clone().filter(|&bit| get(&bytes, bit));
            assert_eq!(count(&bytes, bits.clone()), set.count() as u64);
            for wanted in [false, true] {
                let first = bits.clone().find(|&bit| get(&bytes, bit) == wanted);
                assert_eq!(position(&bytes, wanted, bits.clone()), first);
            }
        }
    }

    #[test]
    fn a_field_changes_its_own_bits_only() {
        let rng = &mut StdRng::seed_from_u64(2);
        for _ in 0..2000 {
            let signed = rng.random();
            let width = rng.random_range(1..64 + u32::from(signed));
            let field = Field {
                offset: rng.random_range(0..32),
                width,
                signed,
            };
            let before: [u8; 12] = rng.random();
            let value = field.wrap(rng.random());
            let mut after = before;
            field.set(&mut after, value);
            assert_eq!(field.get(&after), value);
            for bit in 0..96 {
                let expected = match (field.offset..field.end()).contains(&bit) {
                    true => value >> (field.end() - 1 - bit) & 1 == 1,
                    false => get(&before, bit),
                };
                assert_eq!(get(&after, bit), expected);
            }
        }
    }

    #[test]
    fn overflow_wraps_saturates_or_fails() {
        for (width, signed, value, expected) in [
            (8, true, 127, [Some(127), Some(127), Some(127)]),
            (8, true, 128, [Some(-128), Some(127), None]),
            (8, true, -129, [Some(127), Some(-128), None]),
            (2, false, -1, [Some(3), Some(0), None]),
            (63, false, 1 << 63, [Some(0), Some(i64::MAX), None]),
            (64, true, 1 << 63, [Some(i64::MIN), Some(i64::MAX), None]),
        ] {
            let field = Field {
                offset: 0,
                width,
                signed,
            };
            let overflows = [Overflow::Wrap, Overflow::Saturate, Overflow::Fail];
            assert_eq!(
                overflows.map(|overflow| field.fit(value, overflow)),
                expected
            );
        }
    }
}
