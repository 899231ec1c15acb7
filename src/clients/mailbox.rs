//! How other threads send bytes to a connection.

use std::sync::Weak;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::task::Waker;

use parking_lot::Mutex;

use super::Client;
use super::budget::STEP;
use crate::resp::{Protocol, Reply};

/// Messages are queued while the sender still holds its locks, and the connection collects them
/// before each of its commands, so that a client sees events in the order in which they happened.
pub struct Mailbox {
    /// The length of the mail, for a look without the lock.
    size: AtomicUsize,
    is_closed: AtomicBool,
    /// The address of the waker that `inner` holds, or 0, for the same purpose.
    waker_address: AtomicUsize,
    inner: Mutex<Inner>,
    owner: Weak<Client>,
}

#[derive(Default)]
struct Inner {
    mail: Reply,
    /// How much of the mail answers a request.
    answers: usize,
    waker: Option<Waker>,
}

impl Mailbox {
    pub(super) fn new(owner: Weak<Client>) -> Self {
        Self {
            size: 0.into(),
            is_closed: false.into(),
            waker_address: 0.into(),
            inner: Mutex::default(),
            owner,
        }
    }

    /// Lets `write` add a message, in the connection's protocol, and wakes the connection.
    pub fn send(&self, write: impl FnOnce(&mut Reply)) {
        self.post(|inner| write(&mut inner.mail));
    }

    /// The same for a reply, to which the limit on messages does not apply.
    pub fn answer(&self, write: impl FnOnce(&mut Reply)) {
        self.post(|inner| {
            let start = inner.mail.bytes.len();
            write(&mut inner.mail);
            inner.answers += inner.mail.bytes.len() - start;
        });
    }

    fn post(&self, change: impl FnOnce(&mut Inner)) {
        let mut inner = self.inner.lock();
        if self.is_closed() {
            (inner.mail.bytes, inner.answers) = (Vec::new(), 0);
        } else {
            change(&mut inner);
        }
        let (size, waker) = (inner.mail.bytes.len(), inner.waker.take());
        self.size.store(size, Ordering::Release);
        self.waker_address.store(0, Ordering::Release);
        drop(inner);
        if size >= STEP
            && let Some(owner) = self.owner.upgrade()
        {
            owner.stir();
            owner.settle();
        }
        if let Some(waker) = waker {
            waker.wake();
        }
    }

    /// Drops the mail and tells the connection to end. Returns whether that is news.
    pub fn close(&self) -> bool {
        let was_closed = self.is_closed.swap(true, Ordering::AcqRel);
        self.post(|_| {});
        !was_closed
    }

    #[inline]
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Acquire)
    }

    /// The bytes that wait to be collected.
    #[inline]
    pub fn size(&self) -> usize {
        self.size.load(Ordering::Acquire)
    }

    /// Those of them that answer no request.
    pub(super) fn messages_size(&self) -> usize {
        let inner = self.inner.lock();
        inner.mail.bytes.len() - inner.answers
    }

    pub fn protocol(&self) -> Protocol {
        self.inner.lock().mail.protocol
    }

    pub fn set_protocol(&self, protocol: Protocol) {
        self.inner.lock().mail.protocol = protocol;
    }

    /// Arranges for the next message to wake the connection.
    #[inline]
    pub fn wake_with(&self, waker: &Waker) {
        if self.waker_address.load(Ordering::Acquire) != waker.data().addr() {
            self.replace_waker(waker);
        }
    }

    fn replace_waker(&self, waker: &Waker) {
        let mut inner = self.inner.lock();
        inner.waker = Some(waker.clone());
        (self.waker_address).store(waker.data().addr(), Ordering::Release);
    }

    /// Moves the messages to the end of the connection's replies.
    #[inline(always)]
    pub fn collect(&self, into: &mut Reply) {
        if self.size() > 0 {
            self.move_mail(into);
        }
    }

    fn move_mail(&self, into: &mut Reply) {
        let mut inner = self.inner.lock();
        self.size.store(0, Ordering::Relaxed);
        inner.answers = 0;
        let mail = std::mem::take(&mut inner.mail.bytes);
        drop(inner);
        if into.bytes.is_empty() && mail.len() > into.bytes.capacity() {
            into.bytes = mail;
        } else {
            into.bytes.extend_from_slice(&mail);
        }
    }
}
