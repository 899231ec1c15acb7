//! How other threads send bytes to a connection.

use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Waker;

use parking_lot::Mutex;

use crate::resp::{Protocol, Reply};

/// Messages are queued while the sender still holds its locks, and the connection collects them
/// before each of its commands, so that a client sees events in the order in which they happened.
#[derive(Default)]
pub struct Mailbox {
    has_mail: AtomicBool,
    is_closed: AtomicBool,
    inner: Mutex<Inner>,
}

#[derive(Default)]
struct Inner {
    mail: Reply,
    waker: Option<Waker>,
}

impl Mailbox {
    /// Lets `write` add a message, in the connection's protocol, and wakes the connection.
    pub fn send(&self, write: impl FnOnce(&mut Reply)) {
        let mut inner = self.inner.lock();
        if !self.is_closed() {
            write(&mut inner.mail);
            self.has_mail.store(true, Ordering::Release);
        }
        let waker = inner.waker.take();
        drop(inner);
        if let Some(waker) = waker {
            waker.wake();
        }
    }

    /// Tells the connection to end.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Release);
        self.send(|_| {});
    }

    #[inline]
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Acquire)
    }

    /// The bytes that wait to be collected.
    pub fn size(&self) -> usize {
        self.inner.lock().mail.bytes.len()
    }

    pub fn protocol(&self) -> Protocol {
        self.inner.lock().mail.protocol
    }

    pub fn set_protocol(&self, protocol: Protocol) {
        self.inner.lock().mail.protocol = protocol;
    }

    /// Arranges for the next message to wake the connection.
    pub fn wake_with(&self, waker: &Waker) {
        self.inner
            .lock()
            .waker
            .get_or_insert_with(|| waker.clone())
            .clone_from(waker);
    }

    /// Moves the messages to the end of the connection's replies.
    #[inline]
    pub fn collect(&self, into: &mut Reply) {
        if self.has_mail.load(Ordering::Acquire) {
            let mut inner = self.inner.lock();
            self.has_mail.store(false, Ordering::Relaxed);
            into.bytes
                .extend_from_slice(&std::mem::take(&mut inner.mail.bytes));
        }
    }
}
