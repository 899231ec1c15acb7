//! A replica's tie to one primary. Each REPLICAOF makes a new one, so whatever is still under way
//! for the last can change nothing that matters.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use super::Position;
use crate::clients::ClientId;
use crate::config::Address;

pub struct Upstream {
    pub address: Address,
    status: Mutex<Status>,
}

#[derive(Default)]
pub struct Status {
    pub stage: LinkStage,
    /// Absent while the data are no copy of any primary's.
    pub position: Option<Position>,
    pub client: Option<ClientId>,
    pub heard_at: Option<Instant>,
    /// When the link was last up, if it has been.
    pub down_since: Option<Instant>,
    pub up_since: Option<Instant>,
    /// How often a link to this primary was begun.
    pub attempts: u64,
    /// What has come of the snapshot that is being sent, and its size if the primary has told it.
    pub snapshot_bytes: (usize, Option<usize>),
    /// Bytes of the stream that have been received, but not applied.
    pub unapplied: u64,
    pub last_error: Option<String>,
    /// The primary has sent GETACK.
    pub owes_ack: bool,
    /// It is set exclusively, so a look under any worker's lock holds until that is let go.
    pub has_ended: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum LinkStage {
    #[default]
    Down,
    Connecting,
    Syncing,
    Up,
}

impl Upstream {
    pub(super) fn new(address: Address, position: Option<Position>) -> Arc<Self> {
        let status = Mutex::new(Status {
            position,
            ..Status::default()
        });
        Arc::new(Self { address, status })
    }

    pub fn status(&self) -> MutexGuard<'_, Status> {
        self.status.lock()
    }

    pub fn is_up(&self) -> bool {
        self.status().stage == LinkStage::Up
    }

    /// Counts bytes of the stream as applied, under the worker's lock that they ran with.
    pub(in crate::dispatch) fn advance(&self, bytes: u64, db: usize) {
        let mut status = self.status();
        status.unapplied = status.unapplied.saturating_sub(bytes);
        if let Some(position) = &mut status.position {
            position.offset = position.offset.saturating_add_unsigned(bytes);
            position.db = db;
        }
    }

    /// Returns how far it has got.
    pub(super) fn end(&self) -> Option<Position> {
        let mut status = self.status();
        status.has_ended = true;
        status.position.clone()
    }
}
