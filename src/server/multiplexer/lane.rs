//! One task for all the connections that run scripts.
//!
//! Scripts run one at a time. In tasks of their own, these connections would only stop and wake
//! each other's threads, and drag Lua's heap from core to core.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use async_task::Runnable;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::{unconstrained, yield_now};

use super::ConnectionTask;
use super::doorbell::Doorbell;
use super::host::SharedGroup;
use super::seat::{Wish, take_wish};
use crate::dispatch::Instance;

/// No worker may be watching the sockets while the lane runs, so it gives way this often.
const TURN: Duration = Duration::from_micros(200);
/// After a shorter turn, giving way costs more than it saves.
const BRIEF: Duration = Duration::from_micros(50);

/// Only the lane's own tasks keep its queue, so that the connections in it close with the server.
pub struct ScriptLane(Weak<Queue>);

impl ScriptLane {
    /// The caller keeps the queue running.
    pub fn new() -> (Self, Arc<Queue>) {
        let queue = Arc::new(Queue::default());
        (Self(Arc::downgrade(&queue)), queue)
    }

    /// Runs a connection in the lane, and returns it if it leaves before it ends.
    pub async fn host(&self, mut connection: ConnectionTask) -> Option<ConnectionTask> {
        let stay = async move {
            let leaves = poll_fn(|cx| advance(&mut connection, cx)).await;
            leaves.then_some(connection)
        };
        let queue = self.0.clone();
        let schedule = move |connection| {
            if let Some(queue) = queue.upgrade() {
                queue.ready.lock().push_back(connection);
                queue.has_work.notify_one();
            }
        };
        // As in a task of its own, a panic ends this connection only.
        let builder = async_task::Builder::new().propagate_panic(true);
        let (connection, outcome) = builder.spawn(|()| stay, schedule);
        connection.schedule();
        outcome.fallible().await?
    }
}

#[derive(Default)]
pub struct Queue {
    /// The connections that have been woken.
    ready: Mutex<VecDeque<Runnable>>,
    has_work: Notify,
}

impl Queue {
    /// A script that has run too long keeps the task that it is in. A new one takes over the other
    /// connections, so that they get BUSY and can kill the script.
    pub async fn keep_running(self: Arc<Self>, instance: Arc<Instance>, group: SharedGroup) {
        // A runner's doorbell takes four descriptors, so none starts before the first script.
        self.has_work.notified().await;
        let mut overdue = instance.scripts.watchdog.subscribe();
        loop {
            let runner = tokio::spawn(unconstrained(self.clone().run(group.clone())));
            _ = overdue.changed().await;
            runner.abort();
        }
    }

    /// Between its turns it serves `group`, whose requests could not run beside scripts anyway.
    async fn run(self: Arc<Self>, group: SharedGroup) {
        let doorbell = Doorbell::new().ok();
        loop {
            let (started, mut worked) = (Instant::now(), Duration::ZERO);
            while worked < TURN
                && let Some(connection) = self.next()
            {
                connection.run();
                worked = started.elapsed();
            }
            match &doorbell {
                _ if worked < BRIEF => group.serve_during(self.has_work.notified()).await,
                Some(doorbell) => group.serve_during(doorbell.give_way()).await,
                // The process is out of descriptors.
                None => yield_now().await,
            }
        }
    }

    fn next(&self) -> Option<Runnable> {
        self.ready.lock().pop_front()
    }
}

/// Polls a connection. Ready with true if it leaves the lane, and with false if it has ended.
fn advance(connection: &mut ConnectionTask, cx: &mut Context) -> Poll<bool> {
    match (connection.as_mut().poll(cx), take_wish()) {
        (Poll::Ready(()), _) => Poll::Ready(false),
        (Poll::Pending, None) => Poll::Pending,
        (Poll::Pending, Some(Wish::Lane)) => {
            // The scripts that are ready run first, so that the replies go together. Holding them
            // back for longer saves a few wake-ups, but worsens the latency of other clients.
            cx.waker().wake_by_ref();
            Poll::Pending
        }
        (Poll::Pending, Some(_)) => Poll::Ready(true),
    }
}
