//! The sections on what clients have done.

use std::sync::atomic::Ordering::Relaxed;

use crate::acl::Reason;
use crate::dispatch::Instance;
use crate::engine::{Db, Exclusive};
use crate::insight::{Counters, Fields, Figure};
use crate::pubsub::Scope;

pub fn stats(instance: &Instance, db: &mut Db, exclusive: Exclusive, out: &mut Fields) {
    let (counters, keys) = (db.total_counters(exclusive), db.key_counts(exclusive));
    let (clients, tracking) = (&db.engine.clients, &db.engine.tracking);
    out.field("total_connections_received", clients.accepted.load(Relaxed))
        .metric("redis_connections_received_total", "Connections accepted.");
    out.field("total_commands_processed", counters.load().commands)
        .metric("redis_commands_processed_total", "Commands run.");
    out.field("instantaneous_ops_per_sec", counters.pace.commands);
    super::replication::syncs(instance, out);
    traffic(instance, db, &counters, out);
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
    background(db, &counters, out);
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
    out.field("unexpected_error_replies", counters.replay_errors)
        .metric(
            "redis_unexpected_error_replies",
            "Commands of the primary that failed here.",
        );
    out.field(
        "acl_access_denied_tls_cert",
        instance.unknown_certificates.load(Relaxed),
    )
    .metric(
        "redis_acl_access_denied_tls_cert_total",
        "Certificates that named no user.",
    );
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
    out.zeros("total_forks");
    out.field("latest_fork_usec", 0)
        .metric("redis_latest_fork_seconds", "Snapshots need no fork.");
    out.field("migrate_cached_sockets", 0).metric(
        "redis_migrate_cached_sockets_total",
        "MIGRATE keeps no connection.",
    );
    super::commands::slow_log(instance, out);
}

/// As in Redis, the totals include replication, and the rates do too.
fn traffic(instance: &Instance, db: &Db, counters: &Counters, out: &mut Fields) {
    let (input, output) = (&instance.roles.from_primary, &instance.roles.to_replicas);
    let (input_pace, output_pace) = (input.pace(db.now()), output.pace(db.now()));
    let (traffic, pace) = (counters.traffic, counters.pace);
    out.field("total_net_input_bytes", traffic.bytes_in + input.total())
        .metric(
            "redis_net_input_bytes_total",
            "Bytes read from clients and the primary.",
        );
    out.field("total_net_output_bytes", traffic.bytes_out + output.total())
        .metric(
            "redis_net_output_bytes_total",
            "Bytes sent to clients and replicas.",
        );
    out.field("total_net_repl_input_bytes", input.total())
        .metric(
            "redis_net_repl_input_bytes_total",
            "Bytes read from the primary.",
        );
    out.field("total_net_repl_output_bytes", output.total())
        .metric(
            "redis_net_repl_output_bytes_total",
            "Bytes sent to replicas.",
        );
    for (name, bytes) in [
        ("instantaneous_input_kbps", pace.bytes_in + input_pace),
        ("instantaneous_output_kbps", pace.bytes_out + output_pace),
        ("instantaneous_input_repl_kbps", input_pace),
        ("instantaneous_output_repl_kbps", output_pace),
    ] {
        out.field(name, Figure::Decimal(bytes as f64 / 1024.0, 2));
    }
    out.field("total_reads_processed", traffic.reads).metric(
        "redis_total_reads_processed",
        "Reads from clients' sockets.",
    );
    out.field("total_writes_processed", traffic.writes).metric(
        "redis_total_writes_processed",
        "Writes to clients' sockets.",
    );
    let mean = counters.pipelined as f64 / counters.pipelines.max(1) as f64;
    out.field("avg_pipeline_length_sum", counters.pipelined);
    out.field("avg_pipeline_length_cnt", counters.pipelines);
    out.field("avg_pipeline_length", Figure::Decimal(mean, 2));
}

fn background(db: &Db, counters: &Counters, out: &mut Fields) {
    let (overruns, compactions, now) = (&db.engine.overruns, &db.engine.compactions, db.now());
    out.field(
        "expire_cycle_cpu_milliseconds",
        counters.sweep_time.as_millis(),
    )
    .scaled_metric(
        "cachesrv_expiry_seconds_total",
        1e3,
        "Time spent on expiry in the background.",
    );
    out.field("total_eviction_exceeded_time", overruns.total(now))
        .scaled_metric(
            "cachesrv_over_maxmemory_seconds_total",
            1e3,
            "Time spent over maxmemory.",
        );
    out.field(
        "current_eviction_exceeded_time",
        overruns.current(now).unwrap_or(0),
    );
    out.field("total_active_defrag_time", compactions.total(now));
    out.field(
        "current_active_defrag_time",
        compactions.current(now).unwrap_or(0),
    );
}
