//! The feed: every change, in one order, as commands that Redis 7.4 would replay to the same data.
//! Only what streams have gained since (IDMP, XNACK, trims that heed groups) takes Redis 8.8.
//!
//! # Writing
//!
//! Dispatch records a request as it came if its handler changed something. A handler whose request
//! would not replay the same (a relative TTL, a random choice, a blocking pop, a command that Redis
//! 7.4 lacks) calls [`Db::feed_as`], or one of its relatives, *after* making the change. That
//! accounts for all that has changed so far, so the request itself is left out. Transactions and
//! scripts need nothing: their commands account for everything.
//!
//! Expiry and eviction are recorded as they happen, so before the command that met them. A worker
//! appends its recording to the backlog before it unlocks its shards. Commands that conflict share
//! a shard, so that is an order in which they could have run. SELECT, MULTI and EXEC are added here.
//!
//! # Reading
//!
//! An [`Offset`] counts the bytes that were ever appended. The log and each replica have a
//! [`Cursor`], and the backlog keeps what any cursor has yet to read.
//!
//! - [`Db::follow_feed`] gives a cursor at this moment. A snapshot begun under the same
//!   [`Exclusive`] holds exactly what came before it.
//! - [`Feed::retain`] keeps some bytes that all have read, for [`Feed::resume`] to go back to.
//! - [`Db::fed_to`] is the offset after a batch's last write, which its session keeps for WAIT.
//!
//! With no cursor and nothing retained, the feed is off, and costs a command one untaken branch
//! after its handler and one at its release. `dispatch/replay.rs` is the other end.
//!
//! [`Db::feed_as`]: super::Db::feed_as
//! [`Db::follow_feed`]: super::Db::follow_feed
//! [`Db::fed_to`]: super::Db::fed_to
//! [`Exclusive`]: super::Exclusive

mod backlog;
mod recording;
#[cfg(test)]
mod tests;

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::task::{self, Poll, Waker};

use parking_lot::Mutex;

use super::OwnLine;
use crate::keyspace::Recording;
use crate::resp::Reply;
use backlog::Backlog;

pub type Offset = u64;

#[derive(Default)]
pub struct Feed {
    is_on: AtomicBool,
    carries_messages: AtomicBool,
    /// The backlog's end, for a look without the lock.
    end: OwnLine<AtomicU64>,
    /// Last in the order of locks.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    backlog: Backlog,
    /// The database that the last SELECT chose, unless a reader has joined since.
    selected: Option<usize>,
    readers: Vec<Reader>,
    last_reader_id: u64,
    retained: u64,
}

struct Reader {
    id: u64,
    offset: Offset,
    waker: Option<Waker>,
}

/// A reader's place in the feed.
pub struct Cursor {
    feed: Arc<Feed>,
    id: u64,
    offset: Offset,
}

impl Feed {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    /// The offset after the last change.
    #[inline]
    pub fn end(&self) -> Offset {
        self.end.0.load(Ordering::Acquire)
    }

    /// The memory that the backlog takes.
    pub fn size(&self) -> usize {
        self.state.lock().backlog.size()
    }

    /// Keeps the last `bytes` even when all have read them. Unless that is 0, a feed that is on
    /// stays on without a cursor. It carries PUBLISH too, which only replicas want.
    pub fn retain(&self, bytes: u64) {
        let mut state = self.state.lock();
        state.retained = bytes;
        self.carries_messages.store(bytes > 0, Ordering::Relaxed);
        self.tidy(&mut state);
    }

    /// The oldest offset that [`Self::resume`] accepts.
    pub fn start(&self) -> Offset {
        self.state.lock().backlog.start()
    }

    /// A cursor at an offset that an earlier one had reached, if nothing since has been let go.
    pub fn resume(self: &Arc<Self>, offset: Offset) -> Option<Cursor> {
        let mut state = self.state.lock();
        let is_kept = (state.backlog.start()..=state.backlog.end()).contains(&offset);
        (self.is_on() && is_kept).then(|| self.add_reader(&mut state, offset))
    }

    /// No command may be under way, as it would not know that the feed is on.
    fn follow(self: &Arc<Self>) -> Cursor {
        let mut state = self.state.lock();
        self.is_on.store(true, Ordering::Relaxed);
        state.selected = None;
        let end = state.backlog.end();
        self.add_reader(&mut state, end)
    }

    fn add_reader(self: &Arc<Self>, state: &mut State, offset: Offset) -> Cursor {
        state.last_reader_id += 1;
        let (feed, id, waker) = (self.clone(), state.last_reader_id, None);
        state.readers.push(Reader { id, offset, waker });
        Cursor { feed, id, offset }
    }

    /// Returns the offset after it.
    fn append(&self, recording: Recording) -> Offset {
        let state = &mut *self.state.lock();
        let backlog = &mut state.backlog;
        if state.selected.replace(recording.last_db) != Some(recording.first_db) {
            let db = recording.first_db.to_string();
            let select = format!("*2\r\n$6\r\nSELECT\r\n${}\r\n{db}\r\n", db.len());
            backlog.push(select.as_bytes());
        }
        if recording.needs_transaction {
            backlog.push(b"*1\r\n$5\r\nMULTI\r\n");
            backlog.push(recording.bytes);
            backlog.push(b"*1\r\n$4\r\nEXEC\r\n");
        } else {
            backlog.push(recording.bytes);
        }
        self.publish(state)
    }

    /// Appends a command for replicas that concerns no key, and returns the offset after it.
    pub fn announce(&self, words: &[&str]) -> Offset {
        let mut command = Reply::default();
        command.bulks(words);
        let state = &mut *self.state.lock();
        state.backlog.push(&command.bytes);
        self.publish(state)
    }

    #[inline]
    fn publish(&self, state: &mut State) -> Offset {
        let end = state.backlog.end();
        self.end.0.store(end, Ordering::Release);
        for waker in state.readers.iter_mut().filter_map(|it| it.waker.take()) {
            waker.wake();
        }
        if state.readers.is_empty() {
            self.tidy(state);
        }
        end
    }

    /// Lets go of what nobody needs.
    fn tidy(&self, state: &mut State) {
        if state.readers.is_empty() && state.retained == 0 {
            self.is_on.store(false, Ordering::Relaxed);
            return state.backlog.clear();
        }
        let retained_from = state.backlog.end().saturating_sub(state.retained);
        let unread = state.readers.iter().map(|it| it.offset);
        let needed_from = unread.fold(retained_from, Offset::min);
        state.backlog.discard_before(needed_from);
    }
}

impl State {
    fn reader(&mut self, id: u64) -> &mut Reader {
        let reader = self.readers.iter_mut().find(|it| it.id == id);
        reader.expect("a cursor has its reader")
    }
}

impl Cursor {
    /// The offset of the next byte to read.
    pub fn offset(&self) -> Offset {
        self.offset
    }

    /// Moves up to `limit` bytes to the end of `into`, and counts them. They may end in the middle
    /// of a command. Writers wait meanwhile, so the limit should be small.
    pub fn read(&mut self, into: &mut Vec<u8>, limit: usize) -> usize {
        let mut state = self.feed.state.lock();
        let count = state.backlog.copy(self.offset, limit, into);
        self.offset += count as u64;
        state.reader(self.id).offset = self.offset;
        self.feed.tidy(&mut state);
        count
    }

    /// Ready when there is something to read.
    pub fn poll_readable(&self, cx: &mut task::Context) -> Poll<()> {
        let mut state = self.feed.state.lock();
        if self.offset < state.backlog.end() {
            return Poll::Ready(());
        }
        state.reader(self.id).waker = Some(cx.waker().clone());
        Poll::Pending
    }

    pub async fn readable(&self) {
        poll_fn(|cx| self.poll_readable(cx)).await;
    }
}

impl Drop for Cursor {
    fn drop(&mut self) {
        let mut state = self.feed.state.lock();
        state.readers.retain(|it| it.id != self.id);
        self.feed.tidy(&mut state);
    }
}
