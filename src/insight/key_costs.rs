//! What HOTKEYS measures: the keys that take the most time and traffic.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::process::{CpuTime, cpu_time};
use crate::clock::Millis;
use crate::slot::Slot;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub time: Duration,
    /// Of requests and replies.
    pub bytes: u64,
}

impl Cost {
    fn add(&mut self, other: Self) {
        self.time += other.time;
        self.bytes += other.bytes;
    }
}

/// The heaviest keys of a stream, in bounded memory: whenever the table fills, its lighter half
/// goes. A sum is thus never too high, and is exact for a key that has stayed among the heavy ones.
#[derive(Default)]
pub struct Heaviest {
    sums: HashMap<Box<[u8]>, u64>,
    name_bytes: usize,
}

impl Heaviest {
    fn add(&mut self, key: &[u8], weight: u64) {
        const MOST_KEYS: usize = 4096;
        const MOST_BYTES: usize = 4 << 20;
        if let Some(sum) = self.sums.get_mut(key) {
            *sum += weight;
            return;
        }
        if self.sums.len() >= MOST_KEYS || self.name_bytes > MOST_BYTES {
            let mut all = Vec::from_iter(self.sums.drain());
            let half = all.len() / 2;
            all.select_nth_unstable_by_key(half, |(_, sum)| !sum);
            self.sums.extend(all.into_iter().take(half));
            self.name_bytes = self.sums.keys().map(|name| name.len()).sum();
        }
        self.name_bytes += key.len();
        self.sums.insert(key.into(), weight);
    }

    pub fn top(&self, count: usize) -> Vec<(&[u8], u64)> {
        let mut all = Vec::from_iter(self.sums.iter().map(|(name, sum)| (&**name, *sum)));
        all.sort_unstable_by_key(|&(name, sum)| (!sum, name));
        all.truncate(count);
        all
    }
}

/// One measurement, from HOTKEYS START on.
#[derive(Default)]
pub struct Measurement {
    /// In nanoseconds. Each is present if it was asked for.
    pub by_time: Option<Heaviest>,
    pub by_bytes: Option<Heaviest>,
    pub shown_keys: usize,
    /// One command in so many counts towards its keys.
    pub sample_ratio: u32,
    /// None is all.
    pub slots: BTreeSet<u16>,
    pub started_at: Millis,
    pub ends_at: Millis,
    pub all: Cost,
    pub in_slots: Cost,
    pub sampled: Cost,
    /// The time that the measuring itself has taken.
    pub overhead: Duration,
    cpu_at_start: Option<CpuTime>,
    cpu_at_end: Option<CpuTime>,
}

impl Measurement {
    /// The process's time since the start, in user mode and in the system.
    pub fn cpu_time(&self) -> Option<CpuTime> {
        let (start, end) = (self.cpu_at_start?, self.cpu_at_end.or_else(cpu_time)?);
        Some(CpuTime {
            user: end.user - start.user,
            system: end.system - start.system,
        })
    }

    fn add(&mut self, keys: &[&[u8]], cost: Cost) {
        self.all.add(cost);
        let is_selected =
            |key| self.slots.is_empty() || self.slots.contains(&Slot::of(key).number());
        if !keys.first().is_some_and(|key| is_selected(key)) {
            return;
        }
        self.in_slots.add(cost);
        if !rand::random_ratio(1, self.sample_ratio) {
            return;
        }
        self.sampled.add(cost);
        let nanos = cost.time.as_nanos() as u64;
        for (heaviest, total) in [(&mut self.by_time, nanos), (&mut self.by_bytes, cost.bytes)] {
            if let Some(heaviest) = heaviest {
                (keys.iter()).for_each(|key| heaviest.add(key, total / keys.len() as u64));
            }
        }
    }
}

#[derive(Default)]
pub struct KeyCosts {
    is_on: AtomicBool,
    latest: Mutex<Option<Measurement>>,
}

impl KeyCosts {
    /// It stays true past a measurement's end, until the next command is added.
    #[inline]
    pub fn may_be_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    pub fn start(&self, mut measurement: Measurement) {
        measurement.cpu_at_start = cpu_time();
        *self.latest.lock() = Some(measurement);
        self.is_on.store(true, Relaxed);
    }

    /// Uses the latest measurement, with whether it is still under way.
    pub fn with<T>(&self, now: Millis, act: impl FnOnce(&mut Option<Measurement>, bool) -> T) -> T {
        let mut latest = self.latest.lock();
        if let Some(it) = latest.as_mut().filter(|it| it.ends_at <= now)
            && self.is_on.swap(false, Relaxed)
        {
            it.cpu_at_end = cpu_time();
        }
        act(&mut latest, self.may_be_on())
    }

    pub fn is_on(&self, now: Millis) -> bool {
        self.with(now, |_, is_on| is_on)
    }

    /// Returns whether a measurement was under way.
    pub fn stop(&self, now: Millis) -> bool {
        let was_on = self.with(now, |latest, is_on| {
            latest
                .iter_mut()
                .for_each(|it| it.ends_at = it.ends_at.min(now));
            is_on
        });
        was_on && !self.is_on(now)
    }

    /// Shares a command's cost among its keys.
    pub fn add(&self, keys: &[&[u8]], cost: Cost, now: Millis) {
        self.with(now, |latest, is_on| {
            if let Some(measurement) = latest.as_mut().filter(|_| is_on) {
                let started = Instant::now();
                measurement.add(keys, cost);
                measurement.overhead += started.elapsed();
            }
        });
    }
}
