//! The page's key search.

use serde_json::{Value as Json, json};
use tokio::sync::Mutex;

use super::overview::REST_PER_WORK;
use crate::acl::{Keys, User};
use crate::clock::Millis;
use crate::dispatch::Instance;
use crate::engine::{Db, Walk, work_in_slices};
use crate::insight::{KeyFilter, elements, text};
use crate::keyspace::{Entry, Key};
use crate::values::Preview;

const MAX_KEYS: usize = 50;

/// Searches take turns, as each may have to look at every key.
#[derive(Default)]
pub struct Search(Mutex<()>);

impl Search {
    /// Finds the keys that are `wanted` or contain it, or match it if it is a pattern. Only those
    /// that `user` may know of are among them.
    pub async fn find(&self, instance: &Instance, user: &User, wanted: &[u8]) -> Json {
        let engine = &instance.engine;
        let describe =
            |db, entry: &Entry, now| describe(db, entry, may_read(instance, user, entry), now);
        let _turn = self.0.lock().await;
        let is_shown = |name: &[u8]| user.may_know_of(Keys::One(name));
        let mut found: Vec<Json> = {
            let mut guard = engine.workers.lock_own().await;
            let db = Db::new(engine, &mut guard);
            let exact =
                |index| db.glance(Key::new(index, wanted), |it| describe(index, it, db.now()));
            (0..db.config().databases)
                .filter(|_| is_shown(wanted))
                .filter_map(exact)
                .take(MAX_KEYS)
                .collect()
        };
        let exact = found.len();
        let filter = KeyFilter::new(wanted);
        let is_match = |name: &[u8]| name != wanted && filter.matches(name);
        let mut walk = Walk::default();
        let worked = work_in_slices(engine, |db| {
            let goes_on = walk.step(db, |index, entry| {
                if found.len() <= MAX_KEYS && is_match(entry.key()) && is_shown(entry.key()) {
                    found.push(describe(index, entry, db.now()));
                }
            });
            goes_on && found.len() <= MAX_KEYS
        })
        .await;
        let has_more = found.len() > MAX_KEYS;
        found.truncate(MAX_KEYS);
        found[exact..].sort_by(|a, b| a["key"].as_str().cmp(&b["key"].as_str()));
        // The page repeats its search, to keep the keys on show up to date.
        let rest_ms = (worked * REST_PER_WORK).as_millis() as u64;
        json!({ "keys": found, "has_more": has_more, "rest_ms": rest_ms })
    }
}

fn describe(db: usize, entry: &Entry, is_readable: bool, now: Millis) -> Json {
    json!({
        "key": text::name(entry.key()),
        "db": db,
        "type": entry.type_name(),
        "ttl_ms": entry.deadline().map(|deadline| deadline - now),
        "bytes": entry.size(),
        "elements": elements(entry).filter(|_| is_readable),
        "value": is_readable.then(|| preview(entry, now)),
    })
}

/// Whether the user may run the command that returns all of the value.
fn may_read(instance: &Instance, user: &User, entry: &Entry) -> bool {
    let may_run = |request: &[&[u8]]| instance.names.is_open_to(user, request);
    match (entry.type_name(), entry.key()) {
        ("string", key) => may_run(&[b"get", key]),
        ("hash", key) => may_run(&[b"hgetall", key]),
        ("set", key) => may_run(&[b"smembers", key]),
        ("list", key) => may_run(&[b"lrange", key, b"0", b"-1"]),
        ("zset", key) => may_run(&[b"zrange", key, b"0", b"-1"]),
        ("stream", key) => may_run(&[b"xrange", key, b"-", b"+"]),
        (_, key) => may_run(&[b"dump", key]),
    }
}

fn preview(entry: &Entry, now: Millis) -> String {
    let preview = Preview {
        now,
        escape: text::value,
    };
    match entry.value() {
        Some(value) => value.preview(&preview),
        None => preview.string(&entry.string().unwrap_or_default()),
    }
}
