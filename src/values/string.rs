//! A string that is too large for its entry to hold inline, or has been appended to.

use super::{Preview, ValueType};
use crate::heap::block_size;

impl ValueType for Vec<u8> {
    const NAME: &'static str = "string";
    const IS_STRING: bool = true;

    fn encoding(&self) -> &'static str {
        "raw"
    }

    fn heap_size(&self) -> usize {
        block_size(self.capacity())
    }

    fn element_count(&self) -> Option<usize> {
        None
    }

    fn must_be_deleted(&self) -> bool {
        false
    }

    fn preview(&self, preview: &Preview) -> String {
        preview.string(self)
    }
}
