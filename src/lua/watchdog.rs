//! A script that has run too long, as other clients see it. A short script never comes here.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::vm::ProgramType;
use crate::error::{Error, Result};

/// A server that is stopping lets a script run this long, so that ordinary ones end whole.
const GRACE: Duration = Duration::from_secs(5);
/// Ample time for a new thread to take over a worker's tasks.
const TAKEOVER: Duration = Duration::from_millis(500);
const NOT_STOPPING: u8 = 0;

const UNKILLABLE: &str = "UNKILLABLE Sorry the script already executed write commands against the \
    dataset. You can either wait the script termination or kill the server in a hard way using \
    the SHUTDOWN NOSAVE command.";

/// How long a stop waits for a script, and whether a failed save calls it off.
#[derive(Clone, Copy)]
pub enum Urgency {
    /// A script that has written runs to its end if a snapshot is to follow. If that snapshot
    /// fails, the server goes on.
    Patient = 1,
    /// Any script ends once it has run too long.
    Bounded,
    /// Any script ends now.
    Immediate,
}

#[derive(Default)]
pub struct Watchdog {
    /// Its lock also decides between a kill and the script's first write.
    overdue: watch::Sender<Option<Overdue>>,
    /// The greatest [`Urgency`] with which the server has been asked to stop.
    urgency: AtomicU8,
}

pub struct Overdue {
    pub kind: ProgramType,
    pub name: String,
    pub command: Vec<Box<[u8]>>,
    pub started: Instant,
    pub fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Killable,
    HasWritten,
    Killed,
}

impl ProgramType {
    pub fn busy_error(self) -> Error {
        let killer = match self {
            Self::Script => "SCRIPT",
            Self::Function => "FUNCTION",
        };
        Error::coded(format!(
            "BUSY Redis is busy running a script. You can only call {killer} KILL or SHUTDOWN \
             NOSAVE."
        ))
    }
}

impl Watchdog {
    /// Waits until a script is overdue. One that has been killed is about to end, and is not.
    pub async fn busy(&self) {
        let is_busy = |it: &Option<Overdue>| it.as_ref().is_some_and(|it| it.fate != Fate::Killed);
        _ = self.overdue.subscribe().wait_for(is_busy).await;
    }

    /// Changes whenever a script becomes overdue, and when that script ends.
    pub fn subscribe(&self) -> watch::Receiver<Option<Overdue>> {
        self.overdue.subscribe()
    }

    /// What clients are told meanwhile.
    pub fn busy_error(&self) -> Error {
        let kind = self.overdue().as_ref().map(|overdue| overdue.kind);
        kind.unwrap_or(ProgramType::Script).busy_error()
    }

    /// Ends a script that would keep the server from stopping, as soon as `urgency` allows.
    pub fn stop(&self, urgency: Urgency) {
        self.urgency.fetch_max(urgency as u8, Relaxed);
    }

    /// Calls off a patient stop, and returns false if it has become more urgent than that.
    pub fn resume(&self) -> bool {
        let patient = Urgency::Patient as u8;
        (self
            .urgency
            .compare_exchange(patient, NOT_STOPPING, Relaxed, Relaxed))
        .is_ok()
    }

    pub fn is_stopping(&self) -> bool {
        self.urgency.load(Relaxed) != NOT_STOPPING
    }

    /// Whether the running script must end for the server to stop.
    #[cold]
    pub fn must_end(&self, elapsed: Duration, holds_up_snapshot: bool) -> bool {
        let urgency = self.urgency.load(Relaxed);
        let is_late = elapsed > GRACE || self.overdue().is_some();
        urgency >= Urgency::Immediate as u8
            || (is_late && (urgency >= Urgency::Bounded as u8 || !holds_up_snapshot))
    }

    pub fn overdue(&self) -> watch::Ref<'_, Option<Overdue>> {
        self.overdue.borrow()
    }

    pub fn kill(&self, kind: ProgramType) -> Result {
        let running = self.overdue().as_ref().map(|overdue| overdue.kind);
        if let Some(running) = running.filter(|running| *running != kind) {
            return Err(running.busy_error());
        }
        match self.decide(Fate::Killed) {
            Some(Fate::Killed) => Ok(()),
            Some(_) => Err(Error::coded(UNKILLABLE)),
            None => Err(Error::coded("NOTBUSY No scripts in execution right now.")),
        }
    }

    /// Settles the overdue script's fate if it is still open, and returns it.
    pub fn decide(&self, fate: Fate) -> Option<Fate> {
        let mut decided = None;
        self.overdue.send_if_modified(|overdue| {
            if let Some(overdue) = overdue {
                if overdue.fate == Fate::Killable {
                    overdue.fate = fate;
                }
                decided = Some(overdue.fate);
            }
            false
        });
        decided
    }

    /// Called on the script's thread, which goes on running it.
    pub fn raise(&self, overdue: Overdue) {
        self.overdue.send_replace(Some(overdue));
        // Lua 5.1 cannot yield from a hook, so this worker's other tasks move to another thread.
        // tokio would take them back if the closure ended before any thread was serving.
        tokio::task::block_in_place(|| {
            let (has_run, wait) = mpsc::channel::<()>();
            tokio::spawn(async move { drop(has_run) });
            // A runtime that is shutting down starts no thread.
            while wait.recv_timeout(TAKEOVER) == Err(Timeout) && !self.is_stopping() {}
        });
    }

    pub fn lower(&self) {
        self.overdue.send_replace(None);
    }
}
