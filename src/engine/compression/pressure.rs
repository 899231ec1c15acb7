//! How near the limit memory is, and so what the compressor may do.

use std::sync::atomic::Ordering::Relaxed;

use crate::engine::Db;

/// In eighths of `maxmemory`. From here on, strings are compressed.
const HIGH: usize = 7;
/// Dictionaries are trained ahead, so that nothing is evicted for want of one.
const RISING: usize = 4;

#[derive(Default)]
pub struct Pressure {
    /// Zero while compression is off.
    pub maxmemory: usize,
    /// Whether it has been high since it was last well below rising.
    has_peaked: bool,
}

impl Pressure {
    /// Returns whether it has just peaked.
    pub fn update(&mut self, db: &Db) -> bool {
        let had_peaked = self.has_peaked;
        self.has_peaked = self.reaches(db, if had_peaked { RISING - 1 } else { HIGH });
        self.has_peaked && !had_peaked
    }

    pub fn is_high(&self, db: &Db) -> bool {
        self.has_peaked && self.reaches(db, HIGH)
    }

    pub fn is_rising(&self, db: &Db) -> bool {
        !self.has_peaked && self.reaches(db, RISING)
    }

    /// Whether dictionaries that no string uses may be freed. The margin of an eighth keeps them
    /// from being freed and trained by turns.
    pub fn is_low(&self, db: &Db) -> bool {
        !self.reaches(db, if self.has_peaked { HIGH } else { RISING } - 1)
    }

    fn reaches(&self, db: &Db, eighths: usize) -> bool {
        self.maxmemory != 0 && room_below(db, self.maxmemory, eighths) == 0
    }
}

/// How much memory may be taken before compression starts.
pub fn spare_bytes(db: &Db) -> usize {
    match db.config().maxmemory {
        0 => usize::MAX,
        limit => room_below(db, limit, HIGH),
    }
}

fn room_below(db: &Db, limit: usize, eighths: usize) -> usize {
    (limit / 8 * eighths).saturating_sub(db.engine.reserved.0.load(Relaxed))
}
