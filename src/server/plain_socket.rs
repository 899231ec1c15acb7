//! A socket without TLS: tokio tells when it is ready, and the system calls are made here.
//!
//! That needs no lock, and lets the calls be inlined. The kernel's own calls overwrite the
//! processor's record of where to return, so every frame above a system call costs a misprediction.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::task::{Context, Poll, ready};

use either::{Either, for_both};
use rustix::buffer::spare_capacity;
use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags, Shutdown, recv, send, shutdown};
use tokio::io::Interest;
use tokio::net::{TcpStream, UnixStream};

/// A program that embeds the server may not ignore SIGPIPE. On macOS, a socket option does this.
#[cfg(not(target_vendor = "apple"))]
const NO_SIGNAL: SendFlags = SendFlags::NOSIGNAL;
#[cfg(target_vendor = "apple")]
const NO_SIGNAL: SendFlags = SendFlags::empty();

pub struct PlainSocket(pub Either<TcpStream, UnixStream>);

impl PlainSocket {
    #[inline]
    pub fn poll_readable(&self, cx: &mut Context) -> Poll<io::Result<()>> {
        for_both!(&self.0, stream => stream.poll_read_ready(cx))
    }

    /// Reads into the buffer's spare capacity.
    #[inline(always)]
    pub fn poll_read(&self, cx: &mut Context, buffer: &mut Vec<u8>) -> Poll<io::Result<usize>> {
        let room = buffer.capacity() - buffer.len();
        loop {
            ready!(self.poll_readable(cx))?;
            let read = |it: BorrowedFd| Ok(recv(it, spare_capacity(buffer), RecvFlags::empty())?.0);
            if let Poll::Ready(outcome) = self.transfer(Interest::READABLE, room, read) {
                return Poll::Ready(outcome);
            }
        }
    }

    #[inline(always)]
    pub fn poll_write(&self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        loop {
            ready!(for_both!(&self.0, stream => stream.poll_write_ready(cx)))?;
            let write = |it: BorrowedFd| send(it, bytes, NO_SIGNAL);
            if let Poll::Ready(outcome) = self.transfer(Interest::WRITABLE, bytes.len(), write) {
                return Poll::Ready(outcome);
            }
        }
    }

    pub fn shut_down(&self) -> io::Result<()> {
        Ok(shutdown(self, Shutdown::Write)?)
    }

    /// Makes a call that moves up to `most` bytes. If it moves fewer, the next would block, and
    /// tokio is told so now to spare that call.
    #[inline(always)]
    fn transfer(
        &self,
        interest: Interest,
        most: usize,
        call: impl FnOnce(BorrowedFd) -> Result<usize, Errno>,
    ) -> Poll<io::Result<usize>> {
        let mut outcome = Err(Errno::WOULDBLOCK);
        _ = for_both!(&self.0, stream => stream.try_io(interest, || {
            outcome = call(stream.as_fd());
            let would_block = match outcome {
                Ok(moved) => (1..most).contains(&moved),
                Err(error) => error == Errno::WOULDBLOCK,
            };
            if would_block { Err(ErrorKind::WouldBlock.into()) } else { Ok(()) }
        }));
        match outcome {
            Err(Errno::WOULDBLOCK) => Poll::Pending,
            outcome => Poll::Ready(outcome.map_err(Into::into)),
        }
    }
}

impl AsFd for PlainSocket {
    #[inline]
    fn as_fd(&self) -> BorrowedFd<'_> {
        for_both!(&self.0, stream => stream.as_fd())
    }
}
