//! Settings that only Valkey has, and that change nothing here.

use super::inert::*;
use crate::config::{
    formats::{AnyWords, INT_MAX, Integer, OneOf, Text, YesNo},
    setting::Setting,
};

const LIMIT: &Integer = &Integer(-1, i64::MAX);

const COMMAND_LOG: &str = "There is no COMMANDLOG; SLOWLOG has the slow commands.";
const ONE_NODE: &str = "They concern several cluster nodes.";
const TRANSPORT: &str = "They tune RDMA and multipath TCP; clients use plain TCP.";
const VALKEY: &str = "They tune Valkey's own replication, identity and snapshot checks.";

#[rustfmt::skip]
pub const ROWS: &[Setting] = &[
    inert("active-defrag-cycle-us", "500", &Integer(0, 100_000), MEMORY),
    inert("events-per-io-thread", "2", INT, PROCESS),
    inert("hash-seed", "", &Text, PROCESS).start_only(),
    inert("prefetch-batch-max-size", "16", &Integer(0, 128), PROCESS),
    inert("log-format", "legacy", &OneOf(&["legacy", "logfmt", "json"]), DIAGNOSTICS),
    inert("log-timestamp-format", "legacy", &OneOf(&["legacy", "iso8601", "milliseconds"]), DIAGNOSTICS),

    inert("commandlog-large-reply-max-len", "128", LONG, COMMAND_LOG),
    inert("commandlog-large-request-max-len", "128", LONG, COMMAND_LOG),
    inert("commandlog-reply-larger-than", "1048576", LIMIT, COMMAND_LOG),
    inert("commandlog-request-larger-than", "1048576", LIMIT, COMMAND_LOG),

    inert("cluster-blacklist-ttl", "60", LONG, ONE_NODE),
    inert("cluster-config-save-behavior", "sync", &OneOf(&["sync", "best-effort"]), ONE_NODE),
    inert("cluster-manual-failover-timeout", "5000", &Integer(1, INT_MAX), ONE_NODE),
    inert("cluster-slot-migration-log-max-len", "1000", LONG, ONE_NODE),
    inert("slot-migration-max-failover-repl-bytes", "0", LIMIT, ONE_NODE),

    inert("mptcp", "no", &YesNo, TRANSPORT).start_only(),
    inert("rdma-bind", "", &AnyWords, TRANSPORT),
    inert("rdma-completion-vector", "-1", &Integer(-1, 1024), TRANSPORT).start_only(),
    inert("rdma-rx-size", "1048576", SIZE, TRANSPORT).start_only(),
    inert("repl-mptcp", "no", &YesNo, TRANSPORT).start_only(),

    inert("availability-zone", "", &Text, VALKEY),
    inert("dual-channel-replication-enabled", "no", &YesNo, VALKEY),
    inert("extended-redis-compatibility", "no", &YesNo, VALKEY),
    inert("rdb-version-check", "strict", &OneOf(&["strict", "relaxed"]), VALKEY),
];
