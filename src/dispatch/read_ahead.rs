//! Running the requests behind a waiting read, while the replies stay in order.
//!
//! On a connection that threads share, the fill that a read waits for may come behind it. So the
//! read is *parked*: it leaves a gap in the replies, and whatever follows the gap is held back.
//!
//! ```text
//! may be sent │ gap │ held back │ gap │ held back
//! ```

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::{Context, session::Session};
use crate::clients::Client;
use crate::engine::{Awaited, Blocked, Db, Wait, Waiter};
use crate::resp::Reply;
use crate::stampede::Loader;

/// With more than this held back, all of a connection's waits end.
const MOST_HELD: usize = 8 << 20;
/// How long a read on the loader's own connection waits for a sign that the fill can still get
/// through: another request behind it, or a reader on another connection, which the pool had free.
const TRIAL: Duration = Duration::from_millis(20);
/// A trial costs a connection that is not shared its whole length, so they are this far apart.
const BETWEEN_TRIALS: Duration = Duration::from_secs(1);
/// Libraries that send all callers' requests over one connection, as CLIENT SETINFO names them.
const SHARING_LIBRARIES: [&str; 5] = ["ioredis", "node-redis", "Lettuce", "SE.Redis", "rueidis"];
/// No caller queues for their connections, so every read may have a trial, and a longer one. It
/// is still a trial, as a lone caller may read twice before it loads.
const SHARING_LIBRARY_TRIAL: Duration = Duration::from_millis(100);
/// Libraries that lend a connection to one caller at a time, so that a pipeline is one caller's.
const POOLING_LIBRARIES: [&str; 3] = ["go-redis", "redis-py", "jedis"];

#[derive(Clone, Copy, Default, PartialEq)]
enum Library {
    Sharing,
    Pooling,
    #[default]
    Unknown,
}

impl Library {
    fn of(client: &Client) -> Self {
        let name = &client.profile.lock().library;
        let is_among = |names: &[&str]| names.iter().any(|it| name.starts_with(it));
        if is_among(&SHARING_LIBRARIES) {
            Self::Sharing
        } else if is_among(&POOLING_LIBRARIES) {
            Self::Pooling
        } else {
            Self::Unknown
        }
    }
}

#[derive(Default)]
pub struct ReadAhead {
    library: Library,
    reads: VecDeque<ParkedRead>,
    /// The memory of `reads`, without their answers.
    held: usize,
    /// Reads that were given up, and are still in their keys' queues.
    abandoned: Vec<Arc<Waiter>>,
    /// Whether the client has been seen to send a request before it had the last one's reply.
    is_shared: bool,
    /// Whether a request has come while a read waited, which one caller's pipeline does not do.
    has_been_overtaken: bool,
    /// When the latest trial ends or ended.
    trial_ends: Option<Instant>,
    /// True until all the requests have run that arrived with the latest reads.
    is_same_arrival: Option<Arc<AtomicBool>>,
}

struct ParkedRead {
    waiter: Arc<Waiter>,
    /// Where its gap is in the connection's replies, until its batch ends.
    gap: Option<usize>,
    /// The replies between this gap and the next.
    behind: Vec<u8>,
    until: Instant,
    /// Whether its own connection is the loader's, so that it is on trial unless that is shared.
    is_on_loader: bool,
}

impl ParkedRead {
    fn size(&self) -> usize {
        /// This, the waiter, and what serves it.
        const FIXED: usize = 400;
        FIXED + self.waiter.size() + self.behind.len()
    }
}

impl ReadAhead {
    fn new(client: &Client) -> Box<Self> {
        Box::new(Self {
            library: Library::of(client),
            ..Self::default()
        })
    }
}

impl Context<'_> {
    /// Called before a read that could be parked has replied anything.
    pub fn notice_sharing(&mut self) {
        if self.is_nested() {
            return;
        }
        if !self.reply.bytes.is_empty() || self.session.has_parked_reads() {
            let client = &self.session.client;
            let ahead = (self.session.read_ahead).get_or_insert_with(|| ReadAhead::new(client));
            ahead.is_shared = ahead.library != Library::Pooling;
        } else if let Some(ahead) = &mut self.session.read_ahead {
            // An earlier pipeline may have been that of a caller who had borrowed the connection.
            ahead.is_shared &= ahead.has_been_overtaken || ahead.library == Library::Sharing;
        }
    }

    /// Leaves a gap for one value, which `serve` fills once the key changes, or nil after
    /// `patience`. Returns false, and does nothing, where the wait could hold up the load itself.
    pub fn park(
        &mut self,
        name: &[u8],
        loader: Loader,
        patience: Duration,
        mut serve: impl FnMut(&mut Db, &[u8], &mut Reply) -> bool + Send + 'static,
    ) -> bool {
        let (holder, now) = (self.holder(), Instant::now());
        let has_parked_reads = self.session.has_parked_reads();
        let client = &self.session.client;
        let ahead = (self.session.read_ahead).get_or_insert_with(|| ReadAhead::new(client));
        match loader {
            _ if self.session.modes.muted_from.is_some() => return false,
            _ if ahead.is_shared => {}
            Loader::Own if has_parked_reads => {}
            Loader::Own if ahead.library == Library::Sharing => {
                ahead.trial_ends = Some(now + SHARING_LIBRARY_TRIAL);
            }
            Loader::Own if ahead.trial_ends.is_some_and(|it| now < it + BETWEEN_TRIALS) => {
                return false;
            }
            Loader::Own => {
                holder.was_sought();
                ahead.trial_ends = Some(now + TRIAL);
            }
            // If all of a pool's loaders' connections waited, none would be left for the fills.
            Loader::Stuck if holder.has_live_lease(self.db.now()) => return false,
            Loader::Stuck | Loader::Other => holder.set_stuck(true),
        }

        let is_same_arrival = (ahead.is_same_arrival)
            .get_or_insert_with(|| Arc::new(true.into()))
            .clone();
        let client = self.session.client.id;
        let serve = move |db: &mut Db, name: &[u8], reply: &mut Reply| {
            // A write that came with the read is no fill, but the rest of a pipeline.
            if db.client() == client && is_same_arrival.load(Relaxed) {
                reply.null();
                return true;
            }
            serve(db, name, reply)
        };
        let mut wait = Wait::new(vec![name.into()], Awaited::Change, serve, Reply::null);
        wait.is_parked = true;
        wait.has_timeout = true;
        wait.command = Some(self.command.id);
        let wait = self.fit_to_modes(wait);
        let waiter = self.db.wait(&self.session.client, wait);
        (waiter.request).get_or_init(|| vec![self.command.name.as_bytes().into(), name.into()]);
        let ahead = self.session.read_ahead.get_or_insert_default();
        ahead.reads.push_back(ParkedRead {
            waiter,
            gap: Some(self.reply.bytes.len()),
            behind: Vec::new(),
            until: now + patience,
            is_on_loader: loader == Loader::Own,
        });
        true
    }

    /// Forgets the gaps in a reply that began at `start`, and is about to be taken back.
    pub fn unpark_after(&mut self, start: usize) {
        let Some(ahead) = &mut self.session.read_ahead else {
            return;
        };
        while let Some(read) = ahead.reads.pop_back_if(|read| read.gap > Some(start)) {
            self.db.engine.blocked.end(&read.waiter, None);
            ahead.abandoned.push(read.waiter);
        }
    }

    /// Takes out of a batch's replies, which begin at `start`, those that are behind a gap.
    #[cold]
    pub(super) fn hold_replies_back(&mut self, start: usize, has_input: bool) {
        let (client, bytes) = (&self.session.client, &mut self.reply.bytes);
        let Some(ahead) = &mut self.session.read_ahead else {
            return;
        };
        let held_before = ahead.held;
        for read in ahead.reads.iter_mut().rev() {
            let Some(gap) = read.gap.take() else {
                if bytes.len() > start && ahead.library != Library::Pooling {
                    (ahead.is_shared, ahead.has_been_overtaken) = (true, true);
                }
                ahead.held += bytes.len() - start;
                read.behind.extend(bytes.drain(start..));
                break;
            };
            // A panic takes the batch's replies back.
            read.behind = bytes.split_off(gap.min(bytes.len()));
            ahead.held += read.size();
        }
        if !has_input && let Some(is_same_arrival) = ahead.is_same_arrival.take() {
            is_same_arrival.store(false, Relaxed);
        }
        if let Some(holder) = self.session.holder.as_ref().filter(|_| ahead.is_shared) {
            holder.set_stuck(false);
        }
        client.hold_output(ahead.held - held_before);
        if ahead.held > MOST_HELD.min(client.output_ceiling(self.db.config()) / 2) {
            self.session.give_up_parked_reads(&self.db.engine.blocked);
        }
        self.leave_queues();
    }

    /// Takes the reads that were given up off their keys. No shard may be held.
    pub(super) fn leave_queues(&mut self) {
        if let Some(ahead) = self.session.read_ahead.as_mut().filter(|_| !self.is_busy) {
            for waiter in std::mem::take(&mut ahead.abandoned) {
                self.db.stop_waiting(&waiter);
            }
        }
    }
}

impl Session {
    #[inline]
    pub(super) fn has_parked_reads(&self) -> bool {
        (self.read_ahead.as_ref()).is_some_and(|ahead| !ahead.reads.is_empty())
    }

    /// Answers nil to the first reads if their time is up, and returns when that of the next is.
    #[cold]
    pub(super) fn time_parked_reads(&mut self, blocked: &Blocked) -> Option<Instant> {
        let (ahead, now) = (self.read_ahead.as_mut()?, Instant::now());
        for read in ahead.reads.iter().filter(|it| !it.waiter.is_finished()) {
            let mut until = read.until;
            if read.is_on_loader && !ahead.is_shared {
                let trial_ends = ahead.trial_ends.get_or_insert(now);
                if *trial_ends <= now && self.holder.as_ref().is_some_and(|it| it.was_sought()) {
                    *trial_ends = now + TRIAL;
                }
                until = until.min(*trial_ends);
            }
            if now < until {
                return Some(until);
            }
            blocked.end(&read.waiter, None);
            ahead.abandoned.push(read.waiter.clone());
        }
        None
    }

    /// Answers nil to every read that still waits.
    #[cold]
    pub(super) fn give_up_parked_reads(&mut self, blocked: &Blocked) {
        let Some(ahead) = &mut self.read_ahead else {
            return;
        };
        for read in &ahead.reads {
            blocked.end(&read.waiter, None);
            ahead.abandoned.push(read.waiter.clone());
        }
    }

    /// Adds to the output the answers that have come, and what was behind them, up to the first gap.
    #[cold]
    pub(super) fn release_replies(&mut self, output: &mut Reply) {
        let Some(ahead) = &mut self.read_ahead else {
            return;
        };
        while let Some(read) = ahead.reads.pop_front_if(|it| it.waiter.is_finished()) {
            let (answer, size) = (read.waiter.take_answer(), read.size());
            self.fed_to = self.fed_to.max(read.waiter.fed_to.load(Relaxed));
            output.bytes.extend_from_slice(&answer);
            output.bytes.extend_from_slice(&read.behind);
            ahead.held -= size;
            (self.client).release_output(answer.len() + size);
            // A pool's connection that was taken for shared shows itself by silence to the end.
            let was_last = ahead.reads.is_empty() && read.behind.is_empty();
            if was_last && read.is_on_loader && read.until < Instant::now() + TRIAL {
                (ahead.is_shared, ahead.has_been_overtaken) = (false, false);
            }
        }
        if let Some(holder) = self.holder.as_ref().filter(|_| ahead.reads.is_empty()) {
            holder.set_stuck(false);
            ahead.reads = VecDeque::new();
        }
    }
}
