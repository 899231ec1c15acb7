//! The sections on each command's calls, errors and times.

use std::time::Duration;

use hdrhistogram::Histogram;

use crate::dispatch::{Command, Instance};
use crate::engine::{Db, Exclusive};
use crate::insight::{Distribution, Fields, Figure, cumulative_steps};

pub fn slow_log(instance: &Instance, out: &mut Fields) {
    let log = instance.slow_log.lock();
    let (last_id, last_time) =
        (log.entries.front()).map_or((0, Duration::ZERO), |(id, it)| (*id, it.duration));
    out.field("slowlog_length", log.entries.len())
        .metric("redis_slowlog_length", "Entries in the slow log.")
        .metrics_only();
    out.field("slowlog_last_id", last_id)
        .metric("redis_slowlog_last_id", "The number of the latest.")
        .metrics_only();
    out.field("slowlog_last_usec", last_time.as_micros())
        .scaled_metric(
            "redis_last_slow_execution_duration_seconds",
            1e6,
            "How long it took.",
        )
        .metrics_only();
    out.field("slowlog_commands_count", log.totals.count)
        .metric(
            "redis_slowlog_commands_total",
            "Commands that entered the slow log.",
        );
    out.field("slowlog_commands_time_ms_max", millis(log.totals.longest))
        .scaled_metric(
            "redis_slowlog_commands_duration_seconds_max",
            1e3,
            "The longest of them.",
        );
    out.field("slowlog_commands_time_ms_sum", millis(log.totals.time))
        .scaled_metric(
            "redis_slowlog_commands_duration_seconds_total",
            1e3,
            "Their time together.",
        );
}

fn millis(time: Duration) -> Figure {
    Figure::Decimal(time.as_secs_f64() * 1e3, 2)
}

pub fn commands(instance: &Instance, db: &mut Db, exclusive: Exclusive, out: &mut Fields) {
    let slow_log = instance.slow_log.lock();
    let all = Command::all().iter().zip(db.command_counts(exclusive));
    for (command, counts) in all.filter(|(_, it)| it.calls + it.rejected > 0) {
        let name = command.name;
        let mean = counts.time.as_secs_f64() * 1e6 / counts.calls.max(1) as f64;
        out.record(format!("cmdstat_{name}"), |out| {
            out.field("calls", counts.calls)
                .metric("redis_commands_total", "Calls of a command.");
            out.field("usec", counts.time.as_micros()).scaled_metric(
                "redis_commands_duration_seconds_total",
                1e6,
                "Time spent in a command.",
            );
            out.field("usec_per_call", Figure::Decimal(mean, 2));
            out.field("rejected_calls", counts.rejected).metric(
                "redis_commands_rejected_calls_total",
                "Calls refused before they ran.",
            );
            out.field("failed_calls", counts.failed).metric(
                "redis_commands_failed_calls_total",
                "Calls that ended in an error.",
            );
            if let Some(slow) = slow_log.totals_by_command.get(&command.id) {
                out.field("slowlog_count", slow.count).metric(
                    "redis_commands_slowlog_total",
                    "Calls that entered the slow log.",
                );
                out.field("slowlog_time_ms_sum", millis(slow.time))
                    .scaled_metric(
                        "redis_commands_slowlog_duration_seconds_total",
                        1e3,
                        "Their time together.",
                    );
                out.field("slowlog_time_ms_max", millis(slow.longest))
                    .scaled_metric(
                        "redis_commands_slowlog_duration_seconds_max",
                        1e3,
                        "The longest of them.",
                    );
            }
        })
        .label("cmd", name);
    }
}

pub fn errors(_: &Instance, db: &mut Db, exclusive: Exclusive, out: &mut Fields) {
    for (code, count) in db.total_counters(exclusive).errors_by_code {
        out.record(format!("errorstat_{code}"), |out| {
            out.field("count", count)
                .metric("redis_errors_total", "Error replies, by their first word.");
        })
        .label("err", code);
    }
}

pub fn latencies(instance: &Instance, db: &mut Db, exclusive: Exclusive, out: &mut Fields) {
    let settings = db.config().latency.clone();
    let all = Command::all().iter().zip(db.command_counts(exclusive));
    for (command, counts) in all.filter(|_| settings.is_tracking) {
        if let Some(histogram) = db.latencies(command.id, exclusive) {
            let total = out.wants_metrics.then_some(counts.time);
            let fill = |out: &mut _| times(&histogram, total, &settings.percentiles, out);
            out.record(format!("latency_percentiles_usec_{}", command.name), fill)
                .label("cmd", command.name);
        }
    }
    for (event, spikes) in &instance.latency_monitor.lock().events {
        let last = spikes.latest.back().expect("an event has a spike");
        out.field("spike_at", last.at)
            .metric("redis_latency_spike_last", "When an event last took long.")
            .label("event_name", event)
            .metrics_only();
        out.field("spike_millis", last.millis)
            .scaled_metric(
                "redis_latency_spike_duration_seconds",
                1e3,
                "How long it took.",
            )
            .label("event_name", event)
            .metrics_only();
    }
}

/// With the total time, it adds the metrics too.
fn times(
    histogram: &Histogram<u64>,
    total: Option<Duration>,
    percentiles: &[f64],
    out: &mut Fields,
) {
    let mut points: Vec<(f64, f64)> = Vec::new();
    for &percentile in percentiles {
        let micros = histogram.value_at_percentile(percentile) as f64 / 1e3;
        out.field(format!("p{percentile}"), Figure::Decimal(micros, 3));
        if points.iter().all(|it| it.0 != percentile) {
            points.push((percentile, micros));
        }
    }
    let Some(total) = total else { return };
    let distribution = |is_histogram, points| {
        let (count, sum) = (histogram.len(), total.as_micros() as f64);
        Figure::Distribution(Box::new(Distribution {
            is_histogram,
            points,
            count,
            sum,
        }))
    };
    out.field("percentiles", distribution(false, points))
        .metric(
            "redis_latency_percentiles_usec",
            "Percentiles of a command's times.",
        )
        .metrics_only();
    let steps = cumulative_steps(histogram).into_iter();
    let buckets = steps.map(|(micros, calls)| (micros as f64, calls as f64));
    out.field("histogram", distribution(true, buckets.collect()))
        .metric(
            "redis_commands_latencies_usec",
            "A command's calls, by their times.",
        )
        .metrics_only();
}

pub fn hot_keys(instance: &Instance, db: &mut Db, _: Exclusive, out: &mut Fields) {
    instance.key_costs.with(db.now(), |latest, is_on| {
        if let Some(measurement) = latest {
            out.field("hotkeys-tracking-active", is_on);
            out.field("hotkeys-cmd-cpu-time", measurement.overhead.as_millis());
        }
    });
}
