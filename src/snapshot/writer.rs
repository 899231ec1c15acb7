//! Writing a snapshot file, so that a crash at any point leaves the old one or the new one.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crc::{Digest, Table};

use super::format::{CHECKSUM, Version, opcode};
use super::sink::Sink;
use crate::clock::Millis;
use crate::config::{Config, Policy, Ranking};
use crate::keyspace::{Entry, Meter};
use crate::values::Value;

const DRAFT_PREFIX: &str = "temp-cachesrv-";
const BUFFER: usize = 64 * 1024;
/// Syncing as it goes keeps unwritten pages from piling up.
const SYNC_EVERY: usize = 32 << 20;
/// A string up to this long is written in one piece, and so can be compressed.
const WHOLE_STRING: usize = 1 << 20;

/// Dropped before [`Self::finish`], it leaves nothing behind.
pub struct FileWriter {
    file: File,
    draft: PathBuf,
    sink: Sink,
    checksum: Option<Digest<'static, u64, Table<16>>>,
    unsynced: usize,
    db: Option<usize>,
    now: Millis,
    /// Present under the policies for which Redis saves each key's usage.
    meter: Option<Meter>,
}

impl FileWriter {
    /// `now` is the snapshot's moment. Keys that had expired by then are left out.
    pub fn create(config: &Config, now: Millis) -> io::Result<Self> {
        let draft = new_draft_path(&config.dir);
        let file = File::create_new(&draft)?;
        // It marks the draft as alive. A file system without locks only misses the tidying.
        _ = file.try_lock();

        let mut sink = Sink::new(config.rdbcompression);
        sink.raw(&header(sink.version));
        let created = (now / 1000).to_string();
        for (name, value) in [
            ("cachesrv-ver", env!("CARGO_PKG_VERSION")),
            ("ctime", &created),
        ] {
            sink.byte(opcode::PROPERTY);
            sink.string(name.as_bytes());
            sink.string(value.as_bytes());
        }
        let saves_usage = matches!(
            config.maxmemory_policy,
            Policy::AllKeys(Ranking::Lru | Ranking::Lfu)
                | Policy::Volatile(Ranking::Lru | Ranking::Lfu)
        );
        Ok(Self {
            file,
            draft,
            sink,
            checksum: config.rdbchecksum.then(|| CHECKSUM.digest()),
            unsynced: 0,
            db: None,
            now,
            meter: saves_usage.then(|| Meter::new(config, now, 0)),
        })
    }

    pub fn add_library(&mut self, source: &[u8]) {
        self.sink.library(source);
    }

    /// Buffers the part of an entry that starts at `position`, which is 0 for the first, and
    /// returns where the next one starts. It does no I/O, so a lock may be held.
    pub fn add(&mut self, db: usize, entry: &Entry, position: usize) -> Option<usize> {
        if position == 0 {
            if entry.is_expired(self.now) {
                return None;
            }
            self.introduce(db, entry);
        }
        match entry.value() {
            Some(Value::String(text)) if text.len() <= WHOLE_STRING => self.sink.string(text),
            Some(value) => return self.sink.part(value, position),
            None => self.sink.value(entry),
        }
        None
    }

    pub fn write_if_full(&mut self) -> io::Result<()> {
        if self.sink.bytes.len() < BUFFER {
            return Ok(());
        }
        self.write()
    }

    /// Puts the file in place of `path`, for good.
    pub fn finish(mut self, path: &Path) -> io::Result<()> {
        self.sink.byte(opcode::END);
        self.write()?;
        // Only now is it known which version the data needs.
        if self.sink.version != Version::REDIS_5 {
            self.file.write_all_at(&header(self.sink.version), 0)?;
            if self.checksum.is_some() {
                self.checksum = Some(checksum_of(&self.draft)?);
            }
        }
        let checksum = self.checksum.take().map_or(0, |it| it.finalize());
        self.file.write_all(&checksum.to_le_bytes())?;
        self.file.sync_all()?;
        fs::rename(&self.draft, path)?;
        match File::open(self.draft.with_file_name("."))?.sync_all() {
            // Some file systems cannot sync a folder.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(()),
            outcome => outcome,
        }
    }

    /// Writes all that comes before an entry's value.
    fn introduce(&mut self, db: usize, entry: &Entry) {
        let sink = &mut self.sink;
        if self.db.replace(db) != Some(db) {
            sink.byte(opcode::DATABASE);
            sink.count(db);
        }
        if let Some(deadline) = entry.deadline() {
            sink.byte(opcode::DEADLINE);
            sink.time(deadline);
        }
        if let Some(idle) = self.meter.and_then(|it| it.idle_time(entry.usage())) {
            sink.byte(opcode::IDLE_SECONDS);
            sink.number(idle.unsigned_abs() / 1000);
        }
        if let Some(frequency) = self.meter.and_then(|it| it.frequency(entry.usage())) {
            sink.raw(&[opcode::FREQUENCY, frequency as u8]);
        }
        sink.layout_of(entry);
        sink.string(entry.key());
    }

    fn write(&mut self) -> io::Result<()> {
        let bytes = &mut self.sink.bytes;
        if let Some(checksum) = &mut self.checksum {
            checksum.update(bytes);
        }
        self.file.write_all(bytes)?;
        self.unsynced += bytes.len();
        bytes.clear();
        if self.unsynced >= SYNC_EVERY {
            self.unsynced = 0;
            self.file.sync_data()?;
        }
        Ok(())
    }
}

impl Drop for FileWriter {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.draft);
    }
}

/// Finds out whether a snapshot could be begun in a folder, by trying.
pub fn check_writable(dir: &Path) -> io::Result<()> {
    let draft = new_draft_path(dir);
    File::create_new(&draft)?;
    // Another server that is starting there may have tidied it away already.
    _ = fs::remove_file(draft);
    Ok(())
}

fn new_draft_path(dir: &Path) -> PathBuf {
    dir.join(format!("{DRAFT_PREFIX}{:016x}.rdb", rand::random::<u64>()))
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

fn header(version: Version) -> Vec<u8> {
    format!("REDIS{:04}", version.0).into()
}

fn checksum_of(path: &Path) -> io::Result<Digest<'static, u64, Table<16>>> {
    let mut file = BufReader::with_capacity(BUFFER, File::open(path)?);
    let mut checksum = CHECKSUM.digest();
    while let bytes @ [_, ..] = file.fill_buf()? {
        checksum.update(bytes);
        let len = bytes.len();
        file.consume(len);
    }
    Ok(checksum)
}
