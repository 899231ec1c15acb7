//! The most read keys of one shard, from the sampled reads.

use super::recent::Recent;
use super::text::clipped;
use crate::clock::Millis;
use crate::keyspace::{Entry, Key, OwnedKey};

const KEYS_PER_SHARD: usize = 4;
/// One sample may stand for hundreds of reads of other keys, so a few prove nothing.
const LEAST_SAMPLES: u32 = 5;

type Reads = Recent<u64, 30_000>;

#[derive(Default)]
pub struct HotKeys(Vec<Candidate>);

struct Candidate {
    key: OwnedKey,
    since: Millis,
    samples: u32,
    reads: Reads,
    lifetime: Option<Millis>,
    is_string: bool,
    is_counter: bool,
}

pub struct HotKey {
    pub key: OwnedKey,
    /// In the last half minute to minute.
    pub reads: u64,
    pub per_second: f64,
    /// The TTL that it was last seen to have been written with, roughly.
    pub lifetime: Option<Millis>,
    pub is_string: bool,
    pub is_counter: bool,
}

impl HotKeys {
    pub fn count(&mut self, key: Key, entry: Option<&Entry>, weight: u64, now: Millis) {
        let known = self
            .0
            .iter()
            .position(|it| it.key.hash == key.hash && it.key.db == key.db);
        let place = known.unwrap_or_else(|| self.admit(key, now));
        let candidate = &mut self.0[place];
        candidate.samples = candidate.samples.saturating_add(1);
        *candidate.reads.current(now) += weight;
        if let Some(entry) = entry {
            let is_number = |text: &[u8]| text.len() < 20 && text.iter().all(u8::is_ascii_digit);
            candidate.lifetime = entry.deadline().map(|_| entry.lifetime());
            candidate.is_string = entry.is_string();
            candidate.is_counter = entry.plain_string().is_some_and(is_number);
        }
    }

    /// The least read key is replaced.
    fn admit(&mut self, key: Key, now: Millis) -> usize {
        if self.0.len() == KEYS_PER_SHARD {
            let coldest = (0..KEYS_PER_SHARD).min_by_key(|place| self.0[*place].reads(now));
            self.0.swap_remove(coldest.unwrap_or_default());
        }
        let name = clipped(key.name);
        self.0.push(Candidate {
            key: Key { name, ..key }.into(),
            since: now,
            samples: 0,
            reads: Reads::default(),
            lifetime: None,
            is_string: false,
            is_counter: false,
        });
        self.0.len() - 1
    }

    pub fn list(&self, now: Millis) -> impl Iterator<Item = HotKey> {
        let is_hot = move |it: &&Candidate| it.samples >= LEAST_SAMPLES && it.reads(now) > 0;
        self.0.iter().filter(is_hot).map(move |it| {
            let millis = (now - it.since.max(Reads::start(now))).max(1000);
            HotKey {
                key: it.key.clone(),
                reads: it.reads(now),
                per_second: it.reads(now) as f64 * 1000.0 / millis as f64,
                lifetime: it.lifetime,
                is_string: it.is_string,
                is_counter: it.is_counter,
            }
        })
    }
}

impl Candidate {
    fn reads(&self, now: Millis) -> u64 {
        self.reads.iter(now).sum()
    }
}
