//! What it takes to read a compressed string: its frame, and the dictionary that it was made with.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use zstd_safe::{DCtx, DDict, DParameter, FrameFormat};

use super::digests;

thread_local! {
    static DECODER: RefCell<DCtx<'static>> = {
        let mut decoder = DCtx::create();
        let format = decoder.set_parameter(DParameter::Format(FrameFormat::Magicless));
        format.expect("zstd has this format");
        decoder.into()
    };
}

const IS_OWN: &str = "this process made the frame";

/// Every frame holds on to its dictionary, so none can outlive it. The default is an empty one.
#[derive(Default)]
pub struct Dictionary {
    tables: Option<DDict<'static>>,
    values: AtomicUsize,
    plain_bytes: AtomicUsize,
    frame_bytes: AtomicUsize,
    read_bytes: AtomicUsize,
}

/// The strings that are compressed now.
#[derive(Clone, Copy, Default)]
pub struct Savings {
    pub values: usize,
    pub plain_bytes: usize,
    pub frame_bytes: usize,
}

impl Savings {
    pub fn plus(self, other: Self) -> Self {
        Self {
            values: self.values + other.values,
            plain_bytes: self.plain_bytes + other.plain_bytes,
            frame_bytes: self.frame_bytes + other.frame_bytes,
        }
    }

    pub fn saved_bytes(self) -> usize {
        self.plain_bytes.saturating_sub(self.frame_bytes)
    }
}

impl Dictionary {
    pub(super) fn new(content: &[u8]) -> Self {
        Self {
            tables: Some(DDict::create(content)),
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_none()
    }

    pub fn size(&self) -> usize {
        self.tables.as_ref().map_or(0, DDict::sizeof)
    }

    pub fn savings(&self) -> Savings {
        Savings {
            values: self.values.load(Relaxed),
            plain_bytes: self.plain_bytes.load(Relaxed),
            frame_bytes: self.frame_bytes.load(Relaxed),
        }
    }

    /// The bytes that have been decompressed since the last call.
    pub fn take_read_bytes(&self) -> usize {
        self.read_bytes.swap(0, Relaxed)
    }

    fn decode(&self, zstd: &[u8], text: &mut Vec<u8>) {
        let len = DECODER.with_borrow_mut(|decoder| match &self.tables {
            Some(tables) => decoder.decompress_using_ddict(text, zstd, tables),
            None => decoder.decompress(text, zstd),
        });
        len.expect(IS_OWN);
    }
}

/// A compressed string: the length of its digests in two bytes, the digests, and the rest as a zstd
/// frame without magic number, length, checksum or dictionary id.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) plain_len: usize,
    pub(super) dictionary: &'a Arc<Dictionary>,
}

impl<'a> Frame<'a> {
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// Replaces what `plain` holds.
    pub fn decompress(self, plain: &mut Vec<u8>) {
        plain.clear();
        plain.reserve_exact(self.plain_len);
        let (packed_len, bytes) = self.bytes.split_first_chunk().expect(IS_OWN);
        match bytes.split_at(u16::from_le_bytes(*packed_len).into()) {
            ([], zstd) => self.dictionary.decode(zstd, plain),
            (packed, zstd) => digests::REST.with_borrow_mut(|rest| {
                rest.clear();
                rest.reserve(self.plain_len);
                self.dictionary.decode(zstd, rest);
                digests::put_back(rest, packed, plain);
            }),
        }
        assert_eq!(plain.len(), self.plain_len, "{IS_OWN}");
        (self.dictionary.read_bytes).fetch_add(self.plain_len, Relaxed);
    }
}

/// What is stored beside a frame's bytes. While it lives, it counts in its dictionary's savings.
pub struct FrameHeader {
    dictionary: Arc<Dictionary>,
    plain_len: u32,
    frame_len: [u8; 3],
    reads: Cell<u8>,
}

impl FrameHeader {
    /// `None` if the frame is longer than [`super::LONGEST`].
    pub fn of(frame: Frame) -> Option<Self> {
        let [frame_len @ .., 0] = u32::try_from(frame.bytes.len()).ok()?.to_le_bytes() else {
            return None;
        };
        let (plain_len, dictionary) = (frame.plain_len.try_into().ok()?, frame.dictionary.clone());
        dictionary.values.fetch_add(1, Relaxed);
        dictionary.plain_bytes.fetch_add(frame.plain_len, Relaxed);
        dictionary.frame_bytes.fetch_add(frame.bytes.len(), Relaxed);
        Some(Self {
            dictionary,
            plain_len,
            frame_len,
            reads: Cell::new(0),
        })
    }

    /// The frame, given the bytes that this header was made for.
    pub fn frame<'a>(&'a self, bytes: &'a [u8]) -> Frame<'a> {
        Frame {
            bytes,
            plain_len: self.plain_len(),
            dictionary: &self.dictionary,
        }
    }

    pub fn dictionary(&self) -> &Arc<Dictionary> {
        &self.dictionary
    }

    pub fn plain_len(&self) -> usize {
        self.plain_len as usize
    }

    pub fn frame_len(&self) -> usize {
        let [low, middle, high] = self.frame_len;
        u32::from_le_bytes([low, middle, high, 0]) as usize
    }

    pub fn count_read(&self) {
        self.reads.set(self.reads.get().saturating_add(1));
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
        let dictionary = &self.dictionary;
        dictionary.values.fetch_sub(1, Relaxed);
        dictionary.plain_bytes.fetch_sub(self.plain_len(), Relaxed);
        dictionary.frame_bytes.fetch_sub(self.frame_len(), Relaxed);
    }
}
