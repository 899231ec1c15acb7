//! The command table, dispatch, and a file or folder for each family of commands.

mod args;
mod batch;
mod context;
mod dispatch;
mod elements;
mod error;
mod instance;
mod modes;
#[cfg(test)]
mod reference;
mod session;
mod table;

mod bitmaps;
mod client;
mod config;
mod connection;
mod doctor;
mod expiry;
mod geo;
mod hashes;
mod hyperloglog;
mod keys;
mod lists;
mod pubsub;
mod scripting;
mod server;
mod sets;
pub mod snapshots;
mod sort;
mod sorted_sets;
mod stampede;
mod streams;
mod strings;
mod transactions;
mod window;

use args::{Arg, Args};
pub use batch::Stop;
pub use context::Context;
use error::{Error, Result};
pub use instance::{Instance, Urgency};
pub use server::statistics;
pub use session::Session;

/// What every family needs.
mod prelude {
    pub use super::args::{Arg, Args, Options};
    pub use super::context::Context;
    pub use super::error::{Error, Result};
    pub(crate) use super::table::command;
    pub use crate::engine::Db;
    pub use crate::keyspace::Event;
    pub use crate::resp::Reply;
}
