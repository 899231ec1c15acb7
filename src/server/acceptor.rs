//! Who is let in, and how the others are told why not.

use std::io;
use std::net::SocketAddr;
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpStream, UnixStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;

use super::multiplexer::Multiplexer;
use super::socket::Socket;
use super::socket_loop::SocketLoop;
use crate::clients::Endpoints;
use crate::config::Config;
use crate::dispatch::Instance;
use crate::insight::process;

pub const TOO_MANY_CLIENTS: &str = "-ERR max number of clients reached\r\n";
const PROTECTED_MODE: &str = "-DENIED cachesrv is in protected mode: it has no password, \
    so it takes connections from its own machine only. To let this one in, start the server with \
    '--requirepass <password>' and log in with AUTH. If every machine that can reach the server \
    is trusted, you can start it with '--protected-mode no' instead.\r\n";
const NOT_TLS: &str = "-NOTLS this port takes TLS only: connect with --tls or a rediss:// URL\r\n";

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// How long a connection that we end may go on sending.
const LINGER_TIME: Duration = Duration::from_secs(2);
/// Connections that are being closed are not clients, but each holds a descriptor.
pub const MAX_LINGERING: usize = 96;

/// Decides on new connections, for all listeners.
pub struct Acceptor {
    pub instance: Arc<Instance>,
    /// Connections that have a slot under `maxclients` but are not yet in the registry.
    arriving: AtomicUsize,
    lingering: Semaphore,
    multiplexer: Arc<Multiplexer>,
}

/// Counts one connection as `arriving`.
struct ClientSlot(Arc<Acceptor>);

impl Drop for ClientSlot {
    fn drop(&mut self) {
        self.0.arriving.fetch_sub(1, SeqCst);
    }
}

impl Acceptor {
    pub fn new(instance: Arc<Instance>) -> Arc<Self> {
        Arc::new(Self {
            multiplexer: Multiplexer::start(instance.clone(), process::cpu_clock),
            instance,
            arriving: 0.into(),
            lingering: Semaphore::new(MAX_LINGERING),
        })
    }

    pub fn admit_tcp(
        self: &Arc<Self>,
        stream: TcpStream,
        remote: SocketAddr,
        is_tls: bool,
    ) -> io::Result<()> {
        let config = self.instance.engine.config();
        stream.set_nodelay(true)?;
        if let Err(error) = keep_alive(&stream, config.tcp_keepalive) {
            tracing::debug!("No tcp-keepalive for {remote}: {error}");
        }
        let endpoints = Endpoints {
            remote: remote.to_string(),
            local: stream.local_addr()?.to_string(),
            is_unix: false,
            descriptor: stream.as_raw_fd(),
        };
        let verdict = match config.is_protected_from(remote.ip()) {
            true => Err(PROTECTED_MODE),
            false => self.reserve_slot(&config),
        };
        match (verdict, config.tls.loaded.clone().filter(|_| is_tls)) {
            (Ok(slot), None) => slot.serve(stream, endpoints, &[]),
            (Ok(slot), Some(tls)) => _ = tokio::spawn(slot.serve_tls(stream, tls, endpoints)),
            (Err(refusal), None) => self.refuse(stream, refusal),
            (Err(refusal), Some(tls)) => self.refuse_in_tls(stream, tls, refusal),
        }
        Ok(())
    }

    pub fn admit_unix(self: &Arc<Self>, stream: UnixStream, address: &str) {
        let endpoints = Endpoints {
            remote: address.into(),
            local: address.into(),
            is_unix: true,
            descriptor: stream.as_raw_fd(),
        };
        match self.reserve_slot(&self.instance.engine.config()) {
            Ok(slot) => slot.serve(stream, endpoints, &[]),
            Err(refusal) => self.refuse(stream, refusal),
        }
    }

    pub fn count_refusal(&self) {
        self.instance.engine.clients.rejected.fetch_add(1, Relaxed);
    }

    fn reserve_slot(self: &Arc<Self>, config: &Config) -> Result<ClientSlot, &'static str> {
        let (ahead, slot) = (self.arriving.fetch_add(1, SeqCst), ClientSlot(self.clone()));
        let is_free = ahead + self.instance.engine.clients.len() < config.maxclients;
        is_free.then_some(slot).ok_or(TOO_MANY_CLIENTS)
    }

    fn refuse<S>(self: &Arc<Self>, mut stream: S, refusal: &'static str)
    where
        S: AsyncWrite + Into<Socket> + Unpin + Send + 'static,
    {
        self.count_refusal();
        let acceptor = self.clone();
        tokio::spawn(async move {
            _ = stream.write_all(refusal.as_bytes()).await;
            acceptor.linger(stream.into().finish()).await;
        });
    }

    fn refuse_in_tls(
        self: &Arc<Self>,
        stream: TcpStream,
        tls: Arc<ServerConfig>,
        refusal: &'static str,
    ) {
        self.count_refusal();
        let acceptor = self.clone();
        let closing = async move {
            let mut stream = TlsAcceptor::from(tls).accept(stream).await?;
            stream.write_all(refusal.as_bytes()).await?;
            Socket::from(stream).finish().await
        };
        tokio::spawn(async move { acceptor.linger(closing).await });
    }

    /// Gives a closing connection a little time or, if too many are under way, only its first step.
    pub async fn linger(&self, closing: impl Future<Output = io::Result<()>>) {
        let permit = self.lingering.try_acquire();
        tokio::select! {
            biased;
            _ = timeout(LINGER_TIME, closing) => {}
            () = async {}, if permit.is_err() => {}
        }
    }
}

impl ClientSlot {
    /// `certified` has the names of users that the client has proved to be its own.
    fn serve(self, stream: impl Into<Socket>, endpoints: Endpoints, certified: &[Vec<u8>]) {
        let acceptor = self.0.clone();
        let mut connection = SocketLoop::new(acceptor.instance.clone(), stream.into(), endpoints);
        if !certified.is_empty() {
            connection.log_in_as_one_of(certified);
        }
        (self.0.multiplexer).spawn(Box::pin(connection.serve(acceptor)));
    }

    async fn serve_tls(self, stream: TcpStream, tls: Arc<ServerConfig>, endpoints: Endpoints) {
        const HANDSHAKE_RECORD: u8 = 0x16;
        let (acceptor, remote) = (self.0.clone(), endpoints.remote.clone());
        let handshake = async {
            let mut first = [HANDSHAKE_RECORD];
            stream.peek(&mut first).await?;
            if first != [HANDSHAKE_RECORD] {
                acceptor.refuse(stream, NOT_TLS);
                return Ok(());
            }
            match TlsAcceptor::from(tls).accept(stream).into_fallible().await {
                Ok(stream) => {
                    let field = acceptor.instance.engine.config().tls.user_field;
                    let own = stream
                        .get_ref()
                        .1
                        .peer_certificates()
                        .and_then(<[_]>::first);
                    let names = own.map(|it| field.names_in(it)).unwrap_or_default();
                    self.serve(stream, endpoints, &names);
                }
                Err((error, stream)) => {
                    // The alert that tells the client what was wrong must reach it too.
                    drop(self);
                    acceptor.linger(Socket::from(stream).finish()).await;
                    return Err(error);
                }
            }
            Ok(())
        };
        match timeout(HANDSHAKE_TIME, handshake).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) if error.kind() == io::ErrorKind::InvalidData => {
                tracing::info!("The TLS handshake with {remote} failed: {error}");
            }
            // Probes of the port end this way all day.
            Ok(Err(error)) => tracing::debug!("Lost {remote} in the TLS handshake: {error}"),
            Err(_) => tracing::debug!("The TLS handshake with {remote} took too long"),
        }
    }
}

/// A peer that has vanished is found after twice the given time.
fn keep_alive(stream: &TcpStream, seconds: u32) -> io::Result<()> {
    const PROBES: u32 = 3;
    /// Linux takes no more.
    const LONGEST: u32 = i16::MAX as u32;
    if seconds == 0 {
        return Ok(());
    }
    let time = |seconds: u32| Duration::from_secs(seconds.clamp(1, LONGEST).into());
    let probes = TcpKeepalive::new()
        .with_time(time(seconds))
        .with_interval(time(seconds / PROBES))
        .with_retries(PROBES);
    SockRef::from(stream).set_tcp_keepalive(&probes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn protected_mode_lets_outsiders_in_only_with_a_password_or_when_off() {
        let refuses = |config: &Config, ip: &str| config.is_protected_from(ip.parse().unwrap());
        let mut config = Config::default();
        for local in ["127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1"] {
            assert!(!refuses(&config, local), "{local}");
        }
        for outside in ["192.0.2.1", "2001:db8::1", "::ffff:192.0.2.1"] {
            assert!(refuses(&config, outside), "{outside}");
        }
        config.users.set_default_password(Some(b"secret"));
        assert!(!refuses(&config, "192.0.2.1"));
        (config.users, config.protected_mode) = (Default::default(), false);
        assert!(!refuses(&config, "192.0.2.1"));
    }

    #[tokio::test]
    async fn keepalive_follows_its_setting() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap())
            .await
            .unwrap();
        let socket = SockRef::from(&stream);
        keep_alive(&stream, 0).unwrap();
        assert!(!socket.keepalive().unwrap());
        for (setting, seconds) in [(1, 1), (300, 300), (i32::MAX as u32, 32_767)] {
            keep_alive(&stream, setting).unwrap();
            assert!(socket.keepalive().unwrap());
            assert_eq!(socket.tcp_keepalive_time().unwrap().as_secs(), seconds);
        }
    }
}
