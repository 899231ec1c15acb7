//! Binding the configured addresses, and accepting the clients that connect to them.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::net::SocketAddr;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, chown};
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use socket2::{Domain, SockRef, Type};
use tokio::net::{TcpListener, UnixListener};

use super::StartError;
use super::acceptor::{Acceptor, TOO_MANY_CLIENTS};
use crate::config::{BindAddress, Config};

/// Binds every address to one port. For port 0, the system chooses which.
pub fn bind_tcp(
    addresses: &[BindAddress],
    port: u16,
    backlog: u32,
) -> Result<Vec<TcpListener>, StartError> {
    // The port chosen for the first address may be taken on the second.
    let mut retries = if port == 0 { 0..20 } else { 0..0 };
    loop {
        match try_bind_tcp(addresses, port, backlog) {
            Err(StartError::PortTaken(_)) if retries.next().is_some() => {}
            outcome => return outcome,
        }
    }
}

pub fn addresses(listeners: &[TcpListener]) -> io::Result<Vec<SocketAddr>> {
    listeners.iter().map(TcpListener::local_addr).collect()
}

/// Applies `socket-mark-id`, which accepted sockets inherit.
pub fn mark<'a>(
    listeners: impl Iterator<Item = &'a TcpListener>,
    id: u32,
) -> Result<(), StartError> {
    #[cfg(target_os = "linux")]
    let mark = |listener| socket2::SockRef::from(listener).set_mark(id);
    #[cfg(not(target_os = "linux"))]
    let mark = |_| Err(io::Error::from(ErrorKind::Unsupported));
    let outcome = listeners.filter(|_| id != 0).try_for_each(mark);
    outcome.map_err(|cause| StartError::Settings(format!("can't apply 'socket-mark-id': {cause}")))
}

fn try_bind_tcp(
    addresses: &[BindAddress],
    mut port: u16,
    backlog: u32,
) -> Result<Vec<TcpListener>, StartError> {
    let mut listeners = Vec::new();
    for bind in addresses {
        let address = SocketAddr::new(bind.ip, port);
        match listen(address, backlog) {
            Ok(listener) => {
                port = listener.local_addr()?.port();
                listeners.push(listener);
            }
            Err(error) if error.kind() == ErrorKind::AddrInUse => {
                return Err(StartError::PortTaken(address));
            }
            Err(error) if bind.optional => tracing::debug!("Not listening on {address}: {error}"),
            Err(error) => return Err(StartError::Listen(address.to_string(), error)),
        }
    }
    Ok(listeners)
}

/// Binds `http-port`, if it is set, and puts the port that was chosen in its place.
pub fn bind_http(config: &mut Config) -> Result<Vec<TcpListener>, StartError> {
    let Some(port) = config.http_port else {
        return Ok(Vec::new());
    };
    let complain = |cause: &str| StartError::Settings(format!("cannot serve HTTP: {cause}"));
    let listeners = match bind_tcp(&config.http_bind, port, config.tcp_backlog) {
        Err(StartError::PortTaken(address)) => Err(complain(&format!(
            "{address} is already in use. Choose another --http-port"
        ))),
        outcome => outcome,
    }?;
    let first = listeners.first();
    let first = first.ok_or_else(|| complain("no address in `http-bind` is available"))?;
    config.http_port = Some(first.local_addr()?.port());
    Ok(listeners)
}

fn listen(address: SocketAddr, backlog: u32) -> io::Result<TcpListener> {
    let socket = socket2::Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(true)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(backlog.try_into().unwrap_or(i32::MAX))?;
    TcpListener::from_std(socket.into())
}

/// A Unix socket, whose file goes when it does.
pub struct UnixSocket {
    listener: UnixListener,
    path: PathBuf,
}

impl UnixSocket {
    pub fn bind(path: &Path, config: &Config) -> io::Result<Self> {
        // A server that was killed leaves its socket behind. Any other file is not ours to remove.
        let is_socket = fs::metadata(path).is_ok_and(|file| file.file_type().is_socket());
        if is_socket && std::os::unix::net::UnixStream::connect(path).is_err() {
            fs::remove_file(path)?;
        }
        let socket = Self {
            listener: UnixListener::bind(path)?,
            path: path.into(),
        };
        if let Some(name) = &config.unixsocketgroup {
            let group = uzers::get_group_by_name(OsStr::from_bytes(name));
            let unknown = || io::Error::other("'unixsocketgroup' is not a known group");
            chown(path, None, Some(group.ok_or_else(unknown)?.gid()))?;
        }
        if config.unixsocketperm != 0 {
            fs::set_permissions(path, Permissions::from_mode(config.unixsocketperm))?;
        }
        Ok(socket)
    }
}

impl Drop for UnixSocket {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

pub async fn accept_tcp(acceptor: Arc<Acceptor>, listener: TcpListener, is_tls: bool) {
    let mut spare = Spare::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) if !spare.is_held() => refuse_at_once(&acceptor, stream),
            Ok((stream, remote)) => {
                if let Err(error) = acceptor.admit_tcp(stream, remote, is_tls) {
                    tracing::debug!("Lost client {remote}: {error}");
                }
            }
            Err(error) => spare.recover_from(error).await,
        }
    }
}

pub async fn accept_unix(acceptor: Arc<Acceptor>, socket: UnixSocket) {
    let (address, mut spare) = (format!("{}:0", socket.path.display()), Spare::new());
    loop {
        match socket.listener.accept().await {
            Ok((stream, _)) if !spare.is_held() => refuse_at_once(&acceptor, stream),
            Ok((stream, _)) => acceptor.admit_unix(stream, &address),
            Err(error) => spare.recover_from(error).await,
        }
    }
}

/// Refuses a client at once, because the next one needs its descriptor.
fn refuse_at_once(acceptor: &Acceptor, stream: impl AsFd) {
    let socket = SockRef::from(&stream);
    acceptor.count_refusal();
    _ = socket.send(TOO_MANY_CLIENTS.as_bytes());
    // Closing with a request unread would reset the connection, and could lose the error.
    _ = socket.recv(&mut [MaybeUninit::uninit(); 4096]);
}

/// A descriptor to give up when there are no more, so that a client can still be accepted and
/// told so, rather than left waiting.
struct Spare {
    descriptor: Option<UnixDatagram>,
    last_warning: Option<Instant>,
}

impl Spare {
    fn new() -> Self {
        Self {
            descriptor: UnixDatagram::unbound().ok(),
            last_warning: None,
        }
    }

    /// Takes one if it has none.
    fn is_held(&mut self) -> bool {
        self.descriptor = (self.descriptor.take()).or_else(|| UnixDatagram::unbound().ok());
        self.descriptor.is_some()
    }

    async fn recover_from(&mut self, error: io::Error) {
        const WARNING_INTERVAL: Duration = Duration::from_secs(60);
        if error.kind() == ErrorKind::ConnectionAborted {
            return;
        }
        if (self.last_warning).is_none_or(|last| last.elapsed() > WARNING_INTERVAL) {
            tracing::warn!("Could not accept a connection: {error}");
            self.last_warning = Some(Instant::now());
        }
        if self.descriptor.take().is_none() {
            // Retrying at once would spin while the cause lasts.
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}
