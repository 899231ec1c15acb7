//! Otmar Ertl's improved raw estimator, which needs no bias tables at either end of the range.

use std::f64::consts::LN_2;

use super::{RANK_BITS, REGISTERS};

pub fn cardinality(ranks: &[u8; REGISTERS]) -> u64 {
    const SATURATED: usize = RANK_BITS as usize + 1;
    let registers = REGISTERS as f64;
    let mut histogram = [0u32; 256];
    for &rank in ranks {
        histogram[usize::from(rank)] += 1;
    }
    let share = |rank: usize| f64::from(histogram[rank]) / registers;

    let mut sum = registers * tau(1.0 - share(SATURATED));
    for &count in histogram[1..SATURATED].iter().rev() {
        sum = (sum + f64::from(count)) * 0.5;
    }
    sum += registers * sigma(share(0));
    // Forged registers can make this infinite, and the cache keeps its top bit for a flag.
    (0.5 / LN_2 * registers * registers / sum).round() as i64 as u64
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
