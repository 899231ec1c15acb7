//! What the server counts about its own work.

mod counters;
pub mod process;

pub use counters::Counters;
