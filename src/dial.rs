//! One blocking exchange with another server, whose replies are single lines.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use tokio_rustls::rustls::{ClientConfig, ClientConnection, StreamOwned};

const LONGEST_LINE: u64 = 64 * 1024;

pub enum Failure {
    Writing,
    Reading,
}

pub struct Replies(BufReader<Box<dyn Read>>);

/// `timeout` bounds each step, not the whole.
pub fn send(
    target: (&str, u16),
    tls: Option<Arc<ClientConfig>>,
    timeout: Duration,
    requests: &[u8],
) -> Result<Replies, Failure> {
    let send = || -> io::Result<Box<dyn Read>> {
        let mut stream = connect(target, timeout)?;
        let Some(tls) = tls else {
            stream.write_all(requests)?;
            return Ok(Box::new(stream));
        };
        let name = target.0.to_owned().try_into().map_err(io::Error::other)?;
        let session = ClientConnection::new(tls, name).map_err(io::Error::other)?;
        let mut stream = StreamOwned::new(session, stream);
        stream.write_all(requests)?;
        stream.flush()?;
        Ok(Box::new(stream))
    };
    let stream = send().or(Err(Failure::Writing))?;
    Ok(Replies(BufReader::new(stream)))
}

fn connect(target: (&str, u16), timeout: Duration) -> io::Result<TcpStream> {
    let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
    for address in target.to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, timeout));
    }
    let stream = outcome?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(timeout))?;
    stream.set_write_timeout(Some(timeout))?;
    Ok(stream)
}

impl Replies {
    /// A status or an error, with its `+` or `-`.
    pub fn next_line(&mut self) -> Result<String, Failure> {
        let mut line = Vec::new();
        let read = (&mut self.0)
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line);
        match (read, line.strip_suffix(b"\r\n")) {
            (Ok(_), Some(line @ [b'+' | b'-', ..])) => Ok(String::from_utf8_lossy(line).into()),
            _ => Err(Failure::Reading),
        }
    }
}
