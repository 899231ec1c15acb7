//! Spreading connections over as few groups as keep up with them.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

const PERIOD: Duration = Duration::from_millis(100);
/// A group that works this percentage of the time makes its clients wait.
const SATURATED: u32 = 90;
/// Two groups merge if together they work less than this.
const MERGED: u32 = 60;
/// A smaller difference between two groups is not worth a move.
const LEAST_GAP: u32 = 30;

/// How busy each group has lately been.
pub struct Loads(Mutex<Vec<Report>>);

#[derive(Clone, Copy)]
struct Report {
    load: u32,
    at: Instant,
}

impl Loads {
    pub fn new(groups: usize, at: Instant) -> Self {
        Self(Mutex::new(vec![Report { load: 0, at }; groups]))
    }

    /// Takes a group's load at the end of a period, and returns to which other group it is to move
    /// what percentage of its connections.
    pub fn report(&self, own: usize, load: u32, at: Instant) -> Option<(usize, u32)> {
        let mut reports = self.0.lock();
        reports[own] = Report { load, at };
        // A group that nothing wakes can't report that it is idle.
        let current = |it: &Report| if at - it.at < 2 * PERIOD { it.load } else { 0 };
        let loads: Vec<_> = reports.iter().map(current).collect();
        let (target, percent) = rebalance(own, &loads)?;
        let moved = load * percent / 100;
        reports[own].load -= moved;
        let load = loads[target] + moved;
        reports[target] = Report { load, at };
        Some((target, percent))
    }
}

pub struct LoadMeter {
    since: Instant,
    worked: Duration,
}

impl LoadMeter {
    pub fn new(now: Instant) -> Self {
        Self {
            since: now,
            worked: Duration::ZERO,
        }
    }

    /// At the end of each period, returns the percentage of it that was work.
    pub fn add_work(&mut self, started: Instant, ended: Instant) -> Option<u32> {
        self.worked += ended - started;
        let period = Some(ended - self.since).filter(|it| *it >= PERIOD)?;
        let load = self.worked.div_duration_f32(period);
        *self = Self::new(ended);
        Some((100.0 * load) as u32)
    }
}

fn rebalance(own: usize, loads: &[u32]) -> Option<(usize, u32)> {
    let load = loads[own];
    if own > 0 && load + loads[0] < MERGED {
        return Some((0, 100));
    }
    let (idlest, least) = loads.iter().enumerate().min_by_key(|(_, load)| **load)?;
    let gap = load - least;
    (load >= SATURATED && gap >= LEAST_GAP).then(|| (idlest, 50 * gap / load))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_splits_when_saturated_and_merges_when_idle() {
        assert_eq!(rebalance(0, &[80, 0, 0]), None);
        assert_eq!(rebalance(0, &[100, 0, 0]), Some((1, 50)));
        assert_eq!(rebalance(1, &[95, 100, 60]), Some((2, 20)));
        assert_eq!(rebalance(0, &[100, 85]), None);
        assert_eq!(rebalance(1, &[50, 50]), None);
        assert_eq!(rebalance(1, &[20, 20]), Some((0, 100)));
        assert_eq!(rebalance(0, &[100]), None);
    }

    #[test]
    fn a_group_that_has_gone_quiet_takes_connections_again() {
        let start = Instant::now();
        let (loads, at) = (Loads::new(2, start), |it| start + Duration::from_millis(it));
        assert_eq!(loads.report(0, 100, at(100)), Some((1, 50)));
        assert_eq!(loads.report(1, 95, at(200)), Some((0, 23)));
        assert_eq!(loads.report(0, 100, at(250)), None);
        assert_eq!(loads.report(0, 100, at(5000)), Some((1, 50)));
    }

    #[test]
    fn load_is_the_share_of_a_period_that_was_work() {
        let start = Instant::now();
        let (mut meter, at) = (LoadMeter::new(start), |it| {
            start + Duration::from_millis(it)
        });
        assert_eq!(meter.add_work(at(0), at(25)), None);
        assert_eq!(meter.add_work(at(100), at(200)), Some(62));
        assert_eq!(meter.add_work(at(200), at(210)), None);
    }
}
