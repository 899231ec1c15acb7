//! Redis's RDB format: snapshot files, and the payloads of DUMP and FUNCTION DUMP.
//!
//! Reading trusts nothing. Values are rebuilt element by element through their types' own methods,
//! so no input can break an invariant, and no length is believed beyond the bytes that are left.

mod decode;
mod encode;
mod format;
mod packed;
pub mod payload;
mod sink;
mod source;
mod stream;

use std::io;

/// Why bytes could not be read as RDB.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it is damaged: {0}")]
    Damaged(&'static str),
    #[error("it is damaged: it ends too soon")]
    Truncated,
    #[error("it is damaged: the checksum does not match")]
    Checksum,
    #[error("it has RDB version {0}, which cachesrv cannot read")]
    Version(u16),
    #[error("it holds {0}, which cachesrv does not have")]
    Unsupported(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

type Result<T = (), E = Fault> = std::result::Result<T, E>;

fn ensure(holds: bool, otherwise: &'static str) -> Result {
    holds.then_some(()).ok_or(Fault::Damaged(otherwise))
}
