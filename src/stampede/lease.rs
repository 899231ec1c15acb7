//! One caller's right to load one key.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::clock::Millis;

/// How long after its lease has run out a loader may still fill the key.
pub const GRACE: Millis = 60_000;

/// Names a lease. It is random, so that none repeats after a restart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Token(u128);

impl Token {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let number = u128::from_str_radix(str::from_utf8(text).ok()?, 16);
        number.ok().map(Self)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// How the loader was told to load.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// CACHE.GET gave it the token.
    Asked,
    /// A `stale` rule hid the value from it.
    Reload,
    /// Its GET was the first to miss, under a `coalesce` or `grace` rule.
    FirstMiss,
}

/// The connection that holds a lease, as a reader's connection sees it.
#[derive(Clone, Copy, PartialEq)]
pub enum Loader {
    Own,
    /// Another, which can send nothing for now, as it waits for a load itself.
    Stuck,
    Other,
}

/// The leases that one connection was granted. Any worker may end one.
#[derive(Default)]
pub struct Holder {
    leases: Mutex<BTreeSet<(Millis, Token)>>,
    is_stuck: AtomicBool,
    /// Whether another connection has come for one of its loads since this was last asked.
    is_sought: AtomicBool,
}

impl Holder {
    pub fn was_sought(&self) -> bool {
        self.is_sought.swap(false, Relaxed)
    }

    pub fn set_stuck(&self, is_stuck: bool) {
        self.is_stuck.store(is_stuck, Relaxed);
    }

    pub fn has_live_lease(&self, now: Millis) -> bool {
        let leases = self.leases.lock();
        leases.last().is_some_and(|(runs_out, _)| now < *runs_out)
    }
}

pub struct Lease {
    pub(super) token: Token,
    pub(super) purpose: Purpose,
    runs_out: Millis,
    /// Absent once the table has seen the lease run out.
    holder: Option<Arc<Holder>>,
}

impl Lease {
    pub fn new(purpose: Purpose, runs_out: Millis, holder: &Arc<Holder>) -> Self {
        let token = Token(rand::random());
        holder.leases.lock().insert((runs_out, token));
        Self {
            token,
            purpose,
            runs_out,
            holder: Some(holder.clone()),
        }
    }

    /// Tells the holder that a reader has come for its load, and the reader who that is.
    pub fn seek_loader(&self, reader: &Arc<Holder>) -> Loader {
        match &self.holder {
            Some(holder) if Arc::ptr_eq(holder, reader) => Loader::Own,
            Some(holder) => {
                holder.is_sought.store(true, Relaxed);
                match holder.is_stuck.load(Relaxed) {
                    true => Loader::Stuck,
                    false => Loader::Other,
                }
            }
            None => Loader::Other,
        }
    }

    /// Whether it keeps other loaders out.
    pub(super) fn is_live(&self, now: Millis) -> bool {
        now < self.runs_out
    }

    pub(super) fn may_fill(&self, now: Millis) -> bool {
        now < self.ends()
    }

    /// When the table must look at it next, and which lease that is about.
    pub(super) fn timer(&self) -> (Millis, Token) {
        match self.holder {
            Some(_) => (self.runs_out, self.token),
            None => (self.ends(), self.token),
        }
    }

    pub(super) fn leave_holder(&mut self) {
        if let Some(holder) = self.holder.take() {
            holder.leases.lock().remove(&(self.runs_out, self.token));
        }
    }

    fn ends(&self) -> Millis {
        match self.purpose {
            Purpose::Asked | Purpose::Reload => self.runs_out + GRACE,
            // Its loader writes to a key that is really absent, and needs no permission.
            Purpose::FirstMiss => self.runs_out,
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.leave_holder();
    }
}
