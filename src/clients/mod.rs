//! The connections, as others see and reach them.

mod login;
mod mailbox;
mod monitors;
mod tracker;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

pub use login::{DEFAULT_USER, password_hash, passwords_match};
pub use mailbox::Mailbox;
pub use monitors::Monitors;
pub use tracker::{Route, Tracker};

use crate::clock::Millis;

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

pub struct Client {
    pub id: ClientId,
    pub endpoints: Endpoints,
    pub connected_at: Millis,
    pub mailbox: Mailbox,
    pub profile: Mutex<Profile>,
    /// The memory of requests not yet run and of replies not yet sent, as of its last turn.
    input_bytes: AtomicUsize,
    output_bytes: AtomicUsize,
    peer: Weak<dyn Peer>,
}

/// What a connection publishes about itself, at the end of each batch of requests.
#[derive(Clone, Default)]
pub struct Profile {
    /// These three hold only printable ASCII, without spaces.
    pub name: String,
    pub library: String,
    pub library_version: String,
    /// Spared when `maxmemory-clients` is reached.
    pub no_evict: bool,
    pub no_touch: bool,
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
    pub fn is_subscribed(&self) -> bool {
        self.subscriptions != [0; 3]
    }
}

impl Client {
    #[inline]
    pub fn note_buffers(&self, input: usize, output: usize) {
        self.input_bytes.store(input, Relaxed);
        self.output_bytes.store(output, Relaxed);
    }

    pub fn input_bytes(&self) -> usize {
        self.input_bytes.load(Relaxed)
    }

    pub fn output_bytes(&self) -> usize {
        self.output_bytes.load(Relaxed) + self.mailbox.size()
    }

    /// The memory that the connection holds, which does not count against `maxmemory`.
    pub fn memory(&self) -> usize {
        let queued = self.profile.lock().queued_bytes;
        size_of::<Self>() + self.input_bytes() + self.output_bytes() + queued
    }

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
    clients: Mutex<BTreeMap<ClientId, Arc<Client>>>,
}

impl Registry {
    pub fn register(&self, endpoints: Endpoints, peer: Weak<dyn Peer>, now: Millis) -> Arc<Client> {
        let client = Arc::new(Client {
            id: self.last_id.fetch_add(1, Relaxed) + 1,
            endpoints,
            connected_at: now,
            mailbox: Mailbox::default(),
            profile: Mutex::new(Profile {
                last_active: now,
                ..Profile::default()
            }),
            input_bytes: 0.into(),
            output_bytes: 0.into(),
            peer,
        });
        self.accepted.fetch_add(1, Relaxed);
        self.clients.lock().insert(client.id, client.clone());
        client
    }

    pub fn remove(&self, id: ClientId) {
        self.clients.lock().remove(&id);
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
