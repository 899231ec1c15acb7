//! Showing commands to the dashboard's tails: those that MONITOR shows, and how each turned out.

use std::cell::LazyCell;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::monitoring::without_secrets;
use super::{Command, Context, Flags};
use crate::acl::Users;
use crate::args::Args;
use crate::insight::{Follower, Outcome, TailedCommand, text};
use crate::keyspace::KeyCounts;

const MAX_WORDS: usize = 10;
const LONGEST_ERROR_CODE: usize = 20;

/// A command that a tail has taken, and the state in which it began.
pub(super) struct Tailed {
    command: Arc<TailedCommand>,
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
        let (at, db, is_in_script) = (self.db.now(), self.db.selected(), self.is_in_script());
        let client = &self.session.client;
        let described = LazyCell::new(|| {
            let words = without_secrets(command, args).into_iter().take(MAX_WORDS);
            Arc::new(TailedCommand {
                started: Instant::now(),
                at,
                db,
                words: words.map(|word| text::clipped(word).into()).collect(),
                words_left_out: args.len().saturating_sub(MAX_WORDS),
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
        Some(Tailed {
            command: LazyCell::get(&described)?.clone(),
            counts: self.db.own_key_counts(),
            reply_start: self.reply.bytes.len(),
            started: Instant::now(),
        })
    }

    pub(super) fn end_tailing(&self, command: &Command, tailed: Tailed) {
        let reply = self.reply.bytes.get(tailed.reply_start..);
        let reply = reply.unwrap_or_default();
        let mut outcome = Outcome {
            duration: tailed.started.elapsed(),
            is_waiting: self.session.waiting.is_some()
                || reply.is_empty() && self.session.has_parked_reads(),
            error_code: reply.strip_prefix(b"-").map(error_code),
            ..Outcome::default()
        };
        if !command.runs_others() {
            let counts = self.db.own_key_counts();
            outcome.hits = counts.hits.saturating_sub(tailed.counts.hits);
            outcome.misses = counts.misses.saturating_sub(tailed.counts.misses);
        }
        _ = tailed.command.outcome.set(outcome);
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
