//! The latest part of an endless string of bytes, in blocks, so that growing copies nothing.

use std::collections::VecDeque;

use super::Offset;

const BLOCK: usize = 32 * 1024;

#[derive(Default)]
pub struct Backlog {
    /// All but the last are full.
    blocks: VecDeque<Vec<u8>>,
    start: Offset,
    end: Offset,
}

impl Backlog {
    pub fn start(&self) -> Offset {
        self.start
    }

    pub fn end(&self) -> Offset {
        self.end
    }

    pub fn size(&self) -> usize {
        self.blocks.len() * BLOCK
    }

    #[inline]
    pub fn push(&mut self, mut bytes: &[u8]) {
        self.end += bytes.len() as u64;
        while !bytes.is_empty() {
            match self.blocks.back_mut() {
                Some(block) if block.len() < BLOCK => {
                    let (fitting, rest) = bytes.split_at(bytes.len().min(BLOCK - block.len()));
                    block.extend_from_slice(fitting);
                    bytes = rest;
                }
                _ => self.blocks.push_back(Vec::with_capacity(BLOCK)),
            }
        }
    }

    /// Copies up to `limit` bytes from an offset that is still here, and counts them.
    pub fn copy(&self, from: Offset, limit: usize, into: &mut Vec<u8>) -> usize {
        let first = (from - self.start) as usize;
        let count = limit.min((self.end - from) as usize);
        let mut at = first;
        while at < first + count {
            let rest = &self.blocks[at / BLOCK][at % BLOCK..];
            let part = &rest[..rest.len().min(first + count - at)];
            into.extend_from_slice(part);
            at += part.len();
        }
        count
    }

    /// Frees the whole blocks before an offset.
    pub fn discard_before(&mut self, offset: Offset) {
        while self.start + BLOCK as u64 <= offset {
            self.blocks.pop_front();
            self.start += BLOCK as u64;
        }
    }

    pub fn clear(&mut self) {
        (self.blocks, self.start) = (VecDeque::new(), self.end);
    }
}
