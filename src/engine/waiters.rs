//! Clients that wait for a key: blocking pops, stream reads and leases.
//!
//! Whoever changes the key serves its waiters, oldest first, before letting go of the lock. So no
//! later command can take what a waiter was owed, and nobody polls.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;

use super::Db;
use crate::clients::{Client, ClientId};
use crate::keyspace::{Key, KeyHash, OwnedKey};
use crate::resp::Reply;

/// Called when one of the keys has changed, with the waiter's database selected. It either
/// writes the reply and returns true, or changes nothing and returns false to wait on.
pub type Serve = Box<dyn FnMut(&mut Db, &[u8], &mut Reply) -> bool + Send>;

/// What a client waits for.
pub struct Wait {
    pub names: Vec<Box<[u8]>>,
    pub serve: Serve,
    pub on_timeout: fn(&mut Reply),
    /// Whether `serve` is pointless while the key does not exist, as for a pop.
    pub needs_value: bool,
    /// Whether `serve` touches other keys, as BLMOVE does. Such a waiter is served alone.
    pub reaches_far: bool,
}

impl Wait {
    /// A wait for no key, which only its timeout or an interruption ends.
    pub fn idly(on_timeout: fn(&mut Reply)) -> Self {
        Self {
            names: Vec::new(),
            serve: Box::new(|_, _, _| false),
            on_timeout,
            needs_value: false,
            reaches_far: false,
        }
    }

    /// The same wait, without a reply at its end.
    pub fn muted(self) -> Self {
        let mut serve = self.serve;
        Self {
            serve: Box::new(move |db, name, _| serve(db, name, &mut Reply::default())),
            on_timeout: |_| {},
            ..self
        }
    }
}

pub struct Waiter {
    client: Arc<Client>,
    db: usize,
    names: Vec<Box<[u8]>>,
    on_timeout: fn(&mut Reply),
    /// Taken by whoever ends the wait, so that it ends exactly once.
    serve: Mutex<Option<Serve>>,
}

impl Waiter {
    /// Once this is true, the reply is in the client's mailbox.
    pub fn is_finished(&self) -> bool {
        self.serve.lock().is_none()
    }
}

/// Every waiting client.
#[derive(Default)]
pub struct Blocked(Mutex<HashMap<ClientId, Arc<Waiter>>>);

impl Blocked {
    pub fn len(&self) -> usize {
        self.0.lock().len()
    }

    pub fn contains(&self, client: ClientId) -> bool {
        self.0.lock().contains_key(&client)
    }

    /// Ends a client's wait with `error`, or as if it had timed out. Returns whether it waited.
    pub fn interrupt(&self, client: ClientId, error: Option<&str>) -> bool {
        let Some(waiter) = self.0.lock().get(&client).cloned() else {
            return false;
        };
        self.finish(&waiter, &mut waiter.serve.lock(), |mail| match error {
            Some(error) => mail.error(error),
            None => (waiter.on_timeout)(mail),
        })
    }

    fn finish(
        &self,
        waiter: &Waiter,
        serve: &mut Option<Serve>,
        write: impl FnOnce(&mut Reply),
    ) -> bool {
        let was_waiting = serve.take().is_some();
        if was_waiting {
            self.0.lock().remove(&waiter.client.id);
            waiter.client.mailbox.answer(write);
        }
        was_waiting
    }
}

struct Queued {
    waiter: Arc<Waiter>,
    db: usize,
    needs_value: bool,
    reaches_far: bool,
}

/// The queues of one shard's keys.
#[derive(Default)]
pub struct Waiters(HashMap<Box<[u8]>, VecDeque<Queued>>);

impl Waiters {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn keys(&self) -> impl Iterator<Item = Key<'_>> {
        self.0
            .iter()
            .flat_map(|(name, queue)| queue.iter().map(|it| Key::new(it.db, name)))
    }

    pub fn has(&self, key: Key) -> bool {
        self.0
            .get(key.name)
            .is_some_and(|queue| queue.iter().any(|it| it.db == key.db))
    }

    fn remove(&mut self, name: &[u8], waiter: &Arc<Waiter>) {
        let Some(queue) = self.0.get_mut(name) else {
            return;
        };
        if let Some(place) = queue.iter().position(|it| Arc::ptr_eq(&it.waiter, waiter)) {
            queue.remove(place);
        }
        if queue.is_empty() {
            self.0.remove(name);
        }
    }
}

impl Db<'_> {
    /// Queues a client on keys whose shards are locked.
    pub fn wait(&mut self, client: &Arc<Client>, wait: Wait) -> Arc<Waiter> {
        // What this command has itself recorded is no news to the waiter.
        self.commit();
        let Wait {
            mut names,
            serve,
            on_timeout,
            needs_value,
            reaches_far,
        } = wait;
        names.sort_unstable();
        names.dedup();
        let (db, serve) = (self.selected, Mutex::new(Some(serve)));
        let waiter = Arc::new(Waiter {
            client: client.clone(),
            db,
            names,
            on_timeout,
            serve,
        });
        for name in &waiter.names {
            let Waiters(queues) = &mut self.observers_mut(KeyHash::of(name)).waiters;
            let queued = Queued {
                waiter: waiter.clone(),
                db,
                needs_value,
                reaches_far,
            };
            queues.entry(name.clone()).or_default().push_back(queued);
        }
        self.engine
            .blocked
            .0
            .lock()
            .insert(client.id, waiter.clone());
        waiter
    }

    /// Ends a wait if it has not ended, and takes it out of its queues. No shard may be held.
    pub fn stop_waiting(&mut self, waiter: &Arc<Waiter>) {
        self.engine.blocked.interrupt(waiter.client.id, None);
        self.lock(waiter.names.iter().map(|name| &**name));
        for name in &waiter.names {
            if let Some(observers) = &mut self.open(KeyHash::of(name).shard()).0.observers {
                observers.waiters.remove(name, waiter);
            }
        }
        self.release();
    }

    /// Whether a write to one of these locked keys could wake a waiter that must be served alone.
    #[inline]
    pub fn may_wake_far_waiter<'k>(&self, mut names: impl Iterator<Item = &'k [u8]>) -> bool {
        self.worker.journal.is_followed
            && names.any(|name| {
                self.queue(name)
                    .is_some_and(|it| it.iter().any(|it| it.reaches_far))
            })
    }

    /// Serving one waiter can make another key ready, as when BLMOVE pushes.
    #[cold]
    pub(super) fn serve_waiters(&mut self) {
        while let Some(key) = self.ready.pop_front() {
            self.within(key.db, |db| db.serve_queue(&key));
        }
    }

    fn serve_queue(&mut self, key: &OwnedKey) {
        let mut place = 0;
        loop {
            let exists = self.contains(&key.name);
            let is_hopeful = |queued: &Queued| {
                queued.db == key.db
                    && (exists || !queued.needs_value)
                    && (self.is_unbounded || !queued.reaches_far)
            };
            let mut queue = self
                .queue(&key.name)
                .into_iter()
                .flatten()
                .enumerate()
                .skip(place);
            let Some((found, queued)) = queue.find(|(_, queued)| is_hopeful(queued)) else {
                return self.commit();
            };
            let waiter = queued.waiter.clone();
            place = found + 1;
            if self.try_serve(&waiter, &key.name) {
                self.trace_served_waiter(key.as_key());
                self.observers_mut(key.hash)
                    .waiters
                    .remove(&key.name, &waiter);
                place = found;
            }
        }
    }

    /// Returns whether the wait is over, by this or any other means.
    fn try_serve(&mut self, waiter: &Waiter, name: &[u8]) -> bool {
        debug_assert_eq!(self.selected, waiter.db);
        let mut state = waiter.serve.lock();
        let Some(serve) = state.as_mut() else {
            return true;
        };
        let mut reply = Reply::new(waiter.client.mailbox.protocol());
        let is_gone = waiter.client.is_gone();
        if is_gone {
            // What it sent after the blocking command must not run either.
            waiter.client.mailbox.close();
        }
        let is_over = is_gone || serve(self, name, &mut reply);
        if is_over {
            if let Some(error) = reply.bytes.strip_prefix(b"-") {
                let error = String::from_utf8_lossy(error);
                self.worker.counters.count_error(&error);
            }
            self.engine.blocked.finish(waiter, &mut state, |mail| {
                mail.bytes.append(&mut reply.bytes)
            });
        }
        drop(state);
        self.commit();
        is_over
    }

    fn queue(&self, name: &[u8]) -> Option<&VecDeque<Queued>> {
        self.shard(KeyHash::of(name).shard())
            .observers
            .as_ref()?
            .waiters
            .0
            .get(name)
    }
}
