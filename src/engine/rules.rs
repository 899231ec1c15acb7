//! Finding a key's rule, and what rules do to TTLs.

use super::Db;
use crate::clock::Millis;
use crate::config::{EventClasses, Protection};
use crate::keyspace::{Change, Effect};
use crate::stampede::jittered;

impl Db<'_> {
    /// The one branch that plain commands pay while there is no rule.
    #[inline]
    pub fn has_rules(&self) -> bool {
        !self.config().cache_rules.all().is_empty() && !self.is_replaying()
    }

    pub fn protection(&self, name: &[u8]) -> Protection {
        self.config().cache_rules.protection(name)
    }

    /// The deadline of a relative TTL, after the jitter that the key's rule asks for.
    #[inline]
    pub fn with_jitter(&self, name: &[u8], deadline: Millis) -> Millis {
        if !self.has_rules() {
            return deadline;
        }
        let percent = self.protection(name).jitter.unwrap_or(0);
        jittered(deadline, percent, self.now())
    }

    /// Gives a string that has been written without a TTL the one that its rule asks for.
    pub(super) fn apply_default_ttl(&mut self, Change { key, event }: &Change) {
        if !self.has_rules() || event.class != EventClasses::STRING {
            return;
        }
        if let (Effect::Written, Some(ttl)) = (event.effect, self.protection(&key.name).default_ttl)
        {
            self.within(key.db, |db| {
                if db.peek(&key.name).is_some_and(|it| it.deadline().is_none()) {
                    let deadline = db.with_jitter(&key.name, db.now() + ttl);
                    db.set_deadline(&key.name, Some(deadline));
                    db.feed_deadline(&key.name, Some(deadline));
                }
            });
        }
    }
}
