//! Looking the cache over, a little at a time and without a trace: no key is touched or counted.

use std::sync::Arc;

use super::{Db, Exclusive};
use crate::acl::{Keys, User};
use crate::clock::Millis;
use crate::insight::{Compressibility, Evidence, RuleUse, Survey, Tally};
use crate::keyspace::{Entry, Key, OwnedKey, SHARDS};

/// A place in the order of all keys of all databases.
#[derive(Default)]
pub struct Walk {
    shard: usize,
    db: usize,
    position: u32,
}

impl Walk {
    /// Visits the live keys of one segment, with their database, and returns whether the walk
    /// goes on. It locks one shard meanwhile; the caller holds none.
    pub fn step(&mut self, db: &Db, mut visit: impl FnMut(usize, &Entry)) -> bool {
        let Some(cell) = db.engine.shards.get(self.shard) else {
            return false;
        };
        let shard = cell.shard.lock();
        if self.db >= shard.keyspace.databases() {
            (self.shard, self.db, self.position) = (self.shard + 1, 0, 0);
            return true;
        }
        let next = shard.keyspace.table(self.db).and_then(|table| {
            table.scan(self.position, usize::MAX, |entry| {
                if entry.is_live(db.now()) {
                    visit(self.db, entry);
                }
            })
        });
        (self.db, self.position) = next.map_or((self.db + 1, 0), |next| (self.db, next));
        true
    }
}

pub struct Checkup {
    /// Complete once [`Self::step`] has returned false.
    pub evidence: Evidence,
    walk: Walk,
    viewer: Arc<User>,
}

impl Checkup {
    /// Collects what the trackers have seen. Keys that `viewer` may not know of are left out.
    pub fn start(
        db: &mut Db,
        viewer: Arc<User>,
        may_see_rules: bool,
        exclusive: Exclusive,
    ) -> Self {
        /// How long SETNX may wait for its EXPIRE.
        const GRACE: Millis = 1000;
        let now = db.now();
        let evicted_keys = db.key_counts(exclusive).evicted;
        let may_offer_compression = evicted_keys > 0 && !db.config().compression;
        let mut evidence = Evidence {
            now,
            config: db.config().clone(),
            used_memory: db.engine.used_memory(),
            stampedes: Vec::new(),
            claims: Vec::new(),
            hot_keys: Vec::new(),
            rules: Vec::new(),
            survey: Survey::default(),
            evicted_keys,
            compressibility: may_offer_compression.then(Compressibility::default),
        };
        // Traffic is counted by prefix, which does not tell whose keys it was for.
        let sees_all = viewer.may_know_of(Keys::All);
        for worker in db.workers_mut(exclusive).filter(|_| sees_all) {
            for traffic in worker.sampler.traffic.iter(now) {
                let prefixes = &mut evidence.survey.prefixes;
                prefixes.absorb(traffic, |prefix, traffic| prefix.traffic.add(traffic));
            }
        }
        // These only hold advice back, and are never shown.
        for worker in db.workers_mut(exclusive) {
            evidence.survey.rewrites.absorb(&worker.sampler.rewrites);
        }
        if sees_all && may_see_rules {
            evidence.rules = RuleUse::list(db.rule_counts(exclusive));
        }
        db.lock_all(exclusive);
        let mut do_ttls_come_late = false;
        for index in 0..SHARDS {
            let shard = db.open(index).0;
            let trace = &shard.trace;
            let stampedes = trace.bursts.iter().flat_map(|it| it.stampedes(now));
            evidence.stampedes.extend(stampedes.cloned());
            evidence
                .claims
                .extend(trace.claims.list(&shard.keyspace, now).cloned());
            evidence
                .hot_keys
                .extend(trace.hot_keys.list(&shard.keyspace, now));
            do_ttls_come_late |= trace.claims.has_seen_late_ttl;
        }
        let is_shown = |key: &OwnedKey| viewer.may_know_of(Keys::One(&key.name));
        evidence.stampedes.retain(|it| is_shown(&it.key));
        evidence.claims.retain(|it| is_shown(&it.key));
        evidence.hot_keys.retain(|it| is_shown(&it.key));
        if do_ttls_come_late {
            evidence
                .claims
                .retain(|it| !it.is_held || now - it.taken_at >= GRACE);
        }
        evidence
            .hot_keys
            .sort_by(|a, b| b.per_second.total_cmp(&a.per_second));
        let walk = Walk::default();
        Self {
            evidence,
            walk,
            viewer,
        }
    }

    /// Surveys a few hundred keys, and returns whether there are more.
    pub fn step(&mut self, db: &Db) -> bool {
        let evidence = &mut self.evidence;
        let goes_on = self.walk.step(db, |index, entry| {
            if self.viewer.may_know_of(Keys::One(entry.key())) {
                evidence.survey.count(index, entry, evidence.now);
                if evidence.survey.is_second_scan() {
                    return;
                }
                for rule in &mut evidence.rules {
                    rule.try_key(entry.key(), &evidence.config.cache_rules);
                }
                if let Some(compressibility) = &mut evidence.compressibility {
                    compressibility.count(entry);
                }
            }
        });
        if !goes_on && evidence.survey.start_again() {
            self.walk = Walk::default();
            return true;
        }
        goes_on
    }
}

impl Db<'_> {
    /// Shows a live key to `look`. No shard may be held.
    pub fn glance<R>(&self, key: Key, look: impl FnOnce(&Entry) -> R) -> Option<R> {
        let keyspace = &self.engine.shards[key.hash.shard()].shard.lock().keyspace;
        let entry = keyspace.get(key.db, keyspace.find_as_is(key)?);
        entry.is_live(self.now()).then(|| look(entry))
    }

    /// Forgets what has happened, though not the locks that are still held.
    pub(super) fn reset_traces(&mut self, exclusive: Exclusive) {
        self.lock_all(exclusive);
        self.workers_mut(exclusive)
            .for_each(|worker| worker.sampler = Default::default());
        for index in 0..SHARDS {
            let trace = &mut self.open(index).0.trace;
            (trace.bursts, trace.hot_keys) = Default::default();
            trace.claims.forget_released();
        }
    }
}
