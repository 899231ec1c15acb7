//! A connection's side of client-side caching. The tables are in `engine/tracking.rs`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Command, Context, Flags};
use crate::clients::{Tracker, registration_size};

pub struct Tracking {
    pub tracker: Arc<Tracker>,
    pub choice: Choice,
    /// Whether CLIENT CACHING has reversed `choice` for the next command.
    pub is_reversed: bool,
    pub prefixes: BTreeSet<Box<[u8]>>,
}

impl Tracking {
    /// The tracker, if the running command's reads are to be remembered.
    pub fn tracker_of_reads(&self) -> Option<&Arc<Tracker>> {
        let is_chosen = (self.choice == Choice::OptIn) == self.is_reversed;
        (is_chosen && !self.tracker.is_broadcast).then_some(&self.tracker)
    }

    /// The memory of its prefixes.
    pub fn size(&self) -> usize {
        self.prefixes.iter().map(|it| registration_size(it)).sum()
    }
}

/// Which reads are tracked.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    All,
    OptIn,
    OptOut,
}

impl Context<'_> {
    /// No shard may be held.
    pub(super) fn end_tracked_request(&mut self, command: Option<&Command>) {
        /// Bounds the pause after a lowered limit. The background goes on from there.
        const MOST_TRIMMED: usize = 256;
        let Some(tracking) = &mut self.session.modes.tracking else {
            return;
        };
        // CLIENT CACHING holds for a whole transaction, and outlasts other CLIENT commands.
        tracking.is_reversed &= self.session.transaction.is_some()
            || command.is_some_and(|it| it.is(Flags::KEEPS_CACHING));
        if !self.is_busy && self.db.trim_tracking(MOST_TRIMMED) {
            self.db.engine.alarm.ring();
        }
    }

    pub fn stop_tracking(&mut self) {
        if let Some(tracking) = self.session.modes.tracking.take() {
            self.db.stop_tracking(&tracking.tracker);
            self.collect_messages();
        }
    }
}
