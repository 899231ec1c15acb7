//! Registers of six bits, four to every three bytes, starting from the low bits.

use super::{Observation, REGISTERS};

const BITS: usize = 6;
const MASK: u32 = (1 << BITS) - 1;
pub const LEN: usize = REGISTERS * BITS / 8;

/// Returns whether the register was lower.
pub fn raise(body: &mut [u8], Observation { register, rank }: Observation) -> bool {
    let group = &mut body.as_chunks_mut().0[register / 4];
    let mut ranks = unpack(*group);
    if ranks[register % 4] >= rank {
        return false;
    }
    ranks[register % 4] = rank;
    *group = pack(ranks);
    true
}

/// Raises every register to at least its value in `ranks`.
pub fn raise_all(body: &mut [u8], ranks: &[u8; REGISTERS]) {
    let mut ranks = *ranks;
    merge_into(&mut ranks, body);
    for (group, ranks) in body.as_chunks_mut().0.iter_mut().zip(ranks.as_chunks().0) {
        *group = pack(*ranks);
    }
}

pub fn merge_into(ranks: &mut [u8; REGISTERS], body: &[u8]) {
    // Two passes, so that the second is vectorised.
    let mut others = [[0; 4]; REGISTERS / 4];
    for (others, group) in others.iter_mut().zip(body.as_chunks().0) {
        *others = unpack(*group);
    }
    for (rank, other) in ranks.iter_mut().zip(others.as_flattened()) {
        *rank = (*other).max(*rank);
    }
}

fn pack(ranks: [u8; 4]) -> [u8; 3] {
    let bytes = u32::from_le_bytes(ranks);
    let field = |index: usize| bytes >> (index * (8 - BITS)) & MASK << (index * BITS);
    let [low, middle, high, _] = (field(0) | field(1) | field(2) | field(3)).to_le_bytes();
    [low, middle, high]
}

fn unpack([low, middle, high]: [u8; 3]) -> [u8; 4] {
    let word = u32::from_le_bytes([low, middle, high, 0]);
    let byte = |index: usize| word << (index * (8 - BITS)) & MASK << (index * 8);
    (byte(0) | byte(1) | byte(2) | byte(3)).to_le_bytes()
}
