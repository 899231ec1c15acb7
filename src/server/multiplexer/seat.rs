//! A connection's side of the multiplexer: where it wants to be polled next.

use std::cell::Cell;
use std::future::poll_fn;
use std::task::Poll;

use crate::dispatch::LoneRequest;

/// A connection joins a group after this many lone, quick requests in a row. A move costs about as
/// much as one request.
const STREAK_TO_JOIN: u32 = 16;

#[derive(Clone, Copy)]
pub(super) enum Wish {
    Join,
    Leave,
    /// To go on once the keys of all ready connections have been prefetched.
    Prefetch(LoneRequest),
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
        let mut wish = match request {
            Some(request) if is_in_group => Some(Wish::Prefetch(request)),
            Some(_) => (self.streak == STREAK_TO_JOIN).then_some(Wish::Join),
            None => is_in_group.then_some(Wish::Leave),
        };
        poll_fn(move |_| match wish.take() {
            None => Poll::Ready(()),
            wish => {
                WISH.set(wish);
                Poll::Pending
            }
        })
    }
}
