//! What a user types into the dashboard to find keys: a key, a part of one, or a glob.

use memchr::memmem::Finder;

use super::text;
use crate::glob;

pub struct KeyFilter {
    part: Finder<'static>,
    is_glob: bool,
    /// A name may have been copied from the page, escapes and all.
    has_escapes: bool,
}

impl KeyFilter {
    pub fn new(typed: &[u8]) -> Self {
        Self {
            part: Finder::new(typed).into_owned(),
            is_glob: typed.iter().any(|byte| b"*?[".contains(byte)),
            has_escapes: typed.contains(&b'\\'),
        }
    }

    pub fn typed(&self) -> &[u8] {
        self.part.needle()
    }

    pub fn matches(&self, name: &[u8]) -> bool {
        self.part.find(name).is_some()
            || self.is_glob && glob::matches(self.typed(), name)
            || self.has_escapes && self.part.find(text::name(name).as_bytes()).is_some()
    }
}

impl PartialEq for KeyFilter {
    fn eq(&self, other: &Self) -> bool {
        self.typed() == other.typed()
    }
}
