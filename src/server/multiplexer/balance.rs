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
/// Work is timed by the wall clock. If less than this percentage of it was spent on a core, the
/// groups have had to wait for one, and so would another.
const ON_CORE: u32 = 95;

/// How busy each group has lately been.
pub struct Loads(Mutex<Vec<Report>>);

#[derive(Clone, Copy)]
pub struct Moment {
    pub wall: Instant,
    /// The CPU time of the whole process so far.
    pub cpu: Duration,
}

impl Moment {
    pub fn now(cpu_clock: fn() -> Duration) -> Self {
        let (wall, cpu) = (Instant::now(), cpu_clock());
        Self { wall, cpu }
    }
}

#[derive(Clone, Copy)]
struct Report {
    load: u32,
    at: Moment,
}

impl Loads {
    pub fn new(groups: usize, at: Moment) -> Self {
        Self(Mutex::new(vec![Report { load: 0, at }; groups]))
    }

    /// Takes a group's load at the end of a period, and returns to which other group it is to move
    /// what percentage of its connections.
    pub fn report(&self, own: usize, load: u32, at: Moment) -> Option<(usize, u32)> {
        let mut reports = self.0.lock();
        let since = std::mem::replace(&mut reports[own], Report { load, at }).at;
        let cpu = percentage(at.cpu.saturating_sub(since.cpu), at.wall - since.wall);
        // A group that nothing wakes can't report that it is idle.
        let is_current = |it: &Report| at.wall - it.at.wall < 2 * PERIOD;
        let current = |it: &Report| if is_current(it) { it.load } else { 0 };
        let loads: Vec<_> = reports.iter().map(current).collect();
        let (target, percent) = rebalance(own, &loads, cpu)?;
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
        let load = percentage(self.worked, period);
        *self = Self::new(ended);
        Some(load)
    }
}

fn percentage(part: Duration, whole: Duration) -> u32 {
    (100.0 * part.div_duration_f32(whole)) as u32
}

/// `cpu` is what the process has got, as a percentage of one core.
fn rebalance(own: usize, loads: &[u32], cpu: u32) -> Option<(usize, u32)> {
    let (load, total) = (loads[own], loads.iter().sum::<u32>());
    if cpu < total * ON_CORE / 100 {
        let fits_one_core = (load + loads[0]) * cpu / total <= 100;
        return (own > 0 && fits_one_core).then_some((0, 100));
    }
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
        let rebalance = |own, loads: &[u32]| rebalance(own, loads, loads.iter().sum());
        assert_eq!(rebalance(0, &[80, 0, 0]), None);
        assert_eq!(rebalance(0, &[100, 0, 0]), Some((1, 50)));
        assert_eq!(rebalance(1, &[95, 100, 60]), Some((2, 20)));
        assert_eq!(rebalance(0, &[100, 85]), None);
        assert_eq!(rebalance(1, &[50, 50]), None);
        assert_eq!(rebalance(1, &[20, 20]), Some((0, 100)));
        assert_eq!(rebalance(0, &[100]), None);
        assert_eq!(rebalance(0, &[0, 0]), None);
    }

    #[test]
    fn groups_that_wait_for_cores_do_not_split_and_merge_if_one_core_would_do() {
        assert_eq!(rebalance(0, &[98, 0], 79), None);
        assert_eq!(rebalance(1, &[99, 96], 93), Some((0, 100)));
        assert_eq!(rebalance(0, &[99, 96], 93), None);
        assert_eq!(rebalance(1, &[99, 96, 0], 140), None);
        assert_eq!(rebalance(2, &[90, 90, 90], 120), Some((0, 100)));
    }

    #[test]
    fn a_group_that_has_gone_quiet_takes_connections_again() {
        let start = Instant::now();
        let at = |wall, cpu| Moment {
            wall: start + Duration::from_millis(wall),
            cpu: Duration::from_millis(cpu),
        };
        let loads = Loads::new(2, at(0, 0));
        assert_eq!(loads.report(0, 100, at(100, 100)), Some((1, 50)));
        assert_eq!(loads.report(1, 95, at(200, 250)), Some((0, 23)));
        assert_eq!(loads.report(0, 100, at(250, 340)), None);
        assert_eq!(loads.report(0, 100, at(5000, 5090)), Some((1, 50)));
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
