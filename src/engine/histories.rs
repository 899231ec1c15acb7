//! Following the plain reads and writes of keys under a rule: rounds, backing off, and the fence.

use super::{Db, lease_memory_cap};
use crate::clock::Millis;
use crate::keyspace::{Change, Effect, Event, Key, OwnedKey, SHARDS};
use crate::stampede::History;

impl Db<'_> {
    /// What is remembered of a key in the selected database.
    pub fn history(&mut self, name: &[u8]) -> Option<History> {
        let key = self.key(name);
        let observers = self.open(key.hash.shard()).0.observers.as_ref()?;
        let mut history = *observers.histories.get(key)?.0;
        if self.advance_history(key, &mut history) {
            self.save_history(key, history);
        }
        Some(history)
    }

    /// Changes a key's history, if it has one.
    pub fn amend_history<R>(
        &mut self,
        name: &[u8],
        change: impl FnOnce(&mut History) -> R,
    ) -> Option<R> {
        let mut history = self.history(name)?;
        let outcome = change(&mut history);
        self.save_history(self.key(name), history);
        Some(outcome)
    }

    /// Notes a read that found no value, and whose fill may take `longest_load`. Returns the
    /// history, unless the shard has no room for another.
    pub fn note_miss(&mut self, name: &[u8], longest_load: Millis) -> Option<History> {
        let (key, now) = (self.key(name), self.now());
        let room = lease_memory_cap(self.config()) / SHARDS;
        let mut history = self.history(name).or_else(|| {
            (self.observers_mut(key.hash).histories.size() < room).then(History::default)
        })?;
        history.miss(now + longest_load, now);
        self.save_history(key, history);
        Some(history)
    }

    /// Whether the key's value may have been loaded before the key was last deleted.
    pub fn is_in_doubt(&mut self, name: &[u8]) -> bool {
        (self.history(name)).is_some_and(|history| history.doubt_ends().is_some())
    }

    /// The commit's step: a write ends a round, and a deletion during a load raises the fence.
    pub(super) fn follow_history(&mut self, Change { key, event, .. }: &Change) {
        let observers = self.open(key.hash.shard()).0.observers.as_ref();
        if observers.is_some_and(|it| !it.histories.is_empty()) {
            self.within(key.db, |db| db.add_to_history(&key.name, *event));
        }
    }

    /// Tells the histories of some databases of a flush. All shards must be held.
    pub(super) fn flush_histories(&mut self, is_flushed: impl Fn(usize) -> bool) {
        for index in 0..SHARDS {
            let observers = self.open(index).0.observers.iter();
            let keys = observers.flat_map(|it| it.histories.keys());
            for key in Vec::from_iter(keys.filter(|it| is_flushed(it.db)).map(OwnedKey::from)) {
                let lapse = self.now() + self.protection(&key.name).longest_load();
                self.within(key.db, |db| {
                    db.amend_history(&key.name, |history| history.flush(lapse));
                });
            }
        }
    }

    fn add_to_history(&mut self, name: &[u8], event: Event) {
        let Some(mut history) = self.history(name) else {
            return;
        };
        let (rule, now) = (self.protection(name), self.now());
        match event.effect {
            // A silent one is a flush or a swap, which outdates loads as a deletion does.
            Effect::Written if !event.name.is_empty() && self.contains(name) => {
                if history.is_backed_off(now) {
                    self.count_for_rule(name, |counts| counts.slow_loads += 1);
                }
                history.write(event.name == Event::SET.name && rule.fences(), now);
            }
            Effect::Written | Effect::Invalidated => history.delete(now + rule.longest_load()),
            // A fill may be a SET and then an EXPIRE.
            Effect::Retimed => {}
            _ => return,
        }
        self.save_history(self.key(name), history);
        if let Some(latest) = history.doubt_ends().filter(|_| self.has_rules())
            && let Some(entry) = self.peek(name)
            && entry.deadline().is_none_or(|deadline| deadline > latest)
        {
            self.impose_deadline(name, latest);
        }
    }

    /// Deals with a few of a shard's histories whose time has come.
    pub(super) fn sweep_histories(&mut self, index: usize) {
        const AT_ONCE: usize = 32;
        let now = self.now();
        for _ in 0..AT_ONCE {
            let observers = self.open(index).0.observers.as_mut();
            let Some((key, mut history)) = observers.and_then(|it| it.histories.pop_until(now))
            else {
                return;
            };
            self.advance_history(key.as_key(), &mut history);
            self.save_history(key.as_key(), history);
        }
    }

    fn advance_history(&mut self, key: Key, history: &mut History) -> bool {
        let has_round_failed = history.advance(self.now());
        if has_round_failed {
            self.count_for_rule(key.name, |counts| counts.empty_rounds += 1);
        }
        has_round_failed
    }

    fn save_history(&mut self, key: Key, history: History) {
        let time = history.next_time(self.now());
        let histories = &mut self.observers_mut(key.hash).histories;
        match time {
            Some(time) => histories.put(key, history, time, 0),
            None => histories.remove(key),
        }
    }
}
