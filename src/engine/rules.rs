//! Finding a key's rule, counting what each rule does, and what rules do to TTLs.

use super::{Db, Exclusive};
use crate::clock::Millis;
use crate::config::{EventClasses, Protection, Rule, Rules};
use crate::insight::RuleCounts;
use crate::keyspace::{Change, Effect};
use crate::stampede::jittered;

impl Db<'_> {
    /// The one branch that plain commands pay while there is no rule. Rules act on a primary only.
    #[inline]
    pub fn has_rules(&self) -> bool {
        !self.config().cache_rules.all().is_empty()
            && !self.is_replaying()
            && !self.config().replication.is_replica()
            && !self.engine.is_following()
    }

    pub fn protection(&self, name: &[u8]) -> Protection {
        self.config().cache_rules.protection(name)
    }

    /// [`Self::protection`], counted as a match of the rule.
    pub fn use_rule(&self, name: &[u8]) -> Protection {
        let rule = self.count_for_rule(name, |counts| counts.matches += 1);
        rule.map(|rule| rule.protection).unwrap_or_default()
    }

    /// Adds to the counts of a key's rule, and returns the rule.
    pub fn count_for_rule(&self, name: &[u8], add: impl FnOnce(&mut RuleCounts)) -> Option<&Rule> {
        let rules = &self.config().cache_rules;
        let place = rules.place_for(name)?;
        let mut counts = self.worker.rule_counts[place].get();
        add(&mut counts);
        self.worker.rule_counts[place].set(counts);
        Some(&rules.all()[place])
    }

    /// Counts a plain read that got an old value while another was loading the new one.
    pub fn count_stale_value(&mut self, name: &[u8]) {
        self.counters().stampede.stale_served += 1;
        self.count_for_rule(name, |counts| counts.loads_saved += 1);
    }

    /// Every rule in its order, with what it has done since it was last changed.
    pub fn rule_counts(&mut self, exclusive: Exclusive) -> Vec<(Rule, RuleCounts)> {
        let rules = self.config().cache_rules.all().iter().cloned();
        let mut sums = Vec::from_iter(rules.map(|rule| (rule, RuleCounts::default())));
        for worker in self.workers_mut(exclusive) {
            for ((_, sum), counts) in sums.iter_mut().zip(&worker.rule_counts) {
                sum.add(counts.get());
            }
        }
        sums
    }

    /// Comes before the rules are replaced. Those that stay as they are keep their counts.
    pub(super) fn carry_rule_counts(&mut self, new: &Rules, exclusive: Exclusive) {
        let old = self.config().cache_rules.all();
        let place_of = |rule| old.iter().position(|it| it == rule);
        let places = Vec::from_iter(new.all().iter().map(place_of));
        for worker in self.workers_mut(exclusive) {
            let carried = |place: &Option<usize>| place.map(|it| worker.rule_counts[it].clone());
            worker.rule_counts = (places.iter().map(carried))
                .map(Option::unwrap_or_default)
                .collect();
        }
    }

    /// Gives a key a deadline that no command asked for.
    pub(super) fn impose_deadline(&mut self, name: &[u8], deadline: Millis) {
        self.set_deadline(name, Some(deadline));
        self.feed_deadline(name, Some(deadline));
    }

    /// The deadline of a relative TTL, after the jitter that the key's rule asks for.
    #[inline]
    pub fn with_jitter(&self, name: &[u8], deadline: Millis) -> Millis {
        if !self.has_rules() {
            return deadline;
        }
        let percent = self.use_rule(name).jitter.unwrap_or(0);
        jittered(deadline, percent, self.now())
    }

    /// Gives a string that has been written without a TTL the one that its rule asks for.
    pub(super) fn apply_default_ttl(&mut self, Change { key, event, .. }: &Change) {
        if !self.has_rules() || event.class != EventClasses::STRING {
            return;
        }
        if let (Effect::Written, Some(ttl)) = (event.effect, self.protection(&key.name).default_ttl)
        {
            self.within(key.db, |db| {
                if db.peek(&key.name).is_some_and(|it| it.deadline().is_none()) {
                    let deadline = db.with_jitter(&key.name, db.now() + ttl);
                    db.impose_deadline(&key.name, deadline);
                }
            });
        }
    }
}
