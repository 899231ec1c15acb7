//! How long commands take: a histogram for each, and the latest spikes.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use hdrhistogram::Histogram;

/// As in Redis, times are told apart to 1% and up to a second, in nanoseconds.
const DIGITS: u8 = 2;
const LONGEST: u64 = 1_000_000_000;
const SPIKES_KEPT: usize = 160;

/// One worker's histograms, by the command's place in the table.
#[derive(Default)]
pub struct Latencies(Vec<OfCommand>);

#[derive(Default)]
struct OfCommand {
    /// The command's calls when it was last timed.
    calls: u64,
    /// Made when first needed, as it takes 24 KB.
    histogram: Option<Box<Histogram<u64>>>,
}

impl Latencies {
    /// Shares `time` among those of the last `requests` that ran: `calls` says how many did.
    #[inline]
    pub fn record(&mut self, id: usize, calls: u64, requests: usize, time: Duration) {
        if id >= self.0.len() {
            self.0.resize_with(id + 1, OfCommand::default);
        }
        let own = &mut self.0[id];
        let count = (calls - std::mem::replace(&mut own.calls, calls)).min(requests as u64);
        if let Some(mean) = (time.as_nanos() as u64).checked_div(count) {
            let histogram = own.histogram.get_or_insert_with(empty_histogram);
            histogram.saturating_record_n(mean.min(LONGEST), count);
        }
    }

    pub fn get(&self, id: usize) -> Option<&Histogram<u64>> {
        self.0.get(id)?.histogram.as_deref()
    }
}

#[cold]
fn empty_histogram() -> Box<Histogram<u64>> {
    Box::new(Histogram::new_with_max(LONGEST, DIGITS).expect("the bounds are valid"))
}

#[derive(Clone, Copy)]
pub struct Spike {
    /// In Unix seconds.
    pub at: i64,
    pub millis: u128,
}

/// The spikes of one event.
#[derive(Default)]
pub struct Spikes {
    /// The worst of each second, oldest first. Never empty.
    pub latest: VecDeque<Spike>,
    pub worst_millis: u128,
}

#[derive(Default)]
pub struct LatencyMonitor {
    pub events: BTreeMap<&'static str, Spikes>,
}

impl LatencyMonitor {
    pub fn add(&mut self, event: &'static str, spike: Spike) {
        let spikes = self.events.entry(event).or_default();
        spikes.worst_millis = spikes.worst_millis.max(spike.millis);
        match spikes.latest.back_mut() {
            Some(last) if last.at >= spike.at => last.millis = last.millis.max(spike.millis),
            _ => spikes.latest.push_back(spike),
        }
        if spikes.latest.len() > SPIKES_KEPT {
            spikes.latest.pop_front();
        }
    }

    pub fn get(&self, event: &[u8]) -> Option<&Spikes> {
        self.events.get(str::from_utf8(event).ok()?)
    }
}

/// Bounds in microseconds that double, each with the calls up to it. Those that add none are left out.
pub fn cumulative_steps(histogram: &Histogram<u64>) -> Vec<(u64, u64)> {
    let (mut steps, mut calls) = (Vec::new(), 0);
    for step in histogram.iter_log(1024, 2.0) {
        if step.count_since_last_iteration() > 0 {
            calls += step.count_since_last_iteration();
            // Rounded as Redis rounds it, so that the buckets of both can be added up.
            let bound = histogram.highest_equivalent(step.value_iterated_to() + 1);
            steps.push((bound / 1000, calls));
        }
    }
    steps
}
