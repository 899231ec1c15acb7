//! How far the hand may move. It earns its way from the traffic, so an idle cache costs nothing.

use super::heat::Stretch;

/// Laps while writes fill the cache once. More would leave fewer new strings plain, but the hand
/// would pass more compressed ones for each that it finds.
const LAPS_PER_TURNOVER: usize = 32;
/// While there is nothing to gain, the hand slows down by up to two to this power.
const MOST_HALVINGS: u32 = 8;
/// New data is worth a search once it takes one part in this many of the memory.
const NEWS_SHARE: usize = 64;
/// Passing an entry costs about a hundredth of decompressing it.
const READ_BYTES_PER_BYTE_PASSED: usize = 2;

/// Distances are in bytes of entries.
#[derive(Default)]
pub struct Pace {
    /// Earned by writes, to look for strings to compress.
    for_cold: usize,
    /// Earned by reads of compressed strings, to look for those that are read often.
    for_hot: usize,
    halvings: u32,
    /// The bytes that clients have written since it last started afresh.
    written: usize,
    /// The memory that would be in use by now if clients had written nothing.
    baseline: usize,
    lap: usize,
}

impl Pace {
    pub fn earn(&mut self, used_memory: usize, evicted_bytes: usize, read_bytes: usize) {
        let written = (used_memory + evicted_bytes).saturating_sub(self.baseline);
        (self.baseline, self.lap) = (used_memory, used_memory);
        self.written = self.written.saturating_add(written);
        let earned = (written * LAPS_PER_TURNOVER) >> self.halvings;
        self.for_cold = (self.for_cold + earned).min(2 * self.lap);
        self.for_hot = (self.for_hot + read_bytes / READ_BYTES_PER_BYTE_PASSED).min(self.lap);
    }

    /// A new dictionary, or new settings, may help any string.
    pub fn start_afresh(&mut self) {
        (self.for_cold, self.halvings, self.written) = (2 * self.lap, 0, 0);
    }

    /// Whether enough has been written since the last fresh start to be worth another.
    pub fn has_news(&self) -> bool {
        self.written > self.lap / NEWS_SHARE
    }

    pub fn note_saving(&mut self, bytes: usize) {
        self.baseline = self.baseline.saturating_sub(bytes);
    }

    pub fn may_move(&self, seeks_plain: bool) -> bool {
        self.for_hot > 0 || seeks_plain && self.for_cold > 0
    }

    pub fn spend(&mut self, bytes: usize) {
        self.for_cold = self.for_cold.saturating_sub(bytes);
        self.for_hot = self.for_hot.saturating_sub(bytes);
    }

    /// Slows down after a stretch that gave next to nothing, at once if it had nothing to give, and
    /// goes on after a rich one.
    pub fn judge(&mut self, stretch: &Stretch) {
        if stretch.is_hopeless() {
            self.halvings = MOST_HALVINGS;
            self.for_cold = self.for_cold.min(self.lap.saturating_sub(stretch.bytes));
            return;
        }
        if stretch.saved_bytes < stretch.bytes / 256 {
            self.halvings = MOST_HALVINGS.min(self.halvings + 1);
            return;
        }
        self.halvings = 0;
        if stretch.saved_bytes > stretch.bytes / 10 {
            self.for_cold = self.for_cold.max(2 * stretch.bytes);
        }
    }

    pub fn is_slowest(&self) -> bool {
        self.halvings == MOST_HALVINGS
    }

    pub fn lap(&self) -> usize {
        self.lap
    }
}
