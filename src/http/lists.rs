//! The page's lists of rules, slow commands and clients.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::words::words;
use crate::clients::Client;
use crate::dispatch::Instance;
use crate::engine::Engine;
use crate::insight::text;

const MAX_SLOW_COMMANDS: usize = 50;
const MAX_CLIENTS: usize = 100;

pub async fn rules(engine: &Engine) -> Value {
    let rules = engine.exclusively(|db, exclusive| db.rule_counts(exclusive));
    let rows = rules.await.into_iter().map(|(rule, counts)| {
        json!({
            "rule": text::value(rule.to_string().as_bytes()),
            "matches": counts.matches,
            "loads_saved": counts.loads_saved,
            "empty_rounds": counts.empty_rounds,
            "slow_loads": counts.slow_loads,
            "backed_off": counts.backed_off,
        })
    });
    json!({ "rules": rows.collect::<Value>() })
}

pub fn slow_log(instance: &Instance) -> Value {
    let threshold = instance.engine.config().slowlog_log_slower_than;
    let log = instance.slow_log.lock();
    let rows = log.entries.iter().take(MAX_SLOW_COMMANDS).map(|(_, it)| {
        json!({
            "at": it.finished_at,
            "nanos": it.duration.as_nanos() as u64,
            "words": words(&it.request),
            "words_left_out": it.request.words_left_out,
            "address": it.client_address,
            "name": label(&it.client_name),
        })
    });
    json!({
        "threshold_micros": (threshold >= 0).then_some(threshold),
        "total": log.entries.len(),
        "commands": rows.collect::<Value>(),
    })
}

/// Those that were active last, oldest connection first.
pub fn clients(instance: &Instance) -> Value {
    let mut clients = instance.engine.clients.all();
    let total = clients.len();
    clients.sort_by_cached_key(|it| Reverse(it.profile.lock().last_active));
    clients.truncate(MAX_CLIENTS);
    clients.sort_by_key(|it| it.id);
    let rows = clients.iter().map(|it| describe_client(instance, it));
    json!({ "total": total, "clients": rows.collect::<Value>() })
}

fn describe_client(instance: &Instance, client: &Client) -> Value {
    let (engine, profile) = (&instance.engine, client.profile.lock().clone());
    let states = [
        ("replica", instance.roles.is_replica(client.id)),
        ("primary", instance.roles.is_primary(client.id)),
        ("monitor", instance.monitors.contains(client.id)),
        ("subscribed", profile.is_subscribed()),
        ("in MULTI", profile.queued.is_some()),
        ("blocked", engine.blocked.contains(client.id)),
    ];
    let since = |then| engine.clock.now().saturating_sub(then).max(0);
    let library = format!("{} {}", profile.library, profile.library_version);
    json!({
        "id": client.id,
        "address": client.endpoints.remote,
        "name": label(&profile.name),
        "user": text::name(profile.user_name()),
        "library": label(library.trim()),
        "db": profile.db,
        "states": states.iter().filter(|it| it.1).map(|it| it.0).collect::<Value>(),
        "last_command": profile.last_command,
        "commands": client.activity.commands.get(),
        "age_ms": since(client.connected_at),
        "idle_ms": since(profile.last_active),
        "bytes": client.memory(),
    })
}

pub fn label(text: impl AsRef<[u8]>) -> Option<String> {
    let text = text.as_ref();
    (!text.is_empty()).then(|| text::name(text))
}
