//! Making a list a chunk at a time, which is several times faster than pushing each element.

use super::chunk::{self, Chunk, MAX_BYTES};
use super::{End, List};
use crate::packing::ListLimit;
use crate::values::Value;
use crate::values::storage::Item;

pub struct ListBuilder {
    list: List,
    limit: ListLimit,
    /// Starts with the next chunk's `count` elements, which take `size` bytes.
    draft: Vec<u8>,
    size: usize,
    count: usize,
}

impl ListBuilder {
    pub fn new(limit: ListLimit) -> Self {
        Self {
            list: List::default(),
            limit,
            draft: vec![0; 256],
            size: 0,
            count: 0,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, element: &[u8]) {
        let item = Item::new(element);
        let size = chunk::framed(item.size());
        if self.size + size > self.draft.len() {
            if self.size + size > MAX_BYTES {
                self.flush();
            }
            if size > MAX_BYTES {
                return self.list.push(End::Back, element, self.limit);
            }
            self.draft.resize(MAX_BYTES, 0);
        }
        chunk::write_framed(item, &mut self.draft[self.size..][..size]);
        self.size += size;
        self.count += 1;
    }

    pub fn finish(mut self) -> List {
        self.flush();
        self.list
    }

    fn flush(&mut self) {
        if self.count > 0 {
            let chunk = Chunk::from_framed(&self.draft[..self.size], self.count);
            self.list.append(chunk, self.limit);
            (self.size, self.count) = (0, 0);
        }
    }
}

impl From<ListBuilder> for Value {
    fn from(builder: ListBuilder) -> Self {
        builder.finish().into()
    }
}
