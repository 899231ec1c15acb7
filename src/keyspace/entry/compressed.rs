//! The compressed form of a string. Outside this module, nothing can reach its frame.

use std::slice;

use super::{COMPRESSED, Entry, Header};
use crate::compression::{Frame, FrameHeader};

const _: () = assert!(size_of::<FrameHeader>() == 16);
const _: () = assert!(align_of::<FrameHeader>() <= align_of::<Header>());

impl Entry {
    /// `None` if the key or the frame is too long for this form.
    pub(in crate::keyspace) fn from_frame(key: &[u8], frame: Frame) -> Option<Self> {
        let (key_len, header) = (key.len().try_into().ok()?, FrameHeader::of(frame)?);
        let bytes = frame.bytes();
        let body_len = size_of::<FrameHeader>() + key.len() + bytes.len();
        let entry = Self::allocate(body_len, key_len, COMPRESSED);
        // SAFETY: the new body is aligned like the header, with room for these three in turn.
        unsafe {
            entry.body().cast::<FrameHeader>().write(header);
            let rest = entry.body().add(size_of::<FrameHeader>());
            rest.copy_from_nonoverlapping(key.as_ptr(), key.len());
            (rest.add(key.len())).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        Some(entry)
    }

    /// The value, if it is a plain string whose key is short enough for the compressed form.
    pub fn string_to_compress(&self) -> Option<&[u8]> {
        self.plain_string()
            .filter(|_| self.key().len() <= u8::MAX.into())
    }

    /// Present if the value is a compressed string.
    #[inline]
    pub fn frame_header(&self) -> Option<&FrameHeader> {
        // SAFETY: a compressed body starts with its `FrameHeader`, aligned like the header.
        (self.header().value_len == COMPRESSED)
            .then(|| unsafe { &*self.body().cast::<FrameHeader>() })
    }

    /// Puts the plain value in `buffer`, if it is a compressed string.
    #[cold]
    pub(in crate::keyspace) fn decompress(&self, buffer: &mut Vec<u8>) -> Option<()> {
        self.frame()?.decompress(buffer);
        self.frame_header().map(FrameHeader::count_read)
    }

    pub(super) fn frame(&self) -> Option<Frame<'_>> {
        let header = self.frame_header()?;
        let offset = size_of::<FrameHeader>() + usize::from(self.header().key_len);
        // SAFETY: `from_frame` put that many bytes after the key, and they never change.
        let bytes = unsafe { slice::from_raw_parts(self.body().add(offset), header.frame_len()) };
        Some(header.frame(bytes))
    }
}
