//! A request's way from a connection's input to its handler and back.
//!
//! | step | file |
//! | --- | --- |
//! | a connection's buffers, and the worker lock that it runs under | `connection` |
//! | parsing a window of requests, finding their rows and keys | `batch`, `window`, `names`, `table` |
//! | deciding whether a request may run | `admission`, `permissions`, `declared_flags` |
//! | locking its shards, calling its handler, committing | `execute` |
//!
//! Rows register themselves with [`command!`], so nothing here knows a command by name.

mod admission;
mod batch;
mod buffers;
mod connection;
mod context;
mod declared_flags;
mod description;
mod durability;
mod execute;
mod faults;
mod flags;
mod instance;
pub mod key_specs;
mod login;
mod modes;
mod monitoring;
mod names;
mod pause;
mod permissions;
mod read_ahead;
mod replay;
pub mod roles;
mod row;
mod script;
mod session;
mod slicing;
mod slots;
mod subscriptions;
mod table;
mod tailing;
mod tracking;
mod transaction;
mod window;

pub use buffers::READ_TOGETHER;
pub use connection::{Connection, LoneRequest};
pub use context::Context;
pub use durability::Hold;
pub use faults::Faults;
pub(crate) use flags::categories;
pub use flags::{Categories, Flags, Group};
pub use instance::Instance;
pub use modes::Replies;
pub use names::{BadRename, CommandNames};
pub use pause::Pause;
pub use replay::{Replayer, Source};
pub(crate) use row::command;
pub use row::{Command, ExclusiveHandler};
pub use script::{ScriptCall, ScriptMode};
pub use tailing::may_tail;
pub use tracking::{Choice, Tracking};
pub use transaction::Transaction;
