//! Telling hot strings from cold ones, by the eviction policy's own ranking.
//!
//! Entries come in the order of their hashes, so a stretch is a fair sample of its database.

/// The hottest plain strings are spared until they take one part in this many of the memory…
pub const HOT_SHARE: usize = 64;
/// …or one part in this many of all plain strings, so that the coldest go first.
const SPARED_SHARE: usize = 4;

/// What the hand has passed since the line between hot and cold was last drawn.
#[derive(Default)]
pub struct Stretch {
    entries: usize,
    pub bytes: usize,
    /// The staleness and size of each string that could be compressed.
    plain: Vec<(u64, usize)>,
    /// Of strings that are known not to shrink.
    pub hopeless_bytes: usize,
    /// With what the samples for a first dictionary promise.
    pub saved_bytes: usize,
}

impl Stretch {
    pub fn pass(&mut self, bytes: usize) {
        self.entries += 1;
        self.bytes += bytes;
    }

    pub fn add_plain(&mut self, staleness: u64, bytes: usize) {
        self.plain.push((staleness, bytes));
    }

    pub fn is_complete(&self, used_memory: usize) -> bool {
        self.plain.len() >= 256 || self.entries >= 16 * 1024 || self.bytes >= used_memory
    }

    /// Whether it is mostly of strings that do not shrink, and has none that might.
    pub fn is_hopeless(&self) -> bool {
        self.plain.is_empty() && self.hopeless_bytes > self.bytes / 2
    }

    pub fn plain_bytes(&self) -> usize {
        self.plain.iter().map(|(_, bytes)| bytes).sum()
    }

    /// The staleness from which a string is cold, if it has any to tell by.
    pub fn cold_line(&mut self) -> Option<u64> {
        if self.plain.is_empty() {
            return None;
        }
        let (room, mut taken) = (
            (self.bytes / HOT_SHARE).max(self.plain_bytes() / SPARED_SHARE),
            0,
        );
        self.plain.sort_unstable();
        let first_cold = self.plain.iter().find(|(_, bytes)| {
            taken += bytes;
            taken > room
        });
        Some(first_cold.map_or(u64::MAX, |(staleness, _)| *staleness))
    }
}
