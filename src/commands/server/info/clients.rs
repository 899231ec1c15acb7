//! The section on connections.

use crate::dispatch::Instance;
use crate::engine::{Db, Exclusive};
use crate::insight::Fields;

pub fn clients(_: &Instance, db: &mut Db, _: Exclusive, out: &mut Fields) {
    let census = db.engine.clients.census();
    let (input, output) = (census.largest_input, census.largest_output);
    out.field("connected_clients", db.engine.clients.len())
        .metric("redis_connected_clients", "Open connections.");
    out.zeros("cluster_connections");
    out.field("maxclients", db.config().maxclients)
        .metric("redis_max_clients", "The limit on connections.")
        .metric("redis_config_maxclients", "The maxclients setting.");
    out.field("client_recent_max_input_buffer", input).metric(
        "redis_client_recent_max_input_buffer_bytes",
        "The largest buffer of requests.",
    );
    out.field("client_recent_max_output_buffer", output).metric(
        "redis_client_recent_max_output_buffer_bytes",
        "The largest buffer of replies.",
    );
    out.field("blocked_clients", db.engine.blocked.len())
        .metric(
            "redis_blocked_clients",
            "Clients that wait for a key or a lease.",
        );
    out.field("tracking_clients", db.engine.tracking.client_count())
        .metric(
            "redis_tracking_clients",
            "Clients that cache on their side.",
        );
    out.field("pubsub_clients", census.sums.subscribers)
        .metric("redis_pubsub_clients", "Clients with subscriptions.");
    out.field("watching_clients", census.sums.watchers)
        .metric("redis_watching_clients", "Clients that watch keys.");
    let watched = (census.sums.watchers > 0).then(|| db.watched_key_count());
    out.field("total_watched_keys", watched.unwrap_or(0))
        .metric("redis_total_watched_keys", "Keys that clients watch.");
    let waits = db.engine.blocked.counts();
    out.field("clients_in_timeout_table", waits.clients_with_timeout)
        .metric(
            "redis_clients_in_timeout_table",
            "Blocked clients that have a timeout.",
        );
    out.field("total_blocking_keys", waits.keys)
        .metric("redis_total_blocking_keys", "Keys that clients wait for.");
    out.field("total_blocking_keys_on_nokey", waits.keys_of_groups)
        .metric(
            "redis_total_blocking_keys_on_nokey",
            "Those whose deletion would end a wait.",
        );
}
