//! What a connection remembers from one command to the next.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::login::Login;
use super::modes::Modes;
use super::read_ahead::ReadAhead;
use super::roles::Handshake;
use super::slicing::Unfinished;
use super::subscriptions::Subscriptions;
use super::{Context, Tracking, Transaction};
use crate::acl::Users;
use crate::clients::Client;
use crate::engine::{Checkup, Offset, Waiter, Watch};
use crate::resp::Protocol;
use crate::stampede::Holder;

pub struct Session {
    pub client: Arc<Client>,
    pub login: Login,
    /// The connection ends once its replies are sent.
    pub is_closing: bool,
    pub(super) waiting: Option<Waiting>,
    pub(super) db: usize,
    /// The feed's offset after its last write, as of the last batch.
    pub(super) fed_to: Offset,
    pub(super) last_command: Option<&'static str>,
    pub transaction: Option<Transaction>,
    pub watch: Watch,
    /// The watched keys are to be forgotten, which a busy script has put off.
    pub(super) is_watch_stale: bool,
    pub(super) has_watched_while_busy: bool,
    /// Whether the last batch ran a script.
    pub(super) has_run_script: bool,
    pub subscriptions: Subscriptions,
    pub modes: Modes,
    /// The memory of the connection's name and its library's, as of the last batch.
    label_bytes: usize,
    /// Absent until the connection first deals with a lease.
    pub holder: Option<Arc<Holder>>,
    /// Absent until the connection first pipelines or waits under a rule.
    pub(super) read_ahead: Option<Box<ReadAhead>>,
    /// A command that goes on in the next batch.
    pub(super) unfinished: Option<Box<Unfinished>>,
    /// Between CACHE.DOCTOR START and its report.
    pub checkup: Option<Box<Checkup>>,
    /// Present once the connection has spoken as a replica.
    pub handshake: Option<Box<Handshake>>,
}

pub struct Waiting {
    pub waiter: Arc<Waiter>,
    /// By the real clock: a client's patience does not stop when a test freezes time.
    pub until: Option<Instant>,
}

impl Session {
    pub fn new(client: Arc<Client>, users: &Users) -> Self {
        let login = Login::new(users);
        client.profile.lock().user = Some(login.user.clone());
        Self {
            client,
            login,
            is_closing: false,
            waiting: None,
            db: 0,
            fed_to: 0,
            last_command: None,
            transaction: None,
            watch: Watch::default(),
            is_watch_stale: false,
            has_watched_while_busy: false,
            has_run_script: false,
            subscriptions: Subscriptions::default(),
            modes: Modes::default(),
            label_bytes: 0,
            holder: None,
            read_ahead: None,
            unfinished: None,
            checkup: None,
            handshake: None,
        }
    }

    /// The feed's offset after its last write. Another client's command may have made that for it.
    #[inline]
    pub(super) fn last_write(&self) -> Offset {
        let served = (self.waiting.as_ref()).map_or(0, |it| it.waiter.fed_to.load(Relaxed));
        self.fed_to.max(served)
    }

    /// The memory of the commands queued since MULTI.
    pub fn queued_bytes(&self) -> usize {
        self.transaction.as_ref().map_or(0, Transaction::size)
    }

    /// Counts what the connection has registered towards its limits, and returns whether they let
    /// it live. A command that registers many names calls this after each.
    #[inline]
    pub(super) fn charge_registrations(&self) -> bool {
        let waited_on = self.waiting.as_ref().map_or(0, |it| it.waiter.size());
        let prefixes = self.modes.tracking.as_ref().map_or(0, Tracking::size);
        let names = self.subscriptions.size() + self.watch.size() + waited_on + prefixes;
        self.client.note_registered(names + self.label_bytes);
        !self.client.mailbox.is_closed()
    }

    #[inline]
    pub fn is_subscribed(&self) -> bool {
        !self.subscriptions.is_empty()
    }

    /// Whether the client is waiting for the server, so that `timeout` does not apply.
    #[inline]
    pub fn expects_silence(&self) -> bool {
        !self.is_closing
            && (self.waiting.is_some()
                || self.has_parked_reads()
                || self.is_subscribed()
                || self.modes.is_monitor
                || self.modes.is_replica)
    }

    /// Whether other parts of the server know of this session, so that it must be reset at its end.
    pub fn has_ties(&self) -> bool {
        self.waiting.is_some()
            || self.read_ahead.is_some()
            || self.watch.names().len() > 0
            || self.is_subscribed()
            || self.modes.has_any()
    }
}

impl Context<'_> {
    /// The feed's offset after the connection's last write, which WAIT and WAITAOF wait for.
    pub fn last_write(&self) -> Offset {
        self.session.last_write().max(self.db.fed_to())
    }

    pub fn holder(&mut self) -> Arc<Holder> {
        self.session.holder.get_or_insert_default().clone()
    }

    pub fn set_protocol(&mut self, protocol: Protocol) {
        self.reply.protocol = protocol;
        self.session.client.mailbox.set_protocol(protocol);
        // What was written in the old protocol comes before the word of the new.
        self.collect_messages();
    }

    /// Whether the connection can only take messages, as a RESP2 subscriber can.
    #[inline]
    pub fn is_listening_only(&self) -> bool {
        self.reply.protocol == Protocol::Resp2 && self.session.is_subscribed()
    }

    /// Makes the session as good as new, for RESET and at its end. No shard may be held.
    pub fn reset_session(&mut self) {
        self.stop_waiting();
        self.session.give_up_parked_reads(&self.db.engine.blocked);
        self.leave_queues();
        self.session.transaction = None;
        self.forget_watched_keys();
        self.leave_all_modes();
        self.unsubscribe_from_all();
        self.set_protocol(Protocol::Resp2);
        self.db.select(0);
        self.log_out();
    }

    /// Lets the rest of the server learn of what a handler changed before it panicked, and ends
    /// the connection. The batch's replies, from `first_reply` on, may be cut off and are dropped.
    #[cold]
    pub fn recover_from_panic(&mut self, first_reply: usize) {
        let client = &self.session.client.endpoints.remote;
        tracing::error!("A command panicked; closing the connection from {client}");
        self.db.reveal_hidden();
        // Serving a waiter may be what panicked.
        _ = catch_unwind(AssertUnwindSafe(|| self.db.release()));
        self.reply.bytes.truncate(first_reply);
        self.session.is_closing = true;
    }

    pub(super) fn stop_waiting(&mut self) {
        if let Some(Waiting { waiter, .. }) = self.session.waiting.take() {
            self.db.stop_waiting(&waiter);
            self.session.fed_to = self.session.fed_to.max(waiter.fed_to.load(Relaxed));
            self.session.client.mailbox.collect(self.reply);
        }
    }

    /// Saves what the next batch starts from, and shows it to other clients.
    pub fn publish_session(&mut self) {
        self.session.fed_to = self.last_write();
        let session = &mut *self.session;
        session.db = self.db.selected();
        let mut profile = session.client.profile.lock();
        profile.last_active = self.db.now();
        profile.last_command = session.last_command;
        profile.db = session.db;
        profile.queued = session.transaction.as_ref().map(Transaction::len);
        profile.queued_bytes = session.queued_bytes();
        profile.watched = session.watch.names().len();
        session.label_bytes = profile.label_bytes();
        drop(profile);
        session.client.stir();
        session.charge_registrations();
    }
}
