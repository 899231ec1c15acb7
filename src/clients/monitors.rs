//! The connections that are shown every command.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{Client, ClientId};

#[derive(Default)]
pub struct Monitors {
    /// Lets a batch find out without a write to shared memory.
    has_any: AtomicBool,
    clients: Mutex<BTreeMap<ClientId, Arc<Client>>>,
}

impl Monitors {
    #[inline]
    pub fn has_any(&self) -> bool {
        self.has_any.load(Relaxed)
    }

    pub fn contains(&self, id: ClientId) -> bool {
        self.clients.lock().contains_key(&id)
    }

    pub fn add(&self, client: &Arc<Client>) {
        let mut clients = self.clients.lock();
        clients.insert(client.id, client.clone());
        self.has_any.store(true, Relaxed);
    }

    pub fn remove(&self, id: ClientId) {
        let mut clients = self.clients.lock();
        clients.remove(&id);
        self.has_any.store(!clients.is_empty(), Relaxed);
    }

    pub fn show(&self, line: &str) {
        for client in self.clients.lock().values() {
            client.mailbox.send(|mail| mail.status(line));
        }
    }
}
