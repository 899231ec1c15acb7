//! Loops over many bytes, compiled for each kind of processor.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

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
    let mut padded = [0; 16];
    padded[..TO].copy_from_slice(&indexes);
    dispatch!(Level::new(), simd => {
        // Whole vectors are read and written, and the next step overwrites the excess.
        let padded = u8x16::load_array(simd, padded);
        let (mut from, mut to) = (0, 0);
        while let Some(source) = input.get(from..from + 16)
            && let Some(target) = output.get_mut(to..to + 16)
        {
            u8x16::from_slice(simd, source).swizzle_dyn(padded).store_slice(target);
            (from, to) = (from + FROM, to + TO);
        }
        for (source, target) in input[from..].chunks(FROM).zip(output[to..].as_chunks_mut().0) {
            *target = indexes.map(|index| source[usize::from(index)]);
        }
    });
}
