//! The sections on clients and what they have done.

use std::sync::atomic::Ordering::Relaxed;

use super::Report;
use crate::clients::{Client, Profile};
use crate::commands::prelude::*;
use crate::commands::table::Command;
use crate::pubsub::Scope;

pub fn clients(cx: &mut Context, report: &mut Report) {
    cx.publish_session();
    let clients = cx.db.engine.clients.all();
    let count = |is_counted: fn(&Profile) -> bool| {
        clients
            .iter()
            .filter(|it| is_counted(&it.profile.lock()))
            .count()
    };
    let largest = |size: fn(&Client) -> usize| clients.iter().map(|it| size(it)).max().unwrap_or(0);
    report.field("connected_clients", clients.len());
    report.field("maxclients", cx.db.config().maxclients);
    report.field(
        "client_recent_max_input_buffer",
        largest(Client::input_bytes),
    );
    report.field(
        "client_recent_max_output_buffer",
        largest(Client::output_bytes),
    );
    report.field("blocked_clients", cx.db.engine.blocked.len());
    report.field("tracking_clients", cx.db.engine.tracking.client_count());
    report.field("pubsub_clients", count(Profile::is_subscribed));
    report.field("watching_clients", count(|it| it.watched > 0));
}

pub fn stats(cx: &mut Context, report: &mut Report) {
    let (engine, counters, keys) = (cx.db.engine, cx.db.counters(), cx.db.key_counts());
    let kilobytes = |bytes| format!("{:.2}", bytes as f64 / 1024.0);
    report.field(
        "total_connections_received",
        engine.clients.accepted.load(Relaxed),
    );
    report.field("total_commands_processed", counters.load().commands);
    report.field("instantaneous_ops_per_sec", counters.pace.commands);
    report.field("total_net_input_bytes", counters.bytes_in);
    report.field("total_net_output_bytes", counters.bytes_out);
    report.field(
        "instantaneous_input_kbps",
        kilobytes(counters.pace.bytes_in),
    );
    report.field(
        "instantaneous_output_kbps",
        kilobytes(counters.pace.bytes_out),
    );
    report.field(
        "rejected_connections",
        engine.clients.rejected.load(Relaxed),
    );
    report.field("expired_subkeys", keys.expired_fields);
    report.field("expired_keys", keys.expired);
    report.field("evicted_keys", keys.evicted);
    let budget = &engine.clients.budget;
    for (name, count) in [
        ("evicted_clients", &budget.evicted),
        (
            "client_query_buffer_limit_disconnections",
            &budget.over_input_limit,
        ),
        (
            "client_output_buffer_limit_disconnections",
            &budget.over_output_limit,
        ),
    ] {
        report.field(name, count.load(Relaxed));
    }
    report.field(
        "evicted_scripts",
        cx.instance.scripts.counts().evicted_scripts,
    );
    report.field("keyspace_hits", keys.hits);
    report.field("keyspace_misses", keys.misses);
    for (name, scope) in [
        ("pubsub_channels", Scope::Channel),
        ("pubsub_patterns", Scope::Pattern),
        ("pubsubshard_channels", Scope::ShardChannel),
    ] {
        report.field(name, cx.db.with_broker(|it| it.names(scope).len()));
    }
    report.field("tracking_total_keys", engine.tracking.key_count());
    report.field("tracking_total_items", engine.tracking.item_count());
    report.field("tracking_total_prefixes", engine.tracking.prefix_count());
    report.field("total_error_replies", counters.errors);
    report.field("acl_access_denied_auth", counters.failed_logins);
}

pub fn commands(cx: &mut Context, report: &mut Report) {
    for (command, counts) in Command::all().iter().zip(cx.db.counters().commands) {
        let (calls, rejected, failed) = (counts.calls, counts.rejected, counts.failed);
        if calls + rejected > 0 {
            let micros = counts.time.as_micros();
            let mean = counts.time.as_secs_f64() * 1e6 / calls.max(1) as f64;
            report.field(
                format!("cmdstat_{}", command.name),
                format!(
                    "calls={calls},usec={micros},usec_per_call={mean:.2},\
                     rejected_calls={rejected},failed_calls={failed}"
                ),
            );
        }
    }
}

pub fn errors(cx: &mut Context, report: &mut Report) {
    for (code, count) in cx.db.counters().errors_by_code {
        report.field(format!("errorstat_{code}"), format!("count={count}"));
    }
}
