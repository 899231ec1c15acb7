//! Leases on keys of the selected database, whose shards are locked.
//!
//! A lease ends when a change voids it, when it is released, or when it runs out. Each of the
//! three makes its key ready, so that the first waiter takes the load over.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Db, Engine};
use crate::clock::Millis;
use crate::config::Config;
use crate::keyspace::{Key, OwnedKey};
use crate::stampede::{Holder, Lease, Leases, Purpose, Token};

/// No policy evicts leases, so they must not be able to crowd out the data.
pub fn lease_memory_cap(config: &Config) -> usize {
    const LEAST: usize = 256 << 10;
    const MOST: usize = 64 << 20;
    match config.maxmemory {
        0 => MOST,
        limit => (limit / 10).clamp(LEAST, MOST),
    }
}

impl Engine {
    /// The part of the used memory that leases take.
    pub fn lease_memory(&self) -> usize {
        self.lease_memory.0.load(Relaxed)
    }
}

impl Db<'_> {
    pub fn live_lease(&mut self, name: &[u8]) -> Option<&mut Lease> {
        let (key, now) = (self.key(name), self.now());
        self.leases(key.hash.shard())?.live(key, now)
    }

    /// Grants a lease on a key that has no live one, unless leases are at their cap.
    pub fn grant_lease(
        &mut self,
        name: &[u8],
        purpose: Purpose,
        length: Millis,
        holder: &Arc<Holder>,
    ) -> Option<Token> {
        let size = Leases::size_of_one(name);
        if self.engine.lease_memory() + size > lease_memory_cap(self.config()) {
            self.worker.counters.stampede.leases_refused += 1;
            return None;
        }
        self.worker.counters.stampede.leases_granted += 1;
        self.engine.lease_memory.0.fetch_add(size, Relaxed);
        let lease = Lease::new(purpose, self.now() + length, holder);
        let key = self.key(name);
        Some(self.observers_mut(key.hash).leases.grant(key, lease))
    }

    /// Whether this token may fill the key.
    pub fn accepts_token(&mut self, name: &[u8], token: Token) -> bool {
        let (key, now) = (self.key(name), self.now());
        self.leases(key.hash.shard())
            .is_some_and(|leases| leases.accepts(key, token, now))
    }

    /// Whether a `stale` rule has told a reader that the key is missing, and no write has followed.
    pub fn expects_reload(&mut self, name: &[u8]) -> bool {
        let (key, now) = (self.key(name), self.now());
        self.leases(key.hash.shard())
            .is_some_and(|leases| leases.expects_reload(key, now))
    }

    /// Returns whether the token could still have filled the key.
    pub fn release_lease(&mut self, name: &[u8], token: Token) -> bool {
        let (key, was_valid) = (self.key(name), self.accepts_token(name, token));
        if was_valid {
            self.shrink_leases(key.hash.shard(), |leases| leases.release(key, token));
            self.make_ready(key.into());
        }
        was_valid
    }

    /// Gives a lease that has just run out to the first waiter, if the sweep has yet to, so that a
    /// newcomer cannot jump the queue. The command must not have changed anything.
    pub fn pass_lease_on(&mut self, name: &[u8]) {
        if self.live_lease(name).is_none() {
            self.make_ready(self.key(name).into());
            self.serve_waiters();
        }
    }

    pub(super) fn void_leases(&mut self, key: Key) {
        self.shrink_leases(key.hash.shard(), |leases| leases.void(key));
    }

    /// Deals with a few of a shard's leases whose time has come.
    pub(super) fn sweep_leases(&mut self, index: usize) {
        const AT_ONCE: usize = 32;
        let now = self.now();
        for _ in 0..AT_ONCE {
            match self.shrink_leases(index, |leases| leases.advance(now)) {
                Some(Some(key)) => self.make_ready(key),
                _ => break,
            }
        }
    }

    fn make_ready(&mut self, key: OwnedKey) {
        let observers = self.open(key.hash.shard()).0.observers.as_ref();
        if observers.is_some_and(|it| it.waiters.has(key.as_key())) {
            self.worker.ready.push(key);
        }
    }

    fn leases(&mut self, index: usize) -> Option<&mut Leases> {
        Some(&mut self.open(index).0.observers.as_mut()?.leases)
    }

    /// Runs something that may end leases, and gives their memory back.
    fn shrink_leases<R>(&mut self, index: usize, end: impl FnOnce(&mut Leases) -> R) -> Option<R> {
        let leases = self.leases(index)?;
        let before = leases.size();
        let outcome = end(leases);
        if let freed @ 1.. = before - leases.size() {
            self.engine.lease_memory.0.fetch_sub(freed, Relaxed);
        }
        Some(outcome)
    }
}
