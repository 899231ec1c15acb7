//! The totals from a scan of every key, in bounded memory.
//!
//! If there are more families of prefixes than it has room for, the scan only ranks those that
//! are left over. A second one then counts the largest of them too, from their first key on.

use std::cmp::Reverse;

use super::prefixes::{self, ByPrefix, Tally};
use super::ranking::Ranking;
use super::sampler::Traffic;
use super::text::clipped;
use super::{Rewrites, names};
use crate::clock::Millis;
use crate::keyspace::{Entry, Key, OwnedKey};

const FAMILIES: usize = 256;
const LARGE_STRING: usize = 1 << 20;
const LARGE_COLLECTION: usize = 8 << 20;
const MANY_ELEMENTS: usize = 100_000;
const LARGE_KEYS_KEPT: usize = 5;
const NOT_RELOADABLE_PER_PREFIX: usize = 8;
/// Keys come in the order of their hashes, so a large wave is among the first to be seen.
const WAVES_PER_PREFIX: usize = 48;
/// Keys that live less than this come and go together all the time.
const SHORTEST_WAVE_LIFETIME: Millis = 9000;

/// The upper bounds of the histogram of coming expiries. A last bucket takes the rest.
pub const EXPIRY_BUCKETS: [Millis; 8] = [
    10_000,
    60_000,
    300_000,
    900_000,
    3_600_000,
    21_600_000,
    86_400_000,
    604_800_000,
];

#[derive(Default)]
pub struct Survey {
    pub prefixes: ByPrefix<Prefix, FAMILIES>,
    /// The families that found no room in the first scan, by their bytes.
    left_over: Option<Ranking>,
    is_second_scan: bool,
    pub expiries: [u64; EXPIRY_BUCKETS.len() + 1],
    pub keys: u64,
    pub bytes: usize,
    pub volatile_bytes: usize,
    /// Largest first.
    pub large_keys: Vec<LargeKey>,
    /// Filled in before the scan.
    pub rewrites: Rewrites,
}

#[derive(Clone, Default)]
pub struct Prefix {
    pub traffic: Traffic,
    pub keys: u64,
    reloadable_keys: u64,
    pub bytes: usize,
    /// The keys without a TTL.
    pub keys_without_ttl: u64,
    pub strings_without_ttl: u64,
    pub bytes_without_ttl: usize,
    /// One of the keys, to find their rule by. It holds state only if all of them do.
    pub example: Box<[u8]>,
    /// Keys that are named as locks, sessions or limiters, one of each form.
    pub not_reloadable: Vec<Box<[u8]>>,
    pub waves: Vec<Wave>,
}

/// Keys whose deadlines are close to that of the first one seen.
#[derive(Clone, Copy)]
pub struct Wave {
    pub keys: u64,
    pub first: Millis,
    pub last: Millis,
    pub lifetime: Millis,
    centre: Millis,
    reach: Millis,
}

pub struct LargeKey {
    pub key: OwnedKey,
    pub type_name: &'static str,
    pub bytes: usize,
    /// What a compressed string takes instead.
    pub compressed_bytes: Option<usize>,
    pub elements: Option<usize>,
}

/// How many elements a collection has.
pub fn elements(entry: &Entry) -> Option<usize> {
    entry.value()?.element_count()
}

impl Survey {
    /// Whether a key holds what cannot be loaded again, going by its name or its use.
    pub fn is_state(&self, name: &[u8]) -> bool {
        names::is_state(name) || self.rewrites.has(name)
    }

    pub fn is_second_scan(&self) -> bool {
        self.is_second_scan
    }

    /// Called at the end of a scan. If another is needed, forgets the keys and returns true.
    pub fn start_again(&mut self) -> bool {
        let Some(left_over) = self.left_over.take() else {
            return false;
        };
        let mut prefixes = std::mem::take(&mut self.prefixes);
        for prefix in prefixes.tallies_mut() {
            *prefix = Prefix {
                traffic: prefix.traffic,
                ..Prefix::default()
            };
        }
        (left_over.heaviest_first().take(FAMILIES)).for_each(|family| prefixes.admit(&family));
        *self = Self {
            prefixes,
            is_second_scan: true,
            rewrites: std::mem::take(&mut self.rewrites),
            ..Self::default()
        };
        true
    }

    /// At most `rows` prefixes that add up to the totals: the largest first, and last the empty one,
    /// which takes all the rest.
    pub fn largest_prefixes(&self, rows: usize) -> Vec<(Vec<u8>, Prefix)> {
        let is_seen = |it: &Prefix| it.keys + it.traffic.misses > 0;
        let mut prefixes = Vec::from_iter(self.prefixes.iter());
        prefixes.sort_by_cached_key(|(name, it)| {
            (Reverse((it.bytes, it.traffic.misses)), name.clone())
        });
        let (mut largest, mut rest) = (Vec::new(), Prefix::default());
        for (name, prefix) in prefixes {
            if !name.is_empty() && is_seen(prefix) && largest.len() + 1 < rows {
                largest.push((name, prefix.clone()));
            } else {
                rest.add(prefix);
            }
        }
        largest.extend(is_seen(&rest).then_some((Vec::new(), rest)));
        largest
    }

    pub fn count(&mut self, db: usize, entry: &Entry, now: Millis) {
        if !self.is_second_scan && !self.prefixes.has_room_for(entry.key()) {
            let family = prefixes::split(entry.key()).0;
            (self.left_over.get_or_insert_default()).add(family, entry.size());
        }
        let (prefix, bytes) = (self.prefixes.of_key(entry.key()), entry.size());
        let name = clipped(entry.key());
        let is_named_as_state = names::is_state(name);
        let is_state = is_named_as_state || self.rewrites.has(name);
        if prefix.keys == 0 || !is_state && prefix.reloadable_keys == 0 {
            prefix.example = name.into();
        }
        if is_named_as_state {
            prefix.add_not_reloadable(name);
        }
        // A stream is a log of events, such as a job's results.
        let is_reloadable = !is_state && entry.type_name() != "stream";
        prefix.reloadable_keys += u64::from(is_reloadable);
        prefix.keys += 1;
        prefix.bytes += bytes;
        self.keys += 1;
        self.bytes += bytes;
        if let Some(deadline) = entry.deadline() {
            self.volatile_bytes += bytes;
            self.expiries[EXPIRY_BUCKETS.partition_point(|it| *it < deadline - now)] += 1;
            if is_reloadable && entry.lifetime() >= SHORTEST_WAVE_LIFETIME {
                prefix.add_wave(Wave::of_one(deadline, entry.lifetime()));
            }
        } else {
            prefix.keys_without_ttl += 1;
            prefix.strings_without_ttl += u64::from(entry.is_string());
            prefix.bytes_without_ttl += bytes;
        }
        let is_large = match elements(entry) {
            Some(elements) => elements >= MANY_ELEMENTS || bytes >= LARGE_COLLECTION,
            None => entry.string_len().is_some_and(|len| len >= LARGE_STRING),
        };
        if is_large {
            let plain_bytes = entry.string_len().unwrap_or(bytes);
            self.large_keys.push(LargeKey {
                key: Key::new(db, clipped(entry.key())).into(),
                type_name: entry.type_name(),
                bytes: plain_bytes,
                compressed_bytes: (bytes < plain_bytes).then_some(bytes),
                elements: elements(entry),
            });
            self.large_keys.sort_by_key(|it| Reverse(it.bytes));
            self.large_keys.truncate(LARGE_KEYS_KEPT);
        }
    }
}

impl Prefix {
    fn add_not_reloadable(&mut self, name: &[u8]) {
        let form = names::around_id(name);
        if self.not_reloadable.len() < NOT_RELOADABLE_PER_PREFIX
            && self
                .not_reloadable
                .iter()
                .all(|it| names::around_id(it) != form)
        {
            self.not_reloadable.push(name.into());
        }
    }

    fn add_wave(&mut self, new: Wave) {
        let is_near = |it: &Wave| it.centre.abs_diff(new.centre) <= it.reach as u64;
        match self.waves.iter().position(is_near) {
            Some(place) => {
                let wave = &mut self.waves[place];
                wave.keys += new.keys;
                (wave.first, wave.last) = (wave.first.min(new.first), wave.last.max(new.last));
            }
            None if self.waves.len() < WAVES_PER_PREFIX => self.waves.push(new),
            None => {}
        }
    }
}

impl Tally for Prefix {
    fn add(&mut self, other: &Self) {
        if self.keys == 0 || self.reloadable_keys == 0 && other.reloadable_keys > 0 {
            self.example = other.example.clone();
        }
        self.traffic.add(&other.traffic);
        self.keys += other.keys;
        self.reloadable_keys += other.reloadable_keys;
        self.bytes += other.bytes;
        self.keys_without_ttl += other.keys_without_ttl;
        self.strings_without_ttl += other.strings_without_ttl;
        self.bytes_without_ttl += other.bytes_without_ttl;
        other
            .not_reloadable
            .iter()
            .for_each(|name| self.add_not_reloadable(name));
        other.waves.iter().for_each(|wave| self.add_wave(*wave));
    }
}

impl Wave {
    fn of_one(deadline: Millis, lifetime: Millis) -> Self {
        Self {
            keys: 1,
            first: deadline,
            last: deadline,
            lifetime,
            centre: deadline,
            // A second, but less for TTLs under a minute and more for those of hours.
            reach: (lifetime / 60).min(1000).max(lifetime / 1000),
        }
    }

    /// The share of a batch that would still fall into this wave with a jitter of 10%.
    pub fn share_despite_jitter(&self) -> f64 {
        2.0 * self.reach as f64 / (self.lifetime as f64 / 10.0)
    }
}
