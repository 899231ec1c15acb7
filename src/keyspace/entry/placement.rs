//! Whether a string stands in its entry's block or in one of its own.

use super::{Boxed, COMPRESSED, layout};
use crate::heap::block_size;

#[inline]
pub fn inline_lengths(key: &[u8], value: &[u8]) -> Option<(u8, u16)> {
    /// Up to here, size classes are too close together for a second block to pay.
    const ALWAYS_INLINE: usize = 512;
    if value.len() > ALWAYS_INLINE && is_better_boxed(key.len(), value.len()) {
        return None;
    }
    Some((key.len().try_into().ok()?, value.len() as u16))
}

/// Whether a string is too long to be inline, or the header and key would push it into a larger
/// size class: 1,000 bytes take 1,280 inline, and 1,088 in two blocks.
#[inline(never)]
fn is_better_boxed(key_len: usize, value_len: usize) -> bool {
    let apart = layout(size_of::<Boxed>() + key_len).size() + block_size(value_len);
    value_len >= COMPRESSED.into() || apart < layout(key_len + value_len).size()
}
