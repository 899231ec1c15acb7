//! What commands know of replication: this server's replicas, and the primary that it follows.
//!
//! The links themselves are in `replication/`. The role changes exclusively, with the setting
//! `replicaof`, so a batch can go by its own copy of the settings.

mod checks;
mod history;
mod replicas;
mod upstream;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, watch};

use super::Context;
use crate::clients::ClientId;
use crate::clock::Millis;
use crate::config::{Address, Config};
use crate::engine::{Db, Exclusive};
use crate::insight::{Flow, Spells};
pub use history::{History, Position, random_id};
pub use replicas::{Acks, Handshake, NewReplica, Replica, Replicas, Stage, SyncRequest};
pub use upstream::{LinkStage, Upstream};

pub struct Roles {
    replicas: Mutex<Replicas>,
    /// Told when a backlog has begun, which then needs tending.
    pub backlog_begun: Notify,
    upstream: watch::Sender<Option<Arc<Upstream>>>,
    /// False for a server without sockets, which a fuzzer may be driving.
    pub may_connect: AtomicBool,
    pub from_primary: Flow,
    pub to_replicas: Flow,
    /// How often a link to any primary was begun, and when one that had been up was down.
    pub attempts: AtomicU64,
    pub outages: Spells,
}

impl Roles {
    pub fn new(config: &Config) -> Self {
        let primary = config.replication.primary.clone();
        Self {
            replicas: Mutex::default(),
            backlog_begun: Notify::new(),
            upstream: watch::Sender::new(primary.map(|it| Upstream::new(it, None))),
            may_connect: AtomicBool::default(),
            from_primary: Flow::default(),
            to_replicas: Flow::default(),
            attempts: AtomicU64::new(0),
            outages: Spells::default(),
        }
    }

    pub fn reset_statistics(&self, now: Millis) {
        self.from_primary.reset();
        self.to_replicas.reset();
        self.outages.reset(now);
        let mut replicas = self.replicas();
        (replicas.full_syncs, replicas.partial_syncs) = (0, 0);
        replicas.refused_partial_syncs = 0;
    }

    pub fn replicas(&self) -> MutexGuard<'_, Replicas> {
        let mut replicas = self.replicas.lock();
        replicas.forget_closed();
        replicas
    }

    pub fn upstream(&self) -> Option<Arc<Upstream>> {
        self.upstream.borrow().clone()
    }

    pub fn watch_upstream(&self) -> watch::Receiver<Option<Arc<Upstream>>> {
        self.upstream.subscribe()
    }

    pub fn is_replica(&self, client: ClientId) -> bool {
        self.replicas().get(client).is_some()
    }

    pub fn is_primary(&self, client: ClientId) -> bool {
        self.upstream()
            .is_some_and(|it| it.status().client == Some(client))
    }

    /// Follows a primary, or with `None` becomes one. Its own replicas must sync anew.
    pub fn set_primary(&self, primary: Option<Address>, db: &mut Db, exclusive: Exclusive) {
        const DEMOTED: &str = "UNBLOCKED force unblock from blocking operation, instance state \
                               changed (master -> replica?)";
        let mut config = Config::clone(db.config());
        config.replication.primary.clone_from(&primary);
        db.set_config(config, exclusive);

        if self.upstream().is_none() {
            db.engine.blocked.unblock_all(DEMOTED);
        }
        let (mut replicas, feed) = (self.replicas(), &db.engine.feed);
        let position = match self.upstream() {
            Some(upstream) => upstream.end(),
            None => replicas.history.position(feed),
        };
        replicas.dismiss(feed);
        if let (None, Some(position)) = (&primary, &position) {
            replicas.history.carry_on(position, db, exclusive);
            self.backlog_begun.notify_one();
        }
        (self.upstream).send_replace(primary.map(|it| Upstream::new(it, position)));
    }
}

impl Context<'_> {
    /// Ends the wait that this command has begun, as its timeout would, once the replicas have
    /// acknowledged enough.
    pub fn end_wait_when(&mut self, is_over: impl Fn(&Replicas) -> bool + Send + 'static) {
        let Some(waiting) = &self.session.waiting else {
            return;
        };
        let (engine, mut replicas) = (self.db.engine, self.instance.roles.replicas());
        replicas.add_wait(&waiting.waiter, &engine.feed, self.last_write(), is_over);
        // An acknowledgement may have come since the command looked.
        let satisfied = replicas.take_satisfied();
        drop(replicas);
        engine.blocked.end_all(&satisfied);
    }
}
