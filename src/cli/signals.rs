//! SIGINT and SIGTERM. They are read on the main thread, so that busy workers can't delay them.

use std::io;
use std::time::{Duration, Instant};

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::sleep;
use tracing::info;

use crate::server::{Stopper, Urgency};

/// `timeout` and `npm` pass on a signal that the whole process group has had already.
const ECHO: Duration = Duration::from_millis(50);
/// A stop that takes longer than this says why.
const SLOW_STOP: Duration = Duration::from_secs(1);
/// After a second signal, the server has this long to stop by itself.
const LAST_CALL: Duration = Duration::from_millis(500);

/// While this exists, the signals no longer end the process, but wait to be read.
pub struct StopSignals {
    interrupt: Signal,
    terminate: Signal,
    first_at: Option<Instant>,
}

impl StopSignals {
    pub fn catch() -> io::Result<Self> {
        // Once caught, it stays so: a file past the size limit is an error like a full disk.
        _ = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            first_at: None,
        })
    }

    /// Returns at the second signal, for use while there is no server to stop yet.
    pub async fn insisted(&mut self) {
        self.first().await;
        self.second(|| true).await;
    }

    /// Stops the server at the first signal, and hurries it at the second. Returns when the process
    /// must end although the server has not stopped.
    pub async fn forward_to(&mut self, server: &Stopper) {
        self.first().await;
        server.stop(Urgency::Patient);
        let explain = async {
            sleep(SLOW_STOP).await;
            if server.is_stopping() {
                info!("Waiting for a script or the snapshot. Another signal ends the wait");
            }
            std::future::pending().await
        };
        tokio::select! {
            () = self.second(|| server.is_stopping()) => {}
            () = explain => {}
        }
        // If the first signal's save has failed, this one is a request to try it again.
        let is_retry = !server.is_stopping();
        server.stop(Urgency::Immediate);
        sleep(LAST_CALL).await;
        if is_retry && server.is_saving_to_stop() {
            self.next().await;
        }
    }

    async fn first(&mut self) {
        if self.first_at.is_none() {
            let name = self.next().await;
            self.first_at = Some(Instant::now());
            info!("Received {name}, stopping");
        }
    }

    async fn second(&mut self, is_stopping: impl Fn() -> bool) {
        loop {
            let name = self.next().await;
            let is_echo = self.first_at.is_some_and(|at| at.elapsed() < ECHO);
            if !(is_echo && is_stopping()) {
                return info!("Received {name}, a second signal: stopping regardless");
            }
        }
    }

    async fn next(&mut self) -> &'static str {
        tokio::select! {
            _ = self.interrupt.recv() => "SIGINT",
            _ = self.terminate.recv() => "SIGTERM",
        }
    }
}
