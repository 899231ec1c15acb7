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
    let word = ranks
        .iter()
        .rfold(0, |word, rank| word << BITS | u32::from(*rank));
    group.copy_from_slice(&word.to_le_bytes()[..3]);
    true
}

pub fn merge_into(ranks: &mut [u8; REGISTERS], body: &[u8]) {
    for (ranks, group) in ranks
        .as_chunks_mut::<4>()
        .0
        .iter_mut()
        .zip(body.as_chunks().0)
    {
        for (rank, other) in ranks.iter_mut().zip(unpack(*group)) {
            *rank = other.max(*rank);
        }
    }
}

fn unpack([low, middle, high]: [u8; 3]) -> [u8; 4] {
    let word = u32::from_le_bytes([low, middle, high, 0]);
    std::array::from_fn(|index| (word >> (index * BITS) & MASK) as u8)
}
