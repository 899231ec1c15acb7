//! A connection's byte stream, whatever carries it.

use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};

use bytes::BufMut;
use either::Either::{Left, Right};
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tokio::io::{AsyncReadExt, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};
use tokio_rustls::server::TlsStream;

use super::plain_socket::PlainSocket;
use super::turn::Turn;
use crate::clients::Peer;
use crate::replication::Outlet;

/// tokio-rustls goes on while it has bytes and room, so one call could outlast any [`Turn`].
const LARGEST_TLS_TRANSFER: usize = 64 * 1024;

/// It is shared, so that a pusher can see that a blocked client has left before it hands over an
/// element.
pub enum Socket {
    Plain(PlainSocket),
    Tls(Box<Mutex<TlsStream<TcpStream>>>),
}

impl From<TcpStream> for Socket {
    fn from(stream: TcpStream) -> Self {
        Self::Plain(PlainSocket(Left(stream)))
    }
}

impl From<UnixStream> for Socket {
    fn from(stream: UnixStream) -> Self {
        Self::Plain(PlainSocket(Right(stream)))
    }
}

impl From<TlsStream<TcpStream>> for Socket {
    fn from(stream: TlsStream<TcpStream>) -> Self {
        Self::Tls(Box::new(Mutex::new(stream)))
    }
}

impl Socket {
    /// Pending only if a read would be, so that no buffer need be fetched to find that out.
    #[inline]
    pub fn poll_readable(&self, cx: &mut Context) -> Poll<io::Result<()>> {
        match self {
            Self::Plain(socket) => socket.poll_readable(cx),
            Self::Tls(_) => Poll::Ready(Ok(())),
        }
    }

    /// Reads into the buffer's spare capacity.
    #[inline(always)]
    pub fn poll_read(&self, cx: &mut Context, buffer: &mut Vec<u8>) -> Poll<io::Result<usize>> {
        match self {
            Self::Plain(socket) => socket.poll_read(cx, buffer),
            Self::Tls(stream) => poll_read_tls(stream, cx, buffer),
        }
    }

    #[inline(always)]
    pub fn poll_write(&self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        match self {
            Self::Plain(socket) => socket.poll_write(cx, bytes),
            Self::Tls(stream) => poll_write_tls(stream, cx, bytes),
        }
    }

    #[inline]
    pub fn poll_flush(&self, cx: &mut Context) -> Poll<io::Result<()>> {
        match self {
            Self::Plain(_) => Poll::Ready(Ok(())),
            Self::Tls(stream) => Pin::new(&mut *stream.lock()).poll_flush(cx),
        }
    }

    fn poll_shutdown(&self, cx: &mut Context) -> Poll<io::Result<()>> {
        match self {
            Self::Plain(socket) => Poll::Ready(socket.shut_down()),
            Self::Tls(stream) => Pin::new(&mut *stream.lock()).poll_shutdown(cx),
        }
    }

    /// Ends our side, as far as that needs no wait.
    pub fn abandon(&self, cx: &mut Context) {
        _ = self.poll_shutdown(cx);
    }

    /// Ends our side, then reads until the client has ended its own. Closing with input unread
    /// would reset the connection, which can destroy the last replies on their way.
    pub async fn finish(&self) -> io::Result<()> {
        poll_fn(|cx| self.poll_shutdown(cx)).await?;
        let mut unwanted = Vec::with_capacity(16 * 1024);
        poll_fn(|cx| {
            let mut turn = Turn::default();
            while ready!(self.poll_read(cx, &mut unwanted))? > 0 {
                unwanted.clear();
                ready!(turn.poll_proceed(cx));
            }
            Poll::Ready(Ok(()))
        })
        .await
    }
}

fn poll_read_tls(
    stream: &Mutex<TlsStream<TcpStream>>,
    cx: &mut Context,
    buffer: &mut Vec<u8>,
) -> Poll<io::Result<usize>> {
    let mut room = buffer.limit(LARGEST_TLS_TRANSFER);
    let outcome = pin!(stream.lock().read_buf(&mut room)).poll(cx);
    // Most clients end TLS without saying so. A request cut short is never run in any case.
    outcome.map(|read| match read {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(0),
        read => read,
    })
}

fn poll_write_tls(
    stream: &Mutex<TlsStream<TcpStream>>,
    cx: &mut Context,
    bytes: &[u8],
) -> Poll<io::Result<usize>> {
    let piece = &bytes[..bytes.len().min(LARGEST_TLS_TRANSFER)];
    Pin::new(&mut *stream.lock()).poll_write(cx, piece)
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
    fn has_hung_up(&self) -> bool {
        match self {
            Self::Plain(socket) => has_hung_up(socket.as_fd()),
            Self::Tls(stream) => has_hung_up(stream.lock().get_ref().0.as_fd()),
        }
    }
}

/// Sees the end behind unread bytes too, such as TLS's notice of it.
fn has_hung_up(socket: BorrowedFd) -> bool {
    #[cfg(target_os = "linux")]
    const ASKED: PollFlags = PollFlags::RDHUP;
    #[cfg(not(target_os = "linux"))]
    const ASKED: PollFlags = PollFlags::IN;
    let mut asked = [PollFd::new(&socket, ASKED)];
    let events = poll(&mut asked, Some(&Timespec::default())).map(|_| asked[0].revents());
    events.is_ok_and(|events| !(events - PollFlags::IN).is_empty())
}
