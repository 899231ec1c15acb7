//! The settings of the append-only log.

use std::path::PathBuf;

use super::{Config, MB};

#[derive(Clone)]
pub struct LogSettings {
    pub is_on: bool,
    pub fsync: Fsync,
    pub dirname: PathBuf,
    pub filename: PathBuf,
    pub loads_truncated: bool,
    /// 0 is never.
    pub rewrite_percentage: u32,
    pub rewrite_min_size: usize,
    /// No setting: a log that the start passed over, although it is newer than the snapshot.
    pub ignored: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fsync {
    Always,
    #[default]
    EverySecond,
    Never,
}

impl Default for LogSettings {
    fn default() -> Self {
        Self {
            is_on: false,
            fsync: Fsync::default(),
            dirname: "appendonlydir".into(),
            filename: "appendonly.aof".into(),
            loads_truncated: true,
            rewrite_percentage: 100,
            rewrite_min_size: 64 * MB,
            ignored: None,
        }
    }
}

impl Config {
    pub fn log_folder(&self) -> PathBuf {
        self.dir.join(&self.log.dirname)
    }

    /// Where Redis 6.2 and older keep the whole log.
    pub fn single_log_path(&self) -> PathBuf {
        self.dir.join(&self.log.filename)
    }
}
