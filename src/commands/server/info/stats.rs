//! The sections on what clients have done.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::acl::Reason;
use crate::dispatch::Command;
use crate::dispatch::Instance;
use crate::engine::{Db, Exclusive};
use crate::insight::{Fields, Figure};
use crate::pubsub::Scope;

pub fn stats(instance: &Instance, db: &mut Db, exclusive: Exclusive, out: &mut Fields) {
    let (counters, keys) = (db.total_counters(exclusive), db.key_counts(exclusive));
    let (clients, tracking) = (&db.engine.clients, &db.engine.tracking);
    let kilobytes = |bytes| Figure::Decimal(bytes as f64 / 1024.0, 2);
    out.field("total_connections_received", clients.accepted.load(Relaxed))
        .metric("redis_connections_received_total", "Connections accepted.");
    out.field("total_commands_processed", counters.load().commands)
        .metric("redis_commands_processed_total", "Commands run.");
    out.field("instantaneous_ops_per_sec", counters.pace.commands);
    super::replication::syncs(instance, out);
    out.field("total_net_input_bytes", counters.bytes_in)
        .metric("redis_net_input_bytes_total", "Bytes read from clients.");
    out.field("total_net_output_bytes", counters.bytes_out)
        .metric("redis_net_output_bytes_total", "Bytes sent to clients.");
    out.field(
        "instantaneous_input_kbps",
        kilobytes(counters.pace.bytes_in),
    );
    out.field(
        "instantaneous_output_kbps",
        kilobytes(counters.pace.bytes_out),
    );
    out.field("rejected_connections", clients.rejected.load(Relaxed))
        .metric(
            "redis_rejected_connections_total",
            "Connections turned away.",
        );
    out.field("expired_subkeys", keys.expired_fields).metric(
        "redis_expired_subkeys_total",
        "Hash fields whose TTL ran out.",
    );
    out.field("expired_keys", keys.expired)
        .metric("redis_expired_keys_total", "Keys whose TTL ran out.");
    out.field("expired_subkeys_active", counters.swept_fields);
    out.field("expired_keys_active", counters.swept_keys);
    out.field("evicted_keys", keys.evicted).metric(
        "redis_evicted_keys_total",
        "Keys evicted at the memory limit.",
    );
    out.field("evicted_clients", clients.budget.evicted.load(Relaxed))
        .metric(
            "redis_evicted_clients_total",
            "Clients closed for their memory.",
        );
    out.field(
        "client_query_buffer_limit_disconnections",
        clients.budget.over_input_limit.load(Relaxed),
    )
    .metric(
        "redis_client_query_buffer_limit_disconnections_total",
        "Clients closed for their input.",
    );
    out.field(
        "client_output_buffer_limit_disconnections",
        clients.budget.over_output_limit.load(Relaxed),
    )
    .metric(
        "redis_client_output_buffer_limit_disconnections_total",
        "Clients closed for their output.",
    );
    out.field("evicted_scripts", instance.scripts.counts().evicted_scripts)
        .metric(
            "redis_evicted_scripts_total",
            "Scripts dropped from the script cache.",
        );
    out.field("keyspace_hits", keys.hits)
        .metric("redis_keyspace_hits_total", "Reads that found their key.");
    out.field("keyspace_misses", keys.misses).metric(
        "redis_keyspace_misses_total",
        "Reads that did not find their key.",
    );

    let mut subscribed = |scope| db.with_broker(|it| it.names(scope).len());
    out.field("pubsub_channels", subscribed(Scope::Channel))
        .metric("redis_pubsub_channels", "Channels with subscribers.");
    out.field("pubsub_patterns", subscribed(Scope::Pattern))
        .metric("redis_pubsub_patterns", "Patterns with subscribers.");
    out.field("pubsubshard_channels", subscribed(Scope::ShardChannel))
        .metric(
            "redis_pubsubshard_channels",
            "Shard channels with subscribers.",
        );
    out.field("tracking_total_keys", tracking.key_count())
        .metric(
            "redis_tracking_total_keys",
            "Keys remembered for client-side caching.",
        );
    out.field("tracking_total_items", tracking.item_count())
        .metric(
            "redis_tracking_total_items",
            "Reads remembered for client-side caching.",
        );
    out.field("tracking_total_prefixes", tracking.prefix_count())
        .metric(
            "redis_tracking_total_prefixes",
            "Prefixes that clients follow.",
        );
    out.field("total_error_replies", counters.errors)
        .metric("redis_total_error_replies", "Error replies.");
    out.field(
        "acl_access_denied_auth",
        counters.denials[Reason::Login as usize],
    )
    .metric("redis_acl_access_denied_auth_total", "Failed logins.");
    out.field(
        "acl_access_denied_cmd",
        counters.denials[Reason::Command as usize],
    )
    .metric(
        "redis_acl_access_denied_cmd_total",
        "Requests denied for their command.",
    );
    out.field(
        "acl_access_denied_key",
        counters.denials[Reason::Key as usize],
    )
    .metric(
        "redis_acl_access_denied_key_total",
        "Requests denied for a key.",
    );
    out.field(
        "acl_access_denied_channel",
        counters.denials[Reason::Channel as usize],
    )
    .metric(
        "redis_acl_access_denied_channel_total",
        "Requests denied for a channel.",
    );
    slow_log(instance, out);
}

fn slow_log(instance: &Instance, out: &mut Fields) {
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
    let all = Command::all()
        .iter()
        .zip(db.total_counters(exclusive).commands);
    for (command, counts) in all.filter(|(_, it)| it.calls + it.rejected > 0) {
        let name = command.name;
        let mean = counts.time.as_secs_f64() * 1e6 / counts.calls.max(1) as f64;
        out.record(format!("cmdstat_{name}"), ("cmd", name), |out| {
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
        });
    }
}

pub fn errors(_: &Instance, db: &mut Db, exclusive: Exclusive, out: &mut Fields) {
    for (code, count) in db.total_counters(exclusive).errors_by_code {
        out.record(format!("errorstat_{code}"), ("err", &code), |out| {
            out.field("count", count)
                .metric("redis_errors_total", "Error replies, by their first word.");
        });
    }
}

pub fn latencies(_: &Instance, db: &mut Db, exclusive: Exclusive, out: &mut Fields) {
    let settings = db.config().latency.clone();
    for command in Command::all().iter().filter(|_| settings.is_tracking) {
        let Some(histogram) = db.latencies(command.id, exclusive) else {
            continue;
        };
        let name = command.name;
        out.record(
            format!("latency_percentiles_usec_{name}"),
            ("cmd", name),
            |out| {
                for percentile in &settings.percentiles {
                    let micros = histogram.value_at_percentile(*percentile) as f64 / 1e3;
                    out.field(format!("p{percentile}"), Figure::Decimal(micros, 3));
                }
            },
        );
    }
}
