//! Otmar Ertl's improved raw estimator, which needs no bias tables at either end of the range.

use std::f64::consts::LN_2;

use super::{RANK_BITS, REGISTERS};
use crate::values::simd::vectorised;

pub fn cardinality(ranks: &[u8; REGISTERS]) -> u64 {
    const SATURATED: usize = RANK_BITS as usize + 1;
    let registers = REGISTERS as f64;
    let histogram = histogram(ranks);
    let share = |rank: usize| f64::from(histogram[rank]) / registers;

    let mut sum = registers * tau(1.0 - share(SATURATED));
    for &count in histogram[1..SATURATED].iter().rev() {
        sum = (sum + f64::from(count)) * 0.5;
    }
    sum += registers * sigma(share(0));
    // Forged registers can make this infinite, and the cache keeps its top bit for a flag.
    (0.5 / LN_2 * registers * registers / sum).round() as i64 as u64
}

/// How many registers have each rank. Few ranks occur, so a vectorised pass for each is quicker
/// than one pass that updates the same few counts in memory over and over.
fn histogram(ranks: &[u8; REGISTERS]) -> [u32; 64] {
    const LANES: usize = 128;
    vectorised(
        #[inline(always)]
        || {
            let (mut histogram, mut left) = ([0; 64], REGISTERS as u32);
            for (rank, count) in (0..).zip(&mut histogram) {
                let mut lanes = [0u8; LANES];
                for row in ranks.as_chunks::<LANES>().0 {
                    for lane in 0..LANES {
                        lanes[lane] += u8::from(row[lane] == rank);
                    }
                }
                *count = lanes.into_iter().map(u32::from).sum();
                left -= *count;
                if left == 0 {
                    break;
                }
            }
            histogram
        },
    )
}

/// Corrects for the share `x` of registers that are still zero.
fn sigma(mut x: f64) -> f64 {
    if x == 1.0 {
        return f64::INFINITY;
    }
    let mut weight = 0.5;
    sum_series(x, || {
        x *= x;
        weight *= 2.0;
        x * weight
    })
}

/// Corrects for saturated registers, given the share `x` that are not.
fn tau(mut x: f64) -> f64 {
    if x == 0.0 || x == 1.0 {
        return 0.0;
    }
    let mut weight = 1.0;
    let sum = sum_series(1.0 - x, || {
        x = x.sqrt();
        weight *= 0.5;
        -(1.0 - x).powi(2) * weight
    });
    sum / 3.0
}

/// Adds terms until they make no difference.
fn sum_series(mut sum: f64, mut next_term: impl FnMut() -> f64) -> f64 {
    loop {
        let next = sum + next_term();
        if next == sum {
            return sum;
        }
        sum = next;
    }
}
