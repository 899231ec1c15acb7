//! Loops over many bytes, compiled for each kind of processor.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

/// Starts on a cache line. A vector that straddles two is slow to read, and slower to write.
#[repr(align(64))]
pub struct Aligned<T>(pub T);

/// Runs `work` with the widest instructions that this processor has. The compiler vectorises what
/// is inlined here, so the closure and all that it calls must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    dispatch!(Level::new(), _simd => work())
}

/// Turns every `FROM` bytes of `input` into `TO` bytes of `output`, by picking those at `indexes`.
/// Both are at most 16.
pub fn shuffle<const FROM: usize, const TO: usize>(
    input: &[u8],
    indexes: [u8; TO],
    output: &mut [u8],
) {
    dispatch!(Level::new(), simd => {
        let (input, output) = shuffle_runs::<_, FROM, TO, 8>(simd, input, indexes, output);
        let (input, output) = shuffle_runs::<_, FROM, TO, 1>(simd, input, indexes, output);
        for (source, target) in input.chunks(FROM).zip(output.as_chunks_mut().0) {
            *target = std::array::from_fn::<_, TO, _>(|at| source[usize::from(indexes[at])]);
        }
    });
}

/// Reads and writes whole vectors, `RUN` to a check of the bounds, and returns what is left. Each
/// overwrites the excess of the one before.
#[inline(always)]
fn shuffle_runs<'a, S: Simd, const FROM: usize, const TO: usize, const RUN: usize>(
    simd: S,
    mut input: &'a [u8],
    indexes: [u8; TO],
    mut output: &'a mut [u8],
) -> (&'a [u8], &'a mut [u8]) {
    let mut padded = [0; 16];
    padded[..TO].copy_from_slice(&indexes);
    let indexes = u8x16::load_array(simd, padded);
    while input.len() >= (RUN - 1) * FROM + 16 && output.len() >= (RUN - 1) * TO + 16 {
        for step in 0..RUN {
            let source = u8x16::from_slice(simd, &input[step * FROM..][..16]);
            (source.swizzle_dyn(indexes)).store_slice(&mut output[step * TO..][..16]);
        }
        (input, output) = (&input[RUN * FROM..], &mut output[RUN * TO..]);
    }
    (input, output)
}
