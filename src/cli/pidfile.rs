//! The file that holds the process id while the server runs.

use std::{fs, path::PathBuf, process};

use tracing::warn;

/// Removes the file when dropped.
pub struct Pidfile(PathBuf);

impl Pidfile {
    /// A failure only warns, since packaged config files name folders that only root may write to.
    pub fn create(path: PathBuf) -> Option<Self> {
        fs::write(&path, format!("{}\n", process::id()))
            .inspect_err(|cause| warn!("Can't write the pidfile {}: {cause}", path.display()))
            .ok()?;
        Some(Self(path))
    }
}

impl Drop for Pidfile {
    fn drop(&mut self) {
        if let Err(cause) = fs::remove_file(&self.0) {
            warn!("Can't remove the pidfile {}: {cause}", self.0.display());
        }
    }
}
