//! Redis's RDB format: snapshots, over `Read` and `Write`, and the payloads of DUMP and
//! FUNCTION DUMP. Files and folders are the business of `persistence/`.
//!
//! Reading trusts nothing. Values are rebuilt element by element through their types' own methods,
//! so no input can break an invariant, and a stated length takes no more memory than the input can
//! fill.

mod decode;
mod encode;
mod format;
mod modules;
mod packed;
pub mod payload;
mod reader;
mod sink;
mod source;
mod stream;
#[cfg(test)]
mod tests;
mod writer;

use std::io;

use crate::legible;
pub use reader::{Record, SavedKey, ensure_end, read};
pub use writer::Writer;

/// Why bytes could not be read as RDB.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it is not an RDB file")]
    NotRdb,
    #[error("it is damaged: {0}")]
    Damaged(&'static str),
    #[error("it is damaged: it ends too soon")]
    Truncated,
    #[error("it is damaged: the checksum does not match")]
    Checksum,
    #[error("it has RDB version {0}, which is too old: load it in Redis and SAVE it again")]
    TooOld(u16),
    #[error("it has RDB version {0}, which is too new for this cachesrv")]
    TooNew(u16),
    #[error("it holds {0}, which cachesrv does not have")]
    Unsupported(String),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0} (at the key \"{1}\")")]
    InKey(Box<Fault>, String),
}

impl Fault {
    pub fn in_key(self, key: &[u8]) -> Self {
        const LONGEST: usize = 128;
        let shown = legible::escaped(legible::start_of(key, LONGEST), &[]);
        Self::InKey(self.into(), shown)
    }
}

type Result<T = (), E = Fault> = std::result::Result<T, E>;

#[inline]
fn ensure(holds: bool, otherwise: &'static str) -> Result {
    match holds {
        true => Ok(()),
        false => Err(Fault::Damaged(otherwise)),
    }
}
