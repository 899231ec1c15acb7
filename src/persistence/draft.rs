//! Replacing a file, so that a crash at any point leaves the old one or the new one.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const DRAFT_PREFIX: &str = "temp-cachesrv-";
/// Syncing as it goes keeps unwritten pages from piling up.
const SYNC_EVERY: usize = 32 << 20;

/// A file under a temporary name. Dropped before [`Self::commit`], it leaves nothing behind.
pub struct Draft {
    file: File,
    path: PathBuf,
    unsynced: usize,
}

impl Draft {
    pub fn create(dir: &Path) -> io::Result<Self> {
        let path = dir.join(format!("{DRAFT_PREFIX}{:016x}.rdb", rand::random::<u64>()));
        let file = File::create_new(&path)?;
        // It marks the draft as in use. A file system without locks only misses the clean-up.
        _ = file.try_lock();
        Ok(Self {
            file,
            path,
            unsynced: 0,
        })
    }

    /// Syncs the file and renames it to `path`, which is in the same folder.
    pub fn commit(self, path: &Path) -> io::Result<()> {
        self.file.sync_all()?;
        fs::rename(&self.path, path)?;
        sync_folder(&self.path.with_file_name("."))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsynced >= SYNC_EVERY {
            self.file.sync_data()?;
            self.unsynced = 0;
        }
        let len = self.file.write(bytes)?;
        self.unsynced += len;
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Read for Draft {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.file.read(out)
    }
}

impl Seek for Draft {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

pub fn sync_folder(path: &Path) -> io::Result<()> {
    match File::open(path)?.sync_all() {
        // Some file systems cannot sync a folder.
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(()),
        outcome => outcome,
    }
}

/// Finds out whether a snapshot could be begun in a folder, by trying.
pub fn check_writable(dir: &Path) -> io::Result<()> {
    Draft::create(dir).map(drop)
}

/// Removes what killed servers left half written in a folder.
pub fn remove_abandoned_drafts(dir: &Path) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let is_draft = entry
            .file_name()
            .to_string_lossy()
            .starts_with(DRAFT_PREFIX);
        if is_draft && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            _ = fs::remove_file(entry.path());
        }
    }
}
