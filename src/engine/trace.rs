//! Where reads and writes leave their trace for the doctor.
//!
//! A request pays a countdown, and a miss or a write one look at a cache line of its shard.
//! The rest is for the few that are sampled.

use super::Db;
use crate::insight::{Stride, Write};
use crate::keyspace::{Entry, Event, Expiry, Key};

#[derive(Clone, Copy)]
pub(super) enum Touch {
    Read,
    /// A write that gives no TTL.
    Write,
    /// A deletion, or a TTL given later.
    Retire,
}

impl Db<'_> {
    /// Comes before the access that it stands for.
    #[inline(always)]
    pub(super) fn trace(&mut self, key: Key, touch: Touch) {
        if self.config().doctor_tracking && self.stride(touch).is_due() {
            self.sample(key, touch);
        }
    }

    #[inline(always)]
    fn stride(&mut self, touch: Touch) -> &mut Stride {
        match touch {
            Touch::Read => &mut self.worker.sampler.reads,
            Touch::Write | Touch::Retire => &mut self.worker.sampler.writes,
        }
    }

    #[cold]
    fn sample(&mut self, key: Key, touch: Touch) {
        let (client, now) = (self.client, self.now());
        let weight = self.stride(touch).rearm(now);
        let (shard, op) = self.open(key.hash.shard());
        let slot = shard.keyspace.find_as_is(key).filter(|_| !op.hides(key));
        let entry = slot.map(|slot| shard.keyspace.get(key.db, slot));
        let entry = entry.filter(|entry| entry.is_live(now));
        if let Touch::Read = touch {
            shard.trace.hot_keys.count(key, entry, client, weight, now);
        }
        let is_string = entry.is_some_and(Entry::is_string);
        let deadline = entry.map(Entry::deadline);
        if matches!(touch, Touch::Read) && is_string {
            let bursts = shard.trace.bursts.get_or_insert_default();
            bursts.sampled_hit(key, client, now);
            self.worker.sampler.rewrites.count_hit(key.name);
        }
        let traffic = self.worker.sampler.traffic_of(key.name, now);
        match (touch, deadline) {
            (Touch::Read, Some(_)) => traffic.hits += weight,
            (Touch::Read, None) => traffic.misses += weight,
            (Touch::Write, None) => traffic.created += weight,
            (Touch::Write, Some(Some(_))) => traffic.changed += weight,
            (Touch::Write, Some(None)) if !is_string => traffic.changed += weight,
            (Touch::Retire, Some(None)) => traffic.retired += weight,
            _ => {}
        }
    }

    /// Comes before a whole string is written.
    #[inline(always)]
    pub(super) fn trace_string(&mut self, key: Key, expiry: Expiry, event: Event) {
        if !self.config().doctor_tracking {
            return;
        }
        if !matches!(expiry, Expiry::At(_)) {
            self.trace(key, Touch::Write);
        }
        if self.may_be_followed(key) {
            self.trace_fill(key, event, false);
        }
    }

    /// Notes a SET NX that found its key, as all but the first do in a stampede of `get_or_set`.
    pub fn trace_refused_fill(&mut self, name: &[u8]) {
        let key = self.key(name);
        if self.config().doctor_tracking && self.may_be_followed(key) {
            self.trace_fill(key, Event::SET, true);
        }
    }

    #[inline(always)]
    fn may_be_followed(&mut self, key: Key) -> bool {
        let bursts = &self.open(key.hash.shard()).0.trace.bursts;
        bursts.as_ref().is_some_and(|it| it.may_have(key))
    }

    #[inline(never)]
    fn trace_fill(&mut self, key: Key, event: Event, is_refused: bool) {
        let (client, now) = (self.client, self.now());
        let rule = self.protection(key.name);
        let shard = self.open(key.hash.shard()).0;
        let Some(bursts) = &mut shard.trace.bursts else {
            return;
        };
        if bursts.has_crowd(key) {
            shard.trace.hot_keys.note_fill(key);
        }
        // Increments and writes under WATCH build on each other. None of them is wasted.
        let is_watched = shard
            .observers
            .as_ref()
            .is_some_and(|it| it.watchers.has(key));
        if is_watched || event.name != Event::SET.name {
            return bursts.forget(key);
        }
        let write = Write {
            client,
            now,
            replaces_value: shard.keyspace.find_as_is(key).is_some(),
            is_refused,
            coalesce: rule.coalesce,
        };
        // Under `stale`, a reload follows hits, as the key is still there.
        if bursts.write(key, &write) && rule.stale.is_none() {
            self.worker.sampler.rewrites.count_rewrite(key.name);
        }
    }

    /// A read has been given a value after all, by waiting or an old one, so it leads to no load.
    pub fn excuse_miss(&mut self, name: &[u8]) {
        let key = self.key(name);
        if let Some(bursts) = &mut self.open(key.hash.shard()).0.trace.bursts {
            bursts.excuse_miss(key);
        }
    }

    /// Notes a SET NX or SETNX without a TTL, and the value that it wrote if it won.
    pub fn trace_claim(&mut self, name: &[u8], written: Option<&[u8]>) {
        if !self.config().doctor_tracking {
            return;
        }
        let (key, now) = (self.key(name), self.now());
        let claims = &mut self.open(key.hash.shard()).0.trace.claims;
        match written {
            Some(value) => claims.take(key, value, now),
            None => claims.refuse(key),
        }
    }
}
