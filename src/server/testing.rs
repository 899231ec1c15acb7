//! What a test can do to its server: move the clock, add faults, restart it.

use std::sync::atomic::AtomicBool;
use std::sync::mpsc;
use std::time::Duration;

use super::{Server, StartError, Urgency};
use crate::dispatch::Instance;
use crate::engine::{Db, Exclusive};
use crate::fault::{Fault, FaultId, FaultStatus, InvalidFault};

impl Server {
    /// Moves the server's clock forward. TTLs, leases and TIME follow it, and whatever falls due
    /// has expired when this returns.
    pub fn advance_clock(&self, by: Duration) {
        let millis = by.as_millis().try_into().unwrap_or(i64::MAX);
        self.exclusively(move |_, db, exclusive| db.advance_clock(millis, exclusive));
        self.instance.engine.alarm.ring();
        self.instance.snapshots.changed.notify_one();
    }

    /// Stops the server's clock, so that only [`Self::advance_clock`] moves it.
    pub fn freeze_clock(&self) {
        self.instance.engine.clock.freeze();
    }

    /// Makes the requests that match go wrong, unless an older fault hits them first.
    pub fn add_fault(&self, fault: Fault) -> Result<FaultId, InvalidFault> {
        self.exclusively(|instance, _, exclusive| instance.faults.add(fault, exclusive))
            .unwrap_or_else(|| Err(InvalidFault("the server has stopped".into())))
    }

    /// The faults, oldest first, with how often each has fired.
    pub fn faults(&self) -> Vec<FaultStatus> {
        self.instance.faults.list()
    }

    /// Returns whether the server had this fault. The requests that it delays run at once.
    pub fn remove_fault(&self, id: FaultId) -> bool {
        self.remove_faults(move |it| it == id)
    }

    /// Removes all faults.
    pub fn clear_faults(&self) {
        self.remove_faults(|_| true);
    }

    /// Starts the random numbers of [`Fault::rate`] afresh. A new server has the seed 0.
    pub fn seed_faults(&self, seed: u64) {
        self.instance.faults.seed(seed);
    }

    /// Stops the server, and starts it on the same ports with the settings that it first had.
    ///
    /// Its connections and faults are gone, and so are its data unless it keeps files. A frozen
    /// clock stays frozen, and no clock goes back.
    pub fn restart(&mut self) -> Result<(), StartError> {
        self.instance.stop(Urgency::Bounded);
        self.wait();
        let config = self.config_at_start.clone();
        let next = Self::launch(config, self.has_file, &AtomicBool::new(false))?;
        let clock = &self.instance.engine.clock;
        if clock.is_frozen() {
            next.freeze_clock();
        }
        if let Ok(lead) = u64::try_from(clock.now() - next.instance.engine.clock.now()) {
            next.advance_clock(Duration::from_millis(lead));
        }
        *self = next;
        Ok(())
    }

    fn remove_faults(&self, is_chosen: impl Fn(FaultId) -> bool + Send + 'static) -> bool {
        self.exclusively(|instance, db, exclusive| instance.faults.remove(is_chosen, db, exclusive))
            .unwrap_or(false)
    }

    /// Runs `act` while no command does, and returns its result unless the server has stopped.
    pub(super) fn exclusively<R: Send + 'static>(
        &self,
        act: impl FnOnce(&Instance, &mut Db, Exclusive) -> R + Send + 'static,
    ) -> Option<R> {
        let instance = self.instance.clone();
        // The caller may be async, and then it may not block on a runtime.
        let (finished, wait) = mpsc::channel();
        self.runtime.spawn(async move {
            let engine = &instance.engine;
            let outcome = engine.exclusively(|db, exclusive| act(&instance, db, exclusive));
            _ = finished.send(outcome.await);
        });
        wait.recv().ok()
    }
}
