//! Making frames.

use std::io::Cursor;
use std::sync::Arc;

use zstd_safe::zstd_sys::ZSTD_EndDirective::{ZSTD_e_continue, ZSTD_e_end};
use zstd_safe::{CCtx, CParameter, InBuffer, OutBuffer, ResetDirective};

use super::dictionary::{WINDOW_LOG, ZSTD_HEADER};
use super::{Dictionary, Frame, digests};

const HAS_ROOM: &str = "the buffer has room for the worst case";

pub struct Encoder {
    context: CCtx<'static>,
    dictionary: Arc<Dictionary>,
}

impl Encoder {
    /// How much is compressed at a time, which takes some tens of microseconds.
    pub const PART: usize = 32 * 1024;

    /// Its frames count towards `empty`.
    pub fn without_dictionary(empty: Arc<Dictionary>) -> Self {
        assert!(empty.is_empty());
        // Long strings shrink as much at level 1 as at level 3.
        Self::new(empty, 1, 15, Self::PART)
    }

    pub fn with_dictionary(content: &[u8]) -> Self {
        // The level's own tables would take twelve times the dictionary's size.
        let table_log = content.len().next_power_of_two().ilog2().max(12) - 2;
        // The encoder's buffers take four times the size of a block.
        let block = (content.len() / 4).clamp(2048, Self::PART);
        // On JSON and HTML, level 1 holds 6% less in 20% less time, and level 5 at most 8% more in
        // twice the time.
        let mut encoder = Self::new(Arc::new(Dictionary::new(content)), 3, table_log, block);
        let loaded = encoder.context.load_dictionary(content);
        loaded.expect("zstd has just read this dictionary");
        encoder
    }

    fn new(dictionary: Arc<Dictionary>, level: i32, table_log: u32, block: usize) -> Self {
        let mut context = CCtx::create();
        for parameter in [
            CParameter::CompressionLevel(level),
            CParameter::HashLog(table_log),
            CParameter::ChainLog(table_log),
            CParameter::WindowLog(WINDOW_LOG.into()),
            CParameter::MaxBlockSize(block as u32),
            CParameter::ContentSizeFlag(false),
            CParameter::DictIdFlag(false),
        ] {
            context.set_parameter(parameter).expect("it is in range");
        }
        Self {
            context,
            dictionary,
        }
    }

    pub fn dictionary(&self) -> &Arc<Dictionary> {
        &self.dictionary
    }

    /// Its memory, apart from the [`Dictionary`].
    pub fn size(&self) -> usize {
        self.context.sizeof()
    }

    pub fn compress<'a>(&'a mut self, text: &[u8], buffer: &'a mut Vec<u8>) -> Frame<'a> {
        clear_for(text, buffer);
        digests::REST.with_borrow_mut(|scratch| {
            let rest = match text.len() {
                ..=Self::PART => digests::take_out(text, buffer, scratch),
                _ => text,
            };
            let packed_len = buffer.len();
            let mut output = Cursor::new(&mut *buffer);
            output.set_position(packed_len as u64);
            self.context.compress2(&mut output, rest).expect(HAS_ROOM);
            buffer.rotate_left(packed_len);
        });
        self.frame(buffer, text.len())
    }

    /// Compresses the part of `text` that starts at `from`, which is 0 for the first, and returns
    /// where the next one starts. After the last, `buffer` is ready for [`Self::frame`].
    pub fn compress_part(
        &mut self,
        text: &[u8],
        from: usize,
        buffer: &mut Vec<u8>,
    ) -> Option<usize> {
        if from == 0 {
            clear_for(text, buffer);
            let began = (self.context.reset(ResetDirective::SessionOnly))
                .and_then(|_| self.context.set_pledged_src_size(Some(text.len() as u64)));
            began.expect("a frame can always be begun anew");
        }
        let (end, written) = (text.len().min(from + Self::PART), buffer.len());
        let next = (end < text.len()).then_some(end);
        let directive = next.map_or(ZSTD_e_end, |_| ZSTD_e_continue);
        let mut input = InBuffer::around(&text[from..end]);
        let mut output = OutBuffer::around_pos(buffer, written);
        let left = (self.context).compress_stream2(&mut output, &mut input, directive);
        let is_flushed = left.is_ok_and(|left| left == 0 || next.is_some());
        assert!(is_flushed && input.pos() == end - from, "{HAS_ROOM}");
        next
    }

    pub fn frame<'a>(&'a self, buffer: &'a [u8], plain_len: usize) -> Frame<'a> {
        Frame {
            bytes: &buffer[ZSTD_HEADER.len()..],
            plain_len,
            dictionary: &self.dictionary,
        }
    }
}

fn clear_for(text: &[u8], buffer: &mut Vec<u8>) {
    buffer.clear();
    buffer.reserve(zstd_safe::compress_bound(text.len()));
}
