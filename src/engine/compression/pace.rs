//! How far the hand may move. It earns its way from the traffic, so an idle cache costs nothing.

use super::heat::Stretch;

/// Laps while writes fill the cache once. More would leave fewer new strings plain, but the hand
/// would pass more compressed ones for each that it finds.
const LAPS_PER_TURNOVER: usize = 32;
/// While there is nothing to gain, the hand slows down by up to two to this power.
const MOST_HALVINGS: usize = 8;
/// Shares of a lap are counted out of this.
const WHOLE_LAP: usize = 1 << 20;
/// One lap in vain brings all the halvings.
const PER_HALVING: usize = WHOLE_LAP / MOST_HALVINGS;
/// Each byte that it saves is worth passing this many.
const WAY_PER_BYTE_SAVED: usize = 256;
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
    /// The share of a lap that it has gone without a saving to repay it.
    in_vain: usize,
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
        let earned = (written * LAPS_PER_TURNOVER) >> (self.in_vain / PER_HALVING);
        self.for_cold = (self.for_cold + earned).min(2 * self.lap);
        self.for_hot = (self.for_hot + read_bytes / READ_BYTES_PER_BYTE_PASSED).min(self.lap);
    }

    /// A new dictionary, or new settings, may help any string.
    pub fn start_afresh(&mut self) {
        (self.for_cold, self.in_vain, self.written) = (2 * self.lap, 0, 0);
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

    /// Slows down as the hand goes in vain, and goes on after a rich stretch. One stretch says
    /// little: it may lie within one database, or between two large strings.
    pub fn judge(&mut self, stretch: &Stretch) {
        if stretch.saved_bytes > stretch.bytes / 10 {
            self.in_vain = 0;
            self.for_cold = self.for_cold.max(2 * stretch.bytes);
            return;
        }
        let repaid = stretch.saved_bytes * WAY_PER_BYTE_SAVED;
        let share_of_lap = |bytes: usize| bytes.saturating_mul(WHOLE_LAP).div_ceil(self.lap.max(1));
        let surplus = share_of_lap(repaid.saturating_sub(stretch.bytes));
        let mut wasted = share_of_lap(stretch.bytes.saturating_sub(repaid));
        if !stretch.is_hopeless() {
            // Its strings may be waiting for a dictionary, which takes a small cache some laps.
            wasted = wasted.min(PER_HALVING);
        }
        self.in_vain = WHOLE_LAP.min(self.in_vain.saturating_sub(surplus) + wasted);
        if self.is_slowest() && stretch.is_hopeless() {
            self.for_cold = 0;
        }
    }

    pub fn is_slowest(&self) -> bool {
        self.in_vain == WHOLE_LAP
    }

    pub fn lap(&self) -> usize {
        self.lap
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: usize = 1 << 20;

    fn fresh(megabytes: usize) -> Pace {
        let mut pace = Pace::default();
        pace.earn(megabytes * MB, 0, 0);
        pace.start_afresh();
        pace
    }

    /// Passes a megabyte that has nothing to give but `saved_bytes`.
    fn pass(pace: &mut Pace, saved_bytes: usize) {
        let mut stretch = Stretch::default();
        stretch.pass(MB);
        (stretch.hopeless_bytes, stretch.saved_bytes) = (MB, saved_bytes);
        pace.spend(MB);
        pace.judge(&stretch);
    }

    #[test]
    fn the_hand_stops_after_one_lap_of_noise() {
        let mut pace = fresh(64);
        for _ in 0..64 {
            assert!(pace.may_move(true) && !pace.is_slowest());
            pass(&mut pace, 0);
        }
        assert!(!pace.may_move(true) && pace.is_slowest());
    }

    #[test]
    fn gains_that_are_far_apart_keep_its_speed() {
        let mut pace = fresh(512);
        for _ in 0..100 {
            (0..20).for_each(|_| pass(&mut pace, 0));
            assert!(pace.in_vain < PER_HALVING);
            pass(&mut pace, MB / 11);
        }
    }
}
