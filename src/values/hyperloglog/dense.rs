//! Registers of six bits, four to every three bytes, starting from the low bits.
//!
//! Such a group is packed or unpacked in a 32-bit word, or in each lane of a vector of them.

use std::ops::{BitAnd, BitOr, Shl, Shr};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::{Observation, REGISTERS};

const BITS: u32 = 6;
const MASK: u32 = (1 << BITS) - 1;
pub const LEN: usize = REGISTERS * BITS as usize / 8;
/// A vector of bytes reaches past its groups, so the last of those are done one by one.
const VECTORISED_GROUPS: usize = REGISTERS / 4 - 16;

/// Returns whether the register was lower.
pub fn raise(body: &mut [u8], Observation { register, rank }: Observation) -> bool {
    let group = &mut body.as_chunks_mut().0[register / 4];
    let mut ranks = read_group(*group);
    if ranks[register % 4] >= rank {
        return false;
    }
    ranks[register % 4] = rank;
    write_group(group, ranks);
    true
}

pub fn store(body: &mut [u8], ranks: &[u8; REGISTERS]) {
    let (most, last) = ranks.split_at(4 * VECTORISED_GROUPS);
    dispatch!(Level::new(), simd => store_vectors(simd, body, most));
    let groups = &mut body.as_chunks_mut().0[VECTORISED_GROUPS..];
    for (group, ranks) in groups.iter_mut().zip(last.as_chunks().0) {
        write_group(group, *ranks);
    }
}

pub fn merge_into(ranks: &mut [u8; REGISTERS], body: &[u8]) {
    let (most, last) = ranks.split_at_mut(4 * VECTORISED_GROUPS);
    dispatch!(Level::new(), simd => merge_vectors(simd, most, body));
    let groups = &body.as_chunks().0[VECTORISED_GROUPS..];
    for (rank, other) in (last.iter_mut()).zip(groups.iter().flat_map(|it| read_group(*it))) {
        *rank = other.max(*rank);
    }
}

/// Each vector overwrites the excess of the one before.
#[inline(always)]
fn store_vectors<S: Simd>(simd: S, body: &mut [u8], ranks: &[u8]) {
    let len = S::u8s::LEN;
    let narrowing = S::u8s::from_fn(simd, |at| (at / 3 * 4 + at % 3) as u8);
    for (step, ranks) in ranks.chunks_exact(len).enumerate() {
        let groups: S::u8s = pack::<S::u32s>(S::u8s::from_slice(simd, ranks).bitcast()).bitcast();
        (groups.swizzle_dyn(narrowing)).store_slice(&mut body[step * (len / 4 * 3)..][..len]);
    }
}

#[inline(always)]
fn merge_vectors<S: Simd>(simd: S, ranks: &mut [u8], body: &[u8]) {
    let len = S::u8s::LEN;
    let widening = S::u8s::from_fn(simd, |at| (at / 4 * 3 + at % 4) as u8);
    for (step, ranks) in ranks.chunks_exact_mut(len).enumerate() {
        let bytes = S::u8s::from_slice(simd, &body[step * (len / 4 * 3)..][..len]);
        let others: S::u8s = unpack::<S::u32s>(bytes.swizzle_dyn(widening).bitcast()).bitcast();
        (others.max(S::u8s::from_slice(simd, ranks))).store_slice(ranks);
    }
}

fn read_group([low, middle, high]: [u8; 3]) -> [u8; 4] {
    unpack(u32::from_le_bytes([low, middle, high, 0])).to_le_bytes()
}

fn write_group([low, middle, high]: &mut [u8; 3], ranks: [u8; 4]) {
    [*low, *middle, *high, _] = pack(u32::from_le_bytes(ranks)).to_le_bytes();
}

#[inline(always)]
fn pack<W>(ranks: W) -> W
where
    W: Copy + Shr<u32, Output = W> + BitAnd<u32, Output = W> + BitOr<Output = W>,
{
    ranks & MASK | ranks >> 2 & MASK << 6 | ranks >> 4 & MASK << 12 | ranks >> 6 & MASK << 18
}

/// The highest byte is ignored.
#[inline(always)]
fn unpack<W>(group: W) -> W
where
    W: Copy + Shl<u32, Output = W> + BitAnd<u32, Output = W> + BitOr<Output = W>,
{
    group & MASK | group << 2 & MASK << 8 | group << 4 & MASK << 16 | group << 6 & MASK << 24
}
