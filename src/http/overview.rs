//! The figures on the page.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::acl::User;
use crate::commands::doctor::start_checkup;
use crate::dispatch::Instance;
use crate::engine::{Engine, work_in_slices};
use crate::insight::{EXPIRY_BUCKETS, Evidence, text};

const ROWS: usize = 10;
/// However many pages are open, checkups take at most this part of one core.
pub const REST_PER_WORK: u32 = 30;

/// The counters, from which the page works out rates.
pub async fn vitals(instance: &Instance) -> Value {
    let engine = &instance.engine;
    let (counts, counters, has_tails) = engine
        .exclusively(|db, exclusive| {
            (
                db.key_counts(exclusive),
                db.total_counters(exclusive),
                db.review_tails(),
            )
        })
        .await;
    let config = engine.config();
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "port": config.port,
        "uptime_ms": instance.started.elapsed().as_millis() as u64,
        "clients": engine.clients.len(),
        "has_tails": has_tails,
        "commands": counters.load().commands,
        "hits": counts.hits,
        "misses": counts.misses,
        "evicted": counts.evicted,
        "expired": counts.expired,
        "used_memory": engine.used_memory(),
        "saved_by_compression": engine.compression.savings().saved_bytes(),
        "maxmemory": config.maxmemory,
        "policy": config.maxmemory_policy.to_string(),
    })
}

#[derive(Default)]
pub struct CheckupCache(Mutex<Option<LastCheckup>>);

struct LastCheckup {
    json: Bytes,
    viewer: Arc<User>,
    /// No other begins before then.
    rests_until: Instant,
}

impl CheckupCache {
    pub async fn latest(&self, engine: &Engine, viewer: &Arc<User>) -> Bytes {
        let mut last = self.0.lock().await;
        if let Some(last) = last.as_ref().filter(|it| Instant::now() < it.rests_until) {
            if last.viewer.selectors == viewer.selectors {
                return last.json.clone();
            }
            tokio::time::sleep_until(last.rests_until.into()).await;
        }
        let mut checkup = engine
            .exclusively(|db, exclusive| start_checkup(db, viewer.clone(), exclusive))
            .await;
        let worked = work_in_slices(engine, |db| checkup.step(db)).await;
        let json = Bytes::from(describe(&checkup.evidence).to_string());
        *last = Some(LastCheckup {
            json: json.clone(),
            viewer: viewer.clone(),
            rests_until: Instant::now() + worked * REST_PER_WORK,
        });
        json
    }
}

fn describe(evidence: &Evidence) -> Value {
    let survey = &evidence.survey;
    let prefixes = survey.largest_prefixes(5 * ROWS);
    let rows = prefixes.iter().map(|(name, it)| {
        json!({
            "prefix": (!name.is_empty()).then(|| text::name(name)),
            "keys": it.keys,
            "bytes": it.bytes,
            "keys_without_ttl": it.keys_without_ttl,
            "hits": it.traffic.hits,
            "misses": it.traffic.misses,
        })
    });
    let hot_keys = evidence.hot_keys.iter().take(ROWS).map(|it| {
        json!({
            "key": text::name(&it.key.name),
            "db": it.key.db,
            "reads_per_second": it.per_second,
        })
    });
    let expiries = survey.expiries.iter().enumerate();
    let expiries =
        expiries.map(|(bar, keys)| json!({ "within_ms": EXPIRY_BUCKETS.get(bar), "keys": keys }));
    json!({
        "at": evidence.now,
        "is_tracking": evidence.config.doctor_tracking,
        "keys": survey.keys,
        "bytes": survey.bytes,
        "findings": evidence.report().findings,
        "prefixes": rows.collect::<Value>(),
        "hot_keys": hot_keys.collect::<Value>(),
        "expiries": expiries.collect::<Value>(),
    })
}
