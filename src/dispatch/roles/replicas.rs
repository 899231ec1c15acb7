//! This server's replicas, what they have acknowledged, and the clients that wait for that.

use std::sync::{Arc, Weak};
use std::time::Instant;

use tokio::sync::Notify;

use super::History;
use crate::clients::{Client, ClientId};
use crate::dispatch::Instance;
use crate::engine::{Feed, Offset, Waiter};

/// What a connection has said with REPLCONF, and asked for with SYNC or PSYNC.
#[derive(Clone, Default)]
pub struct Handshake {
    pub ip: Option<String>,
    pub port: u16,
    /// It takes a snapshot that ends with a mark, in place of one whose length comes first.
    pub takes_mark: bool,
    /// It takes a new id with CONTINUE.
    pub takes_new_id: bool,
    /// It has told a version of Valkey. So does cachesrv, which reads all types under any header.
    pub is_valkey: bool,
    pub wants_snapshot_only: bool,
    pub leaves_out_keys: bool,
    pub leaves_out_functions: bool,
    pub request: Option<SyncRequest>,
}

/// A connection that is handed over to be served as a replica.
pub struct NewReplica {
    pub instance: Arc<Instance>,
    pub client: Arc<Client>,
    pub handshake: Handshake,
    /// What it is still owed for earlier requests.
    pub replies: Vec<u8>,
}

#[derive(Clone)]
pub enum SyncRequest {
    /// SYNC, after which nothing is acknowledged.
    Plain,
    /// PSYNC, with the offset up to which the replica has everything.
    From { id: Vec<u8>, offset: i64 },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    AwaitsSnapshot,
    GetsSnapshot,
    Online,
}

/// Offsets in the history.
#[derive(Clone, Copy, Default)]
pub struct Acks {
    pub applied: i64,
    /// What is on disk in its append-only log, if it has one.
    pub synced: Option<i64>,
}

pub struct Replica {
    pub client: Arc<Client>,
    pub ip: String,
    pub port: u16,
    pub stage: Stage,
    pub acks: Acks,
    /// False after SYNC.
    sends_acks: bool,
    pub heard_at: Instant,
    /// Told of each acknowledgement.
    pub heard: Arc<Notify>,
}

type IsOver = Box<dyn Fn(&Replicas) -> bool + Send>;

#[derive(Default)]
pub struct Replicas {
    pub history: History,
    pub all: Vec<Replica>,
    pub full_syncs: u64,
    pub partial_syncs: u64,
    pub refused_partial_syncs: u64,
    waits: Vec<(Weak<Waiter>, IsOver)>,
    /// The feed's offset when the replicas were last asked to acknowledge.
    asked_at: Offset,
}

impl Replicas {
    pub fn add(&mut self, client: &Arc<Client>, handshake: &Handshake) {
        let remote = client.endpoints.remote.rsplit_once(':');
        let remote = remote.map_or("", |it| it.0.trim_matches(['[', ']']));
        self.all.push(Replica {
            client: client.clone(),
            ip: handshake.ip.clone().unwrap_or_else(|| remote.into()),
            port: handshake.port,
            stage: Stage::AwaitsSnapshot,
            acks: Acks::default(),
            sends_acks: matches!(handshake.request, Some(SyncRequest::From { .. })),
            heard_at: Instant::now(),
            heard: Arc::default(),
        });
    }

    pub fn get(&mut self, client: ClientId) -> Option<&mut Replica> {
        self.all.iter_mut().find(|it| it.client.id == client)
    }

    pub(super) fn forget_closed(&mut self) {
        self.all.retain(|it| !it.client.mailbox.is_closed());
    }

    /// Closes every link, and ends the history, since the data are about to leave it.
    pub fn dismiss(&mut self, feed: &Feed) {
        for replica in self.all.drain(..) {
            replica.client.mailbox.close();
        }
        self.history.end(feed);
    }

    pub fn online(&self) -> impl Iterator<Item = &Replica> {
        self.all.iter().filter(|it| it.stage == Stage::Online)
    }

    /// How many have been heard from within `max_lag` seconds.
    pub fn count_good(&self, max_lag: u64) -> usize {
        let is_good = |it: &&Replica| it.heard_at.elapsed().as_secs() <= max_lag;
        self.online().filter(is_good).count()
    }

    /// How many have applied the feed up to an offset.
    pub fn count_applied(&self, offset: Offset) -> usize {
        let offset = self.history.offset_of(offset);
        self.online().filter(|it| it.acks.applied >= offset).count()
    }

    /// Whether one that is online has yet to report that it has applied this much.
    pub fn has_laggard(&self, offset: Offset) -> bool {
        let offset = self.history.offset_of(offset);
        (self.online()).any(|it| it.sends_acks && it.acks.applied < offset)
    }

    /// How many have it on disk.
    pub fn count_synced(&self, offset: Offset) -> usize {
        let offset = Some(self.history.offset_of(offset));
        self.online().filter(|it| it.acks.synced >= offset).count()
    }

    /// Returns what [`Self::take_satisfied`] does.
    pub fn acknowledge(&mut self, client: ClientId, acks: Acks) -> Vec<Arc<Waiter>> {
        let Some(replica) = self.get(client) else {
            return Vec::new();
        };
        (replica.acks, replica.heard_at) = (acks, Instant::now());
        replica.heard.notify_one();
        self.take_satisfied()
    }

    /// Keeps a waiter until `is_over`, and has the replicas report once they reach `offset`.
    pub fn add_wait(
        &mut self,
        waiter: &Arc<Waiter>,
        feed: &Feed,
        offset: Offset,
        is_over: impl Fn(&Self) -> bool + Send + 'static,
    ) {
        self.waits.retain(|it| it.0.strong_count() > 0);
        self.waits.push((Arc::downgrade(waiter), Box::new(is_over)));
        self.ask_for_acks(feed, offset);
    }

    pub fn ask_for_acks(&mut self, feed: &Feed, offset: Offset) {
        if self.asked_at < offset && !self.all.is_empty() {
            self.asked_at = feed.announce(&["REPLCONF", "GETACK", "*"]);
        }
    }

    /// The waiters whose wait is over. Their replies look at the replicas, so the caller ends them
    /// once it has let go of these.
    pub fn take_satisfied(&mut self) -> Vec<Arc<Waiter>> {
        let mut waits = std::mem::take(&mut self.waits);
        let over = waits.extract_if(.., |(_, is_over)| is_over(self));
        let over = over.filter_map(|it| it.0.upgrade()).collect();
        self.waits = waits;
        over
    }
}
