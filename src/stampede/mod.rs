//! The plain data of stampede protection: who is loading which key, and the arithmetic of TTLs.

mod history;
mod lease;
mod table;
mod timed;
mod timing;

pub use history::{DOUBTFUL_TTL, History};
pub use lease::{Holder, Lease, Loader, Purpose, Token};
pub use table::Leases;
pub use timed::Timed;
pub use timing::{is_stale, is_stale_despite_jitter, jittered};
