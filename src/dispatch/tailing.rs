//! Showing commands to the dashboard's tails: those that MONITOR shows, and how each turned out.

use std::cell::LazyCell;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::{Command, Context, Flags};
use crate::acl::Users;
use crate::args::Args;
use crate::insight::{Excerpt, Follower, Outcome, TailedCommand, text};
use crate::keyspace::KeyCounts;

const MAX_WORDS: usize = 10;
const LONGEST_ERROR_CODE: usize = 20;

/// The state in which a command began.
pub(super) struct Tailed {
    /// EXEC has none yet: as in MONITOR, it comes after the commands that it runs.
    line: Option<Arc<TailedCommand>>,
    started: Instant,
    counts: KeyCounts,
    reply_start: usize,
}

pub fn may_tail(follower: &Follower, users: &Users) -> bool {
    let user = users.get(&follower.user);
    user.is_some_and(|user| user.is_enabled && Command::is_open_to(user, &[b"monitor"]))
}

impl Context<'_> {
    /// Comes before the handler, with the command's locks held.
    pub(super) fn begin_tailing(&mut self, command: &Command, args: Args) -> Option<Tailed> {
        if self.db.own_tails().is_empty() || command.is(Flags::ADMIN) {
            return None;
        }
        let line = match command.is(Flags::RUNS_QUEUE) {
            true => None,
            false => Some(self.add_to_tails(command, args)?),
        };
        Some(Tailed {
            line,
            counts: self.db.own_key_counts(),
            reply_start: self.reply.bytes.len(),
            started: Instant::now(),
        })
    }

    /// `None` if no tail both wants it and has room.
    fn add_to_tails(&mut self, command: &Command, args: Args) -> Option<Arc<TailedCommand>> {
        let (at, db, is_in_script) = (self.db.now(), self.db.selected(), self.is_in_script());
        let client = &self.session.client;
        let described = LazyCell::new(|| {
            Arc::new(TailedCommand {
                started: Instant::now(),
                at,
                db,
                client_address: client.endpoints.remote.clone(),
                client_name: text::clipped(client.profile.lock().name.as_bytes()).into(),
                is_in_script,
                outcome: OnceLock::new(),
            })
        });
        for tail in self.db.own_tails() {
            if tail.follower.wants(command.keys(args)) {
                tail.add(|| Arc::clone(&described));
            }
        }
        LazyCell::get(&described).cloned()
    }

    pub(super) fn end_tailing(&mut self, command: &Command, args: Args, tailed: Tailed) {
        let duration = tailed.started.elapsed();
        let Some(line) = tailed.line.or_else(|| self.add_to_tails(command, args)) else {
            return;
        };
        let reply = self.reply.bytes.get(tailed.reply_start..);
        let reply = reply.unwrap_or_default();
        let counts = match command.runs_others() {
            true => tailed.counts,
            false => self.db.own_key_counts(),
        };
        let request = self.as_run_without_secrets(command, args);
        _ = line.outcome.set(Outcome {
            request: Excerpt::new(&request, MAX_WORDS, text::LONGEST_NAME),
            duration,
            hits: counts.hits.saturating_sub(tailed.counts.hits),
            misses: counts.misses.saturating_sub(tailed.counts.misses),
            is_waiting: self.session.waiting.is_some()
                || reply.is_empty() && self.session.has_parked_reads(),
            is_aborted: command.is(Flags::RUNS_QUEUE) && matches!(reply, b"*-1\r\n" | b"_\r\n"),
            error_code: reply.strip_prefix(b"-").map(error_code),
        });
    }
}

/// A script's own error need not begin with a code.
fn error_code(error: &[u8]) -> String {
    let word = error.split(u8::is_ascii_whitespace).next();
    let is_code = |it: &&[u8]| {
        (1..=LONGEST_ERROR_CODE).contains(&it.len()) && it.iter().all(u8::is_ascii_uppercase)
    };
    String::from_utf8_lossy(word.filter(is_code).unwrap_or(b"ERR")).into()
}
