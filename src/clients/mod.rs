//! The connections, as others see and reach them.

mod activity;
mod budget;
mod census;
mod mailbox;
mod monitors;
mod stopwatch;
mod tracker;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::Notify;

pub use budget::{Buffers, registration_size};
pub use mailbox::Mailbox;
pub use monitors::Monitors;
pub use tracker::{Route, Tracker};

use crate::acl::{DEFAULT_USER, User};
use crate::clock::Millis;
use crate::config::Config;
use activity::Activity;
use budget::{Account, Budget};
use census::{Ledger, Listing};
use stopwatch::Stopwatch;

pub type ClientId = u64;

/// A connection's socket, as far as another thread may look at it.
pub trait Peer: Send + Sync {
    /// Whether the other end has closed, even if the connection has not noticed yet.
    fn has_hung_up(&self) -> bool;
}

/// Where a connection comes from and where it arrived, as CLIENT LIST prints them.
#[derive(Default)]
pub struct Endpoints {
    pub remote: String,
    pub local: String,
    pub is_unix: bool,
    pub descriptor: i32,
}

impl Endpoints {
    /// Whether the client came over loopback or the Unix socket.
    pub fn is_local(&self) -> bool {
        let remote = self.remote.parse::<std::net::SocketAddr>();
        self.is_unix || remote.is_ok_and(|it| it.ip().to_canonical().is_loopback())
    }
}

pub struct Client {
    pub id: ClientId,
    pub endpoints: Endpoints,
    pub connected_at: Millis,
    pub mailbox: Mailbox,
    pub profile: Mutex<Profile>,
    pub account: Account,
    pub activity: Activity,
    /// Runs while the connection does nothing and has no reason to.
    pub idle: Stopwatch,
    listing: Listing,
    peer: Weak<dyn Peer>,
    registry: Weak<Registry>,
}

/// What a connection publishes about itself, at the end of each batch of requests.
#[derive(Clone, Default)]
pub struct Profile {
    /// These three hold only printable ASCII, without spaces.
    pub name: String,
    pub library: String,
    pub library_version: String,
    /// Set with the session, and kept up to date by whoever changes the user.
    pub user: Option<Arc<User>>,
    pub no_touch: bool,
    /// Whether it has sent READONLY.
    pub reads_replicas: bool,
    pub last_active: Millis,
    pub last_command: Option<&'static str>,
    pub db: usize,
    /// How many commands are queued, inside MULTI.
    pub queued: Option<usize>,
    pub queued_bytes: usize,
    pub watched: usize,
    /// Channels, patterns and shard channels.
    pub subscriptions: [usize; 3],
}

impl Profile {
    pub fn user_name(&self) -> &[u8] {
        self.user.as_ref().map_or(DEFAULT_USER, |user| &user.name)
    }

    pub fn label_bytes(&self) -> usize {
        self.name.capacity() + self.library.capacity() + self.library_version.capacity()
    }

    pub fn is_subscribed(&self) -> bool {
        self.subscriptions != [0; 3]
    }
}

impl Client {
    pub fn is_gone(&self) -> bool {
        self.mailbox.is_closed() || self.peer.upgrade().is_none_or(|peer| peer.has_hung_up())
    }
}

#[derive(Default)]
pub struct Registry {
    last_id: AtomicU64,
    /// Connections that were let in and turned away, since the statistics were reset.
    pub accepted: AtomicU64,
    pub rejected: AtomicU64,
    pub budget: Budget,
    /// Told when [`Self::patrol`] may have work again.
    pub needs_patrol: Notify,
    /// Locked before `clients`, where both are.
    ledger: Mutex<Ledger>,
    clients: Mutex<BTreeMap<ClientId, Arc<Client>>>,
}

impl Registry {
    pub fn new(config: &Config) -> Arc<Self> {
        let registry = Arc::new(Self::default());
        registry.follow(config);
        registry
    }

    pub fn register(
        self: &Arc<Self>,
        endpoints: Endpoints,
        peer: Weak<dyn Peer>,
        now: Millis,
    ) -> Arc<Client> {
        let client = Arc::new_cyclic(|client| Client {
            id: self.last_id.fetch_add(1, Relaxed) + 1,
            endpoints,
            connected_at: now,
            mailbox: Mailbox::new(client.clone()),
            profile: Mutex::new(Profile {
                last_active: now,
                ..Profile::default()
            }),
            account: Account::default(),
            activity: Activity::default(),
            idle: Stopwatch::default(),
            listing: Listing::default(),
            peer,
            registry: Arc::downgrade(self),
        });
        self.accepted.fetch_add(1, Relaxed);
        self.clients.lock().insert(client.id, client.clone());
        client.stir();
        client
    }

    /// Forgets a client whose mailbox has been closed.
    pub fn remove(&self, id: ClientId) {
        let client = self.clients.lock().remove(&id);
        if let Some(client) = client {
            client.charge(&self.budget);
            self.ledger.lock().forget(&client);
        }
    }

    /// Closes the clients that have been idle for `timeout` seconds, or too long over a soft limit.
    /// Returns whether there is reason to look again.
    pub fn patrol(&self, now: Millis, timeout: u32) -> bool {
        let mut goes_on = timeout != 0;
        for client in self.all() {
            let idle = (timeout != 0).then(|| client.idle.read(now)).flatten();
            if idle.is_some_and(|millis| millis > u64::from(timeout) * 1000) {
                tracing::debug!("Closing idle client {}", client.endpoints.remote);
                client.mailbox.close();
            } else if let Some(millis) = client.account.over_soft_limit.read(now) {
                client.enforce_soft_limit(&self.budget, millis);
                goes_on = true;
            }
        }
        goes_on
    }

    pub fn reset_statistics(&self) {
        let budget = &self.budget;
        for count in [
            &self.accepted,
            &self.rejected,
            &budget.evicted,
            &budget.over_input_limit,
            &budget.over_output_limit,
        ] {
            count.store(0, Relaxed);
        }
    }

    pub fn get(&self, id: ClientId) -> Option<Arc<Client>> {
        self.clients.lock().get(&id).cloned()
    }

    pub fn len(&self) -> usize {
        self.clients.lock().len()
    }

    /// Every connection, oldest first.
    pub fn all(&self) -> Vec<Arc<Client>> {
        self.clients.lock().values().cloned().collect()
    }
}
