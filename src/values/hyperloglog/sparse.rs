//! Registers as runs of equal rank.
//!
//! | bits                | run                            |
//! | ------------------- | ------------------------------ |
//! | `00nnnnnn`          | n + 1 zeros                    |
//! | `01nnnnnn nnnnnnnn` | n + 1 zeros                    |
//! | `1rrrrrnn`          | n + 1 registers of rank r + 1  |

use std::iter;
use std::ops::Range;

use smallvec::SmallVec;

use super::{HEADER, Invalid, Observation, REGISTERS};

pub const EMPTY: [u8; 2] = [0x7f, 0xff];
/// Redis's default for `hll-sparse-max-bytes`.
const LONGEST_STRING: usize = 3000;
const HIGHEST_RANK: u8 = 32;
const LONGEST_SET_RUN: usize = 4;
const LONGEST_SHORT_RUN: usize = 64;

#[derive(Clone, Copy)]
struct Run {
    rank: u8,
    len: usize,
    /// The bytes that it takes.
    width: usize,
}

impl Run {
    fn read(bytes: &[u8]) -> Option<Self> {
        let (rank, len, width) = match *bytes {
            [byte @ 0x80..=0xff, ..] => ((byte >> 2 & 0x1f) + 1, u16::from(byte & 3), 1),
            [byte @ 0..0x40, ..] => (0, u16::from(byte), 1),
            [high, low, ..] => (0, u16::from_be_bytes([high & 0x3f, low]), 2),
            _ => return None,
        };
        Some(Self {
            rank,
            len: usize::from(len) + 1,
            width,
        })
    }
}

fn encode(rank: u8, len: usize) -> SmallVec<[u8; 2]> {
    match (rank, len) {
        (_, 0) => SmallVec::new(),
        (0, ..=LONGEST_SHORT_RUN) => SmallVec::from_slice(&[len as u8 - 1]),
        (0, _) => (0x4000 | (len as u16 - 1)).to_be_bytes().into(),
        _ => SmallVec::from_slice(&[0x80 | (rank - 1) << 2 | (len as u8 - 1)]),
    }
}

fn runs(mut body: &[u8]) -> impl Iterator<Item = Run> {
    iter::from_fn(move || Run::read(body).inspect(|run| body = &body[run.width..]))
}

pub fn describe(body: &[u8]) -> String {
    let words = runs(body).map(|Run { rank, len, width }| match (rank, width) {
        (0, 1) => format!("z:{len}"),
        (0, _) => format!("Z:{len}"),
        _ => format!("v:{rank},{len}"),
    });
    Vec::from_iter(words).join(" ")
}

/// Raises a register in `string`, which includes the header, and returns whether it was lower.
/// Returns `None`, and changes nothing, if that takes the dense encoding.
pub fn raise(
    string: &mut Vec<u8>,
    Observation { register, rank }: Observation,
) -> Result<Option<bool>, Invalid> {
    if rank > HIGHEST_RANK {
        return Ok(None);
    }
    let old = locate(&string[HEADER..], register)?;
    if old.rank >= rank {
        return Ok(Some(false));
    }
    let parts = [
        encode(old.rank, register - old.registers.start),
        encode(rank, 1),
        encode(old.rank, old.registers.end - register - 1),
    ];
    let new: SmallVec<[u8; 5]> = parts.into_iter().flatten().collect();
    let growth = new.len().saturating_sub(old.bytes.len());
    if growth > 0 && string.len() + growth > LONGEST_STRING {
        return Ok(None);
    }
    string.splice(HEADER + old.bytes.start..HEADER + old.bytes.end, new);
    join_runs(string, HEADER + old.previous_offset);
    Ok(Some(true))
}

pub fn merge_into(ranks: &mut [u8; REGISTERS], body: &[u8]) -> Result<(), Invalid> {
    let (mut rest, mut read) = (&mut ranks[..], 0);
    for run in runs(body) {
        let covered = rest.split_off_mut(..run.len).ok_or(Invalid::Runs)?;
        if run.rank > 0 {
            covered
                .iter_mut()
                .for_each(|rank| *rank = run.rank.max(*rank));
        }
        read += run.width;
    }
    if rest.is_empty() && read == body.len() {
        Ok(())
    } else {
        Err(Invalid::Runs)
    }
}

/// The run that covers some register.
struct Place {
    rank: u8,
    registers: Range<usize>,
    bytes: Range<usize>,
    previous_offset: usize,
}

fn locate(body: &[u8], register: usize) -> Result<Place, Invalid> {
    let (mut first, mut offset, mut previous_offset) = (0, 0, 0);
    for run in runs(body) {
        if register < first + run.len {
            return Ok(Place {
                rank: run.rank,
                registers: first..first + run.len,
                bytes: offset..offset + run.width,
                previous_offset,
            });
        }
        first += run.len;
        previous_offset = offset;
        offset += run.width;
    }
    Err(Invalid::Runs)
}

/// Joins neighbours of equal rank around a split: the run before, three parts, and the run after.
fn join_runs(string: &mut Vec<u8>, mut offset: usize) {
    for _ in 0..5 {
        let Some(run) = Run::read(&string[offset..]) else {
            return;
        };
        match Run::read(&string[offset + run.width..]) {
            Some(next)
                if run.rank > 0
                    && next.rank == run.rank
                    && run.len + next.len <= LONGEST_SET_RUN =>
            {
                string.splice(offset..offset + 2, encode(run.rank, run.len + next.len));
            }
            _ => offset += run.width,
        }
    }
}
