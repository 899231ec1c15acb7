//! A server's faults, and the choice of the one that hits a request.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::args::{Arg, Args};
use crate::dispatch::{Command, Flags};
use crate::engine::{Db, Exclusive};
use crate::fault::{Effect, Fault, FaultId, FaultStatus, InvalidFault};

const LONGEST_DELAY: Duration = Duration::from_secs(24 * 60 * 60);

/// They come and go exclusively, so that no batch is under way with the old answer.
pub struct Faults {
    has_any: AtomicBool,
    state: Mutex<State>,
}

struct State {
    /// Oldest first.
    faults: Vec<FaultStatus>,
    last_id: u64,
    /// Gives the same numbers for a seed on every platform.
    dice: Xoshiro256PlusPlus,
}

impl Default for Faults {
    fn default() -> Self {
        Self {
            has_any: false.into(),
            state: Mutex::new(State {
                faults: Vec::new(),
                last_id: 0,
                dice: SeedableRng::seed_from_u64(0),
            }),
        }
    }
}

impl Faults {
    #[inline]
    pub fn has_any(&self) -> bool {
        self.has_any.load(Relaxed)
    }

    pub fn add(&self, fault: Fault, _: Exclusive) -> Result<FaultId, InvalidFault> {
        fault.check().map_err(InvalidFault)?;
        let mut state = self.state.lock();
        state.last_id += 1;
        let (id, fired) = (FaultId(state.last_id), 0);
        state.faults.push(FaultStatus { id, fault, fired });
        self.has_any.store(true, Relaxed);
        Ok(id)
    }

    /// Removes the faults that `is_chosen` picks, and lets the requests run that they delay.
    /// Returns whether there were any.
    pub fn remove(&self, is_chosen: impl Fn(FaultId) -> bool, db: &Db, _: Exclusive) -> bool {
        let faults = &mut self.state.lock().faults;
        let removed = faults.extract_if(.., |it| is_chosen(it.id)).count();
        self.has_any.store(!faults.is_empty(), Relaxed);
        // Those that still have a reason to wait do so again.
        db.engine.blocked.resume_paused();
        removed > 0
    }

    pub fn list(&self) -> Vec<FaultStatus> {
        self.state.lock().faults.clone()
    }

    pub fn seed(&self, seed: u64) {
        self.state.lock().dice = SeedableRng::seed_from_u64(seed);
    }

    pub(super) fn contains(&self, id: FaultId) -> bool {
        self.state.lock().faults.iter().any(|it| it.id == id)
    }

    /// The first fault that hits a request, which is counted.
    pub(super) fn draw(&self, command: &Command, args: Args) -> Option<FaultStatus> {
        let State { faults, dice, .. } = &mut *self.state.lock();
        let hit = faults.iter_mut().find(|FaultStatus { fault, fired, .. }| {
            fault.times.is_none_or(|times| *fired < times)
                && fault.covers_command(command)
                && (fault.key.is_none() || command.keys(args).any(|key| fault.covers_key(key)))
                && (fault.rate).is_none_or(|rate| dice.random_ratio(rate.into(), 100))
        })?;
        hit.fired += 1;
        Some(hit.clone())
    }
}

impl Fault {
    fn covers_command(&self, command: &Command) -> bool {
        let is_meant = match &self.command {
            Some(name) => command.goes_by(name),
            None => command.is_app_traffic(),
        };
        is_meant && (self.effect != Effect::Miss || command.can_miss())
    }

    /// One that could never fire is refused, or a test would pass without it.
    fn check(&self) -> Result<(), String> {
        let complaint = match &self.effect {
            Effect::Delay(time) if *time > LONGEST_DELAY => "DELAY can be a day at most",
            Effect::Error(text) if text.is_empty() => "ERROR needs a text",
            _ if self.rate > Some(100) => "RATE takes a whole percentage, from 0 to 100",
            _ if self.times == Some(0) => "TIMES takes a whole number, 1 or more",
            _ => return (self.command.as_ref()).map_or(Ok(()), |name| self.check_command(name)),
        };
        Err(complaint.into())
    }

    fn check_command(&self, name: &str) -> Result<(), String> {
        let rows = Vec::from_iter(Command::all().iter().filter(|it| it.goes_by(name)));
        let any = |holds: fn(&Command) -> bool| rows.iter().copied().any(holds);
        let complaint = match self.effect {
            _ if rows.is_empty() => "is not a command",
            _ if any(|it| it.is(Flags::NO_FAULT)) => "is never hit by a fault",
            Effect::Miss if !any(Command::can_miss) => "is not a read that MISS applies to",
            Effect::Error(_) if any(|it| it.is(Flags::OPENS_QUEUE)) => {
                "can't fail alone, as the commands after it would run one by one. Name EXEC"
            }
            _ if self.key.is_some() && !any(Command::has_keys) => "has no key for KEY to match",
            _ => return Ok(()),
        };
        Err(format!("'{}' {complaint}", name.as_bytes().shown()))
    }
}

impl Command {
    /// A command's name also stands for its subcommands.
    fn goes_by(&self, name: &str) -> bool {
        self.name == name || self.top_name() == name
    }

    fn has_keys(&self) -> bool {
        !self.key_specs.is_empty()
    }

    /// Whether an app sends it in the course of its work. What sets up a connection is left out:
    /// a handshake would use up TIMES, and clients ignore some of its errors.
    fn is_app_traffic(&self) -> bool {
        let on_data = Flags::READONLY | Flags::MAY_WRITE | Flags::RUNS_QUEUE | Flags::RUNS_SCRIPT;
        !self.is(Flags::ADMIN)
            && (self.has_keys() || self.is(on_data | Flags::PUBSUB | Flags::HEALTH_CHECK))
    }

    /// Whether it can take a key for absent and do no harm. INCR, for one, would start again at 1.
    fn can_miss(&self) -> bool {
        let only_reads = self.is(Flags::READONLY) && !self.is(Flags::RUNS_SCRIPT | Flags::BLOCKING);
        self.is(Flags::MAY_MISS) || (only_reads && self.has_keys())
    }
}
