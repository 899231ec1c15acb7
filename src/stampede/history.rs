//! What plain reads of a key have lately been told, and what came of it.
//!
//! A plain SET carries no token, and a pool may send it over any connection. So nothing tells which
//! nil a write answers, or whether it answers one at all: nils are only counted.

use crate::clock::Millis;

/// Nobody waits for a key whose round ended with no write, until it has not been missed for so long.
const BACK_OFF: Millis = 10_000;
/// How long a value lives that may have been loaded before its key was deleted.
pub const DOUBTFUL_TTL: Millis = 1000;

#[derive(Clone, Copy, Default)]
pub struct History {
    /// The reads that missed, less the writes since. They are forgotten at `nils_lapse`.
    nils: u32,
    nils_lapse: Millis,
    /// When reads stop waiting, under `coalesce`.
    round_ends: Option<Millis>,
    back_off_ends: Millis,
    /// Until then, a write may be of a value that was loaded before a deletion.
    fence_ends: Millis,
    /// Whether a flush has come since the fence went up. It then only keeps reads from waiting.
    is_flushed: bool,
    /// The latest deadline of the key's value, if that was such a write.
    doubt_ends: Millis,
    /// Whether the write that is being committed came with a valid token.
    is_vouched_for: bool,
}

impl History {
    /// Brings it up to date, and returns whether a round has ended with no write.
    pub fn advance(&mut self, now: Millis) -> bool {
        if self.nils_lapse <= now {
            self.nils = 0;
        }
        let ended = self.round_ends.take_if(|ends| *ends <= now);
        if let Some(ended) = ended {
            self.back_off_ends = ended + BACK_OFF;
        }
        ended.is_some()
    }

    /// When it must be looked at next, unless there is nothing left to remember.
    pub fn next_time(&self, now: Millis) -> Option<Millis> {
        let nils_lapse = if self.nils > 0 { self.nils_lapse } else { 0 };
        // A value is found to have expired just after its deadline.
        let doubt_lapses = self.doubt_ends + DOUBTFUL_TTL;
        let last = (nils_lapse.max(self.back_off_ends)).max(self.fence_ends.max(doubt_lapses));
        self.round_ends.or((now < last).then_some(last))
    }

    pub fn is_backed_off(&self, now: Millis) -> bool {
        now < self.back_off_ends
    }

    pub fn is_fenced(&self, now: Millis) -> bool {
        now < self.fence_ends
    }

    /// The time by which the key's last value must go, if it may be outdated.
    pub fn doubt_ends(&self) -> Option<Millis> {
        (self.doubt_ends != 0).then_some(self.doubt_ends)
    }

    /// A read has missed, and its fill may come until `lapse`.
    pub fn miss(&mut self, lapse: Millis, now: Millis) {
        self.nils = self.nils.saturating_add(1);
        self.nils_lapse = self.nils_lapse.max(lapse);
        if self.is_backed_off(now) {
            self.back_off_ends = now + BACK_OFF;
        }
    }

    /// A read that missed will bring no further write.
    pub fn settle_miss(&mut self) {
        self.nils = self.nils.saturating_sub(1);
    }

    pub fn round_ends(&self) -> Option<Millis> {
        self.round_ends
    }

    pub fn open_round(&mut self, ends: Millis) {
        self.round_ends = Some(ends);
    }

    pub fn vouch_for_write(&mut self) {
        self.is_vouched_for = true;
    }

    /// The key has a new value. `may_be_fenced` is whether it is one that a loader could write.
    pub fn write(&mut self, may_be_fenced: bool, now: Millis) {
        (self.round_ends, self.back_off_ends, self.doubt_ends) = (None, 0, 0);
        if !std::mem::take(&mut self.is_vouched_for) {
            self.settle_miss();
            if may_be_fenced && self.is_fenced(now) && !self.is_flushed {
                self.doubt_ends = now + DOUBTFUL_TTL;
            }
        }
    }

    /// The key has been deleted. The loads under way may write until `lapse`.
    pub fn delete(&mut self, lapse: Millis) {
        (self.round_ends, self.doubt_ends) = (None, 0);
        // The fence now stands for these nils. One that is never filled must not renew it for ever.
        if std::mem::take(&mut self.nils) > 0 {
            (self.fence_ends, self.is_flushed) = (lapse, false);
        }
    }

    /// Its database has been flushed. That is a fresh start, as between an app's tests, so what
    /// came before must not change a TTL.
    pub fn flush(&mut self, lapse: Millis) {
        self.delete(lapse);
        (self.back_off_ends, self.is_flushed) = (0, true);
    }
}
