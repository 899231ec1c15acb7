//! A run of bytes that can be edited anywhere, in one allocation.

use std::ops::Range;

use crate::heap::block_size;

// The header lives in the allocation, so that a collection takes 16 bytes inline.
const START: usize = 0;
const END: usize = 4;
const COUNT: usize = 8;
const LAYOUT: usize = 10;
const HEADER: usize = 11;

/// Bytes with spare room at either end, a count of what they hold, and a byte that says how.
///
/// The spare room is only what the allocator's size class would waste anyway.
#[derive(Clone, Default)]
pub struct Buffer(Box<[u8]>);

impl Buffer {
    pub const OVERHEAD: usize = HEADER;

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.0[self.span()]
    }

    #[inline]
    pub fn count(&self) -> usize {
        u16::from_le_bytes(self.field(COUNT)).into()
    }

    /// A tag that the collection sets, to say how the bytes are laid out. Zero until set.
    #[inline]
    pub fn layout(&self) -> u8 {
        u8::from_le_bytes(self.field(LAYOUT))
    }

    pub fn set_layout(&mut self, layout: u8) {
        if self.0.is_empty() {
            self.splice(0..0, 0, 0);
        }
        self.0[LAYOUT] = layout;
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        // Always a whole block, or nothing.
        self.0.len()
    }

    /// Replaces `range` with `len` bytes for the caller to fill, and adds `added` to the count.
    pub fn splice(&mut self, range: Range<usize>, len: usize, added: isize) -> &mut [u8] {
        let Range { start, end } = self.span();
        let (head, tail) = (start..start + range.start, start + range.end..end);
        let size = head.len() + len + tail.len();
        let count = u16::try_from(self.count().wrapping_add_signed(added))
            .expect("owners keep a buffer small");

        let needed = block_size(HEADER + size);
        let in_place = needed <= self.0.len() && self.0.len() <= needed * 2;
        let capacity = if in_place { self.0.len() } else { needed };
        // Leave the spare room at the end that is being edited.
        let at_front = head.is_empty() && !tail.is_empty();
        let new_start = match at_front {
            true if in_place && end >= HEADER + size => end - size,
            true => capacity - size,
            false if in_place && start + size <= capacity => start,
            false => HEADER,
        };
        let gap = new_start + head.len()..new_start + head.len() + len;

        if in_place {
            if new_start != start {
                self.0.copy_within(head, new_start);
            }
            if gap.end != tail.start {
                self.0.copy_within(tail, gap.end);
            }
        } else {
            let mut moved = vec![0; capacity].into_boxed_slice();
            moved[LAYOUT] = self.layout();
            moved[new_start..gap.start].copy_from_slice(&self.0[head]);
            moved[gap.end..new_start + size].copy_from_slice(&self.0[tail]);
            self.0 = moved;
        }
        let new_end = u32::try_from(new_start + size).expect("an element is under 4 GB");
        self.0[START..END].copy_from_slice(&(new_start as u32).to_le_bytes());
        self.0[END..COUNT].copy_from_slice(&new_end.to_le_bytes());
        self.0[COUNT..LAYOUT].copy_from_slice(&count.to_le_bytes());
        &mut self.0[gap]
    }

    #[inline]
    fn span(&self) -> Range<usize> {
        let offset = |at| u32::from_le_bytes(self.field(at)) as usize;
        offset(START)..offset(END)
    }

    /// Reads from the header, which is all zeros until something is allocated.
    #[inline]
    fn field<const N: usize>(&self, at: usize) -> [u8; N] {
        let header = self.0.first_chunk().unwrap_or(&[0; HEADER]);
        *header[at..].first_chunk().expect("a field of the header")
    }
}
