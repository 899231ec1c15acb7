//! What an allocation really costs.

const KB: usize = 1024;
const MB: usize = 1024 * KB;
/// Above this, mimalloc hands out whole pages rather than a block of a size class.
const LARGEST_CLASS: usize = 80 * KB;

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
        bytes.next_multiple_of(large_step(bytes))
    }
}

/// The largest block that `bytes` would fill, among the sizes that are a quarter apart.
#[inline]
pub const fn class_within(bytes: usize) -> Option<usize> {
    if bytes <= 128 || bytes > LARGEST_CLASS {
        return None;
    }
    let step = 1 << (bytes.ilog2() - 2);
    Some(bytes & !(step - 1))
}

/// Larger blocks come in larger steps, of at most an eighth of their size.
const fn large_step(bytes: usize) -> usize {
    if bytes < 512 * KB {
        4 * KB
    } else if bytes < 2 * MB {
        64 * KB
    } else if bytes < 8 * MB {
        256 * KB
    } else if bytes < 32 * MB {
        MB
    } else {
        4 * MB
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_is_the_allocators_own() {
        let around_pages = (1..=600 * MB / 4096).flat_map(|n| n * 4096 - 1..=n * 4096 + 1);
        // The count takes the system's pages to be of 4 KB.
        let has_small_pages = rustix::param::page_size() == 4 * KB;
        let is_comparable = |it: &usize| has_small_pages || !(LARGEST_CLASS..512 * KB).contains(it);
        for bytes in (1..=MB).chain(around_pages).filter(is_comparable) {
            assert_eq!(block_size(bytes), mimalloc::good_size(bytes), "{bytes}");
        }
    }
}
