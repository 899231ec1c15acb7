//! What the server counts about its own work.

mod counters;
pub mod process;
mod slow_log;

pub use counters::Counters;
pub use slow_log::{SlowCommand, SlowLog, abridge};
