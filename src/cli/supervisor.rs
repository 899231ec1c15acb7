//! `supervised`: telling a service manager that the server is ready.

use std::{env, io};

use rustix::process::{Signal, getpid, kill_process};
use sd_notify::NotifyState;
use tracing::warn;

use crate::config::Supervisor;

/// The supervisor that is asked for, if it has started this process.
pub fn find(asked: Supervisor) -> Supervisor {
    let candidates = [
        (Supervisor::Upstart, "UPSTART_JOB"),
        (Supervisor::Systemd, "NOTIFY_SOCKET"),
    ];
    for (supervisor, variable) in candidates {
        match env::var_os(variable) {
            Some(_) if asked == supervisor || asked == Supervisor::Auto => return supervisor,
            None if asked == supervisor => warn!("Not supervised, as {variable} is not set"),
            _ => {}
        }
    }
    Supervisor::None
}

pub fn report_ready(supervisor: Supervisor) {
    let status = NotifyState::Status("Ready to accept connections");
    let outcome = match supervisor {
        Supervisor::Systemd => sd_notify::notify(&[status, NotifyState::Ready]),
        // Upstart waits for the process to stop itself, and then continues it.
        Supervisor::Upstart => kill_process(getpid(), Signal::STOP).map_err(io::Error::from),
        Supervisor::None | Supervisor::Auto => Ok(()),
    };
    if let Err(cause) = outcome {
        warn!("Could not tell the supervisor that the server is ready: {cause}");
    }
}
