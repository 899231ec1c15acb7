//! A file that the feed is appended to.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use crate::engine::{Cursor, Offset};

const CHUNK: usize = 128 * 1024;

pub struct Increment {
    pub file: Arc<File>,
    /// That of all the log's files together.
    pub log_size: u64,
    cursor: Cursor,
    /// Read from the feed, but not yet taken by the file.
    unwritten: Vec<u8>,
}

/// Opens a file to append to, which no other server may be appending to.
pub fn open_for_append(path: &Path) -> io::Result<File> {
    let file = File::options().append(true).create(true).open(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(io::Error::other(
            "another server is using it; give each its own 'dir' or 'appenddirname'",
        )),
        // Some file systems have no locks.
        _ => Ok(file),
    }
}

impl Increment {
    pub fn new(file: File, log_size: u64, cursor: Cursor) -> Self {
        Self {
            file: Arc::new(file),
            log_size,
            cursor,
            unwritten: Vec::new(),
        }
    }

    pub fn written(&self) -> Offset {
        self.cursor.offset() - self.unwritten.len() as u64
    }

    /// After an error the file ends as if cut off by a crash, and the next call goes on from there.
    pub fn write_up_to(&mut self, end: Offset) -> io::Result<()> {
        while self.written() < end {
            if self.unwritten.is_empty() {
                self.cursor.read(&mut self.unwritten, CHUNK);
            }
            match (&*self.file).write(&self.unwritten) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(len) => {
                    self.unwritten.drain(..len);
                    self.log_size += len as u64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
