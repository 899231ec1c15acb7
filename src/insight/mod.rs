//! What the server counts about its own work.

mod counters;

pub use counters::Counters;
