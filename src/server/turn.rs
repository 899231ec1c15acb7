//! A bound on a connection's reads and writes in a row.
//!
//! tokio has such a budget for each task, but the tasks that connections share do without it. One
//! client that is faster than the server, as it can be over TLS, would hold up all the others.

use std::pin::pin;
use std::task::{Context, Poll};

const TRANSFERS_PER_TURN: u32 = 32;

#[derive(Default)]
pub struct Turn {
    transfers: u32,
}

impl Turn {
    /// Counts one read or write. Pending if the others must go first.
    #[inline(always)]
    pub fn poll_proceed(&mut self, cx: &mut Context) -> Poll<()> {
        self.transfers += 1;
        if self.transfers > TRANSFERS_PER_TURN {
            return give_way(cx);
        }
        Poll::Ready(())
    }
}

/// Unlike a plain wake-up, a yield lets tokio look at the other sockets first.
#[cold]
fn give_way(cx: &mut Context) -> Poll<()> {
    pin!(tokio::task::yield_now()).poll(cx)
}
