//! One task that polls many connections.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Instant;

use arrayvec::ArrayVec;
use parking_lot::Mutex;

use super::balance::{LoadMeter, Moment};
use super::seat::{Wish, take_wish};
use super::{ConnectionTask, Multiplexer};
use crate::dispatch::{LoneRequest, READ_TOGETHER};
use crate::engine::Db;
use crate::keyspace::PrefetchHint;

/// How other threads reach a group.
#[derive(Default)]
pub struct Inbox {
    queues: Mutex<Queues>,
}

#[derive(Default)]
struct Queues {
    arrivals: Vec<ConnectionTask>,
    /// The slots whose connections have been woken.
    ready: Vec<usize>,
    group: Option<Waker>,
    /// The server has stopped.
    is_closed: bool,
}

impl Inbox {
    pub(super) fn add(&self, connections: impl IntoIterator<Item = ConnectionTask>) {
        self.post(|queues| queues.arrivals.extend(connections));
    }

    fn post(&self, change: impl FnOnce(&mut Queues)) {
        let mut queues = self.queues.lock();
        if queues.is_closed {
            // What `change` holds may wake a slot as it is dropped.
            return drop(queues);
        }
        change(&mut queues);
        let group = queues.group.take();
        drop(queues);
        if let Some(group) = group {
            group.wake();
        }
    }
}

/// Wakes one slot of a group. It may outlive the slot's connection, and then wakes the next.
struct SlotWaker {
    inbox: Arc<Inbox>,
    slot: usize,
    is_queued: AtomicBool,
}

impl Wake for SlotWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if !self.is_queued.swap(true, Ordering::AcqRel) {
            self.inbox.post(|queues| queues.ready.push(self.slot));
        }
    }
}

struct Slot {
    connection: Option<ConnectionTask>,
    state: Arc<SlotWaker>,
    waker: Waker,
}

pub struct Group {
    multiplexer: Arc<Multiplexer>,
    index: usize,
    slots: Vec<Slot>,
    vacant: Vec<usize>,
    ready: Vec<usize>,
    meter: LoadMeter,
}

impl Group {
    pub fn new(multiplexer: Arc<Multiplexer>, index: usize) -> Self {
        Self {
            multiplexer,
            index,
            slots: Vec::new(),
            vacant: Vec::new(),
            ready: Vec::new(),
            meter: LoadMeter::new(Instant::now()),
        }
    }

    /// Serves the connections that have been woken, once each.
    pub fn poll(&mut self, cx: &mut Context) {
        let (started, mut ready) = (Instant::now(), std::mem::take(&mut self.ready));
        let mut queues = self.inbox().queues.lock();
        std::mem::swap(&mut ready, &mut queues.ready);
        let arrivals = std::mem::take(&mut queues.arrivals);
        queues.group = Some(cx.waker().clone());
        drop(queues);

        if self.index > 0 && !arrivals.is_empty() {
            // Judged by the idle time before they came, the group would hand them straight back.
            self.meter = LoadMeter::new(started);
        }
        for connection in arrivals {
            self.adopt(connection);
        }
        for slots in ready.chunks(READ_TOGETHER) {
            self.serve(slots);
        }
        ready.clear();
        self.ready = ready;
        if let Some(load) = self.meter.add_work(started, Instant::now()) {
            self.share_load(load);
        }
    }

    /// Makes another task the one to poll it next.
    pub fn wake_with(&self, task: &Waker) {
        let mut queues = self.inbox().queues.lock();
        let Some(waker) = &mut queues.group else {
            // The former one has been woken in vain.
            drop(queues);
            return task.wake_by_ref();
        };
        waker.clone_from(task);
    }

    fn inbox(&self) -> &Arc<Inbox> {
        &self.multiplexer.groups[self.index]
    }

    fn adopt(&mut self, connection: ConnectionTask) {
        let slot = self.vacant.pop().unwrap_or(self.slots.len());
        if slot == self.slots.len() {
            let state = Arc::new(SlotWaker {
                inbox: self.inbox().clone(),
                slot,
                is_queued: false.into(),
            });
            let (connection, waker) = (None, state.clone().into());
            self.slots.push(Slot {
                connection,
                state,
                waker,
            });
        }
        self.slots[slot].connection = Some(connection);
        // From now on, whatever it waits for wakes this slot.
        self.advance_or_requeue(slot);
    }

    fn serve(&mut self, slots: &[usize]) {
        let mut requests = ArrayVec::<(usize, LoneRequest), READ_TOGETHER>::new();
        for &slot in slots {
            self.slots[slot]
                .state
                .is_queued
                .swap(false, Ordering::AcqRel);
            requests.extend(self.advance_to_request(slot).map(|request| (slot, request)));
        }
        if requests.len() > 1 {
            self.prefetch(&requests);
        }
        // A write leaves little of our code in the processor's caches, so all run before any writes.
        requests.retain(|(slot, _)| self.advance(*slot).is_some());
        for (slot, _) in requests {
            self.advance_or_requeue(slot);
        }
    }

    /// Polls a connection, and returns its wish if it stops between the steps of a request.
    #[inline(always)]
    fn advance(&mut self, slot: usize) -> Option<Wish> {
        let Slot {
            connection, waker, ..
        } = &mut self.slots[slot];
        let (task, mut cx) = (connection.as_mut()?.as_mut(), Context::from_waker(waker));
        // As in a task of its own, a panic ends this connection only.
        let outcome = catch_unwind(AssertUnwindSafe(|| task.poll(&mut cx)));
        match (outcome, take_wish()) {
            (Ok(Poll::Pending), None) => {}
            (Ok(Poll::Pending), wish @ Some(Wish::Prefetch(_) | Wish::Reply)) => return wish,
            (Ok(Poll::Pending), Some(Wish::Leave | Wish::Join | Wish::Lane)) => {
                let connection = self.vacate(slot)?;
                self.multiplexer.spawn(connection);
            }
            (Ok(Poll::Ready(())) | Err(_), _) => drop(self.vacate(slot)),
        }
        None
    }

    /// Polls a connection until it waits, or has read a request.
    #[inline(always)]
    fn advance_to_request(&mut self, slot: usize) -> Option<LoneRequest> {
        loop {
            if let Wish::Prefetch(request) = self.advance(slot)? {
                return Some(request);
            }
        }
    }

    /// A connection that has another request already takes its turn after the others.
    #[inline(always)]
    fn advance_or_requeue(&mut self, slot: usize) {
        if self.advance_to_request(slot).is_some() {
            self.slots[slot].waker.wake_by_ref();
        }
    }

    fn vacate(&mut self, slot: usize) -> Option<ConnectionTask> {
        let connection = self.slots[slot].connection.take();
        connection.inspect(|_| self.vacant.push(slot))
    }

    fn prefetch(&self, requests: &[(usize, LoneRequest)]) {
        let engine = &self.multiplexer.instance.engine;
        let Some(mut guard) = engine.workers.try_lock_own() else {
            return;
        };
        let mut db = Db::new(engine, &mut guard);
        for requests in requests.chunk_by(|a, b| a.1.db == b.1.db) {
            let keys = requests.iter().filter_map(|(_, request)| request.key);
            let mut hints: ArrayVec<_, READ_TOGETHER> = keys.map(PrefetchHint::of).collect();
            db.select(requests[0].1.db);
            db.prefetch(&mut hints);
        }
    }

    fn share_load(&mut self, load: u32) {
        let multiplexer = self.multiplexer.clone();
        let now = Moment::now(multiplexer.cpu_clock);
        let Some((target, percent)) = multiplexer.loads.report(self.index, load, now) else {
            return;
        };
        let count = (self.slots.len() - self.vacant.len()) * percent as usize / 100;
        let slots = 0..self.slots.len();
        let movers: Vec<_> = slots.filter_map(|it| self.vacate(it)).take(count).collect();
        multiplexer.groups[target].add(movers);
    }
}

impl Drop for Group {
    /// Connections that wait in the inbox refer to the multiplexer, and so would never close.
    fn drop(&mut self) {
        let closed = Queues {
            is_closed: true,
            ..Queues::default()
        };
        let queues = std::mem::replace(&mut *self.inbox().queues.lock(), closed);
        drop(queues);
    }
}
