//! Running all that one read brought: parse a window of requests, prefetch their keys, execute.
//!
//! A lookup is a chain of cache misses. Starting the whole window's together is most of the speed.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;
use smallvec::SmallVec;

use super::window::{WINDOW, Window};
use super::{Command, Context, Flags};
use crate::args::Args;
use crate::error::Error;
use crate::resp::{Limits, Reader};

/// After this long, a batch gives other connections a turn.
pub(super) const TURN: Duration = Duration::from_micros(500);
/// A batch ends once it has added this much to the replies.
const REPLY_BYTES: usize = 256 * 1024;
/// A fast command whose arguments and reply are within this size cannot be slow.
const SMALL: usize = 4096;

/// Why a batch ended.
#[derive(PartialEq)]
pub enum Stop {
    /// No whole request is left.
    Drained,
    /// Requests may be left.
    Paused,
    /// The next request needs every worker's lock.
    NeedsExclusive,
}

struct Progress {
    turn_ends: Instant,
    /// When the time taken was last put down to a command.
    lap: Instant,
    /// The size up to which requests may be timed together.
    largest_in_run: usize,
    reply_limit: usize,
    done: usize,
    /// What `done` was at `lap`.
    timed: usize,
}

impl Context<'_> {
    pub(super) fn run_batch(&mut self, reader: &mut Reader) -> Stop {
        self.stop_waiting();
        if self.session.is_watch_stale {
            self.unwatch_in_shards();
        }
        // CLIENT KILL may have come while this connection waited for its worker's lock.
        if self.session.client.mailbox.is_closed() {
            return Stop::Drained;
        }
        self.review_modes();
        self.review_login();
        let now = self.db.now();
        self.db.counters().keep_pace(now);
        if let Some(work) = self.session.unfinished.take()
            && self.resume(work)
        {
            return Stop::Paused;
        }
        if self.has_modes && self.close_if_reply_was_lost() {
            return Stop::Drained;
        }
        let (started, reply_limit) = (Instant::now(), self.reply.bytes.len() + REPLY_BYTES);
        let mut progress = Progress {
            turn_ends: started + TURN,
            lap: started,
            largest_in_run: self.largest_in_run(),
            reply_limit,
            done: 0,
            timed: 0,
        };
        let stop = loop {
            if !self.parse_window(reader) {
                break Stop::Drained;
            }
            let flow = self.run_window(reader, &mut progress);
            self.count_pipeline(progress.done);
            reader.consume(std::mem::take(&mut progress.done));
            progress.timed = 0;
            if let ControlFlow::Break(stop) = flow {
                break stop;
            }
        };
        self.publish_session();
        stop
    }

    #[inline]
    fn count_pipeline(&mut self, requests: usize) {
        let (activity, counters) = (&self.session.client.activity, self.db.counters());
        activity.commands.add(requests);
        activity.pipelines.add(usize::from(requests > 0));
        counters.pipelined += requests as u64;
        counters.pipelines += u64::from(requests > 0);
    }

    /// Returns whether there is a request to run.
    fn parse_window(&mut self, reader: &mut Reader) -> bool {
        let is_authenticated = self.session.login.is_authenticated;
        let limits = Limits {
            max_bulk_len: self.db.config().proto_max_bulk_len,
            is_authenticated,
        };
        // A login changes the limits for the request after it.
        if let Err(error) = reader.parse(if is_authenticated { WINDOW } else { 1 }, limits) {
            self.reply_error(&Error::other(format!("Protocol error: {error}")));
            self.session.is_closing = true;
        }
        reader.ready() > 0
    }

    fn run_window(&mut self, reader: &Reader, progress: &mut Progress) -> ControlFlow<Stop> {
        // Both are filled in place: moving their unused room costs a lone request a tenth.
        let mut words = SmallVec::<[&[u8]; 5 * WINDOW]>::new();
        words.extend(reader.words());
        let (mut requests, mut keys) = (ArrayVec::new(), ArrayVec::new());
        let mut window = Window {
            requests: &mut requests,
            keys: &mut keys,
        };
        let names = &self.instance.names;
        window.fill(|name| names.named(name), &words, reader.word_counts());
        if window.keys.len() > 1 {
            self.db.prefetch(window.keys);
        } else if window.requests.len() > 2 {
            window.prefetch_elements(&self.db);
        }

        let (mut requests, mut repeated) = (window.requests.iter(), None);
        while let Some(request) = requests.next() {
            let (args, reply_start) = (request.args, self.reply.bytes.len());
            let next = requests.as_slice().first();
            if let Some(key) = next.and_then(|next| window.first_key(next)) {
                self.db.prefetch_lock(key);
            }
            if let Some(key) = window.first_key(request) {
                self.db.expect(*key);
            }
            let outcome = match repeated {
                _ if self.has_modes => {
                    self.execute_in_modes(request)?;
                    Ok(false)
                }
                Some(command) => self.execute_repeat(command, request),
                None => self.execute(request),
            };
            let Ok(was_admitted) = outcome else {
                return ControlFlow::Break(Stop::NeedsExclusive);
            };
            progress.done += 1;
            let mut is_turn_over = false;
            if let Some(command) = request.command {
                // Reading the clock is a tenth of a GET, so a run of small, fast requests for
                // one command is timed as a whole.
                let next = next.and_then(|next| next.command);
                let size = self.reply.bytes.len() - reply_start + args.len() * 64;
                let is_in_run = next.is_some_and(|next| std::ptr::eq(next, command))
                    && command.is(Flags::CHEAP)
                    && size + args[args.len() - 1].len() <= progress.largest_in_run;
                let repeats =
                    is_in_run && was_admitted && (repeated.is_some() || self.may_repeat(command));
                repeated = repeats.then_some(command);
                if !is_in_run {
                    self.end_lap(command, args, progress);
                    is_turn_over = progress.lap > progress.turn_ends;
                }
            }
            let session = &self.session;
            if let Some(waiting) = &session.waiting {
                (waiting.waiter.request).get_or_init(|| args.iter().map(|&it| it.into()).collect());
                return ControlFlow::Break(Stop::Paused);
            }
            if is_turn_over || session.is_closing || self.reply.bytes.len() > progress.reply_limit {
                return ControlFlow::Break(Stop::Paused);
            }
        }
        ControlFlow::Continue(())
    }

    fn end_lap(&mut self, command: &Command, args: Args, progress: &mut Progress) {
        let now = Instant::now();
        let elapsed = now - std::mem::replace(&mut progress.lap, now);
        let requests = progress.done - std::mem::replace(&mut progress.timed, progress.done);
        self.count_time(command, requests, elapsed);
        progress.largest_in_run = self.largest_in_run();
        if self.is_slow(elapsed) && self.has_just_run(command, args) {
            self.log_slow(command, args, elapsed);
        }
    }

    /// None, if the slow log's threshold is so low that a whole run could reach it.
    #[inline]
    fn largest_in_run(&self) -> usize {
        if self.is_slow(TURN) { 0 } else { SMALL }
    }

    /// Whether a request did its own work: it was not malformed or queued, and is not EXEC.
    #[cold]
    fn has_just_run(&self, command: &Command, args: Args) -> bool {
        command.check_arity(args).is_ok()
            && (self.session.login.is_authenticated || command.is(Flags::NO_AUTH))
            && (self.session.transaction.is_none() || command.is(Flags::UNQUEUED))
            && !command.is(Flags::RUNS_QUEUE)
    }
}
