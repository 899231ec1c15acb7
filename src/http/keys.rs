//! The page's key search.

use serde_json::{Value as Json, json};
use tokio::sync::Mutex;

use crate::clock::Millis;
use crate::engine::{Db, Engine, Walk};
use crate::glob;
use crate::insight::{elements, text};
use crate::keyspace::{Entry, Key};
use crate::server::work_in_slices;
use crate::values::Value;

const MAX_KEYS: usize = 50;
const STRING_SHOWN: usize = 4096;
const ELEMENTS_SHOWN: usize = 20;
const ELEMENT_SHOWN: usize = 200;

/// Searches take turns, as each may have to look at every key.
#[derive(Default)]
pub struct Search(Mutex<()>);

impl Search {
    /// Finds the keys that are `wanted` or contain it, or match it if it is a pattern.
    pub async fn find(&self, engine: &Engine, wanted: &[u8]) -> Json {
        let _turn = self.0.lock().await;
        let mut found: Vec<Json> = {
            let mut pass = engine.gates.enter().await;
            let db = Db::new(engine, &mut pass);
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

/// The start of a string, or the first elements of a collection with one on each line.
fn preview(entry: &Entry, now: Millis) -> String {
    let element = |bytes: &[u8]| start_of(bytes, ELEMENT_SHOWN).replace('\n', "\\n");
    let pair = |name: &[u8], value: &[u8]| format!("{}: {}", element(name), element(value));
    let lines: Box<dyn Iterator<Item = String>> = match entry.value() {
        None | Some(Value::String(_)) => {
            return start_of(entry.string().unwrap_or_default(), STRING_SHOWN);
        }
        Some(Value::Hash(hash)) => Box::new(
            hash.iter()
                .filter(|it| hash.deadline(&it.0).is_none_or(|it| it >= now))
                .map(|it| pair(&it.0, &it.1)),
        ),
        Some(Value::List(list)) => Box::new(list.iter().map(|it| element(&it))),
        Some(Value::Set(set)) => Box::new(set.iter().map(|it| element(&it))),
        Some(Value::SortedSet(sorted_set)) => Box::new(
            sorted_set
                .iter()
                .map(|it| format!("{}: {}", element(&it.0), it.1)),
        ),
        Some(Value::Stream(stream)) => Box::new(stream.log().iter().map(|it| {
            let fields = it.fields().map(|(name, value)| pair(name, value));
            format!("{}  {}", it.id, first_few(fields, ", "))
        })),
    };
    first_few(lines, "\n")
}

fn first_few(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut shown: Vec<_> = items.by_ref().take(ELEMENTS_SHOWN).collect();
    shown.extend(items.next().map(|_| "…".into()));
    shown.join(separator)
}

fn start_of(bytes: &[u8], length: usize) -> String {
    match bytes.split_at_checked(length) {
        Some((start, [_, ..])) => text::value(start) + "…",
        _ => text::value(bytes),
    }
}
