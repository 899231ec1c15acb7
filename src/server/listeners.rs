//! Binding the configured addresses, and admitting the clients that connect to them.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::net::SocketAddr;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use socket2::{Domain, Type};
use tokio::net::{TcpListener, TcpStream, UnixListener};

use super::StartError;
use super::connection::Connection;
use super::socket::Socket;
use crate::clients::Endpoints;
use crate::commands::Instance;
use crate::config::Config;

const PROTECTED_MODE_REFUSAL: &str = "-DENIED cachesrv is in protected mode: it has no password, \
    so it takes connections from its own machine only. To let this one in, start the server with \
    '--requirepass <password>' and log in with AUTH. If every machine that can reach the server \
    is trusted, you can start it with '--protected-mode no' instead.\r\n";

/// Binds every address of `bind` to one port. For port 0, the system chooses which.
pub fn bind_tcp(config: &Config, port: u16) -> Result<Vec<TcpListener>, StartError> {
    // The port chosen for the first address may be taken on the second.
    let mut retries = if port == 0 { 0..20 } else { 0..0 };
    loop {
        match try_bind_tcp(config, port) {
            Err(StartError::PortTaken(_)) if retries.next().is_some() => {}
            outcome => return outcome,
        }
    }
}

fn try_bind_tcp(config: &Config, mut port: u16) -> Result<Vec<TcpListener>, StartError> {
    let mut listeners = Vec::new();
    for bind in &config.bind {
        let address = SocketAddr::new(bind.ip, port);
        match listen(address, config.tcp_backlog) {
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
    pub fn bind(path: &Path, mode: u32) -> io::Result<Self> {
        // A server that was killed leaves its socket behind. Any other file is not ours to remove.
        let is_socket = fs::metadata(path).is_ok_and(|file| file.file_type().is_socket());
        if is_socket && std::os::unix::net::UnixStream::connect(path).is_err() {
            fs::remove_file(path)?;
        }
        let socket = Self {
            listener: UnixListener::bind(path)?,
            path: path.into(),
        };
        if mode != 0 {
            fs::set_permissions(path, Permissions::from_mode(mode))?;
        }
        Ok(socket)
    }
}

impl Drop for UnixSocket {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

pub async fn accept_tcp(instance: Arc<Instance>, listener: TcpListener) {
    loop {
        match listener.accept().await {
            Ok((stream, remote)) => {
                if let Err(error) = admit_tcp(&instance, stream, remote) {
                    tracing::debug!("Lost client {remote}: {error}");
                }
            }
            Err(error) => back_off(error).await,
        }
    }
}

fn admit_tcp(instance: &Arc<Instance>, stream: TcpStream, remote: SocketAddr) -> io::Result<()> {
    let config = instance.engine.config();
    if config.protected_mode && config.requirepass.is_none() && !remote.ip().is_loopback() {
        instance.engine.clients.rejected.fetch_add(1, Relaxed);
        return stream
            .into_std()?
            .write_all(PROTECTED_MODE_REFUSAL.as_bytes());
    }
    stream.set_nodelay(true)?;
    let endpoints = Endpoints {
        remote: remote.to_string(),
        local: stream.local_addr()?.to_string(),
        is_unix: false,
        descriptor: stream.as_raw_fd(),
    };
    tokio::spawn(Connection::new(instance.clone(), Socket::new(stream), endpoints).serve());
    Ok(())
}

pub async fn accept_unix(instance: Arc<Instance>, socket: UnixSocket) {
    let address = format!("{}:0", socket.path.display());
    loop {
        match socket.listener.accept().await {
            Ok((stream, _)) => {
                let (remote, local, descriptor) =
                    (address.clone(), address.clone(), stream.as_raw_fd());
                let endpoints = Endpoints {
                    remote,
                    local,
                    is_unix: true,
                    descriptor,
                };
                tokio::spawn(
                    Connection::new(instance.clone(), Socket::new(stream), endpoints).serve(),
                );
            }
            Err(error) => back_off(error).await,
        }
    }
}

/// Retrying at once would spin while the cause, such as a lack of descriptors, lasts.
async fn back_off(error: io::Error) {
    tracing::warn!("Could not accept a connection: {error}");
    tokio::time::sleep(Duration::from_millis(100)).await;
}
