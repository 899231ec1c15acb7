//! A replica's connection to its primary, and what is said before the stream begins.

use std::io::{self, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::clients::Endpoints;
use crate::config::{Address, Config};
use crate::dispatch::roles::Position;
use crate::resp::Reply;

const BUFFER: usize = 64 * 1024;
const MARK_LEN: usize = 40;

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

pub struct Link {
    stream: BufReader<Box<dyn Stream>>,
    patience: Duration,
}

/// The primary's answer to PSYNC.
pub enum Answer {
    /// A snapshot of this position follows.
    Snapshot(Position),
    /// The stream goes on, perhaps under a new id.
    Continue(Option<String>),
}

pub fn silence() -> io::Error {
    io::Error::other("it said nothing within 'repl-timeout'")
}

fn hang_up() -> io::Error {
    io::Error::new(ErrorKind::UnexpectedEof, "it closed the connection")
}

/// A server that lacks a command quotes its arguments, which may hold the password.
fn refusal(request: &str, line: &str) -> io::Error {
    let line = line.split(", with args").next().unwrap_or_default();
    let shown = String::from_iter(line.trim_start_matches('-').chars().take(200));
    io::Error::other(format!("it answered {request} with {shown:?}"))
}

async fn within<T>(patience: Duration, step: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    (tokio::time::timeout(patience, step).await).map_err(|_| silence())?
}

impl Link {
    pub async fn connect(address: &Address, config: &Config) -> io::Result<(Self, Endpoints)> {
        let patience = Duration::from_secs(config.replication.timeout);
        let tcp = within(patience, TcpStream::connect((&*address.host, address.port))).await?;
        tcp.set_nodelay(true)?;
        let endpoints = Endpoints {
            remote: tcp.peer_addr()?.to_string(),
            local: tcp.local_addr()?.to_string(),
            is_unix: false,
            descriptor: tcp.as_raw_fd(),
        };
        let stream: Box<dyn Stream> = match &config.tls.client {
            Some(tls) if config.tls.replicates => {
                let name = address.host.clone().try_into().map_err(io::Error::other)?;
                Box::new(
                    within(patience, TlsConnector::from(tls.clone()).connect(name, tcp)).await?,
                )
            }
            _ => Box::new(tcp),
        };
        let stream = BufReader::with_capacity(BUFFER, stream);
        Ok((Self { stream, patience }, endpoints))
    }

    /// Logs in, says how this server is reached, and asks for all that comes after `position`.
    pub async fn shake_hands(
        &mut self,
        config: &Config,
        position: Option<Position>,
    ) -> io::Result<Answer> {
        let settings = &config.replication;
        if let Some(password) = &settings.password {
            let words = [Some(&b"AUTH"[..]), settings.user.as_deref(), Some(password)];
            let line = self
                .call(&Vec::from_iter(words.into_iter().flatten()))
                .await?;
            if !line.starts_with('+') {
                return Err(refusal("AUTH", &line));
            }
        }
        let port = match settings.announced_port {
            0 if config.tls.replicates && config.tls.port != 0 => config.tls.port,
            0 => config.port,
            port => port,
        };
        // A primary may refuse any of these and still serve a replica.
        self.call(&["REPLCONF", "listening-port", &port.to_string()])
            .await?;
        if let Some(ip) = &settings.announced_ip {
            self.call(&[&b"REPLCONF"[..], b"ip-address", ip]).await?;
        }
        self.call(&["REPLCONF", "capa", "eof", "capa", "psync2"])
            .await?;
        // Valkey sends hashes with field deadlines only to a replica that reads its format.
        self.call(&["REPLCONF", "version", "9.0.0"]).await?;

        let (id, next) =
            position.map_or(("?".into(), -1), |it| (it.id, it.offset.saturating_add(1)));
        let line = self.call(&["PSYNC", &id, &next.to_string()]).await?;
        match Vec::from_iter(line.split_whitespace())[..] {
            ["+FULLRESYNC", id, offset] if let Ok(offset @ 0..) = offset.parse() => {
                let id = id.into();
                Ok(Answer::Snapshot(Position { id, offset, db: 0 }))
            }
            ["+CONTINUE", id] if next > 0 => Ok(Answer::Continue(Some(id.into()))),
            ["+CONTINUE"] if next > 0 => Ok(Answer::Continue(None)),
            _ => Err(refusal("PSYNC", &line)),
        }
    }

    /// Copies the snapshot, with the mark at its end if it has one. `count` gets the length of each
    /// piece, and that of the whole if it is known.
    pub async fn receive_snapshot(
        &mut self,
        into: &mut impl Write,
        count: impl Fn(usize, Option<usize>),
    ) -> io::Result<()> {
        let header = self.line().await?;
        let mark = header
            .strip_prefix("$EOF:")
            .filter(|it| it.len() == MARK_LEN);
        let mut left = match mark {
            Some(_) => usize::MAX,
            None => (header.strip_prefix('$').and_then(|len| len.parse().ok()))
                .ok_or_else(|| refusal("PSYNC", &header))?,
        };
        let (mut tail, size) = (Vec::<u8>::new(), mark.is_none().then_some(left));
        while left > 0 && mark.is_none_or(|mark| tail != mark.as_bytes()) {
            let bytes = within(self.patience, self.stream.fill_buf()).await?;
            let len = bytes.len().min(left);
            if len == 0 {
                return Err(hang_up());
            }
            let complain =
                |cause| io::Error::other(format!("can't keep its snapshot in 'dir': {cause}"));
            into.write_all(&bytes[..len]).map_err(complain)?;
            tail.extend(&bytes[len.saturating_sub(MARK_LEN)..len]);
            tail.drain(..tail.len().saturating_sub(MARK_LEN));
            self.stream.consume(len);
            left -= len;
            count(len, size);
        }
        Ok(())
    }

    /// Appends some of the stream. Nothing is lost if the wait is given up.
    pub async fn receive(&mut self, into: &mut Vec<u8>) -> io::Result<usize> {
        into.reserve(BUFFER);
        match self.stream.read_buf(into).await? {
            0 => Err(hang_up()),
            received => Ok(received),
        }
    }

    pub async fn send(&mut self, words: &[impl AsRef<[u8]>]) -> io::Result<()> {
        let mut request = Reply::default();
        request.bulks(words);
        self.write(&request.bytes).await
    }

    pub async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        within(self.patience, self.stream.write_all(bytes)).await?;
        within(self.patience, self.stream.flush()).await
    }

    async fn call(&mut self, words: &[impl AsRef<[u8]>]) -> io::Result<String> {
        self.send(words).await?;
        self.line().await
    }

    /// Skips the empty lines with which a busy primary shows that it is there.
    async fn line(&mut self) -> io::Result<String> {
        loop {
            let (mut line, mut limited) = (Vec::new(), (&mut self.stream).take(BUFFER as u64));
            if within(self.patience, limited.read_until(b'\n', &mut line)).await? == 0 {
                return Err(hang_up());
            }
            if let text @ [_, ..] = line.trim_ascii() {
                return Ok(String::from_utf8_lossy(text).into());
            }
        }
    }
}
