//! `test-fixture yes`: running as the child process of a test.

use std::io::IsTerminal;
use std::path::Path;
use std::{io, process, thread};

use super::Result;
use crate::config::Config;

/// Whether the server may use the disk. Tests share their working directory, so a snapshot there
/// would carry one test's data into the next.
pub fn has_files(config: &Config) -> Result<bool> {
    let has_dir = config.dir != Path::new(".");
    if config.log.is_on && !has_dir {
        return Err("a test fixture needs a 'dir' of its own for 'appendonly'".into());
    }
    Ok(has_dir)
}

/// Ctrl-C reaches a whole process group, but the test still needs its server: to tear down, or to
/// go on in a debugger.
pub fn leave_process_group() {
    if !io::stdin().is_terminal() {
        // This fails only if it leads a group already.
        _ = rustix::process::setsid();
    }
}

/// The system closes a pipe however its holder ends, even by SIGKILL. A clean stop could wait for
/// a script or a replica, with nobody left to hurry it.
pub fn exit_when_stdin_closes() {
    thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        process::exit(0);
    });
}
