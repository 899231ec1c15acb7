//! A bare socket, for tests of exact bytes.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};

pub struct Raw(pub TcpStream);

impl Raw {
    pub fn connect(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(super::PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        Self(stream)
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.write_all(bytes.as_ref()).unwrap();
    }

    /// Closes the sending half, as `nc` does at the end of its input.
    pub fn stop_sending(&self) {
        self.0.shutdown(Shutdown::Write).unwrap();
    }

    /// Asserts the next bytes that arrive.
    #[track_caller]
    pub fn expect(&mut self, expected: &str) {
        let mut received = Vec::new();
        while received.len() < expected.len() && expected.as_bytes().starts_with(&received) {
            let mut piece = vec![0; (expected.len() - received.len()).min(1 << 16)];
            match self.0.read(&mut piece).unwrap() {
                0 => break,
                len => received.extend_from_slice(&piece[..len]),
            }
        }
        assert_eq!(String::from_utf8_lossy(&received), expected);
    }

    /// All that arrives until the server closes the connection.
    pub fn read_to_end(&mut self) -> String {
        let mut received = Vec::new();
        if let Err(error) = self.0.read_to_end(&mut received) {
            assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
        }
        String::from_utf8_lossy(&received).into()
    }
}
