//! What `stale` and `coalesce` rules do to GET and its relatives.

use std::time::Duration;

use crate::clock::Millis;
use crate::commands::prelude::*;
use crate::config::Protection;
use crate::stampede::{Purpose, is_stale};

impl Context<'_> {
    /// GET, while there are rules.
    #[inline(never)]
    pub(in crate::commands) fn get_by_rule(&mut self, key: &[u8]) -> Result {
        let rule = self.protection_of_read(key);
        if self.choose_to_reload(key, rule) {
            self.reply.null();
            return Ok(());
        }
        match (self.db.string(key)?, rule.coalesce) {
            (None, Some(longest)) => return self.coalesce(key, longest),
            (value, _) => self.reply.optional_bulk(value),
        }
        Ok(())
    }

    /// Whether this read is the one that is answered nil, so that it reloads a stale string.
    #[inline]
    pub(in crate::commands) fn is_chosen_to_reload(&mut self, key: &[u8]) -> bool {
        self.db.has_rules() && self.choose_to_reload(key, self.protection_of_read(key))
    }

    /// Whether NX should take the key for absent, as a reader has been told that it is. The refill
    /// may come over any connection of the app's pool.
    #[inline]
    pub(in crate::commands) fn is_said_to_be_absent(&mut self, key: &[u8]) -> bool {
        self.db.has_rules()
            && self.db.protection(key).stale.is_some()
            && self.db.expects_reload(key)
    }

    /// Transactions and scripts decide things by what they read, so they get the plain truth.
    fn protection_of_read(&self, key: &[u8]) -> Protection {
        if self.is_nested() || self.session.watch.names().len() > 0 {
            return Protection::default();
        }
        self.db.protection(key)
    }

    fn choose_to_reload(&mut self, key: &[u8], rule: Protection) -> bool {
        let now = self.db.now();
        let is_due = rule.stale.is_some_and(|window| {
            let entry = self.db.peek(key);
            entry.is_some_and(|entry| entry.string().is_some() && is_stale(entry, window, now))
        });
        if !is_due {
            return false;
        }
        if self.db.live_lease(key).is_some() {
            self.db.counters().stampede.stale_served += 1;
            return false;
        }
        let holder = self.holder();
        let granted = self
            .db
            .grant_lease(key, Purpose::Reload, rule.lease_time(), &holder);
        if granted.is_some() {
            self.db.count_miss();
        }
        granted.is_some()
    }

    fn coalesce(&mut self, key: &[u8], longest: Millis) -> Result {
        let (now, holder) = (self.db.now(), self.holder());
        let waits_end = match self.db.live_lease(key) {
            Some(lease) => *lease.waits_end.get_or_insert(now + longest),
            None => now + longest,
        };
        let answer = move |db: &mut Db, key: &[u8], reply: &mut Reply| {
            if !db.contains(key) && db.now() < waits_end {
                if db.live_lease(key).is_some() {
                    return Ok(false);
                }
                // At the cap there is no lease, and so nobody waits.
                db.grant_lease(key, Purpose::FirstMiss, longest, &holder);
            }
            reply.optional_bulk(db.peek_string(key)?);
            Ok(true)
        };
        let patience = Duration::from_millis((waits_end - now).try_into().unwrap_or(0));
        self.answer_miss(key, patience, answer, Reply::null)
    }
}
