//! What it takes to read a compressed string: its frame, and the dictionary that it was made with.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use zstd_safe::{DCtx, DDict, find_frame_compressed_size};

use super::digests;

thread_local! {
    static DECODER: RefCell<DCtx<'static>> = DCtx::create().into();
}

/// The largest distance of a match, as a power of two.
pub(super) const WINDOW_LOG: u8 = 19;
/// This would do for every frame, so none is stored: the magic number, no options, and the window.
pub(super) const ZSTD_HEADER: [u8; 6] = [0x28, 0xb5, 0x2f, 0xfd, 0, (WINDOW_LOG - 10) << 3];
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

    /// Notes that a frame of this dictionary is stored.
    pub fn count(&self, plain_len: usize, frame_len: usize) {
        self.values.fetch_add(1, Relaxed);
        self.plain_bytes.fetch_add(plain_len, Relaxed);
        self.frame_bytes.fetch_add(frame_len, Relaxed);
    }

    pub fn discount(&self, plain_len: usize, frame_len: usize) {
        self.values.fetch_sub(1, Relaxed);
        self.plain_bytes.fetch_sub(plain_len, Relaxed);
        self.frame_bytes.fetch_sub(frame_len, Relaxed);
    }

    /// Replaces what `plain` holds with the string of a frame, which may be in two parts.
    pub fn decompress(&self, [start, end]: [&[u8]; 2], plain_len: usize, plain: &mut Vec<u8>) {
        let whole = [&ZSTD_HEADER, start, end].concat();
        plain.clear();
        plain.reserve_exact(plain_len);
        match whole.split_at(find_frame_compressed_size(&whole).expect(IS_OWN)) {
            (zstd, []) => self.decode(zstd, plain),
            (zstd, packed) => digests::REST.with_borrow_mut(|rest| {
                rest.clear();
                rest.reserve(plain_len);
                self.decode(zstd, rest);
                digests::put_back(rest, packed, plain);
            }),
        }
        assert_eq!(plain.len(), plain_len, "{IS_OWN}");
        self.read_bytes.fetch_add(plain_len, Relaxed);
    }

    fn decode(&self, zstd: &[u8], text: &mut Vec<u8>) {
        let len = DECODER.with_borrow_mut(|decoder| match &self.tables {
            Some(tables) => decoder.decompress_using_ddict(text, zstd, tables),
            None => decoder.decompress(text, zstd),
        });
        len.expect(IS_OWN);
    }
}

/// A compressed string: a zstd frame without its header, and then the digests.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub bytes: &'a [u8],
    pub plain_len: usize,
    pub dictionary: &'a Arc<Dictionary>,
}
