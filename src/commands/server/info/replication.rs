//! The section on replication, from which Sentinel learns all that it knows.

use std::sync::atomic::Ordering::Relaxed;

use crate::config::Config;
use crate::dispatch::Instance;
use crate::dispatch::roles::{LinkStage, Replica, Stage, Upstream};
use crate::engine::{Db, Exclusive};
use crate::insight::{Fields, Figure};

pub fn replication(instance: &Instance, db: &mut Db, _: Exclusive, out: &mut Fields) {
    let (settings, feed) = (&db.config().replication, &db.engine.feed);
    let (upstream, replicas) = (instance.roles.upstream(), instance.roles.replicas());
    let role = if upstream.is_some() {
        "slave"
    } else {
        "master"
    };
    out.field("role", role).instance_label();
    if let Some(upstream) = &upstream {
        link(upstream, db.config(), out);
        let roles = &instance.roles;
        out.field("master_total_sync_attempts", roles.attempts.load(Relaxed));
        out.field(
            "total_disconnect_time_sec",
            roles.outages.total(db.now()) / 1000,
        );
    }
    out.field("connected_slaves", replicas.all.len())
        .metric("redis_connected_slaves", "Replicas.");
    if settings.needs_replicas() {
        let good = replicas.count_good(settings.max_lag);
        out.field("min_slaves_good_slaves", good);
    }
    for (index, it) in replicas.all.iter().enumerate() {
        replica(index, it, out);
    }

    let history = &replicas.history;
    let (start, end) = (
        history.offset_of(feed.start()),
        history.offset_of(feed.end()),
    );
    let followed = upstream.and_then(|it| it.status().position.clone());
    let (id, offset) = followed.map_or((history.id.clone(), end), |it| (it.id, it.offset));
    let previous = history.previous.as_ref();
    out.field("master_failover_state", "no-failover");
    out.field("master_replid", id);
    let previous_id = previous.map_or("0".repeat(40), |it| it.id.clone());
    out.field("master_replid2", previous_id);
    out.field("master_repl_offset", offset).metric(
        "redis_master_repl_offset",
        "Bytes in the stream of changes for replicas.",
    );
    let next = |offset: i64| offset.saturating_add(1);
    out.field(
        "second_repl_offset",
        previous.map_or(-1, |it| next(it.offset)),
    )
    .metric(
        "redis_second_repl_offset",
        "Where the previous history ends, or -1.",
    );
    out.field("repl_backlog_active", history.has_backlog())
        .metric(
            "redis_repl_backlog_is_active",
            "Whether there is a backlog.",
        );
    out.field("repl_backlog_size", settings.backlog_size)
        .metric(
            "redis_replication_backlog_bytes",
            "The repl-backlog-size setting.",
        );
    let first_byte = if history.has_backlog() {
        next(start)
    } else {
        0
    };
    out.field("repl_backlog_first_byte_offset", first_byte)
        .metric(
            "redis_repl_backlog_first_byte_offset",
            "Where the backlog starts.",
        );
    out.field("repl_backlog_histlen", end - start)
        .metric("redis_repl_backlog_history_bytes", "Bytes in the backlog.");
    out.field("repl_backlog_memory", feed.size());
}

fn link(upstream: &Upstream, config: &Config, out: &mut Fields) {
    let (status, settings) = (upstream.status(), &config.replication);
    let is_up = status.stage == LinkStage::Up;
    let age =
        |since: Option<std::time::Instant>| since.map_or(-1, |it| it.elapsed().as_secs() as i64);
    let (host, port) = (&*upstream.address.host, upstream.address.port);
    out.field("master_host", host);
    out.field("master_port", port);
    out.field("master_link_status", if is_up { "up" } else { "down" });
    out.field("master_link_up", is_up)
        .metric("redis_master_link_up", "Whether the primary is connected.")
        .label("master_host", host)
        .label("master_port", port)
        .metrics_only();
    out.field(
        "master_last_io_seconds_ago",
        age(status.heard_at.filter(|_| is_up)),
    )
    .metric(
        "redis_master_last_io_seconds_ago",
        "Time since the primary was heard from, or -1.",
    )
    .label("master_host", host)
    .label("master_port", port);
    out.field(
        "master_sync_in_progress",
        status.stage == LinkStage::Syncing,
    )
    .metric(
        "redis_master_sync_in_progress",
        "Whether the primary is sending a snapshot.",
    )
    .label("master_host", host)
    .label("master_port", port);
    let offset = status.position.as_ref().map_or(0, |it| it.offset);
    out.field("slave_repl_offset", offset)
        .metric(
            "redis_slave_repl_offset",
            "Bytes of the primary's stream that have been applied.",
        )
        .label("master_host", host)
        .label("master_port", port);
    out.field(
        "slave_read_repl_offset",
        offset.saturating_add_unsigned(status.unapplied),
    );
    out.zeros("replica_full_sync_buffer_size replica_full_sync_buffer_peak");
    out.field("master_current_sync_attempts", status.attempts);
    if status.stage == LinkStage::Syncing {
        let (read, size) = status.snapshot_bytes;
        out.field("master_sync_read_bytes", read);
        // A primary that streams its snapshot states no size.
        let percent = size.map_or(0.0, |size| 100.0 * read as f64 / size.max(1) as f64);
        out.field("master_sync_total_bytes", size.unwrap_or(0));
        out.field("master_sync_left_bytes", size.map_or(0, |size| size - read));
        out.field("master_sync_perc", Figure::Decimal(percent, 2));
        out.field("master_sync_last_io_seconds_ago", age(status.heard_at));
    }
    if is_up {
        out.field("master_link_up_since_seconds", age(status.up_since));
    } else {
        out.field("master_link_down_since_seconds", age(status.down_since));
        if let Some(cause) = &status.last_error {
            out.field("master_link_error", cause.replace(char::is_control, " "));
        }
    }
    out.field("slave_priority", settings.priority)
        .metric("redis_slave_priority", "The replica-priority setting.");
    out.field("slave_read_only", settings.is_read_only);
    out.field("replica_announced", settings.is_announced);
}

fn replica(index: usize, replica: &Replica, out: &mut Fields) {
    let state = match replica.stage {
        Stage::AwaitsSnapshot => "wait_bgsave",
        Stage::GetsSnapshot => "send_bulk",
        Stage::Online => "online",
    };
    out.record(format!("slave{index}"), |out| {
        out.field("ip", &*replica.ip);
        out.field("port", replica.port);
        out.field("state", state);
        out.field("offset", replica.acks.applied).metric(
            "redis_connected_slave_offset_bytes",
            "What a replica has applied.",
        );
        out.field("lag", replica.heard_at.elapsed().as_secs())
            .metric(
                "redis_connected_slave_lag_seconds",
                "Time since a replica was heard from.",
            );
    })
    .label("slave_ip", &replica.ip)
    .label("slave_port", replica.port)
    .label("slave_state", state);
}

/// The fields that Redis has under Stats.
pub fn syncs(instance: &Instance, out: &mut Fields) {
    let replicas = instance.roles.replicas();
    out.field("sync_full", replicas.full_syncs)
        .metric("redis_replica_resyncs_full", "Full syncs of replicas.");
    out.field("sync_partial_ok", replicas.partial_syncs).metric(
        "redis_replica_partial_resync_accepted",
        "Partial syncs accepted.",
    );
    out.field("sync_partial_err", replicas.refused_partial_syncs)
        .metric(
            "redis_replica_partial_resync_denied",
            "Partial syncs refused.",
        );
}
