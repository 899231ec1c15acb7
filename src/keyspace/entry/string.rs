//! Reading a string, in whichever form it is stored.

use std::borrow::Cow;

use super::{Entry, LONG_STRING};
use crate::values::Value;

impl Entry {
    /// The value, if it is a string. A compressed one is copied out.
    #[inline]
    pub fn string(&self) -> Option<Cow<'_, [u8]>> {
        self.plain_string().map(Cow::Borrowed).or_else(|| {
            let mut text = Vec::new();
            self.decompress(&mut text).map(|()| text.into())
        })
    }

    #[inline]
    pub fn is_string(&self) -> bool {
        matches!(self.value(), None | Some(Value::String(_)))
    }

    /// Whether more than its first cache lines are worth a prefetch. This reads only the pointer.
    #[inline]
    pub fn has_long_string(&self) -> bool {
        self.low & LONG_STRING != 0
    }

    #[inline]
    pub(super) fn marked_for(mut self, string_len: usize) -> Self {
        self.low |= if string_len > 384 { LONG_STRING } else { 0 };
        self
    }

    /// The length of the value, if it is a string.
    #[inline]
    pub fn string_len(&self) -> Option<usize> {
        let len = self.plain_string().map(<[u8]>::len);
        len.or_else(|| Some(self.frame_header()?.plain_len()))
    }
}
