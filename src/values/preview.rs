//! The start of a value, as text of a bounded length.

use crate::legible;

const MAX_STRING_BYTES: usize = 4096;
const MAX_ELEMENTS: usize = 20;
const MAX_ELEMENT_BYTES: usize = 200;

/// The pieces from which each type builds its preview.
pub struct Preview {
    /// Members that expired before this time are left out.
    pub now: i64,
    /// Turns users' bytes into text that is safe to show.
    pub escape: fn(&[u8]) -> String,
}

impl Preview {
    pub fn string(&self, bytes: &[u8]) -> String {
        self.start_of(bytes, MAX_STRING_BYTES)
    }

    /// An element of a collection, on one line.
    pub fn element(&self, bytes: &[u8]) -> String {
        self.start_of(bytes, MAX_ELEMENT_BYTES).replace('\n', "\\n")
    }

    pub fn pair(&self, name: &[u8], value: &[u8]) -> String {
        format!("{}: {}", self.element(name), self.element(value))
    }

    /// Joins the first few items, with an ellipsis if there are more.
    pub fn join(&self, mut items: impl Iterator<Item = String>, separator: &str) -> String {
        let mut shown: Vec<_> = items.by_ref().take(MAX_ELEMENTS).collect();
        shown.extend(items.next().map(|_| "…".into()));
        shown.join(separator)
    }

    fn start_of(&self, bytes: &[u8], length: usize) -> String {
        if bytes.len() > length {
            return (self.escape)(legible::start_of(bytes, length)) + "…";
        }
        (self.escape)(bytes)
    }
}
