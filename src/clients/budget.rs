//! The memory of clients' buffers, and the limits on it.
//!
//! Whoever makes a buffer grow, its own connection or a sender of messages, enforces the limits
//! there and then. So they hold even while a script keeps every connection from running.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use parking_lot::{Mutex, RwLock};

use super::stopwatch::Stopwatch;
use super::{Client, Registry};
use crate::config::{Config, OutputLimit, OutputLimits};
use crate::heap::block_size;

/// Memory is charged in whole steps of this size, and no limit applies below the first. So an
/// ordinary request writes nothing that workers share.
pub const STEP: usize = 32 * 1024;

/// About what a name costs that a connection and a shared table both keep: two copies, and a slot
/// in each of two maps that are not full.
pub fn registration_size(name: &[u8]) -> usize {
    const SLOTS: usize = 144;
    2 * block_size(name.len()) + SLOTS
}

/// What all clients share.
#[derive(Default)]
pub struct Budget {
    limits: RwLock<Limits>,
    /// The sum of every account's `charged`.
    charged: Mutex<usize>,
    /// The clients closed for each limit, since the statistics were reset.
    pub evicted: AtomicU64,
    pub over_input_limit: AtomicU64,
    pub over_output_limit: AtomicU64,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Limits {
    output: OutputLimits,
    /// 0 is no limit.
    total: usize,
}

/// What one connection holds, as of its last turn.
#[derive(Default)]
pub struct Account {
    input: AtomicUsize,
    output: AtomicUsize,
    /// Replies that wait for their turn behind a parked read.
    held: AtomicUsize,
    other: AtomicUsize,
    /// Its names, and the channels, keys and prefixes that it subscribes to, watches or waits on.
    registered: AtomicUsize,
    charged: AtomicUsize,
    pub is_subscriber: AtomicBool,
    /// Whether it is spared when `maxmemory-clients` is reached.
    pub no_evict: AtomicBool,
    pub(super) over_soft_limit: Stopwatch,
}

/// A connection's report of its memory.
pub struct Buffers {
    /// Requests not yet run.
    pub input: usize,
    /// Replies not yet sent.
    pub output: usize,
    /// A queued transaction, and the parts of both buffers that hold nothing.
    pub other: usize,
}

impl Client {
    #[inline]
    pub fn note_buffers(&self, buffers: Buffers) {
        let account = &self.account;
        account.input.store(buffers.input, Relaxed);
        account.output.store(buffers.output, Relaxed);
        account.other.store(buffers.other, Relaxed);
        self.settle_if_large();
    }

    #[inline]
    pub fn note_registered(&self, bytes: usize) {
        if bytes != self.account.registered.load(Relaxed) {
            self.account.registered.store(bytes, Relaxed);
            self.settle_if_large();
        }
    }

    /// Counts replies that may not be sent yet as output.
    pub fn hold_output(&self, bytes: usize) {
        self.account.held.fetch_add(bytes, Relaxed);
        self.settle_if_large();
    }

    pub fn release_output(&self, bytes: usize) {
        self.account.held.fetch_sub(bytes, Relaxed);
        self.stir();
    }

    #[inline]
    fn settle_if_large(&self) {
        self.stir();
        if self.buffered() >= STEP || self.account.charged.load(Relaxed) > 0 {
            self.settle();
        }
    }

    pub fn input_bytes(&self) -> usize {
        self.account.input.load(Relaxed)
    }

    pub fn output_bytes(&self) -> usize {
        self.account.output.load(Relaxed) + self.account.held.load(Relaxed) + self.mailbox.size()
    }

    /// The memory that the connection holds, which does not count against `maxmemory`.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + self.buffered()
    }

    /// How much may be unsent before this client is sure to be closed.
    #[inline]
    pub fn output_ceiling(&self, config: &Config) -> usize {
        let class = self.class_limit(&config.client_output_buffer_limit).hard;
        let total = match self.account.no_evict.load(Relaxed) {
            true => 0,
            false => config.client_memory_limit(),
        };
        let limits = [class, total].into_iter().filter(|limit| *limit != 0);
        limits.min().map_or(usize::MAX, |limit| limit.max(STEP))
    }

    /// Reports a client whose reply would have passed that ceiling, and names the limit.
    pub fn report_large_reply(&self, config: &Config, budget: &Budget) -> &'static str {
        let class = self.class_limit(&config.client_output_buffer_limit).hard;
        let (count, limit) = match class != 0 && class.max(STEP) == self.output_ceiling(config) {
            true => (&budget.over_output_limit, "client-output-buffer-limit"),
            false => (&budget.evicted, "maxmemory-clients"),
        };
        self.report(count, limit);
        limit
    }

    /// Counts and logs the closing of this client for a limit.
    pub fn report(&self, count: &AtomicU64, limit: &str) {
        count.fetch_add(1, Relaxed);
        let (id, remote) = (self.id, &self.endpoints.remote);
        tracing::warn!("Closed client {id} from {remote}: over {limit}");
    }

    fn buffered(&self) -> usize {
        let rest = self.account.other.load(Relaxed) + self.account.registered.load(Relaxed);
        self.input_bytes() + self.output_bytes() + rest
    }

    #[inline]
    fn class_limit(&self, limits: &OutputLimits) -> OutputLimit {
        match self.account.is_subscriber.load(Relaxed) {
            true => limits.pubsub,
            false => limits.normal,
        }
    }

    /// Brings the charge up to date, and closes whoever the limits say must go.
    #[cold]
    pub(super) fn settle(&self) {
        let Some(registry) = self.registry.upgrade() else {
            return;
        };
        let budget = &registry.budget;
        let limits = *budget.limits.read();
        if self.breach(&limits.output, |limit| limit.hard).is_some() {
            self.expel(
                budget,
                &budget.over_output_limit,
                "client-output-buffer-limit",
            );
        }
        if self.breach(&limits.output, |limit| limit.soft).is_none() {
            self.account.over_soft_limit.stop();
        } else if self.account.over_soft_limit.start() {
            registry.needs_patrol.notify_one();
        }
        self.charge(budget);
        while limits.total != 0 && *budget.charged.lock() > limits.total {
            let Some(largest) = registry.largest_evictable() else {
                break;
            };
            largest.expel(budget, &budget.evicted, "maxmemory-clients");
        }
    }

    /// The output limit that is passed, if any. Messages that nobody asked for one by one are held
    /// to the subscribers' limit in any class: unlike replies, they keep coming.
    fn breach(
        &self,
        limits: &OutputLimits,
        size: fn(&OutputLimit) -> usize,
    ) -> Option<OutputLimit> {
        let measures = [
            (self.output_bytes(), self.class_limit(limits)),
            (self.mailbox.messages_size(), limits.pubsub),
        ];
        let mut breaches = (measures.into_iter())
            .filter(|(bytes, limit)| size(limit) != 0 && *bytes >= size(limit).max(STEP));
        breaches.next().map(|(_, limit)| limit)
    }

    /// Closes the client if it has been over a soft limit for longer than that allows.
    pub(super) fn enforce_soft_limit(&self, budget: &Budget, millis_over: u64) {
        let limits = budget.limits.read().output;
        match self.breach(&limits, |limit| limit.soft) {
            None => self.account.over_soft_limit.stop(),
            Some(limit) if millis_over > limit.soft_seconds.saturating_mul(1000) => {
                self.expel(
                    budget,
                    &budget.over_output_limit,
                    "client-output-buffer-limit",
                );
            }
            Some(_) => {}
        }
    }

    fn expel(&self, budget: &Budget, count: &AtomicU64, limit: &str) {
        if self.mailbox.close() {
            self.report(count, limit);
        }
        self.charge(budget);
    }

    /// A closed client is charged nothing: its buffers go as soon as its connection wakes.
    pub(super) fn charge(&self, budget: &Budget) {
        let mut total = budget.charged.lock();
        let due = match self.mailbox.is_closed() {
            true => 0,
            false => self.buffered() / STEP * STEP,
        };
        *total = *total + due - self.account.charged.swap(due, Relaxed);
    }
}

impl Registry {
    /// Takes up changed limits, and holds every client to them at once.
    pub fn follow(&self, config: &Config) {
        let limits = Limits {
            output: config.client_output_buffer_limit,
            total: config.client_memory_limit(),
        };
        let former = std::mem::replace(&mut *self.budget.limits.write(), limits);
        if former != limits {
            self.all().iter().for_each(|client| client.settle());
        }
        self.needs_patrol.notify_one();
    }

    fn largest_evictable(&self) -> Option<Arc<Client>> {
        let charge = |client: &Client| client.account.charged.load(Relaxed);
        let clients = self.clients.lock();
        let evictable = (clients.values())
            .filter(|client| charge(client) > 0 && !client.account.no_evict.load(Relaxed));
        evictable.max_by_key(|client| charge(client)).cloned()
    }
}
