//! A connection's byte stream, whatever carries it.

use std::io;
use std::mem::MaybeUninit;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use parking_lot::Mutex;
use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};

use crate::clients::Peer;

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

/// The lock lets a pusher see that a blocked client has left before it hands over an element.
pub struct Socket(Mutex<Box<dyn Transport>>);

impl Socket {
    pub fn new(transport: impl Transport) -> Self {
        Self(Mutex::new(Box::new(transport)))
    }

    /// Reads into the buffer's spare capacity.
    pub fn poll_read(&self, cx: &mut Context, buffer: &mut Vec<u8>) -> Poll<io::Result<usize>> {
        pin!(self.0.lock().read_buf(buffer)).poll(cx)
    }

    pub fn poll_write(&self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.0.lock()).poll_write(cx, bytes)
    }

    pub fn poll_flush(&self, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.0.lock()).poll_flush(cx)
    }
}

impl Peer for Socket {
    fn has_hung_up(&self) -> bool {
        match self.0.lock().socket().peek(&mut [MaybeUninit::uninit()]) {
            Ok(read) => read == 0,
            Err(error) => error.kind() != io::ErrorKind::WouldBlock,
        }
    }
}
