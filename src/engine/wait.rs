//! A blocked client: what it waits for, and the ways in which its wait ends.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Db;
use super::wait_tally::{WaitCounts, WaitTally};
use crate::clients::{Client, ClientId, registration_size};
use crate::resp::{Protocol, Reply};

/// Called when one of the keys has changed, with the waiter's database selected. It either
/// writes the reply and returns true, or changes nothing and returns false to wait on.
pub type Serve = Box<dyn FnMut(&mut Db, &[u8], &mut Reply) -> bool + Send>;

type OnTimeout = Box<dyn Fn(&mut Reply) + Send + Sync>;

/// What can end a wait. A change to a key does not retry the waiters that it cannot help.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Awaited {
    /// Any change to the key.
    Change,
    /// A value at the key, as for a pop.
    Value,
    /// An entry for this consumer group. If one consumer gets none, neither do the others.
    GroupEntry(Box<[u8]>),
    /// The end of CLIENT PAUSE. The request has not run yet, and gets its reply when it does.
    Unpause,
}

/// What a client waits for.
pub struct Wait {
    pub names: Vec<Box<[u8]>>,
    pub awaited: Awaited,
    pub serve: Serve,
    pub on_timeout: OnTimeout,
    /// Whether `serve` touches other keys, as BLMOVE does. Such a waiter is served exclusively.
    pub needs_exclusive: bool,
    /// Whether CLIENT REPLY has turned the reply off.
    pub is_muted: bool,
    /// Whether the client's later requests run meanwhile. The reply is then kept with the waiter.
    pub is_parked: bool,
    pub has_timeout: bool,
    /// The place in the table of the command that waits, unless it has yet to run.
    pub command: Option<usize>,
}

impl Wait {
    pub fn new(
        names: Vec<Box<[u8]>>,
        awaited: Awaited,
        serve: impl FnMut(&mut Db, &[u8], &mut Reply) -> bool + Send + 'static,
        on_timeout: impl Fn(&mut Reply) + Send + Sync + 'static,
    ) -> Self {
        Self {
            names,
            awaited,
            serve: Box::new(serve),
            on_timeout: Box::new(on_timeout),
            needs_exclusive: false,
            is_muted: false,
            is_parked: false,
            has_timeout: false,
            command: None,
        }
    }

    /// A wait for no key, which only its timeout or an interruption ends.
    pub fn idly(on_timeout: impl Fn(&mut Reply) + Send + Sync + 'static) -> Self {
        Self::new(Vec::new(), Awaited::Change, |_, _, _| false, on_timeout)
    }

    pub fn for_unpause() -> Self {
        Self::new(Vec::new(), Awaited::Unpause, |_, _, _| false, |_| {})
    }
}

pub struct Waiter {
    pub(super) client: Arc<Client>,
    /// Its place in the order of arrival.
    pub(super) ticket: u64,
    pub(super) db: usize,
    /// Without repeats.
    pub(super) names: Vec<Box<[u8]>>,
    pub(super) awaited: Awaited,
    pub(super) needs_exclusive: bool,
    /// The feed's offset after the change that served it.
    pub fed_to: AtomicU64,
    pub(super) protocol: Protocol,
    /// Where the reply to a parked read goes, in place of the mailbox.
    answer: Option<Mutex<Vec<u8>>>,
    /// The words of the blocked request, to be judged again if its user changes.
    pub request: OnceLock<Vec<Box<[u8]>>>,
    is_muted: bool,
    on_timeout: OnTimeout,
    pub(super) has_timeout: bool,
    pub(super) command: Option<usize>,
    /// The error that cut the wait short, until a worker has counted it.
    pub(super) interruption: Mutex<Option<String>>,
    /// Taken by whoever ends the wait, so that it ends exactly once.
    pub(super) serve: Mutex<Option<Serve>>,
}

impl Waiter {
    /// Once this is true, the reply is in the client's mailbox, or ready to be taken.
    pub fn is_finished(&self) -> bool {
        self.serve.lock().is_none()
    }

    pub(super) fn is_parked(&self) -> bool {
        self.answer.is_some()
    }

    /// The reply to a parked read that is finished.
    pub fn take_answer(&self) -> Vec<u8> {
        let answer = self.answer.as_ref();
        answer.map_or_else(Vec::new, |it| std::mem::take(&mut it.lock()))
    }

    fn deliver(&self, write: impl FnOnce(&mut Reply)) {
        self.client.mailbox.answer(|mail| match &self.answer {
            _ if self.is_muted => {}
            None => write(mail),
            Some(answer) => {
                let mut reply = Reply::new(self.protocol);
                write(&mut reply);
                *answer.lock() = reply.bytes;
            }
        });
        if let Some(answer) = &self.answer {
            let size = answer.lock().len();
            self.client.hold_output(size);
        }
    }

    /// The memory of its request, and of its places in the queues.
    pub fn size(&self) -> usize {
        const QUEUE: usize = 72;
        let size = |name| registration_size(name) + QUEUE;
        let words = self.request.get().into_iter().flatten();
        let request: usize = words.map(|word| size_of_val(word) + word.len()).sum();
        request + self.names.iter().map(|name| size(name)).sum::<usize>()
    }
}

/// Every waiting client.
#[derive(Default)]
pub struct Blocked {
    /// Each client's waits by ticket: any number of parked reads, and at most one other.
    waiters: Mutex<HashMap<ClientId, BTreeMap<u64, Arc<Waiter>>>>,
    /// Changed only under the lock of `waiters`.
    tally: Mutex<WaitTally>,
    tickets: AtomicU64,
}

impl Blocked {
    pub fn len(&self) -> usize {
        self.waiters.lock().len()
    }

    pub fn counts(&self) -> WaitCounts {
        self.tally.lock().counts()
    }

    pub fn contains(&self, client: ClientId) -> bool {
        self.waiters.lock().contains_key(&client)
    }

    /// Ends a client's waits with `error`, or as if they had timed out. Returns whether it waited.
    pub fn interrupt(&self, client: ClientId, error: Option<&str>) -> bool {
        let waits = self.waits_of(client);
        waits.iter().filter(|it| self.end(it, error)).count() > 0
    }

    /// The same for a blocking command only. A paused request is still to run, so a reply now
    /// would be the first of two.
    pub fn unblock(&self, client: ClientId, error: Option<&str>) -> bool {
        let waits = self.waits_of(client);
        let blocking = waits.iter().filter(|it| it.awaited != Awaited::Unpause);
        blocking.filter(|it| self.end(it, error)).count() > 0
    }

    /// The same for every client. A parked read did not ask to block, so it gets nil.
    pub fn unblock_all(&self, error: &str) {
        let waits = self.all_waits();
        for waiter in waits.iter().filter(|it| it.awaited != Awaited::Unpause) {
            self.end(waiter, (!waiter.is_parked()).then_some(error));
        }
    }

    /// Ends some waits as their timeouts would.
    pub fn end_all(&self, waiters: &[Arc<Waiter>]) {
        waiters.iter().for_each(|it| _ = self.end(it, None));
    }

    pub fn resume_paused(&self) {
        let waits = self.all_waits();
        for waiter in waits.iter().filter(|it| it.awaited == Awaited::Unpause) {
            self.end(waiter, None);
        }
    }

    pub(super) fn add(&self, client: &Arc<Client>, db: usize, mut wait: Wait) -> Arc<Waiter> {
        wait.names.sort_unstable();
        wait.names.dedup();
        let waiter = Arc::new(Waiter {
            client: client.clone(),
            ticket: self.tickets.fetch_add(1, Relaxed),
            db,
            names: wait.names,
            awaited: wait.awaited,
            needs_exclusive: wait.needs_exclusive,
            fed_to: AtomicU64::default(),
            protocol: client.mailbox.protocol(),
            answer: wait.is_parked.then(Mutex::default),
            request: OnceLock::new(),
            is_muted: wait.is_muted,
            on_timeout: wait.on_timeout,
            has_timeout: wait.has_timeout,
            command: wait.command,
            interruption: Mutex::default(),
            serve: Mutex::new(Some(wait.serve)),
        });
        let mut waiters = self.waiters.lock();
        let waits = waiters.entry(client.id).or_default();
        waits.insert(waiter.ticket, waiter.clone());
        self.tally.lock().add(&waiter);
        waiter
    }

    /// Ends a wait with the reply that `write` gives, unless it has ended. `serve` is its locked
    /// field.
    pub(super) fn finish(
        &self,
        waiter: &Waiter,
        serve: &mut Option<Serve>,
        write: impl FnOnce(&mut Reply),
    ) -> bool {
        let was_waiting = serve.take().is_some();
        if was_waiting {
            self.forget(waiter);
            waiter.deliver(write);
        }
        was_waiting
    }

    /// Ends a wait with no reply, and without waking the connection.
    pub fn dismiss(&self, waiter: &Waiter) {
        waiter.serve.lock().take();
        self.forget(waiter);
    }

    fn forget(&self, waiter: &Waiter) {
        let mut waiters = self.waiters.lock();
        let waits = waiters.entry(waiter.client.id).or_default();
        if waits.remove(&waiter.ticket).is_some() {
            self.tally.lock().remove(waiter);
        }
        if waits.is_empty() {
            waiters.remove(&waiter.client.id);
        }
    }

    fn all_waits(&self) -> Vec<Arc<Waiter>> {
        let waiters = self.waiters.lock();
        Vec::from_iter(waiters.values().flat_map(BTreeMap::values).cloned())
    }

    pub fn waits_of(&self, client: ClientId) -> Vec<Arc<Waiter>> {
        let waiters = self.waiters.lock();
        let waits = waiters.get(&client).into_iter();
        waits.flat_map(BTreeMap::values).cloned().collect()
    }

    /// Ends one wait with `error`, or as if it had timed out. Returns whether it had not ended.
    pub fn end(&self, waiter: &Waiter, error: Option<&str>) -> bool {
        self.finish(waiter, &mut waiter.serve.lock(), |mail| match error {
            Some(error) => {
                *waiter.interruption.lock() = Some(error.into());
                mail.error(error);
            }
            None => (waiter.on_timeout)(mail),
        })
    }
}
