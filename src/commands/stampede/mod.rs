//! Stampede protection: leases for apps that ask for them, and rules for those that don't.

mod delete;
mod leases;
mod plain;
mod rules;

use std::time::Duration;

use super::prelude::*;
use crate::engine::{Awaited, Wait};

impl Context<'_> {
    /// Answers a CACHE.GET that has missed. `answer` returns whether it replied; until it does, it is
    /// tried again each time that the key changes or its lease ends.
    fn answer_miss(
        &mut self,
        key: &[u8],
        patience: Duration,
        mut answer: impl FnMut(&mut Db, &[u8], &mut Reply) -> Result<bool> + Send + 'static,
        give_up: fn(&mut Reply),
    ) -> Result {
        // Waiters must not see half of a transaction or script.
        if !self.is_nested() {
            self.db.pass_lease_on(key);
        }
        if answer(&mut self.db, key, self.reply)? {
            return Ok(());
        }
        // On a connection that threads share, a holder's fill would be stuck behind its wait.
        if patience.is_zero() || self.is_nested() || self.holder().has_live_lease(self.db.now()) {
            give_up(self.reply);
            return Ok(());
        }
        let serve = move |db: &mut Db, key: &[u8], reply: &mut Reply| {
            answer(db, key, reply).unwrap_or_else(|error| {
                reply.error(error.to_string());
                true
            })
        };
        let wait = Wait::new(vec![key.into()], Awaited::Change, serve, give_up);
        self.db.counters().stampede.waits += 1;
        self.wait(wait, Some(patience));
        Ok(())
    }
}
