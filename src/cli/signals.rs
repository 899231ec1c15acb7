//! SIGINT and SIGTERM. They are read on the main thread, so that busy workers can't delay them.

use std::io;
use std::time::{Duration, Instant};

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::sleep;
use tracing::info;

use crate::config::{Config, StopOptions};
use crate::server::{Stopper, Urgency};

/// `timeout` and `npm` pass on a signal that the whole process group has had already.
const ECHO: Duration = Duration::from_millis(50);
/// A stop that takes longer than this says why.
const SLOW_STOP: Duration = Duration::from_secs(1);
/// After a second signal, the server has this long to stop by itself.
const LAST_CALL: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
enum StopSignal {
    Interrupt,
    Terminate,
}

impl StopSignal {
    fn name(self) -> &'static str {
        match self {
            Self::Interrupt => "SIGINT",
            Self::Terminate => "SIGTERM",
        }
    }

    fn options(self) -> fn(&Config) -> StopOptions {
        match self {
            Self::Interrupt => |config| config.shutdown_on_sigint,
            Self::Terminate => |config| config.shutdown_on_sigterm,
        }
    }
}

/// While this exists, the signals no longer end the process, but wait to be read.
pub struct StopSignals {
    interrupt: Signal,
    terminate: Signal,
    first: Option<(StopSignal, Instant)>,
    /// Init scripts send a daemon SIGTERM every second until it is gone, which must not cost the
    /// snapshot. So there, only SIGINT counts as a second signal.
    is_daemon: bool,
}

impl StopSignals {
    pub fn catch(is_daemon: bool) -> io::Result<Self> {
        // Once caught, it stays so: a file past the size limit is an error like a full disk.
        _ = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
        // As in Redis, a closed terminal or a "reload" does not end the server.
        _ = signal(SignalKind::hangup())?;
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            first: None,
            is_daemon,
        })
    }

    /// Returns at the second signal, for use while there is no server to stop yet.
    pub async fn insisted(&mut self, at_first: impl FnOnce()) {
        self.first().await;
        at_first();
        self.second(None).await;
    }

    /// Stops the server at the first signal, and hurries it at the second. Returns when the process
    /// must end although the server has not stopped.
    pub async fn forward_to(&mut self, server: &Stopper) {
        let first = self.first().await;
        server.stop(Urgency::Patient, first.options());
        let explain = async {
            sleep(SLOW_STOP).await;
            if server.is_stopping() {
                info!(
                    "Waiting for a script, the snapshot or replicas. Another signal ends the wait"
                );
            }
            std::future::pending().await
        };
        tokio::select! {
            () = self.second(Some(server)) => {}
            () = explain => {}
        }
        // If the first signal's save has failed, this one is a request to try it again.
        let is_retry = !server.is_stopping();
        server.stop(Urgency::Immediate, first.options());
        sleep(LAST_CALL).await;
        if is_retry && server.is_saving_to_stop() {
            self.next().await;
        }
    }

    async fn first(&mut self) -> StopSignal {
        if let Some((signal, _)) = self.first {
            return signal;
        }
        let signal = self.next().await;
        self.first = Some((signal, Instant::now()));
        info!("Received {}, stopping", signal.name());
        signal
    }

    async fn second(&mut self, server: Option<&Stopper>) {
        loop {
            let signal = self.next().await;
            let resumed = server.filter(|server| !server.is_stopping());
            let is_echo = self.first.is_some_and(|(_, at)| at.elapsed() < ECHO);
            if self.is_daemon && signal == StopSignal::Terminate {
                if let Some(server) = resumed {
                    server.stop(Urgency::Patient, signal.options());
                }
            } else if !is_echo || resumed.is_some() {
                let name = signal.name();
                return info!("Received {name}, a second signal: stopping regardless");
            }
        }
    }

    async fn next(&mut self) -> StopSignal {
        tokio::select! {
            _ = self.interrupt.recv() => StopSignal::Interrupt,
            _ = self.terminate.recv() => StopSignal::Terminate,
        }
    }
}
