//! Redis's settings that change nothing here: tuning, and the details of features that are off.

use crate::config::{
    formats::{AnyWords, INT_MAX, Integer, OneOf, SizeFrom, Text, YesNo},
    setting::{Setting, Support, Syntax},
};

pub(super) const fn inert(
    name: &'static str,
    default: &'static str,
    syntax: &'static dyn Syntax,
    why: &'static str,
) -> Setting {
    Setting::new(name, syntax, Support::Inert { default }, why)
}

pub(super) const INT: &Integer = &Integer(0, INT_MAX);
pub(super) const LONG: &Integer = &Integer(0, i64::MAX);
pub(super) const SIZE: &SizeFrom = &SizeFrom(0);

const ENCODING: &str = "Collections choose their own encoding.";
pub(super) const MEMORY: &str = "Eviction, expiry and freeing tune themselves.";
pub(super) const PROCESS: &str =
    "They tune how Redis runs as a process; `threads` is the one such setting here.";
pub(super) const DIAGNOSTICS: &str = "They tune Redis's own log and diagnostics.";
const SNAPSHOTS: &str = "They tune how Redis writes and checks its snapshots.";
const AOF: &str = "[The append-only log](append-only-log.md) always has an RDB base and no \
    timestamps, is synced during a rewrite too, and is not loaded past damage.";
const REPLICATION: &str =
    "[Replication](replication.md) has one way to sync, and a replica never evicts.";
const CLUSTER: &str = "A cluster has one node, which always owns all slots and needs no file.";
const TLS: &str = "They tune OpenSSL, which is not used.";
const OTHER_TYPES: &str = "There are no arrays or vector sets.";

#[rustfmt::skip]
pub const ROWS: &[Setting] = &[
    inert("hll-sparse-max-bytes", "3000", SIZE, ENCODING),
    inert("list-compress-depth", "0", INT, ENCODING),
    inert("list-max-ziplist-entries", "512", LONG, ENCODING),
    inert("list-max-ziplist-value", "64", SIZE, ENCODING),

    inert("active-defrag-cycle-max", "25", &Integer(1, 99), MEMORY),
    inert("active-defrag-cycle-min", "1", &Integer(1, 99), MEMORY),
    inert("active-defrag-ignore-bytes", "104857600", SIZE, MEMORY),
    inert("active-defrag-max-scan-fields", "1000", &Integer(1, i64::MAX), MEMORY),
    inert("active-defrag-threshold-lower", "10", &Integer(0, 1000), MEMORY),
    inert("active-defrag-threshold-upper", "100", &Integer(0, 1000), MEMORY),
    inert("active-expire-effort", "1", &Integer(1, 10), MEMORY),
    inert("activedefrag", "no", &YesNo, MEMORY),
    inert("activerehashing", "yes", &YesNo, MEMORY),
    inert("disable-thp", "yes", &YesNo, MEMORY).start_only(),
    inert("dynamic-hz", "yes", &YesNo, MEMORY),
    inert("hz", "10", INT, MEMORY),
    inert("jemalloc-bg-thread", "yes", &YesNo, MEMORY),
    inert("lazyfree-lazy-eviction", "no", &YesNo, MEMORY),
    inert("lazyfree-lazy-expire", "no", &YesNo, MEMORY),
    inert("lazyfree-lazy-server-del", "no", &YesNo, MEMORY),
    inert("lazyfree-lazy-user-del", "no", &YesNo, MEMORY),
    inert("lazyfree-lazy-user-flush", "no", &YesNo, MEMORY),
    inert("maxmemory-eviction-tenacity", "10", &Integer(0, 100), MEMORY),
    inert("maxmemory-samples", "5", &Integer(1, 64), MEMORY),

    inert("aof-rewrite-cpulist", "", &Text, PROCESS).alias(&["aof_rewrite_cpulist"]).start_only(),
    inert("bgsave-cpulist", "", &Text, PROCESS).alias(&["bgsave_cpulist"]).start_only(),
    inert("bio-cpulist", "", &Text, PROCESS).alias(&["bio_cpulist"]).start_only(),
    inert("io-threads", "1", &Integer(1, 128), PROCESS).start_only(),
    inert("io-threads-do-reads", "no", &YesNo, PROCESS).start_only(),
    inert("lookahead", "16", &Integer(1, INT_MAX), PROCESS),
    inert("max-new-connections-per-cycle", "10", &Integer(1, 1000), PROCESS),
    inert("oom-score-adj", "no", &OneOf(&["no", "yes", "relative", "absolute"]), PROCESS),
    inert("oom-score-adj-values", "0 200 800", &AnyWords, PROCESS),
    inert("proc-title-template", "{title} {listen-addr} {server-mode}", &Text, PROCESS),
    inert("server-cpulist", "", &Text, PROCESS).alias(&["server_cpulist"]).start_only(),
    inert("set-proc-title", "yes", &YesNo, PROCESS).start_only(),

    inert("always-show-logo", "no", &YesNo, DIAGNOSTICS).start_only(),
    inert("crash-log-enabled", "yes", &YesNo, DIAGNOSTICS),
    inert("crash-memcheck-enabled", "yes", &YesNo, DIAGNOSTICS),
    inert("hide-user-data-from-log", "no", &YesNo, DIAGNOSTICS),
    inert("ignore-warnings", "", &Text, DIAGNOSTICS),
    inert("key-memory-histograms", "no", &YesNo, DIAGNOSTICS),

    inert("enable-module-command", "no", &OneOf(&["no", "yes", "local"]), "There are no modules.").start_only(),

    inert("rdb-save-incremental-fsync", "yes", &YesNo, SNAPSHOTS),
    inert("sanitize-dump-payload", "no", &OneOf(&["no", "yes", "clients"]), SNAPSHOTS),

    inert("aof-load-corrupt-tail-max-size", "0", LONG, AOF),
    inert("aof-rewrite-incremental-fsync", "yes", &YesNo, AOF),
    inert("aof-timestamp-enabled", "no", &YesNo, AOF),
    inert("aof-use-rdb-preamble", "yes", &YesNo, AOF),
    inert("no-appendfsync-on-rewrite", "no", &YesNo, AOF),

    inert("bind-source-addr", "", &Text, REPLICATION),
    inert("lua-replicate-commands", "yes", &YesNo, REPLICATION),
    inert("propagation-error-behavior", "ignore", &OneOf(&["ignore", "panic", "panic-on-replicas"]), REPLICATION),
    inert("rdb-del-sync-files", "no", &YesNo, REPLICATION),
    inert("repl-disable-tcp-nodelay", "no", &YesNo, REPLICATION),
    inert("repl-diskless-load", "disabled", &OneOf(&["disabled", "on-empty-db", "swapdb", "flushdb"]), REPLICATION),
    inert("repl-diskless-sync", "yes", &YesNo, REPLICATION),
    inert("repl-diskless-sync-delay", "5", INT, REPLICATION),
    inert("repl-diskless-sync-max-replicas", "0", INT, REPLICATION),
    inert("replica-full-sync-buffer-limit", "0", SIZE, REPLICATION),
    inert("replica-ignore-disk-write-errors", "no", &YesNo, REPLICATION),
    inert("replica-ignore-maxmemory", "yes", &YesNo, REPLICATION).alias(&["slave-ignore-maxmemory"]),
    inert("replica-lazy-flush", "no", &YesNo, REPLICATION).alias(&["slave-lazy-flush"]),

    inert("cluster-allow-pubsubshard-when-down", "yes", &YesNo, CLUSTER),
    inert("cluster-allow-reads-when-down", "no", &YesNo, CLUSTER),
    inert("cluster-allow-replica-migration", "yes", &YesNo, CLUSTER),
    inert("cluster-announce-human-nodename", "", &Text, CLUSTER),
    inert("cluster-compatibility-sample-ratio", "0", &Integer(0, 100), CLUSTER),
    inert("cluster-config-file", "nodes.conf", &Text, CLUSTER).start_only(),
    inert("cluster-link-sendbuf-limit", "0", SIZE, CLUSTER),
    inert("cluster-migration-barrier", "1", INT, CLUSTER),
    inert("cluster-node-timeout", "15000", LONG, CLUSTER),
    inert("cluster-replica-no-failover", "no", &YesNo, CLUSTER).alias(&["cluster-slave-no-failover"]),
    inert("cluster-replica-validity-factor", "10", INT, CLUSTER).alias(&["cluster-slave-validity-factor"]),
    inert("cluster-require-full-coverage", "yes", &YesNo, CLUSTER),
    inert("cluster-slot-migration-handoff-max-lag-bytes", "1048576", SIZE, CLUSTER),
    inert("cluster-slot-migration-write-pause-timeout", "10000", LONG, CLUSTER),
    inert("cluster-slot-stats-enabled", "no", &AnyWords, CLUSTER),


    inert("max-new-tls-connections-per-cycle", "1", &Integer(1, 1000), TLS),
    inert("tls-dh-params-file", "", &Text, TLS),
    inert("tls-session-cache-size", "20480", INT, TLS),
    inert("tls-session-cache-timeout", "300", INT, TLS),

    inert("array-slice-size", "4096", &Integer(256, 65536), OTHER_TYPES),
    inert("array-sparse-kmax", "10", &Integer(0, 256), OTHER_TYPES),
    inert("array-sparse-kmin", "5", &Integer(0, 256), OTHER_TYPES),
    inert("vset-force-single-threaded-execution", "no", &YesNo, OTHER_TYPES),
];
