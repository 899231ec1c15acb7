//! Batching across connections, for clients that send one request at a time.
//!
//! Such a request has no neighbours to share its cache misses with, and waking a task for it costs
//! as much as running it. So these connections leave their own tasks and share one, which reads
//! all that are ready, prefetches their keys together, runs them, and then writes the replies.
//!
//! A connection is the same future wherever it is polled. It moves back to a task of its own
//! before anything that could be slow, so that it holds nobody up. Connections that run
//! scripts share a task too, for another reason: see `lane.rs`.

mod balance;
mod doorbell;
mod group;
mod host;
mod lane;
mod seat;
#[cfg(test)]
mod tests;

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use crate::dispatch::Instance;
use balance::{Loads, Moment};
use group::{Group, Inbox};
use host::SharedGroup;
use lane::ScriptLane;
pub use seat::Seat;
use seat::Wish;

type ConnectionTask = Pin<Box<dyn Future<Output = ()> + Send>>;

/// A group of connections for each worker. Only as many are in use as the load needs, since
/// waking another thread costs more than a request.
pub struct Multiplexer {
    instance: Arc<Instance>,
    groups: Box<[Arc<Inbox>]>,
    loads: Loads,
    cpu_clock: fn() -> Duration,
    lane: ScriptLane,
}

impl Multiplexer {
    pub fn start(instance: Arc<Instance>, cpu_clock: fn() -> Duration) -> Arc<Self> {
        let workers = 0..instance.engine.workers.len();
        let groups = workers.clone().map(|_| Arc::default()).collect();
        let loads = Loads::new(workers.len(), Moment::now(cpu_clock));
        let (lane, queue) = ScriptLane::new();
        let multiplexer = Arc::new(Self {
            instance,
            groups,
            loads,
            cpu_clock,
            lane,
        });
        let group = |index| SharedGroup::spawn(Group::new(multiplexer.clone(), index));
        let groups: Vec<_> = workers.map(group).collect();
        tokio::spawn(queue.keep_running(multiplexer.instance.clone(), groups[0].clone()));
        multiplexer
    }

    /// Runs a connection as a task of its own, until its [`Seat`] asks to join a group or the lane.
    pub fn spawn(self: &Arc<Self>, mut connection: ConnectionTask) {
        let multiplexer = self.clone();
        tokio::spawn(async move {
            let wish = poll_fn(|cx| match connection.as_mut().poll(cx) {
                Poll::Ready(()) => Poll::Ready(None),
                Poll::Pending => seat::take_wish().map_or(Poll::Pending, |it| Some(it).into()),
            });
            match wish.await {
                Some(Wish::Lane) => {
                    if let Some(connection) = multiplexer.lane.host(connection).await {
                        multiplexer.spawn(connection);
                    }
                }
                Some(_) => multiplexer.groups[0].add([connection]),
                None => {}
            }
        });
    }
}
