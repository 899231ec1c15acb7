//! A connection's side of the multiplexer: where it wants to be polled next.

use std::cell::Cell;
use std::future::poll_fn;
use std::task::Poll;

use crate::dispatch::LoneRequest;

/// A connection joins a group after this many lone, quick requests in a row. A move costs about as
/// much as one request.
const STREAK_TO_JOIN: u32 = 16;
/// A larger reply is written at once, while it is in the cache, and frees its buffer for the next.
const LARGEST_WAITING_REPLY: usize = 16 * 1024;
/// A connection leaves the scripts' lane after this many batches in a row without a script.
const LANE_STAY: u32 = 4;
const _: () = assert!(
    LANE_STAY < STREAK_TO_JOIN,
    "a group is not joined from the lane"
);

#[derive(Clone, Copy)]
pub(super) enum Wish {
    Join,
    Leave,
    /// To go to the back of the scripts' lane.
    Lane,
    /// To go on once the keys of all ready connections have been prefetched.
    Prefetch(LoneRequest),
    /// To go on once the others have run too.
    Reply,
}

thread_local! {
    static WISH: Cell<Option<Wish>> = const { Cell::new(None) };
}

/// What the connection that has just returned `Pending` asks for. It is to be polled again at once.
pub(super) fn take_wish() -> Option<Wish> {
    WISH.take()
}

#[derive(Default)]
pub struct Seat {
    streak: u32,
    /// How many more batches it stays in the scripts' lane.
    lane_stay: u32,
}

impl Seat {
    /// Comes before each batch, with its request if that is lone and quick.
    #[inline]
    pub fn before_batch(
        &mut self,
        request: Option<LoneRequest>,
    ) -> impl Future<Output = ()> + use<> {
        let is_in_group = self.streak == STREAK_TO_JOIN;
        self.streak = request.map_or(0, |_| STREAK_TO_JOIN.min(self.streak + 1));
        let wish = match request {
            Some(request) if is_in_group => Some(Wish::Prefetch(request)),
            Some(_) => (self.streak == STREAK_TO_JOIN).then_some(Wish::Join),
            None => is_in_group.then_some(Wish::Leave),
        };
        ask(wish)
    }

    /// Comes after each batch, with the size of the output.
    #[inline]
    pub fn before_reply(
        &mut self,
        size: usize,
        has_run_script: bool,
    ) -> impl Future<Output = ()> + use<> {
        ask(if has_run_script {
            self.lane_stay = LANE_STAY;
            Some(Wish::Lane)
        } else if self.lane_stay > 0 {
            self.lane_stay -= 1;
            (self.lane_stay == 0).then_some(Wish::Leave)
        } else {
            let waits = self.streak == STREAK_TO_JOIN && size <= LARGEST_WAITING_REPLY;
            waits.then_some(Wish::Reply)
        })
    }
}

/// Stops the connection once, if it has a wish, for whoever polls it to see that.
#[inline]
fn ask(mut wish: Option<Wish>) -> impl Future<Output = ()> {
    poll_fn(move |_| match wish.take() {
        None => Poll::Ready(()),
        wish => {
            WISH.set(wish);
            Poll::Pending
        }
    })
}
