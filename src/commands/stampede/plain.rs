//! What `stale`, `grace` and `coalesce` rules do to GET and its relatives.

use std::collections::HashSet;
use std::time::Duration;

use crate::clock::{Millis, NEVER};
use crate::commands::prelude::*;
use crate::config::Protection;
use crate::keyspace::Entry;
use crate::stampede::{DOUBTFUL_TTL, History, Purpose, is_stale, is_stale_despite_jitter};

/// The commands that rules treat as plain reads.
#[derive(Clone, Copy, PartialEq)]
enum Read {
    Get,
    /// One key of an MGET, for which another type is nil and no error.
    Mget,
    /// It never waits, since its change of the TTL would come out of order.
    Getex,
}

/// What a rule has replied in place of the key's value.
#[derive(PartialEq)]
enum Answer {
    Nil,
    OldValue,
    Later,
}

impl Context<'_> {
    /// GET, while there are rules.
    #[inline(never)]
    pub(in crate::commands) fn get_by_rule(&mut self, key: &[u8]) -> Result {
        self.notice_sharing();
        if self.answer_by_rule(key, Read::Get).is_none() {
            self.reply.optional_bulk(self.db.string(key)?);
        }
        Ok(())
    }

    /// MGET, while there are rules. Each missing key waits by itself, and the rest are read now.
    #[inline(never)]
    pub(in crate::commands) fn mget_by_rule(&mut self, keys: Args) {
        self.notice_sharing();
        let start = self.reply.bytes.len();
        self.reply.array(keys.len());
        // A key that is named twice must not wait for the load that it has just been given.
        let mut to_load = HashSet::new();
        for key in keys {
            let is_repeat = to_load.contains(key);
            let read = if is_repeat { Read::Getex } else { Read::Mget };
            match self.answer_by_rule(key, read) {
                None => (self.reply).optional_bulk(self.db.entry(key).and_then(Entry::string)),
                Some(Answer::Nil) if is_repeat => {
                    _ = self.db.amend_history(key, History::settle_miss)
                }
                Some(Answer::Nil) => _ = to_load.insert(key),
                Some(Answer::OldValue | Answer::Later) => {}
            }
        }
        if self.reply.has_overflowed() {
            self.unpark_after(start);
        }
    }

    /// Whether a rule has replied to a GETEX, which then leaves the TTL alone.
    #[inline]
    pub(in crate::commands) fn is_getex_answered_by_rule(&mut self, key: &[u8]) -> bool {
        self.db.has_rules() && self.answer_by_rule(key, Read::Getex).is_some()
    }

    /// Whether NX should take the key for absent, as a reader has been told that it is. The refill
    /// may come over any connection of the app's pool.
    #[inline]
    pub(in crate::commands) fn is_said_to_be_absent(&mut self, key: &[u8]) -> bool {
        self.db.has_rules() && self.admit_refill(key)
    }

    fn admit_refill(&mut self, key: &[u8]) -> bool {
        let is_admitted = self.db.protection(key).fences() && self.db.expects_reload(key);
        if !is_admitted && self.db.contains(key) {
            // A load has ended, though it writes nothing.
            self.db.amend_history(key, History::settle_miss);
        }
        is_admitted
    }

    fn answer_by_rule(&mut self, key: &[u8], read: Read) -> Option<Answer> {
        let rule = self.db.use_rule(key);
        if (!rule.fences() && rule.grace.is_none()) || self.db.is_hidden(key) {
            return None;
        }
        // Transactions and scripts decide things by what they read, so they get the plain truth.
        let needs_truth = self.is_nested() || self.session.watch.names().len() > 0;
        let answer = if self.db.contains(key) {
            (!needs_truth && self.choose_to_reload(key, rule)).then_some(Answer::Nil)?
        } else if needs_truth {
            self.note_miss(key, rule);
            return None;
        } else {
            self.answer_plain_miss(key, rule, read)
        };
        if answer == Answer::Nil {
            self.reply.null();
        }
        Some(answer)
    }

    /// Whether this read is the one that is answered nil, so that it reloads a stale string.
    fn choose_to_reload(&mut self, key: &[u8], rule: Protection) -> bool {
        let now = self.db.now();
        let Some(entry) = self.db.peek(key).filter(|it| it.is_string()) else {
            return false;
        };
        let jitter = rule.jitter.unwrap_or(0);
        let is_due = (rule.stale).is_some_and(|it| is_stale_despite_jitter(entry, it, jitter, now))
            // The fence cut this value's life short, which must not cause a stampede of its own.
            || is_stale(entry, DOUBTFUL_TTL, now) && self.db.is_in_doubt(key);
        if !is_due {
            return false;
        }
        if self.db.live_lease(key).is_some() {
            self.db.count_stale_value(key);
            return false;
        }
        let holder = self.holder();
        let granted = (self.db).grant_lease(key, Purpose::Reload, rule.lease_time(), &holder);
        if granted.is_some() {
            self.db.count_miss();
            self.note_miss(key, rule);
        }
        granted.is_some()
    }

    fn answer_plain_miss(&mut self, key: &[u8], rule: Protection, read: Read) -> Answer {
        // This counts the miss. If the key has only now expired, the commit starts its grace.
        self.db.entry(key);
        self.db.commit();
        // A client-side cache would not be told when the grace ends.
        let has_grace = rule.grace.is_some()
            && self.session.modes.tracking.is_none()
            && self.db.old_value(key).is_some();
        if has_grace && self.db.live_lease(key).is_some() {
            self.reply.optional_bulk(self.db.old_value(key));
            self.db.count_stale_value(key);
            self.db.excuse_miss(key);
            return Answer::OldValue;
        }
        let (history, now) = (self.note_miss(key, rule), self.db.now());
        if has_grace {
            let holder = self.holder();
            (self.db).grant_lease(key, Purpose::FirstMiss, rule.lease_time(), &holder);
            return Answer::Nil;
        }
        match rule.coalesce.zip(history) {
            Some((_, history)) if history.is_backed_off(now) => {
                (self.db).count_for_rule(key, |counts| counts.backed_off += 1);
                Answer::Nil
            }
            // Behind a fence, the next write may be the outdated one, so nobody may wait for it.
            Some((longest, history)) if read != Read::Getex && !history.is_fenced(now) => {
                self.coalesce(key, history, longest, read)
            }
            _ => Answer::Nil,
        }
    }

    fn note_miss(&mut self, key: &[u8], rule: Protection) -> Option<History> {
        let longest_load = rule.fences().then(|| rule.longest_load())?;
        self.db.note_miss(key, longest_load)
    }

    fn coalesce(&mut self, key: &[u8], history: History, longest: Millis, read: Read) -> Answer {
        let (now, holder) = (self.db.now(), self.holder());
        let ends = history.round_ends().unwrap_or(NEVER).min(now + longest);
        self.db.pass_lease_on(key);
        let loader = self
            .db
            .live_lease(key)
            .map(|lease| lease.seek_loader(&holder));
        let has_loader = loader.is_some()
            || (self
                .db
                .grant_lease(key, Purpose::FirstMiss, ends - now, &holder))
            .is_some();
        // At the cap there is no lease, and so no round.
        if has_loader {
            self.db.amend_history(key, |it| it.open_round(ends));
        }
        let Some(loader) = loader else {
            return Answer::Nil;
        };
        let serve = move |db: &mut Db, key: &[u8], reply: &mut Reply| {
            match db.peek_string(key) {
                Ok(Some(value)) => {
                    reply.bulk(value);
                    db.excuse_miss(key);
                    db.amend_history(key, History::settle_miss);
                    db.count_for_rule(key, |counts| counts.loads_saved += 1);
                }
                Err(error) if read == Read::Get => reply.error(Error::from(error).to_string()),
                Err(_) => reply.null(),
                Ok(None) => {
                    if db.now() < ends {
                        if db.live_lease(key).is_some() {
                            return false;
                        }
                        db.grant_lease(key, Purpose::FirstMiss, ends - db.now(), &holder);
                    }
                    reply.null();
                }
            }
            true
        };
        let patience = Duration::from_millis((ends - now).unsigned_abs());
        if !self.park(key, loader, patience, serve) {
            return Answer::Nil;
        }
        self.db.counters().stampede.waits += 1;
        Answer::Later
    }
}
