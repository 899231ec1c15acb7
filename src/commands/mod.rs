//! The commands: a file or folder for each family, with each row beside its handler.

mod elements;
#[cfg(test)]
mod reference;
mod renames;

mod bitmaps;
mod client;
mod cluster;
mod config;
mod connection;
mod debug;
pub mod doctor;
mod expiry;
mod geo;
mod hashes;
mod hyperloglog;
mod keys;
mod lists;
mod log;
mod pubsub;
mod replication;
mod scripting;
mod server;
mod sets;
mod snapshots;
mod sort;
mod sorted_sets;
mod stampede;
mod streams;
mod strings;
mod transactions;

pub use renames::check_renames;
pub use server::statistics;

/// What every family needs.
mod prelude {
    pub use crate::args::{Arg, Args, Options};
    pub use crate::dispatch::Context;
    pub(crate) use crate::dispatch::{categories, command};
    pub use crate::engine::{Db, Exclusive};
    pub use crate::error::{Error, Result};
    pub use crate::keyspace::Event;
    pub use crate::resp::Reply;
}
