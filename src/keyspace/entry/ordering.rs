//! Comparing many strings, without a whole copy of each one that is compressed.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ptr;

use hashbrown::HashMap;

use super::Entry;

/// The memory that the copies share.
const ROOM: usize = 32 << 20;
const SHORTEST_COPY: usize = 64;

/// Several strings at once. Of a compressed one it keeps the start, once however often it is named.
pub struct Strings<'a> {
    entries: Vec<Option<&'a Entry>>,
    /// By the entry's address.
    starts: HashMap<usize, Vec<u8>>,
}

impl<'a> Strings<'a> {
    pub fn of(entries: Vec<Option<&'a Entry>>) -> Self {
        let compressed: HashMap<_, _> = (entries.iter().flatten())
            .filter(|it| it.frame_header().is_some())
            .map(|it| (it.address(), *it))
            .collect();
        let share = SHORTEST_COPY.max(ROOM / compressed.len().max(1));
        let mut text = Vec::new();
        let start_of = |(address, entry): (usize, &Entry)| {
            entry.decompress(&mut text);
            (address, text[..share.min(text.len())].to_vec())
        };
        let starts = compressed.into_iter().map(start_of).collect();
        Self { entries, starts }
    }

    /// For each entry in turn, its value if that is a string.
    pub fn iter(&self) -> impl Iterator<Item = Option<Comparable<'_>>> {
        self.entries.iter().map(|entry| {
            let (entry, starts) = ((*entry)?, &self.starts);
            let copy = || starts.get(&entry.address()).map(Vec::as_slice);
            let start = entry.plain_string().or_else(copy)?;
            let cut_from = Some(entry).filter(|it| it.string_len() != Some(start.len()));
            Some(Comparable { start, cut_from })
        })
    }
}

/// A string that is ordered by its bytes. The rest is decompressed only if its start leaves a tie.
pub struct Comparable<'a> {
    start: &'a [u8],
    cut_from: Option<&'a Entry>,
}

impl Comparable<'_> {
    fn whole(&self) -> Cow<'_, [u8]> {
        (self.cut_from.and_then(Entry::string)).unwrap_or(self.start.into())
    }
}

impl PartialOrd for Comparable<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if ptr::eq(self.start, other.start) {
            return Some(Ordering::Equal);
        }
        if self.cut_from.is_none() && other.cut_from.is_none() {
            return Some(self.start.cmp(other.start));
        }
        let shared = self.start.len().min(other.start.len());
        let by_starts = self.start[..shared].cmp(&other.start[..shared]);
        Some(by_starts.then_with(|| self.whole().cmp(&other.whole())))
    }
}

impl PartialEq for Comparable<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}
