//! The most read keys of one shard, from the sampled reads.

use super::bursts::bit;
use super::recent::Recent;
use super::text::clipped;
use crate::clock::Millis;
use crate::keyspace::{Entry, Key, Keyspace, OwnedKey};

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
    /// The misses since the last hit or fill, and a bit for each connection that had one.
    unfilled: (u64, u32),
    lifetime: Option<Millis>,
    is_string: bool,
    is_counter: bool,
}

pub struct HotKey {
    pub key: OwnedKey,
    /// In the last half minute to minute.
    pub reads: u64,
    pub per_second: f64,
    /// The misses since it was last seen to exist, and whether several connections had them.
    pub unfilled_misses: u64,
    pub is_missed_by_many: bool,
    /// The TTL that it was last seen to have been written with, roughly.
    pub lifetime: Option<Millis>,
    pub is_string: bool,
    pub is_counter: bool,
}

impl HotKeys {
    fn index_of(&self, key: Key) -> Option<usize> {
        (self.0.iter()).position(|it| it.key.hash == key.hash && it.key.db == key.db)
    }

    pub fn note_fill(&mut self, key: Key) {
        if let Some(place) = self.index_of(key) {
            self.0[place].unfilled = (0, 0);
        }
    }

    pub fn count(
        &mut self,
        key: Key,
        entry: Option<&Entry>,
        client: u64,
        weight: u64,
        now: Millis,
    ) {
        let place = self.index_of(key).unwrap_or_else(|| self.admit(key, now));
        let candidate = &mut self.0[place];
        candidate.samples = candidate.samples.saturating_add(1);
        *candidate.reads.current(now) += weight;
        let (misses, readers) = candidate.unfilled;
        candidate.unfilled = match entry {
            Some(_) => (0, 0),
            None => (misses + weight, readers | bit(client)),
        };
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
            unfilled: (0, 0),
            lifetime: None,
            is_string: false,
            is_counter: false,
        });
        self.0.len() - 1
    }

    pub fn list(&self, keyspace: &Keyspace, now: Millis) -> impl Iterator<Item = HotKey> {
        let is_hot = move |it: &&Candidate| it.samples >= LEAST_SAMPLES && it.reads(now) > 0;
        self.0.iter().filter(is_hot).map(move |it| {
            let millis = (now - it.since.max(Reads::start(now))).max(1000);
            let is_absent = keyspace.find_as_is(it.key.as_key()).is_none();
            HotKey {
                key: it.key.clone(),
                reads: it.reads(now),
                per_second: it.reads(now) as f64 * 1000.0 / millis as f64,
                unfilled_misses: if is_absent { it.unfilled.0 } else { 0 },
                is_missed_by_many: it.unfilled.1.count_ones() > 1,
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
