//! Runs the server as a process, from its settings to its stop.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, process};

use tokio::runtime;
use tokio::task::spawn_blocking;
use tracing::info;

use super::daemon::Daemon;
use super::pidfile::Pidfile;
use super::signals::StopSignals;
use super::{Result, descriptors, fixture, logging, supervisor};
use crate::config::{Config, Supervisor};
use crate::{Server, StartError};

pub fn run(mut config: Config) -> Result<()> {
    let has_files = !config.test_fixture || fixture::has_files(&config)?;
    config.dir = env::set_current_dir(&config.dir)
        .and_then(|()| env::current_dir())
        .map_err(|cause| format!("can't use {} as 'dir': {cause}", config.dir.display()))?;
    let follow_log_level = logging::start(&config)?;
    descriptors::make_room(&mut config)?;
    let supervisor = supervisor::find(config.supervised);
    config.supervisor = supervisor;
    // A supervisor or a test watches the process that it has started.
    let is_daemon = config.daemonize && supervisor == Supervisor::None && !config.test_fixture;
    let daemon = is_daemon.then(Daemon::fork).transpose()?;
    if config.test_fixture {
        fixture::leave_process_group();
        fixture::exit_when_stdin_closes();
    }

    let runtime = runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let serving = serve(config, has_files, daemon, supervisor, follow_log_level);
    let outcome = runtime.block_on(serving);
    // A thread that a second signal has given up on ends with the process.
    runtime.shutdown_background();
    outcome
}

async fn serve(
    config: Config,
    has_files: bool,
    daemon: Option<Daemon>,
    supervisor: Supervisor,
    observer: impl Fn(&Config) + Send + Sync + 'static,
) -> Result<()> {
    let mut signals = StopSignals::catch(daemon.is_some())?;
    let settings = config.clone();
    let interrupt = Arc::new(AtomicBool::new(false));
    let is_interrupted = interrupt.clone();
    let launch = move || Server::launch(settings, has_files, &is_interrupted);
    let launched = tokio::select! {
        biased;
        server = spawn_blocking(launch) => server?,
        () = signals.insisted(|| interrupt.store(true, Relaxed)) => return Ok(()),
    };
    if let Err(StartError::Interrupted) = launched {
        info!("Stopped while loading. Nothing was changed");
        return Ok(());
    }
    let mut server = launched?;
    server.tend_allocator();
    server.observe_config(observer);
    // Only now, or a start that failed on a taken port would overwrite its owner's pidfile.
    let _pidfile = match config.pidfile.clone() {
        None if daemon.is_some() => Pidfile::create_for_daemon(),
        path => path.and_then(Pidfile::create),
    };
    announce_http(&config, server.http_port());
    announce(&config, &server);
    daemon.map(Daemon::detach).transpose()?;
    supervisor::report_ready(supervisor);

    let stopper = server.stopper();
    let is_saved = tokio::select! {
        is_saved = spawn_blocking(move || server.wait()) => is_saved?,
        () = signals.forward_to(&stopper) => stopper.is_saved(),
    };
    if !is_saved {
        return Err("stopped without saving all of its data".into());
    }
    info!("Stopped");
    Ok(())
}

fn announce_http(config: &Config, port: Option<u16>) {
    let Some(port) = port else { return };
    if config.http_port == Some(0) {
        _ = writeln!(io::stdout(), "Serving HTTP on port {port}");
    }
    let needed = config.http_bind.iter().min_by_key(|it| it.optional);
    if let Some(address) = needed.map(|it| SocketAddr::new(it.ip, port)) {
        info!("The live page is at http://{address}/");
    }
}

fn announce(config: &Config, server: &Server) {
    let addresses = server.addresses();
    let (version, pid) = (env!("CARGO_PKG_VERSION"), process::id());
    match &config.file {
        Some(file) => info!(
            "cachesrv {version}, pid {pid}, settings from {}",
            file.display()
        ),
        None => info!("cachesrv {version}, pid {pid}, no config file"),
    }
    if let Some(address) = addresses.first()
        && (config.port == 0 || config.test_fixture)
    {
        // Whoever started the server waits for this line, wherever the log goes.
        _ = writeln!(io::stdout(), "Listening on port {}", address.port());
    }
    let socket = config
        .unixsocket
        .iter()
        .map(|path| path.display().to_string());
    let places: Vec<_> = addresses
        .iter()
        .map(ToString::to_string)
        .chain(
            server
                .tls_addresses()
                .iter()
                .map(|it| format!("{it} (TLS)")),
        )
        .chain(socket)
        .collect();
    // Test fixtures wait for one of these: the wording of Redis up to 3, or that of later versions.
    let places = places.join(", ");
    info!("The server is now ready to accept connections on {places}");
    let kinds = [
        ("tcp", !addresses.is_empty()),
        ("tls", !server.tls_addresses().is_empty()),
        ("unix", config.unixsocket.is_some()),
    ];
    for (kind, _) in kinds.iter().filter(|it| it.1) {
        info!("* Ready to accept connections {kind}");
    }
}
