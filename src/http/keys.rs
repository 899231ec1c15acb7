//! The page's key search.

use serde_json::{Value as Json, json};
use tokio::sync::Mutex;

use crate::clock::Millis;
use crate::engine::{Db, Engine, Walk, work_in_slices};
use crate::glob;
use crate::insight::{elements, text};
use crate::keyspace::{Entry, Key};
use crate::values::Preview;

const MAX_KEYS: usize = 50;

/// Searches take turns, as each may have to look at every key.
#[derive(Default)]
pub struct Search(Mutex<()>);

impl Search {
    /// Finds the keys that are `wanted` or contain it, or match it if it is a pattern.
    pub async fn find(&self, engine: &Engine, wanted: &[u8]) -> Json {
        let _turn = self.0.lock().await;
        let mut found: Vec<Json> = {
            let mut guard = engine.workers.lock_own().await;
            let db = Db::new(engine, &mut guard);
            let exact =
                |index| db.glance(Key::new(index, wanted), |it| describe(index, it, db.now()));
            (0..db.config().databases)
                .filter_map(exact)
                .take(MAX_KEYS)
                .collect()
        };
        let exact = found.len();
        let is_pattern = wanted.iter().any(|byte| b"*?[".contains(byte));
        let part = memchr::memmem::Finder::new(wanted);
        // A name may have been copied from the page, escapes and all.
        let has_escapes = wanted.contains(&b'\\');
        let is_match = |name: &[u8]| {
            name != wanted
                && (part.find(name).is_some()
                    || is_pattern && glob::matches(wanted, name)
                    || has_escapes && part.find(text::name(name).as_bytes()).is_some())
        };
        let mut walk = Walk::default();
        work_in_slices(engine, |db| {
            let goes_on = walk.step(db, |index, entry| {
                if found.len() <= MAX_KEYS && is_match(entry.key()) {
                    found.push(describe(index, entry, db.now()));
                }
            });
            goes_on && found.len() <= MAX_KEYS
        })
        .await;
        let has_more = found.len() > MAX_KEYS;
        found.truncate(MAX_KEYS);
        found[exact..].sort_by(|a, b| a["key"].as_str().cmp(&b["key"].as_str()));
        json!({ "keys": found, "has_more": has_more })
    }
}

fn describe(db: usize, entry: &Entry, now: Millis) -> Json {
    json!({
        "key": text::name(entry.key()),
        "db": db,
        "type": entry.type_name(),
        "ttl_ms": entry.deadline().map(|deadline| deadline - now),
        "bytes": entry.size(),
        "elements": elements(entry),
        "value": preview(entry, now),
    })
}

fn preview(entry: &Entry, now: Millis) -> String {
    let preview = Preview {
        now,
        escape: text::value,
    };
    match entry.value() {
        Some(value) => value.preview(&preview),
        None => preview.string(entry.string().unwrap_or_default()),
    }
}
