//! INFO's figures on blocked clients, kept up as waits begin and end.

use std::hash::Hash;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::wait::{Awaited, Waiter};
use crate::clients::ClientId;
use crate::keyspace::KeyHash;

pub struct WaitCounts {
    pub clients_with_timeout: usize,
    pub keys: usize,
    /// The keys whose deletion would end a wait.
    pub keys_of_groups: usize,
}

/// How many waits each client and key has. A hash stands in for the name, which saves a copy.
#[derive(Default)]
pub struct WaitTally {
    clients_with_timeout: HashMap<ClientId, isize>,
    keys: HashMap<(usize, KeyHash), isize>,
    keys_of_groups: HashMap<(usize, KeyHash), isize>,
}

impl WaitTally {
    pub fn counts(&self) -> WaitCounts {
        WaitCounts {
            clients_with_timeout: self.clients_with_timeout.len(),
            keys: self.keys.len(),
            keys_of_groups: self.keys_of_groups.len(),
        }
    }

    pub fn add(&mut self, waiter: &Waiter) {
        self.count(waiter, 1);
    }

    pub fn remove(&mut self, waiter: &Waiter) {
        self.count(waiter, -1);
    }

    fn count(&mut self, waiter: &Waiter, change: isize) {
        if waiter.has_timeout {
            adjust(&mut self.clients_with_timeout, waiter.client.id, change);
        }
        for name in &waiter.names {
            let key = (waiter.db, KeyHash::of(name));
            adjust(&mut self.keys, key, change);
            if let Awaited::GroupEntry(_) = waiter.awaited {
                adjust(&mut self.keys_of_groups, key, change);
            }
        }
    }
}

fn adjust<K: Hash + Eq>(counts: &mut HashMap<K, isize>, key: K, change: isize) {
    const SMALL: usize = 1024;
    match counts.entry(key) {
        Entry::Occupied(count) if count.get() + change == 0 => _ = count.remove(),
        entry => *entry.or_default() += change,
    }
    if counts.capacity() > SMALL.max(8 * counts.len()) {
        counts.shrink_to_fit();
    }
}
