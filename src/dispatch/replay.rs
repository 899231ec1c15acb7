//! Running the commands of a log or of a primary, which were admitted when they first ran.
//!
//! No login, permission, slot, pause, memory limit or rule applies to them, and nothing expires on
//! their way: the stream says when a key goes. Their replies are dropped.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;
use smallvec::SmallVec;

use super::admission::Origin;
use super::execute::NeedsExclusive;
use super::roles::Upstream;
use super::session::Session;
use super::window::{Request, WINDOW, Window};
use super::{Command, Context, Flags, Instance};
use crate::acl::Users;
use crate::args::Arg;
use crate::clients::Client;
use crate::engine::WorkerGuard;
use crate::error::Error;
use crate::resp::{Limits, Reader, Reply};

/// After this long, other tasks get a turn.
const TURN: Duration = Duration::from_millis(1);
const NO_LIMITS: Limits = Limits {
    max_bulk_len: isize::MAX as usize,
    is_authenticated: true,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Log,
    Primary,
}

/// The stream can't go on, since skipping a command would leave other data.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub struct ReplayError {
    /// Where the command starts, among the bytes that were received.
    pub position: u64,
    pub cause: String,
}

/// A session that takes a stream of commands, in pieces of any size.
pub struct Replayer {
    instance: Arc<Instance>,
    session: Session,
    reply: Reply,
    stream: Stream,
    upstream: Option<Arc<Upstream>>,
}

struct Stream {
    source: Source,
    reader: Reader,
    /// Where each parsed request ends, last first.
    ends: ArrayVec<u64, WINDOW>,
    /// Where the next request starts.
    position: u64,
    /// The same, but before any open transaction.
    applied: u64,
}

enum Halt {
    NeedsExclusive,
    Failed(String),
}

impl Replayer {
    pub fn new(instance: Arc<Instance>, client: Arc<Client>, source: Source) -> Self {
        Self {
            instance,
            // What is replayed was allowed when it first ran, whatever the users are now.
            session: Session::new(client, &Users::default()),
            reply: Reply::default(),
            upstream: None,
            stream: Stream {
                source,
                reader: Reader::default(),
                ends: ArrayVec::new(),
                position: 0,
                applied: 0,
            },
        }
    }

    /// Goes on from the position in a primary's stream, keeps it up to date, and runs nothing once
    /// REPLICAOF has ended the tie.
    pub fn follow(&mut self, upstream: Arc<Upstream>) {
        self.session.db = upstream.status().position.as_ref().map_or(0, |it| it.db);
        self.upstream = Some(upstream);
    }

    /// Where to append the stream's next bytes.
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        self.stream.reader.buffer()
    }

    /// How many of the bytes have taken effect. The rest are part of a command or a transaction.
    pub fn applied(&self) -> u64 {
        self.stream.applied
    }

    /// Runs every whole command in the buffer.
    pub async fn run(&mut self) -> Result<(), ReplayError> {
        let (instance, mut is_exclusive) = (self.instance.clone(), false);
        loop {
            let guard = match std::mem::take(&mut is_exclusive) {
                true => instance.engine.workers.lock_all().await,
                false => instance.engine.workers.lock_own().await,
            };
            match self.take_turn(guard) {
                Ok(true) => tokio::task::yield_now().await,
                Ok(false) => return Ok(()),
                Err(Halt::NeedsExclusive) => is_exclusive = true,
                Err(Halt::Failed(cause)) => {
                    let position = self.stream.position;
                    return Err(ReplayError { position, cause });
                }
            }
        }
    }

    /// Returns whether more may be left.
    fn take_turn(&mut self, mut guard: WorkerGuard) -> Result<bool, Halt> {
        if self
            .upstream
            .as_ref()
            .is_some_and(|it| it.status().has_ended)
        {
            return Ok(false);
        }
        let applied = self.stream.applied;
        let (session, reply) = (&mut self.session, &mut self.reply);
        let mut cx = Context::new(&self.instance, &mut guard, session, reply);
        cx.db.begin_replay();
        cx.review_modes();
        let turn_ends = Instant::now() + TURN;
        let outcome = loop {
            match self.stream.run_window(&mut cx) {
                Ok(true) if Instant::now() < turn_ends => {}
                outcome => break outcome,
            }
        };
        cx.publish_session();
        if let Some(upstream) = &self.upstream {
            upstream.advance(self.stream.applied - applied, cx.db.selected());
        }
        outcome
    }
}

impl Stream {
    /// Returns whether there was anything to run.
    fn run_window(&mut self, cx: &mut Context) -> Result<bool, Halt> {
        if self.ends.is_empty() {
            self.parse_window().map_err(Halt::Failed)?;
        }
        let waiting = self.ends.len();
        let words: SmallVec<[&[u8]; 5 * WINDOW]> = self.reader.words().collect();
        let (mut window_requests, mut keys) = (ArrayVec::new(), ArrayVec::new());
        let mut window = Window {
            requests: &mut window_requests,
            keys: &mut keys,
        };
        // Our feed has the commands' own names, but Redis's has those of `rename-command`.
        let names = &cx.instance.names;
        let named = |name: &[u8]| Command::named(name).or_else(|| names.named(name));
        window.fill(named, &words, self.reader.word_counts());
        cx.db.prefetch(window.keys);
        let outcome = window.requests.iter().try_for_each(|request| {
            if let Some(key) = window.first_key(request) {
                cx.db.expect(*key);
            }
            cx.replay(request, self.source)?;
            self.position = self.ends.pop().expect("each request has an end");
            if cx.session.transaction.is_none() {
                self.applied = self.position;
            }
            Ok(())
        });
        drop(window_requests);
        drop(words);
        self.reader.consume(waiting - self.ends.len());
        outcome.map(|()| waiting > 0)
    }

    /// What is wrong is reported once the requests before it have run.
    fn parse_window(&mut self) -> Result<(), String> {
        while !self.ends.is_full() {
            match self.reader.next_type() {
                // A log has remarks, such as timestamps, and a primary sends empty lines.
                None | Some(b'*' | b'#' | b'\n') => {}
                Some(_) if !self.ends.is_empty() => break,
                Some(byte) => return Err(format!("expected '*', got '{}'", byte.escape_ascii())),
            }
            let wanted = self.ends.len() + 1;
            (self.reader.parse(wanted, NO_LIMITS)).map_err(|it| it.to_string())?;
            if self.reader.ready() < wanted {
                break;
            }
            self.ends.push(self.reader.position());
        }
        self.ends.reverse();
        Ok(())
    }
}

impl Context<'_> {
    fn replay(&mut self, request: &Request, source: Source) -> Result<(), Halt> {
        let args = request.args;
        let Some(command) = request.command else {
            return match args[0].starts_with(b"#") {
                true => Ok(()),
                false => Err(Halt::Failed(
                    Command::unknown(args, &self.instance.names).to_string(),
                )),
            };
        };
        (self.admit(command, args, Origin::Replay)).map_err(|it| Halt::Failed(it.to_string()))?;
        // The log shares the feed with replicas, and may have what was meant for them.
        let is_for_replicas = command.is(Flags::PUBSUB | Flags::ADMIN) && !command.is(Flags::WRITE);
        if source == Source::Log && is_for_replicas {
            return Ok(());
        }
        self.session.last_command = Some(command.name);
        if let Some(transaction) = &mut self.session.transaction
            && !command.is(Flags::UNQUEUED)
        {
            transaction.queue(command, args);
            return Ok(());
        }
        (self.lock_for(command, request)).map_err(|NeedsExclusive| Halt::NeedsExclusive)?;
        self.call_from(Origin::Replay, command, args);
        self.session.client.activity.commands.add(1);
        self.db.release();
        self.reply.bytes.clear();
        if self.must_save && source == Source::Primary {
            self.save_now();
        }
        match self.replay_failure.take() {
            Some(error) => Err(Halt::Failed(format!("{} fails: {error}", args[0].shown()))),
            None => Ok(()),
        }
    }

    /// An error that comes of the data may have come the first time too. One that comes of the
    /// request means that it uses something that this server lacks.
    #[cold]
    pub(super) fn note_replay_error(&mut self, error: &Error) {
        if matches!(self.origin, Origin::Script(_)) {
            return;
        }
        self.db.counters().replay_errors += 1;
        match error {
            Error::WrongType | Error::NoSuchKey | Error::Coded(_) => {
                tracing::warn!("A replayed command failed: {error}");
            }
            _ => _ = self.replay_failure.get_or_insert_with(|| error.clone()),
        }
    }
}
