//! A connection's byte stream, whatever carries it.

use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};
use tokio_rustls::server::TlsStream;

use crate::clients::Peer;
use crate::replication::Outlet;

pub trait Transport: AsyncRead + AsyncWrite + Unpin + Send + 'static {
    fn socket(&self) -> SockRef<'_>;
}

impl Transport for TcpStream {
    fn socket(&self) -> SockRef<'_> {
        self.into()
    }
}

impl Transport for UnixStream {
    fn socket(&self) -> SockRef<'_> {
        self.into()
    }
}

impl Transport for TlsStream<TcpStream> {
    fn socket(&self) -> SockRef<'_> {
        self.get_ref().0.into()
    }
}

/// The lock lets a pusher see that a blocked client has left before it hands over an element.
pub struct Socket(Mutex<Box<dyn Transport>>);

impl Socket {
    pub fn new(transport: impl Transport) -> Self {
        Self(Mutex::new(Box::new(transport)))
    }

    /// Reads into the buffer's spare capacity.
    pub fn poll_read(&self, cx: &mut Context, buffer: &mut Vec<u8>) -> Poll<io::Result<usize>> {
        let outcome = pin!(self.0.lock().read_buf(buffer)).poll(cx);
        // Most clients end TLS without saying so. A request cut short is never run in any case.
        outcome.map(|read| match read {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(0),
            read => read,
        })
    }

    pub fn poll_write(&self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.0.lock()).poll_write(cx, bytes)
    }

    pub fn poll_flush(&self, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.0.lock()).poll_flush(cx)
    }

    /// Ends our side, as far as that needs no wait.
    pub fn abandon(&self, cx: &mut Context) {
        _ = Pin::new(&mut *self.0.lock()).poll_shutdown(cx);
    }

    /// Ends our side, then reads until the client has ended its own. Closing with input unread
    /// would reset the connection, which can destroy the last replies on their way.
    pub async fn finish(&self) -> io::Result<()> {
        poll_fn(|cx| Pin::new(&mut *self.0.lock()).poll_shutdown(cx)).await?;
        let mut unwanted = Vec::with_capacity(16 * 1024);
        while poll_fn(|cx| self.poll_read(cx, &mut unwanted)).await? > 0 {
            unwanted.clear();
        }
        Ok(())
    }
}

impl Outlet for Socket {
    fn poll_write(&self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Self::poll_write(self, cx, bytes)
    }

    fn poll_flush(&self, cx: &mut Context) -> Poll<io::Result<()>> {
        Self::poll_flush(self, cx)
    }
}

impl Peer for Socket {
    /// Sees the end behind unread bytes too, such as TLS's notice of it.
    fn has_hung_up(&self) -> bool {
        #[cfg(target_os = "linux")]
        const ASKED: PollFlags = PollFlags::RDHUP;
        #[cfg(not(target_os = "linux"))]
        const ASKED: PollFlags = PollFlags::IN;
        let transport = self.0.lock();
        let socket = transport.socket();
        let mut asked = [PollFd::new(&*socket, ASKED)];
        let events = poll(&mut asked, Some(&Timespec::default())).map(|_| asked[0].revents());
        events.is_ok_and(|events| !(events - PollFlags::IN).is_empty())
    }
}
