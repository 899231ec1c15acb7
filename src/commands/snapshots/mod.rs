//! Snapshots.

mod dump;
