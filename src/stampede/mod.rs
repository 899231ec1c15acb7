//! The plain data of stampede protection: who is loading which key, and the arithmetic of TTLs.

mod lease;
mod table;
mod timing;

pub use lease::{Holder, Lease, Purpose, Token};
pub use table::Leases;
pub use timing::{is_stale, jittered};
