//! The links of replication, in Redis's protocol. What commands know of them is in
//! `dispatch/roles/`.
//!
//! | as a primary | as a replica |
//! | --- | --- |
//! | `feeder` serves one replica | `follower` keeps the link up, and applies the stream |
//! | `export` makes its snapshot | `import` loads the primary's snapshot |
//! | `heartbeat` pings, and frees the backlog | `link` is the connection, and the handshake |
//! | `parting` waits for replicas at a stop | |

mod export;
mod feeder;
mod follower;
mod heartbeat;
mod import;
mod link;
mod parting;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::dispatch::Instance;
pub use feeder::{Outlet, feed_replica};
pub use parting::let_replicas_catch_up;

/// Starts the tasks of both roles. Each sleeps until it is needed.
pub fn start(instance: &Arc<Instance>) {
    instance.roles.may_connect.store(true, Relaxed);
    tokio::spawn(heartbeat::run(instance.clone()));
    tokio::spawn(follower::run(instance.clone()));
}
