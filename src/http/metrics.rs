//! INFO in Prometheus's text format, under redis_exporter's names wherever it has one.

use std::collections::HashMap;
use std::fmt::Write;

use crate::clock::Millis;

/// A field of INFO, its metric, and the help. A name that ends in `_total` is a counter's.
#[rustfmt::skip]
const FIELDS: &[(&str, &str, &str)] = &[
    ("uptime_in_seconds", "redis_uptime_in_seconds", "Time since the server started."),
    ("process_id", "redis_process_id", "The server's process id."),
    ("connected_clients", "redis_connected_clients", "Open connections."),
    ("blocked_clients", "redis_blocked_clients", "Clients that wait for a key or a lease."),
    ("maxclients", "redis_max_clients", "The limit on connections."),
    ("maxclients", "redis_config_maxclients", "The maxclients setting."),
    ("tracking_clients", "redis_tracking_clients", "Clients that cache on their side."),
    ("pubsub_clients", "redis_pubsub_clients", "Clients with subscriptions."),
    ("watching_clients", "redis_watching_clients", "Clients that watch keys."),
    ("client_recent_max_input_buffer", "redis_client_recent_max_input_buffer_bytes", "The largest buffer of requests."),
    ("client_recent_max_output_buffer", "redis_client_recent_max_output_buffer_bytes", "The largest buffer of replies."),
    ("used_memory", "redis_memory_used_bytes", "Memory that counts against maxmemory."),
    ("used_memory_rss", "redis_memory_used_rss_bytes", "The process's resident memory."),
    ("used_memory_peak", "redis_memory_used_peak_bytes", "The most memory that has been in use."),
    ("used_memory_dataset", "redis_memory_used_dataset_bytes", "Memory of keys and values."),
    ("used_memory_overhead", "redis_memory_used_overhead_bytes", "Memory of tables and leases."),
    ("used_memory_lua", "redis_memory_used_lua_bytes", "Memory of Lua scripts."),
    ("maxmemory", "redis_memory_max_bytes", "The memory limit, or 0."),
    ("maxmemory", "redis_config_maxmemory", "The maxmemory setting."),
    ("mem_fragmentation_ratio", "redis_mem_fragmentation_ratio", "Resident memory over used memory."),
    ("mem_fragmentation_bytes", "redis_mem_fragmentation_bytes", "Resident memory less used memory."),
    ("mem_clients_normal", "redis_mem_clients_normal", "Bytes in clients' buffers."),
    ("number_of_cached_scripts", "redis_number_of_cached_scripts", "Scripts in the script cache."),
    ("loading", "redis_loading_dump_file", "Whether a snapshot is being loaded."),
    ("aof_enabled", "redis_aof_enabled", "Whether there is an append-only file."),
    ("rdb_changes_since_last_save", "redis_rdb_changes_since_last_save", "Writes that no snapshot holds."),
    ("rdb_bgsave_in_progress", "redis_rdb_bgsave_in_progress", "Whether a snapshot is being saved."),
    ("rdb_last_save_time", "redis_rdb_last_save_timestamp_seconds", "When the last snapshot was saved."),
    ("rdb_last_bgsave_status", "redis_rdb_last_bgsave_status", "Whether the last snapshot succeeded."),
    ("rdb_saves", "redis_rdb_saves_total", "Snapshots taken."),
    ("total_connections_received", "redis_connections_received_total", "Connections accepted."),
    ("rejected_connections", "redis_rejected_connections_total", "Connections turned away."),
    ("total_commands_processed", "redis_commands_processed_total", "Commands run."),
    ("total_net_input_bytes", "redis_net_input_bytes_total", "Bytes read from clients."),
    ("total_net_output_bytes", "redis_net_output_bytes_total", "Bytes sent to clients."),
    ("keyspace_hits", "redis_keyspace_hits_total", "Reads that found their key."),
    ("keyspace_misses", "redis_keyspace_misses_total", "Reads that did not find their key."),
    ("expired_keys", "redis_expired_keys_total", "Keys whose TTL ran out."),
    ("expired_subkeys", "redis_expired_subkeys_total", "Hash fields whose TTL ran out."),
    ("evicted_keys", "redis_evicted_keys_total", "Keys evicted at the memory limit."),
    ("evicted_clients", "redis_evicted_clients_total", "Clients closed for their memory."),
    ("evicted_scripts", "redis_evicted_scripts_total", "Scripts dropped from the script cache."),
    ("pubsub_channels", "redis_pubsub_channels", "Channels with subscribers."),
    ("pubsub_patterns", "redis_pubsub_patterns", "Patterns with subscribers."),
    ("pubsubshard_channels", "redis_pubsubshard_channels", "Shard channels with subscribers."),
    ("tracking_total_keys", "redis_tracking_total_keys", "Keys remembered for client-side caching."),
    ("connected_slaves", "redis_connected_slaves", "Replicas."),
    ("cluster_enabled", "redis_cluster_enabled", "Whether the server is part of a cluster."),
    ("used_cpu_sys", "redis_cpu_sys_seconds_total", "CPU time in the kernel."),
    ("used_cpu_user", "redis_cpu_user_seconds_total", "CPU time outside the kernel."),
    ("leases_granted", "cachesrv_leases_granted_total", "Loads handed to one client."),
    ("leases_refused", "cachesrv_leases_refused_total", "Leases refused at their memory cap."),
    ("lease_waits", "cachesrv_lease_waits_total", "Reads that waited for another client's load."),
    ("stale_values_served", "cachesrv_stale_values_served_total", "Reads answered while their key was being refreshed."),
    ("fills_refused", "cachesrv_fills_refused_total", "Loaded values that came too late to be stored."),
    ("lease_memory", "cachesrv_lease_memory_bytes", "Memory of leases."),
];

/// Lines such as `cmdstat_get:calls=7,usec=20`, which give a sample to each of several metrics.
struct Listing {
    /// What the lines start with.
    prefix: &'static str,
    label: &'static str,
    /// What the label's value starts with, before the rest of the line's name.
    kept: &'static str,
    /// A figure of the line, what it is divided by, its metric, and the help.
    metrics: &'static [(&'static str, f64, &'static str, &'static str)],
}

#[rustfmt::skip]
const LISTINGS: &[Listing] = &[
    Listing { prefix: "db", label: "db", kept: "db", metrics: &[
        ("keys", 1.0, "redis_db_keys", "Keys in a database."),
        ("expires", 1.0, "redis_db_keys_expiring", "Keys with a TTL."),
        ("avg_ttl", 1e3, "redis_db_avg_ttl_seconds", "The mean time that those have left."),
    ] },
    Listing { prefix: "cmdstat_", label: "cmd", kept: "", metrics: &[
        ("calls", 1.0, "redis_commands_total", "Calls of a command."),
        ("usec", 1e6, "redis_commands_duration_seconds_total", "Time spent in a command."),
        ("rejected_calls", 1.0, "redis_commands_rejected_calls_total", "Calls refused before they ran."),
        ("failed_calls", 1.0, "redis_commands_failed_calls_total", "Calls that ended in an error."),
    ] },
    Listing { prefix: "errorstat_", label: "err", kept: "", metrics: &[
        ("count", 1.0, "redis_errors_total", "Error replies, by their first word."),
    ] },
];

const INSTANCE_LABELS: &[&str] = &[
    "redis_version",
    "cachesrv_version",
    "redis_mode",
    "role",
    "os",
    "maxmemory_policy",
    "tcp_port",
    "run_id",
    "process_id",
];

#[derive(Default)]
struct Exposition(String);

impl Exposition {
    fn metric(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (String, f64)>) {
        let kind = if name.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        };
        for (index, (labels, value)) in samples.into_iter().enumerate() {
            if index == 0 {
                _ = writeln!(self.0, "# HELP {name} {help}\n# TYPE {name} {kind}");
            }
            _ = match &*labels {
                "" => writeln!(self.0, "{name} {value}"),
                _ => writeln!(self.0, "{name}{{{labels}}} {value}"),
            };
        }
    }
}

pub fn from_info(info: &str, started: Millis) -> String {
    let lines: Vec<_> = info.lines().filter_map(|it| it.split_once(':')).collect();
    let fields: HashMap<_, _> = lines.iter().copied().collect();
    let number = |field: &str| match *fields.get(field)? {
        "ok" => Some(1.0),
        "err" => Some(0.0),
        text => text.parse::<f64>().ok(),
    };
    let plain = |value: Option<f64>| value.map(|value| (String::new(), value));
    let mut out = Exposition::default();

    out.metric("redis_up", "Whether the server answers.", plain(Some(1.0)));
    let labels = INSTANCE_LABELS
        .iter()
        .filter_map(|it| Some(label(it, fields.get(it)?)));
    let labels = labels.collect::<Vec<_>>().join(",");
    out.metric(
        "redis_instance_info",
        "What the server is.",
        [(labels, 1.0)],
    );
    out.metric(
        "redis_start_time_seconds",
        "When the server started.",
        plain(Some((started / 1000) as f64)),
    );
    for (field, name, help) in FIELDS {
        out.metric(name, help, plain(number(field)));
    }

    for listing in LISTINGS {
        let mut rows: Vec<(String, &str)> = Vec::new();
        for (name, figures) in &lines {
            if let Some(name) = name.strip_prefix(listing.prefix) {
                rows.push((
                    label(listing.label, &[listing.kept, name].concat()),
                    figures,
                ));
            }
        }
        if listing.prefix == "db" && rows.is_empty() {
            // A dashboard should show an empty cache as 0 keys, not as a gap.
            rows.push((label("db", "db0"), "keys=0,expires=0"));
        }
        // Two error codes can look alike once INFO has made them printable.
        rows.sort_by(|a, b| a.0.cmp(&b.0));
        rows.dedup_by(|a, b| a.0 == b.0);
        for (figure, divisor, name, help) in listing.metrics {
            let sample = |(labels, figures): &(String, &str)| {
                let mut pairs = figures.split(',').filter_map(|it| it.split_once('='));
                let value: f64 = pairs.find(|it| it.0 == *figure)?.1.parse().ok()?;
                Some((labels.clone(), value / divisor))
            };
            out.metric(name, help, rows.iter().filter_map(sample));
        }
    }
    out.0
}

/// INFO has no backslash or line break, which leaves only the quote to escape.
fn label(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", value.replace('"', "\\\""))
}
