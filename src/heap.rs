//! What an allocation really costs.

/// Above this, mimalloc hands out whole pages rather than a block of a size class.
const LARGEST_CLASS: usize = 512 * 1024;
const PAGE: usize = 4096;

/// The bytes that mimalloc sets aside for a request of `bytes`.
///
/// Computed rather than asked for, so that accounting is the same when the library is embedded
/// in a program with another allocator.
#[inline]
pub const fn block_size(bytes: usize) -> usize {
    if bytes <= 8 {
        bytes.next_multiple_of(8)
    } else if bytes <= 128 {
        bytes.next_multiple_of(16)
    } else if bytes <= LARGEST_CLASS {
        // Four classes between one power of two and the next.
        let step = 1 << ((bytes - 1).ilog2() - 2);
        (bytes + step - 1) & !(step - 1)
    } else {
        bytes.next_multiple_of(PAGE)
    }
}
