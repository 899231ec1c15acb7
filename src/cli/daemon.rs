//! `daemonize yes`: going on in the background once the server is ready.

use std::io::{self, PipeWriter, Read, Write};
use std::process;

use fork::Fork;

/// A process in the background, whose parent still waits to hear that it has started.
pub struct Daemon(PipeWriter);

impl Daemon {
    /// Returns in the child only. The parent exits with 0 once the server is ready, and with 1 if
    /// it has failed, so a script can connect on its next line. No other thread may exist yet.
    pub fn fork() -> io::Result<Self> {
        let (mut reader, writer) = io::pipe()?;
        let Fork::Parent(child) = fork::fork()? else {
            fork::setsid()?;
            return Ok(Self(writer));
        };
        drop(writer);
        if reader.read_exact(&mut [0]).is_ok() {
            process::exit(0);
        }
        // The child prints the cause.
        fork::waitpid(child)?;
        process::exit(1);
    }

    /// Lets go of the terminal, and lets the parent exit.
    pub fn detach(mut self) -> io::Result<()> {
        fork::redirect_stdio()?;
        // The parent may have been interrupted.
        _ = self.0.write_all(&[0]);
        Ok(())
    }
}
