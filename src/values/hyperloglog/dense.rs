//! Registers of six bits, four to every three bytes, starting from the low bits.

use super::{Observation, REGISTERS};
use crate::values::simd::{Aligned, shuffle, vectorised};

const BITS: usize = 6;
const MASK: u32 = (1 << BITS) - 1;
pub const LEN: usize = REGISTERS * BITS / 8;
/// Groups vectorise well with a spare byte each. So many are widened at a time, to stay in cache.
const BATCH: usize = 1024;

/// Returns whether the register was lower.
pub fn raise(body: &mut [u8], Observation { register, rank }: Observation) -> bool {
    let [low, middle, high] = &mut body.as_chunks_mut().0[register / 4];
    let mut ranks = unpack([*low, *middle, *high, 0]);
    if ranks[register % 4] >= rank {
        return false;
    }
    ranks[register % 4] = rank;
    [*low, *middle, *high, _] = pack(ranks);
    true
}

pub fn store(body: &mut [u8], ranks: &[u8; REGISTERS]) {
    const NARROWING: [u8; 12] = [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14];
    let Aligned(groups) = &mut Aligned([[0; 4]; BATCH]);
    for (body, ranks) in body.chunks_mut(3 * BATCH).zip(ranks.chunks(4 * BATCH)) {
        vectorised(
            #[inline(always)]
            || {
                for (group, ranks) in groups.iter_mut().zip(ranks.as_chunks().0) {
                    *group = pack(*ranks);
                }
            },
        );
        shuffle::<16, 12>(groups.as_flattened(), NARROWING, body);
    }
}

pub fn merge_into(ranks: &mut [u8; REGISTERS], body: &[u8]) {
    const WIDENING: [u8; 16] = [0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0];
    let Aligned(groups) = &mut Aligned([[0; 4]; BATCH]);
    for (body, ranks) in body.chunks(3 * BATCH).zip(ranks.chunks_mut(4 * BATCH)) {
        shuffle::<12, 16>(body, WIDENING, groups.as_flattened_mut());
        vectorised(
            #[inline(always)]
            || {
                for group in groups.iter_mut() {
                    *group = unpack(*group);
                }
                for (rank, other) in ranks.iter_mut().zip(groups.as_flattened()) {
                    *rank = (*other).max(*rank);
                }
            },
        );
    }
}

/// The fourth byte is spare.
#[inline(always)]
fn pack(ranks: [u8; 4]) -> [u8; 4] {
    let bytes = u32::from_le_bytes(ranks);
    let field = |index: usize| bytes >> (index * (8 - BITS)) & MASK << (index * BITS);
    (field(0) | field(1) | field(2) | field(3)).to_le_bytes()
}

#[inline(always)]
fn unpack(group: [u8; 4]) -> [u8; 4] {
    let word = u32::from_le_bytes(group);
    let byte = |index: usize| word << (index * (8 - BITS)) & MASK << (index * 8);
    (byte(0) | byte(1) | byte(2) | byte(3)).to_le_bytes()
}
