//! Listeners, workers and the connection loop, behind a small handle.

mod acceptor;
pub mod allocator;
mod background;
mod certificates;
mod compressor;
mod listeners;
mod loading;
mod log;
mod multiplexer;
pub mod offline;
mod patrol;
mod plain_socket;
#[cfg(test)]
mod slow_disk_tests;
mod snapshots;
mod socket;
mod socket_loop;
mod stopper;
mod testing;
mod turn;

use std::io;
use std::net::SocketAddr;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use tokio::runtime::{self, Runtime};

use crate::config::{Config, SavePoints, Setting};
use crate::dispatch::{Command, Instance};
use crate::engine::WorkerLocks;
pub(crate) use crate::lua::Urgency;
use acceptor::Acceptor;
pub use acceptor::MAX_LINGERING;
use listeners::UnixSocket;
pub(crate) use stopper::Stopper;

/// Lua nests up to 200 calls on the C stack, of some 9 KB each. Untouched pages cost nothing.
const WORKER_STACK: usize = 16 << 20;

/// Why a server could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    #[error(
        "{0} is already in use: stop the server that has it, or choose another port with --port"
    )]
    PortTaken(SocketAddr),
    #[error("cannot listen on {0}: {1}")]
    Listen(String, io::Error),
    #[error("there is nothing to listen on: none of the addresses in `bind` is available")]
    NoAddress,
    #[error("{0}")]
    Settings(String),
    #[error("cannot load {}: {}. Nothing was changed", .0.display(), .1)]
    Snapshot(PathBuf, String),
    #[error("cannot save snapshots in {}: {}. Choose another 'dir', or set 'save' to \"\"", .0.display(), .1)]
    Unwritable(PathBuf, io::Error),
    #[error("cannot write the append-only log {}: {}", .0.display(), .1)]
    Log(PathBuf, io::Error),
    #[error("it was stopped while it loaded its data")]
    Interrupted,
    #[error("cannot start: {0}")]
    Io(#[from] io::Error),
}

/// A running server, with threads of its own. Dropping it stops the server.
pub struct Server {
    instance: Arc<Instance>,
    addresses: Vec<SocketAddr>,
    tls_addresses: Vec<SocketAddr>,
    runtime: runtime::Handle,
    thread: Option<JoinHandle<bool>>,
    /// With the ports that it was given, for a restart.
    config_at_start: Config,
    has_file: bool,
}

impl Server {
    /// Starts a private server on a free port of the loopback interface. It touches no disk.
    pub fn start() -> Result<Self, StartError> {
        Self::start_with(&[])
    }

    /// The same, with settings as a configuration file has them: `&[("maxmemory", "10mb")]`.
    ///
    /// With `dir`, `dbfilename`, `appendonly yes` or a `save` schedule among them, it keeps files.
    pub fn start_with(settings: &[(&str, &str)]) -> Result<Self, StartError> {
        let config = private_config(settings)?;
        let names_file = |name: &str| ["dir", "dbfilename"].contains(&&*name.to_lowercase());
        let has_file = !config.save.is_empty()
            || config.log.is_on
            || settings.iter().any(|it| names_file(it.0));
        Self::launch(config, has_file, &AtomicBool::new(false))
    }

    /// The address to give a client, such as `redis://127.0.0.1:49152`.
    pub fn url(&self) -> String {
        match (self.addresses.first(), self.tls_addresses.first()) {
            (Some(address), _) => format!("redis://{address}"),
            (None, Some(address)) => format!("rediss://{address}"),
            (None, None) => {
                let path = self.instance.engine.config().unixsocket.clone();
                format!("redis+unix://{}", path.unwrap_or_default().display())
            }
        }
    }

    /// The addresses where the server listens for plain TCP.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    /// The addresses where it listens for TLS.
    pub fn tls_addresses(&self) -> &[SocketAddr] {
        &self.tls_addresses
    }

    /// Setting `interrupt` ends a load that is under way.
    pub(crate) fn launch(
        mut config: Config,
        has_file: bool,
        interrupt: &AtomicBool,
    ) -> Result<Self, StartError> {
        let mut config_at_start = config.clone();
        let workers = match config.threads {
            0 => thread::available_parallelism().map_or(1, NonZero::get),
            threads => threads,
        };
        let runtime = OwnedRuntime::new(workers)?;
        let context = runtime.handle().enter();

        if config.cluster.is_enabled {
            config.databases = config.cluster.databases;
        }
        crate::commands::check_renames(&config.renames).map_err(StartError::Settings)?;
        config.tls.load().map_err(StartError::Settings)?;
        (config.load_users(Command::vocabulary())).map_err(StartError::Settings)?;
        if config.port == config.tls.port && config.port != 0 {
            let advice = "'port' and 'tls-port' are the same; for TLS alone, set 'port' to 0";
            return Err(StartError::Settings(advice.into()));
        }
        if config.cluster.is_enabled && config.replication.is_replica() {
            let advice = "'replicaof' is not allowed with 'cluster-enabled'";
            return Err(StartError::Settings(advice.into()));
        }
        let wants_tls = config.tls.port != 0;
        let wants_tcp =
            config.port != 0 || config.test_fixture || (config.unixsocket.is_none() && !wants_tls);
        let bind = |is_wanted, port| match is_wanted {
            true => listeners::bind_tcp(&config.bind, port, config.tcp_backlog),
            false => Ok(Vec::new()),
        };
        let (tcp, tls) = (
            bind(wants_tcp, config.port)?,
            bind(wants_tls, config.tls.port)?,
        );
        listeners::mark(tcp.iter().chain(&tls), config.socket_mark_id)?;
        let (addresses, tls_addresses) = (listeners::addresses(&tcp)?, listeners::addresses(&tls)?);
        config.port = addresses.first().map_or(config.port, SocketAddr::port);
        let http = listeners::bind_http(&mut config)?;
        (config_at_start.port, config_at_start.http_port) = (config.port, config.http_port);
        let unix = config.unixsocket.as_ref().map(|path| {
            UnixSocket::bind(path, &config)
                .map_err(|error| StartError::Listen(path.display().to_string(), error))
        });
        let unix = unix.transpose()?;
        if tcp.is_empty() && tls.is_empty() && unix.is_none() {
            return Err(StartError::NoAddress);
        }

        if has_file {
            snapshots::check_schedule(&mut config)?;
            log::check_ignored(&mut config);
        }
        let instance = Arc::new(Instance::new(config, workers));
        let open = || {
            let acceptor = Acceptor::new(instance.clone());
            for listener in tcp {
                tokio::spawn(listeners::accept_tcp(acceptor.clone(), listener, false));
            }
            for listener in tls {
                tokio::spawn(listeners::accept_tcp(acceptor.clone(), listener, true));
            }
            if let Some(socket) = unix {
                tokio::spawn(listeners::accept_unix(acceptor, socket));
            }
            crate::http::serve(&instance, http);
        };
        if has_file {
            loading::load(&instance, runtime.handle(), interrupt, open)?;
            tokio::spawn(snapshots::keep_schedule(instance.clone()));
            tokio::spawn(log::keep(instance.clone()));
        } else {
            open();
        }
        crate::replication::start(&instance);
        tokio::spawn(background::run(instance.clone()));
        if wants_tls {
            tokio::spawn(certificates::keep_fresh(instance.clone()));
        }
        tokio::spawn(compressor::run(instance.clone()));
        tokio::spawn(patrol::run(instance.clone()));
        drop(context);

        let (stopping, handle) = (instance.clone(), runtime.handle().clone());
        let thread = thread::Builder::new().spawn(move || runtime.run_until_stopped(&stopping))?;
        Ok(Self {
            instance,
            addresses,
            tls_addresses,
            runtime: handle,
            thread: Some(thread),
            config_at_start,
            has_file,
        })
    }

    /// Starts keeping the process's memory near what the server uses.
    pub(crate) fn tend_allocator(&self) {
        self.runtime.spawn(allocator::tend(self.instance.clone()));
    }

    /// The port that `http-port` came to.
    pub(crate) fn http_port(&self) -> Option<u16> {
        self.instance.engine.config().http_port
    }

    pub(crate) fn stopper(&self) -> Stopper {
        Stopper(self.instance.clone())
    }

    /// Calls `observer` with the settings now, and after each change. A server has one observer.
    pub(crate) fn observe_config(&self, observer: impl Fn(&Config) + Send + Sync + 'static) {
        let observer = self
            .instance
            .config_observer
            .get_or_init(|| Box::new(observer));
        observer(&self.instance.engine.config());
    }

    /// Blocks until the server has stopped, and returns whether it saved all that it should have.
    pub(crate) fn wait(&mut self) -> bool {
        (self.thread.take()).is_none_or(|thread| thread.join().unwrap_or(false))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.instance.stop(Urgency::Bounded);
        self.wait();
    }
}

fn private_config(settings: &[(&str, &str)]) -> Result<Config, StartError> {
    let mut config = Config {
        port: 0,
        save: SavePoints::default(),
        threads: 2,
        ..Config::default()
    };
    config.bind.truncate(1);
    for (name, value) in settings {
        let complain = |cause: &str| StartError::Settings(format!("{name}: {cause}"));
        let setting = Setting::find(name.as_bytes());
        let setting = setting.ok_or_else(|| complain("there is no such setting"))?;
        setting
            .set(&mut config, value.as_bytes())
            .map_err(|cause| complain(&cause))?;
    }
    Ok(config)
}

/// A runtime that may be dropped inside another, as when a start fails in an async test.
struct OwnedRuntime(Option<Runtime>);

impl OwnedRuntime {
    fn new(workers: usize) -> io::Result<Self> {
        let started_threads = AtomicUsize::new(0);
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(workers)
            .thread_name("cachesrv-worker")
            .thread_stack_size(WORKER_STACK)
            .on_thread_start(move || {
                WorkerLocks::assign_to_this_thread(started_threads.fetch_add(1, Relaxed))
            })
            .enable_all()
            .build()?;
        Ok(Self(Some(runtime)))
    }

    fn handle(&self) -> &runtime::Handle {
        self.0
            .as_ref()
            .expect("the runtime is there until the end")
            .handle()
    }

    /// Returns once every task is gone, and with them the listeners and connections.
    fn run_until_stopped(mut self, instance: &Instance) -> bool {
        let is_saved = self.handle().block_on(snapshots::stop(instance));
        (self.handle()).block_on(crate::replication::let_replicas_catch_up(instance));
        self.handle().block_on(log::complete(instance));
        drop(self.0.take());
        log::close(instance) && is_saved
    }
}

impl Drop for OwnedRuntime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
