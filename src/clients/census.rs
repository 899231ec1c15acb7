//! INFO's figures on all connections together.
//!
//! Most of many connections are idle, and the figures of those cannot have changed. So one that
//! does anything enters a list, and a census counts only the listed ones again.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::{Client, ClientId, Registry};

const UNLISTED: u8 = 0;
/// Listed, and idle since the last census. A client stays for one more, which sees any change that
/// raced with the last. That spares requests a memory fence.
const QUIET: u8 = 1;
const STIRRED: u8 = 2;

/// What is added up over clients.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub memory: usize,
    pub subscribers: usize,
    pub watchers: usize,
}

pub struct Census {
    pub sums: Sums,
    pub largest_input: usize,
    pub largest_output: usize,
}

/// The registry's side.
#[derive(Default)]
pub(super) struct Ledger {
    sums: Sums,
    listed: BTreeMap<ClientId, Arc<Client>>,
}

/// A client's side.
#[derive(Default)]
pub(super) struct Listing {
    state: AtomicU8,
    /// Its part of the ledger's sums.
    counted: Mutex<Sums>,
}

impl Sums {
    fn of(client: &Client) -> Self {
        let profile = client.profile.lock();
        Self {
            memory: client.memory(),
            subscribers: profile.is_subscribed().into(),
            watchers: (profile.watched > 0).into(),
        }
    }

    fn recount(&mut self, client: &Client, new: Self) {
        let old = std::mem::replace(&mut *client.listing.counted.lock(), new);
        self.memory = self.memory + new.memory - old.memory;
        self.subscribers = self.subscribers + new.subscribers - old.subscribers;
        self.watchers = self.watchers + new.watchers - old.watchers;
    }
}

impl Ledger {
    pub(super) fn forget(&mut self, client: &Client) {
        self.listed.remove(&client.id);
        self.sums.recount(client, Sums::default());
    }
}

impl Client {
    /// Follows a change to anything that a census counts.
    #[inline]
    pub fn stir(&self) {
        if self.listing.state.load(Relaxed) != STIRRED {
            self.enter_list();
        }
    }

    #[cold]
    fn enter_list(&self) {
        if self.listing.state.swap(STIRRED, Relaxed) == UNLISTED
            && let Some(registry) = self.registry.upgrade()
        {
            let mut ledger = registry.ledger.lock();
            if let Some(client) = registry.get(self.id) {
                ledger.listed.insert(self.id, client);
            }
        }
    }
}

impl Registry {
    /// No command may run meanwhile: one that sends a message locks a profile before the ledger.
    pub fn census(&self) -> Census {
        let Ledger { sums, listed } = &mut *self.ledger.lock();
        let (mut largest_input, mut largest_output) = (0, 0);
        listed.retain(|_, client| {
            let was_stirred = client.listing.state.swap(QUIET, Relaxed) == STIRRED;
            let (input, output) = (client.input_bytes(), client.output_bytes());
            largest_input = largest_input.max(input);
            largest_output = largest_output.max(output);
            sums.recount(client, Sums::of(client));
            let state = &client.listing.state;
            let unlist = || state.compare_exchange(QUIET, UNLISTED, Relaxed, Relaxed);
            was_stirred || input + output > 0 || unlist().is_err()
        });
        Census {
            sums: *sums,
            largest_input,
            largest_output,
        }
    }
}
