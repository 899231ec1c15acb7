//! Loops over many bytes, compiled for each kind of processor.

use fearless_simd::{Level, dispatch};

/// Starts on a cache line. A vector that straddles two is slow to read, and slower to write.
#[repr(align(64))]
pub struct Aligned<T>(pub T);

/// Runs `work` with the widest instructions that this processor has. The compiler vectorises what
/// is inlined here, so the closure and all that it calls must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    dispatch!(Level::new(), _simd => work())
}
