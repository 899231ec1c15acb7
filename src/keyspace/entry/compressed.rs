//! The compressed form of a string. Outside this module, nothing can reach its frame.
//!
//! Size classes are up to a quarter apart, and frames come in every length. So an entry may end
//! where a class does, and keep the rest of its frame in a small block of its own, the *tail*:
//!
//! ```text
//! | Header | key | FrameHeader | frame |
//! | Header | key | FrameHeader | Address | start of frame |  →  | tail |
//! ```

use std::cell::Cell;
use std::hint::select_unpredictable;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::{ptr, slice};

use super::{COMPRESSED, Entry, Header};
use crate::compression::{Dictionary, Frame};
use crate::heap::{block_size, class_within};

/// What is stored beside a frame's bytes. While it lives, it counts in its dictionary's savings.
pub struct FrameHeader {
    /// From `Arc::into_raw`.
    dictionary: Address,
    plain_len: Length,
    frame_len: Length,
    reads: Cell<u8>,
}

const _: () = assert!(size_of::<FrameHeader>() == 13 && align_of::<FrameHeader>() == 1);

impl FrameHeader {
    fn of(frame: Frame) -> Option<Self> {
        let (plain_len, frame_len) = (Length::of(frame.plain_len)?, Length::of(frame.bytes.len())?);
        frame.dictionary.count(frame.plain_len, frame.bytes.len());
        Some(Self {
            dictionary: Address::of(Arc::into_raw(frame.dictionary.clone())),
            plain_len,
            frame_len,
            reads: Cell::new(0),
        })
    }

    pub fn dictionary(&self) -> &Dictionary {
        // SAFETY: the header holds a count of the dictionary until it is dropped.
        unsafe { &*self.dictionary.pointer() }
    }

    pub fn plain_len(&self) -> usize {
        self.plain_len.get()
    }

    /// The reads since the last call, up to 255.
    pub fn take_reads(&self) -> u8 {
        // Most have had none, and their cache lines stay clean.
        match self.reads.get() {
            0 => 0,
            _ => self.reads.take(),
        }
    }
}

impl Drop for FrameHeader {
    fn drop(&mut self) {
        // SAFETY: this gives back the count that `of` took.
        let dictionary = unsafe { Arc::<Dictionary>::from_raw(self.dictionary.pointer()) };
        dictionary.discount(self.plain_len(), self.frame_len.get());
    }
}

#[derive(Clone, Copy)]
struct Address([u8; 6]);

impl Address {
    fn of<T>(pointer: *const T) -> Self {
        let [low @ .., 0, 0] = (pointer.expose_provenance() as u64).to_le_bytes() else {
            unreachable!("heap addresses have 48 bits")
        };
        Self(low)
    }

    fn pointer<T>(self) -> *mut T {
        let [a, b, c, d, e, f] = self.0;
        ptr::with_exposed_provenance_mut(u64::from_le_bytes([a, b, c, d, e, f, 0, 0]) as usize)
    }
}

#[derive(Clone, Copy)]
struct Length([u8; 3]);

impl Length {
    fn of(len: usize) -> Option<Self> {
        let [low @ .., high] = u32::try_from(len).ok()?.to_le_bytes();
        (high == 0).then_some(Self(low))
    }

    fn get(self) -> usize {
        let [low, middle, high] = self.0;
        u32::from_le_bytes([low, middle, high, 0]) as usize
    }
}

/// How an entry's bytes are divided between its own block and its tail.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub body_len: usize,
    /// Where the frame starts in the body.
    frame_at: usize,
    /// Zero for no tail.
    tail_len: usize,
    /// Of both blocks.
    pub size: usize,
}

impl Cut {
    #[inline]
    fn of(key_len: usize, frame_len: usize) -> Self {
        let frame_at = key_len + size_of::<FrameHeader>();
        let len = size_of::<Header>() + frame_at + frame_len;
        let whole = Self {
            body_len: frame_at + frame_len,
            frame_at,
            tail_len: 0,
            size: block_size(len),
        };
        let Some(head) = class_within(len) else {
            return whole;
        };
        let tail_len = len + size_of::<Address>() - head;
        let divided = Self {
            body_len: head - size_of::<Header>(),
            frame_at: frame_at + size_of::<Address>(),
            tail_len,
            size: head + block_size(tail_len),
        };
        let pays = (tail_len <= frame_len) & (divided.size < whole.size);
        select_unpredictable(pays, divided, whole)
    }
}

impl Entry {
    /// What an entry with a key and a frame of these lengths takes.
    pub fn size_when_compressed(key_len: usize, frame_len: usize) -> usize {
        Cut::of(key_len, frame_len).size
    }

    /// `None` if the key or the frame is too long for this form.
    pub(in crate::keyspace) fn from_frame(key: &[u8], frame: Frame) -> Option<Self> {
        let (key_len, header) = (key.len().try_into().ok()?, FrameHeader::of(frame)?);
        let cut = Cut::of(key.len(), frame.bytes.len());
        let (start, tail) = frame.bytes.split_at(frame.bytes.len() - cut.tail_len);
        let entry = Self::allocate(cut.body_len, key_len, COMPRESSED);
        // SAFETY: the cut leaves room in the new body for each of these, and none needs alignment.
        unsafe {
            (entry.body()).copy_from_nonoverlapping(key.as_ptr(), key.len());
            entry.place_of_frame_header().write(header);
            if !tail.is_empty() {
                let tail = Box::into_raw(Box::<[u8]>::from(tail));
                entry.place_of_tail().write(Address::of(tail.cast::<u8>()));
            }
            (entry.body().add(cut.frame_at)).copy_from_nonoverlapping(start.as_ptr(), start.len());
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
        // SAFETY: `from_frame` wrote one there.
        (self.header().value_len == COMPRESSED).then(|| unsafe { &*self.place_of_frame_header() })
    }

    /// Puts the plain value in `buffer`, if it is a compressed string.
    #[cold]
    pub(in crate::keyspace) fn decompress(&self, buffer: &mut Vec<u8>) -> Option<()> {
        let (header, parts) = (self.frame_header()?, self.frame_parts()?);
        (header.dictionary()).decompress(parts, header.plain_len(), buffer);
        header.reads.set(header.reads.get().saturating_add(1));
        Some(())
    }

    /// The same frame under `key`, if this is a compressed string and the key is short enough.
    pub(super) fn frame_copied_as(&self, key: &[u8]) -> Option<Self> {
        let header = self.frame_header()?;
        // SAFETY: the header's own count is only borrowed.
        let dictionary = ManuallyDrop::new(unsafe { Arc::from_raw(header.dictionary.pointer()) });
        let frame = Frame {
            bytes: &self.frame_parts()?.concat(),
            plain_len: header.plain_len(),
            dictionary: &dictionary,
        };
        Self::from_frame(key, frame)
    }

    #[inline]
    pub(super) fn cut(&self) -> Option<Cut> {
        let frame_len = self.frame_header()?.frame_len.get();
        Some(Cut::of(self.header().key_len.into(), frame_len))
    }

    /// Drops what a compressed string owns beside its block.
    ///
    /// # Safety
    /// The entry must be one, and must not be used again.
    pub(super) unsafe fn drop_frame(&mut self) {
        // SAFETY: `from_frame` made the tail from a box, and wrote the header.
        unsafe {
            if let Some(tail) = self.cut().and_then(|cut| self.tail(cut)) {
                drop(Box::from_raw(tail));
            }
            self.place_of_frame_header().drop_in_place();
        }
    }

    fn frame_parts(&self) -> Option<[&[u8]; 2]> {
        let cut = self.cut()?;
        // SAFETY: `from_frame` filled both by the same cut, and they never change.
        unsafe {
            let start = self.body().add(cut.frame_at);
            let start = slice::from_raw_parts(start, cut.body_len - cut.frame_at);
            Some([start, self.tail(cut).map_or(&[], |tail| &*tail)])
        }
    }

    /// `cut` is this entry's own.
    fn tail(&self, cut: Cut) -> Option<*mut [u8]> {
        // SAFETY: where the cut has a tail, `from_frame` wrote its address there.
        let address = (cut.tail_len > 0).then(|| unsafe { self.place_of_tail().read() })?;
        Some(ptr::slice_from_raw_parts_mut(
            address.pointer(),
            cut.tail_len,
        ))
    }

    fn place_of_frame_header(&self) -> *mut FrameHeader {
        let key_len = self.header().key_len.into();
        self.body().wrapping_add(key_len).cast()
    }

    fn place_of_tail(&self) -> *mut Address {
        self.place_of_frame_header().wrapping_add(1).cast()
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::compression::Encoder;

    #[test]
    fn a_frame_of_any_length_comes_back_whole_and_gives_up_its_dictionary() {
        let (mut random, empty) = (StdRng::seed_from_u64(1), Arc::<Dictionary>::default());
        let (mut encoder, mut buffer) = (Encoder::without_dictionary(empty.clone()), Vec::new());
        let noise = Vec::from_iter((0..200_000).map(|_| random.random::<u8>()));
        for len in (0..1400).chain([66_000, 82_000, noise.len()]) {
            let (key, text) = (&noise[..random.random_range(0..256)], &noise[..len]);
            let entry = Entry::from_frame(key, encoder.compress(text, &mut buffer)).unwrap();
            let copy = entry.frame_copied_as(b"other").unwrap();
            assert_eq!((entry.key(), &*entry.string().unwrap()), (key, text));
            drop(entry);
            assert_eq!(
                (copy.key(), &*copy.string().unwrap()),
                (&b"other"[..], text)
            );
        }
        assert_eq!((Arc::strong_count(&empty), empty.savings().values), (2, 0));
    }

    #[test]
    fn a_tail_is_used_where_it_saves_memory() {
        let size = |frame_len| Entry::size_when_compressed(16, frame_len);
        assert_eq!([211, 212, 250, 260].map(size), [256, 264, 304, 320]);
        assert_eq!(size(2100), 2048 + 112);
    }
}
