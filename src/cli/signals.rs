//! SIGINT and SIGTERM.

use std::{io, thread};

use tokio::runtime::{self, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};

/// While this exists, the signals no longer end the process, but wait to be forwarded.
pub struct StopSignals {
    runtime: Runtime,
    interrupt: Signal,
    terminate: Signal,
}

impl StopSignals {
    pub fn catch() -> io::Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_io().build()?;
        let _context = runtime.enter();
        // Once caught, it stays so: a file past the size limit is an error like a full disk.
        _ = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            runtime,
        })
    }

    /// Calls `stop` at each signal, from a thread of its own, so that busy workers can't delay it.
    pub fn forward_to(mut self, stop: impl Fn() + Send + 'static) -> io::Result<()> {
        let forward = async move {
            loop {
                let name = tokio::select! {
                    _ = self.interrupt.recv() => "SIGINT",
                    _ = self.terminate.recv() => "SIGTERM",
                };
                tracing::info!("Received {name}, stopping");
                stop();
            }
        };
        let thread = thread::Builder::new().name("cachesrv-signals".into());
        thread.spawn(move || self.runtime.block_on(forward))?;
        Ok(())
    }
}
