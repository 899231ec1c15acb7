//! A connection without its I/O: bytes go in, requests run, bytes come out.
//!
//! The socket loop and the offline driver both own one, and decide only when to call it.

mod running;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::faults::FaultState;
use super::login::Login;
use super::roles::NewReplica;
use super::session::Session;
use super::{Context, Flags, Hold, Instance, buffers};
use crate::clients::{Buffers, Client, Endpoints, Peer};
use crate::engine::Db;
use crate::insight::Traffic;
use crate::keyspace::KeyHash;
use crate::resp::{Reader, Reply};

/// With this much unsent, a client's requests are still read but no longer run. Not reading
/// would deadlock clients that write a whole pipeline first.
const UNSENT_HIGH_WATER: usize = 1 << 20;
/// What a client that has not logged in may have waiting.
const INPUT_LIMIT_BEFORE_LOGIN: usize = 1 << 20;
const LARGEST_UNCOUNTED: usize = 16 * 1024;

/// Where a request will look, as far as it can be told beforehand.
#[derive(Clone, Copy)]
pub struct LoneRequest {
    pub db: usize,
    pub key: Option<KeyHash>,
}

pub struct Connection {
    instance: Arc<Instance>,
    session: Session,
    reader: Reader,
    reply: Reply,
    /// How much of `reply` has been sent.
    sent: usize,
    /// Whether `reader` may hold a whole request.
    has_requests: bool,
    /// Whether the last batch began while the append-only log was failing.
    was_refused: bool,
    /// `client-query-buffer-limit`, as of the last batch.
    input_limit: usize,
    /// What has yet to be added to a worker's counters.
    traffic: Traffic,
}

impl Connection {
    pub fn new(instance: Arc<Instance>, endpoints: Endpoints, peer: Weak<dyn Peer>) -> Self {
        let (engine, config) = (&instance.engine, instance.engine.config());
        let client = engine.clients.register(endpoints, peer, engine.clock.now());
        Self {
            session: Session::new(client, &config.users),
            instance,
            reader: Reader::default(),
            reply: Reply::default(),
            sent: 0,
            has_requests: false,
            was_refused: false,
            input_limit: config.client_query_buffer_limit,
            traffic: Traffic::default(),
        }
    }

    /// For a new connection whose certificate has these names. If no user that is on has one of
    /// them, it stays as it is.
    pub fn log_in_as_one_of(&mut self, names: &[Vec<u8>]) {
        if let Some(login) = Login::certified(names, &self.instance.engine.config().users) {
            self.session.client.profile.lock().user = Some(login.user.clone());
            self.session.login = login;
        } else {
            self.instance.unknown_certificates.fetch_add(1, Relaxed);
        }
    }

    #[inline]
    pub fn client(&self) -> &Client {
        &self.session.client
    }

    #[inline]
    pub fn has_requests(&self) -> bool {
        self.has_requests
    }

    /// Whether the last batch ran a script, and both the connection and the server go on.
    #[inline]
    pub fn has_run_script(&self) -> bool {
        let watchdog = &self.instance.scripts.watchdog;
        self.session.has_run_script && !self.is_closing() && !watchdog.is_stopping()
    }

    pub fn has_input(&self) -> bool {
        !self.reader.is_empty()
    }

    /// Whether it ends once its output is sent.
    #[inline]
    pub fn is_closing(&self) -> bool {
        self.session.is_closing
    }

    /// Whether a blocking command has no reply yet. Ask before collecting the mail, which is how
    /// the reply comes.
    #[inline]
    pub fn is_blocked(&self) -> bool {
        (self.session.waiting.as_ref()).is_some_and(|it| !it.waiter.is_finished())
    }

    /// Whether its next request waits because of a DELAY fault.
    pub fn is_delayed(&self) -> bool {
        matches!(self.session.modes.fault, FaultState::Delayed { .. })
    }

    /// When a blocking command times out. [`Self::run`] then gives its reply.
    #[inline]
    pub fn blocked_until(&self) -> Option<Instant> {
        self.session.waiting.as_ref()?.until
    }

    /// Whether replies are held back behind a read that waits for a load.
    #[inline]
    pub fn has_parked_reads(&self) -> bool {
        self.session.has_parked_reads()
    }

    /// Ends the parked reads whose time is up, and returns when to call again.
    pub fn time_parked_reads(&mut self) -> Option<Instant> {
        (self.session).time_parked_reads(&self.instance.engine.blocked)
    }

    /// Ends all parked reads, and adds every reply to the output.
    pub fn give_up_parked_reads(&mut self) {
        (self.session).give_up_parked_reads(&self.instance.engine.blocked);
        self.session.release_replies(&mut self.reply);
    }

    /// Once a client has asked to sync: what serving it takes, and the replies that are unsent.
    #[inline]
    pub fn take_replica(&mut self) -> Option<NewReplica> {
        let handshake = self.session.handshake.take_if(|it| it.request.is_some())?;
        let replies = self.output().to_vec();
        self.mark_sent(replies.len());
        Some(NewReplica {
            instance: self.instance.clone(),
            client: self.session.client.clone(),
            handshake: *handshake,
            replies,
        })
    }

    /// Whether so much is unsent that no request should run, and no mail be collected.
    #[inline]
    pub fn is_lagging(&self) -> bool {
        self.output().len() >= UNSENT_HIGH_WATER
    }

    /// Lets `read` append to the input. Input past a limit makes the connection close.
    #[inline(always)]
    pub fn receive<R>(&mut self, read: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        if self.is_closing() {
            self.reader = Reader::default();
        }
        let backlog = self.reader.backlog() + self.session.queued_bytes();
        buffers::borrow_reader(&mut self.reader);
        let buffer = self.reader.buffer();
        let before = buffer.len();
        let outcome = read(buffer);
        let received = buffer.len() - before;
        buffers::widen_if_full(buffer);
        self.return_input_buffer();
        self.traffic.bytes_in += received as u64;
        self.traffic.reads += u64::from(received > 0);
        (self.session.client.activity.reads).add(usize::from(received > 0));
        self.session.client.activity.bytes_in.add(received);
        self.has_requests |= received > 0;
        // The last read does not count before login, as it may start with the AUTH.
        let is_over_limit = backlog + received > self.input_limit
            || (backlog > INPUT_LIMIT_BEFORE_LOGIN && !self.session.login.is_authenticated);
        if is_over_limit && received > 0 && !self.is_closing() {
            self.refuse_input();
        }
        outcome
    }

    /// Gives up the buffer, unless it holds part of a request.
    #[inline]
    pub fn return_input_buffer(&mut self) {
        buffers::return_reader(&mut self.reader);
    }

    /// The input, if it is one small request that can't take long.
    #[inline]
    pub fn lone_request(&mut self) -> Option<LoneRequest> {
        let session = &self.session;
        if session.waiting.is_some() || !session.login.is_authenticated {
            return None;
        }
        let mut words = self.reader.parse_lone_request()?;
        let command = self.instance.names.named(words.next()?)?;
        let is_quick =
            command.is(Flags::CHEAP) && !command.is(Flags::EXCLUSIVE | Flags::WALKS_SHARDS);
        is_quick.then(|| LoneRequest {
            db: session.db,
            key: (command.only_key_at)
                .and_then(|at| words.nth(at - 1))
                .map(KeyHash::of),
        })
    }

    /// Adds to the output what other threads have sent this client.
    #[inline]
    pub fn collect_mail(&mut self) {
        if self.has_parked_reads() {
            self.session.release_replies(&mut self.reply);
            if self.has_parked_reads() {
                return;
            }
        }
        self.session.client.mailbox.collect(&mut self.reply);
    }

    pub fn instance(&self) -> &Instance {
        &self.instance
    }

    /// What the output has to wait for, if the append-only log does not have all that it tells of.
    #[inline]
    pub fn hold(&self) -> Option<Hold> {
        let is_logged = self.instance.log.is_open();
        is_logged.then(|| self.session.hold(&self.instance, self.was_refused))?
    }

    /// What the next batch has to wait for, even if there is no output to hold.
    #[inline]
    pub fn hold_on_input(&self) -> Option<Hold> {
        let own = self.session.last_write();
        (self.instance.log.is_outrun_by(own)).then_some(Hold::Written(own))
    }

    /// What is still to be sent.
    #[inline]
    pub fn output(&self) -> &[u8] {
        &self.reply.bytes[self.sent..]
    }

    #[inline]
    pub fn mark_sent(&mut self, bytes: usize) {
        self.traffic.bytes_out += bytes as u64;
        self.traffic.writes += 1;
        // The next batch counts one small reply. A subscriber may never have another.
        if self.traffic.writes > 1 || bytes > LARGEST_UNCOUNTED {
            self.count_traffic();
        }
        let output = &mut self.reply.bytes;
        self.sent += bytes;
        self.session.client.activity.bytes_out.add(bytes);
        if self.sent == output.len() {
            self.sent = 0;
            buffers::return_output(output);
        } else if self.sent > output.len() / 2 {
            // A client that always lags a little must not make the buffer grow for ever.
            buffers::drop_sent(output, std::mem::take(&mut self.sent));
        }
    }

    /// Leaves it for later if the worker's lock is taken.
    fn count_traffic(&mut self) {
        let engine = &self.instance.engine;
        if let Some(mut guard) = engine.workers.try_lock_own() {
            let mut db = Db::new(engine, &mut guard);
            let now = db.now();
            db.counters().keep_pace(now);
            db.counters().traffic.add(std::mem::take(&mut self.traffic));
        }
    }

    /// Tells the limits what the connection holds, and whether it has nothing to do for now.
    #[inline]
    pub fn report_to_limits(&self, is_at_rest: bool) {
        let (input, output) = (self.reader.backlog(), self.output().len());
        let (client, mut other) = (&self.session.client, self.session.queued_bytes());
        // Buffers that are about to run are only on loan.
        if is_at_rest {
            let replies = &self.reply.bytes;
            other += buffers::footprint(self.reader.filled(), self.reader.capacity()) - input;
            other += buffers::footprint(replies.len(), replies.capacity()) - output;
        }
        if is_at_rest && !self.session.expects_silence() {
            client.idle.restart();
        } else {
            client.idle.stop();
        }
        client.note_buffers(Buffers {
            input,
            output,
            other,
        });
    }

    pub async fn close(mut self) {
        self.count_traffic();
        let (engine, client) = (&self.instance.engine, self.session.client.clone());
        // Nothing is handed to this client from here on, even while it waits for a worker's lock.
        client.mailbox.close();
        engine.blocked.interrupt(client.id, None);
        engine.clients.remove(client.id);
        (self.reader, self.reply) = Default::default();
        if self.session.has_ties() {
            let mut guard = engine.workers.lock_own().await;
            Context::new(
                &self.instance,
                &mut guard,
                &mut self.session,
                &mut self.reply,
            )
            .reset_session();
        }
    }

    /// Drops the waiting requests. The first of them is answered with the cause.
    #[cold]
    fn refuse_input(&mut self) {
        let (engine, client) = (&self.instance.engine, &self.session.client);
        let limit = match self.session.login.is_authenticated {
            true => "client-query-buffer-limit",
            false => "the limit on requests before login",
        };
        client.report(&engine.clients.budget.over_input_limit, limit);
        let error = format!("ERR closing the connection: over {limit}");
        if !engine.blocked.interrupt(client.id, Some(&error)) {
            client.mailbox.answer(|mail| mail.error(error));
        }
        self.reader = Reader::default();
        self.session.is_closing = true;
    }
}
