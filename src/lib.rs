//! A cache server that speaks Redis's protocol.
//!
//! As a library it gives each test a private server, with a clock that the test can move:
//!
//! ```
//! use std::time::Duration;
//! use redis::Commands;
//!
//! let server = cachesrv::Server::start()?;
//! let mut cache = redis::Client::open(server.url())?.get_connection()?;
//!
//! let () = cache.set_ex("greeting", "hello", 600)?;
//! server.advance_clock(Duration::from_secs(601));
//! assert_eq!(cache.get("greeting"), Ok(None::<String>));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod acl;
mod args;
#[doc(hidden)]
pub mod cli;
mod clients;
mod clock;
mod commands;
mod compression;
mod config;
mod dial;
mod dispatch;
mod engine;
mod error;
mod fault;
mod glob;
mod heap;
mod http;
mod insight;
mod keyspace;
mod legible;
mod lua;
mod missing;
mod number;
mod packing;
mod persistence;
mod pubsub;
mod rdb;
mod replication;
mod resp;
mod server;
mod slot;
mod stampede;
mod values;
mod version;
mod words;

pub use fault::{Fault, FaultId, FaultStatus, InvalidFault};
#[doc(hidden)]
pub use server::offline;
pub use server::{Server, StartError};
