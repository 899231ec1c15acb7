//! Giving way to other tasks without waking another thread.
//!
//! tokio wakes an idle worker when a task runs after a yield, or when two become ready at once.
//! That worker stays to watch the sockets, so every request wakes it again, although beside scripts
//! it can only wait for their locks.
//!
//! So the task waits for a pipe instead, and goes on in whichever thread watches the sockets. That
//! pipe is written when another has been found ready, and so one look at the sockets later: the
//! task that the first look has woken runs alone.

use std::future::poll_fn;
use std::io::{self, PipeWriter, Write};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use tokio::net::unix::pipe::Receiver;

pub struct Doorbell {
    first: Bell,
    second: Arc<Bell>,
}

impl Doorbell {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            first: Bell::new()?,
            second: Bell::new()?.into(),
        })
    }

    pub async fn give_way(&self) {
        let relay = Waker::from(self.second.clone());
        let mut has_rung = false;
        poll_fn(|cx| {
            // Asked before the ring, so that the task stops however soon another thread hears it.
            let answer = self.second.chime.poll_read_ready(cx).map(drop);
            if !std::mem::replace(&mut has_rung, true) {
                match (self.first.chime).poll_read_ready(&mut Context::from_waker(&relay)) {
                    Poll::Pending => self.first.ring(),
                    Poll::Ready(_) => self.second.ring(),
                }
            }
            answer
        })
        .await;
        self.first.silence();
        self.second.silence();
    }
}

struct Bell {
    button: PipeWriter,
    chime: Receiver,
}

impl Bell {
    fn new() -> io::Result<Self> {
        let (reader, button) = io::pipe()?;
        let chime = Receiver::from_owned_fd(reader.into())?;
        Ok(Self { button, chime })
    }

    fn ring(&self) {
        _ = (&self.button).write(&[0]);
    }

    /// Only `WouldBlock` makes tokio wait for the next event.
    fn silence(&self) {
        _ = self.chime.try_io(|| {
            rustix::io::read(&self.chime, &mut [0; 8])?;
            Err::<(), _>(io::ErrorKind::WouldBlock.into())
        });
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.ring();
    }
}
