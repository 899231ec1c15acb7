//! The file that holds the process id while the server runs.

use std::{
    fs, io,
    path::{Path, PathBuf},
    process,
};

use tracing::warn;

/// Where Redis puts a daemon's, unless `pidfile` is set.
const DAEMON_DEFAULT: &str = "/var/run/redis.pid";

/// Removes the file when dropped.
pub struct Pidfile(PathBuf);

impl Pidfile {
    /// A failure only warns, since packaged config files name folders that only root may write to.
    pub fn create(path: PathBuf) -> Option<Self> {
        Self::write(&path)
            .inspect_err(|cause| warn!("Can't write the pidfile {}: {cause}", path.display()))
            .ok()
    }

    /// Nobody has asked for this one, so a failure is not worth a warning.
    pub fn create_for_daemon() -> Option<Self> {
        Self::write(Path::new(DAEMON_DEFAULT)).ok()
    }

    fn write(path: &Path) -> io::Result<Self> {
        fs::write(path, format!("{}\n", process::id()))?;
        Ok(Self(path.into()))
    }
}

impl Drop for Pidfile {
    fn drop(&mut self) {
        if let Err(cause) = fs::remove_file(&self.0) {
            warn!("Can't remove the pidfile {}: {cause}", self.0.display());
        }
    }
}
