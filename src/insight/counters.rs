//! One worker's counters. No two workers share one; INFO adds them up.

use std::collections::BTreeMap;
use std::time::Duration;

use super::latency::Latencies;
use crate::acl::Reason;
use crate::clock::Millis;

/// Scripts can make up error codes, so only this many are told apart.
const MAX_ERROR_CODES: usize = 128;
/// As in Redis, an error that does not start with so short a word and a space counts as `ERR`.
const LONGEST_ERROR_CODE: usize = 30;

#[derive(Clone, Copy, Default)]
pub struct CommandCounts {
    pub calls: u64,
    pub time: Duration,
    /// Refused before it ran.
    pub rejected: u64,
    pub failed: u64,
}

impl CommandCounts {
    pub fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        self.time += other.time;
        self.rejected += other.rejected;
        self.failed += other.failed;
    }
}

#[derive(Clone, Copy, Default)]
pub struct StampedeCounts {
    pub leases_granted: u64,
    /// Not granted because leases were at their cap.
    pub leases_refused: u64,
    pub waits: u64,
    pub stale_served: u64,
    pub fills_refused: u64,
}

impl StampedeCounts {
    fn add(&mut self, other: &Self) {
        self.leases_granted += other.leases_granted;
        self.leases_refused += other.leases_refused;
        self.waits += other.waits;
        self.stale_served += other.stale_served;
        self.fills_refused += other.fills_refused;
    }
}

/// What one rule has done.
#[derive(Clone, Copy, Default)]
pub struct RuleCounts {
    /// The plain reads, relative or default TTLs and CACHE.SETs of its keys.
    pub matches: u64,
    /// Reads that got a value by waiting, or an old one during another's load.
    pub loads_saved: u64,
    /// Rounds of `coalesce` that ended with no write.
    pub empty_rounds: u64,
    /// Those of them whose write came later: loads that outlasted `coalesce`.
    pub slow_loads: u64,
    /// Misses that did not wait, as their key's last round was empty.
    pub backed_off: u64,
}

impl RuleCounts {
    pub fn add(&mut self, other: Self) {
        self.matches += other.matches;
        self.loads_saved += other.loads_saved;
        self.empty_rounds += other.empty_rounds;
        self.slow_loads += other.slow_loads;
        self.backed_off += other.backed_off;
    }
}

/// An amount of work.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub commands: u64,
    pub bytes_in: u64,
    pub bytes_out: u64,
}

/// What has gone through sockets, and in how many calls.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub bytes_in: u64,
    pub bytes_out: u64,
    pub reads: u64,
    pub writes: u64,
}

impl Traffic {
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.bytes_in += other.bytes_in;
        self.bytes_out += other.bytes_out;
        self.reads += other.reads;
        self.writes += other.writes;
    }
}

#[derive(Default)]
pub struct Counters {
    /// By the command's place in the table. These two are left out of sums, as they are large.
    pub commands: Vec<CommandCounts>,
    pub latencies: Latencies,
    /// What a sum has in their place.
    added_calls: u64,
    pub errors: u64,
    pub errors_by_code: BTreeMap<String, u64>,
    /// Commands of a log or a primary that failed.
    pub replay_errors: u64,
    pub traffic: Traffic,
    /// How often requests were parsed together, and how many.
    pub pipelines: u64,
    pub pipelined: u64,
    /// What ACL has refused, by [`Reason`].
    pub denials: [u64; Reason::COUNT],
    pub stampede: StampedeCounts,
    /// The keys and hash fields whose expiry no command met first.
    pub swept_keys: u64,
    pub swept_fields: u64,
    pub sweep_time: Duration,
    /// The work of the last whole second, for the `instantaneous_*` fields of INFO.
    pub pace: Load,
    /// The current second, and the work done before it.
    second: i64,
    earlier: Load,
}

impl Counters {
    pub fn load(&self) -> Load {
        Load {
            commands: self.added_calls + self.commands.iter().map(|it| it.calls).sum::<u64>(),
            bytes_in: self.traffic.bytes_in,
            bytes_out: self.traffic.bytes_out,
        }
    }

    /// Keeps `pace` current without a timer. Called before each batch, and before reading it.
    #[inline]
    pub fn keep_pace(&mut self, now: Millis) {
        if now / 1000 > self.second {
            self.start_second(now / 1000);
        }
    }

    #[cold]
    fn start_second(&mut self, second: i64) {
        let load = self.load();
        let since = if second == self.second + 1 {
            self.earlier
        } else {
            load
        };
        self.pace = Load {
            commands: load.commands - since.commands,
            bytes_in: load.bytes_in - since.bytes_in,
            bytes_out: load.bytes_out - since.bytes_out,
        };
        (self.second, self.earlier) = (second, load);
    }

    /// Adds another worker's counts to these.
    pub fn add(&mut self, other: &Self) {
        self.added_calls += other.load().commands;
        for (code, count) in &other.errors_by_code {
            *self.errors_by_code.entry(code.clone()).or_default() += count;
        }
        self.errors += other.errors;
        self.replay_errors += other.replay_errors;
        self.traffic.add(other.traffic);
        self.pipelines += other.pipelines;
        self.pipelined += other.pipelined;
        for (sum, count) in self.denials.iter_mut().zip(other.denials) {
            *sum += count;
        }
        self.stampede.add(&other.stampede);
        self.swept_keys += other.swept_keys;
        self.swept_fields += other.swept_fields;
        self.sweep_time += other.sweep_time;
        self.pace.commands += other.pace.commands;
        self.pace.bytes_in += other.pace.bytes_in;
        self.pace.bytes_out += other.pace.bytes_out;
    }

    #[inline]
    pub fn command(&mut self, id: usize) -> &mut CommandCounts {
        if id >= self.commands.len() {
            self.commands.resize_with(id + 1, CommandCounts::default);
        }
        &mut self.commands[id]
    }

    pub fn count_error(&mut self, message: &str) {
        self.errors += 1;
        let code = match message.split_once(' ') {
            Some((code, _)) if code.len() <= LONGEST_ERROR_CODE => code,
            _ => "ERR",
        };
        if let Some(count) = self.errors_by_code.get_mut(code) {
            *count += 1;
        } else if self.errors_by_code.len() < MAX_ERROR_CODES {
            self.errors_by_code.insert(code.into(), 1);
        }
    }
}
