//! Reading a string, in whichever form it is stored.

use std::borrow::Cow;

use hashbrown::HashMap;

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

/// Several strings at once. A compressed one is copied out only once, however often it is named.
pub struct Strings<'a> {
    entries: Vec<Option<&'a Entry>>,
    /// By the entry's address.
    copies: HashMap<usize, Vec<u8>>,
}

impl<'a> Strings<'a> {
    pub fn of(entries: Vec<Option<&'a Entry>>) -> Self {
        let mut copies = HashMap::new();
        for entry in entries.iter().flatten() {
            if entry.frame_header().is_some() && !copies.contains_key(&entry.address()) {
                entry.decompress(copies.entry(entry.address()).or_default());
            }
        }
        Self { entries, copies }
    }

    /// For each entry in turn, its value if that is a string.
    pub fn iter(&self) -> impl Iterator<Item = Option<&[u8]>> {
        self.entries.iter().map(|entry| {
            let (entry, copies) = ((*entry)?, &self.copies);
            (entry.plain_string()).or_else(|| copies.get(&entry.address()).map(Vec::as_slice))
        })
    }
}
