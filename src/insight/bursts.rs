//! Detects stampedes in one shard: a key is missed many times, then written about as often.
//!
//! Clients that wait for a lease or a lock miss just as often, but only one of them writes.
//!
//! Every write looks its key up here. So this also holds the latest sampled hit, and finds the
//! write that follows it at no further cost.

use super::RETENTION;
use super::text::clipped;
use crate::clock::Millis;
use crate::keyspace::{Key, OwnedKey, prefetch};

const SLOTS: usize = 15;
/// Where the sampled hit's tag stands, after those of the bursts.
const HIT: usize = SLOTS;
const STAMPEDES_PER_SHARD: usize = 4;
const LEAST_REBUILDS: u32 = 5;
/// Misses further apart than this do not belong to one burst.
const LONGEST_GAP: Millis = 1000;
const LONGEST_LOAD: Millis = 60_000;
/// A SET NX that comes sooner after the first miss takes a lock: nothing was loaded in between.
const SHORTEST_LOAD: Millis = 20;
/// Slots are reused as in the CLOCK algorithm. Each further miss lets a burst survive this many
/// passes of the cursor.
const CREDIT_PER_MISS: u8 = 8;

/// What most misses and writes read, the first two fields, fits one cache line.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Bursts {
    /// The low half of each burst's tag. 0 marks a free slot.
    short_tags: [u16; SLOTS + 1],
    credits: [u8; SLOTS],
    slots: [Burst; SLOTS],
    hit: Hit,
    stampedes: Vec<Stampede>,
}

/// The sampled hits of one key, each connection's until it writes.
#[derive(Default)]
struct Hit {
    tag: u32,
    latest: Millis,
    readers: u32,
}

/// Misses of one key in quick succession, and the writes that rebuilt it.
#[derive(Clone, Copy, Default)]
struct Burst {
    tag: u32,
    started: Millis,
    /// The last miss or rebuild.
    latest: Millis,
    /// From the first miss to the first rebuild.
    load_time: u32,
    misses: u32,
    rebuilds: u32,
    /// A bit for each connection that has missed, and for each that has written.
    readers: u32,
    writers: u32,
}

#[derive(Clone)]
pub struct Stampede {
    pub key: OwnedKey,
    pub started: Millis,
    pub ended: Millis,
    pub load_time: Millis,
    pub misses: u32,
    pub rebuilds: u32,
    /// The wait that the key's rule allowed at the time.
    pub coalesce: Option<Millis>,
}

impl Burst {
    /// How long after the last miss or rebuild the next rebuild may come. A slow database spreads
    /// them out.
    fn rebuild_window(&self) -> Millis {
        match self.rebuilds {
            0 => LONGEST_LOAD,
            _ => (2 * (self.latest - self.started)).clamp(LONGEST_GAP, LONGEST_LOAD),
        }
    }

    /// Whether a write updates a key that others poll. Through a pool, a connection that never
    /// missed may bring a rebuild, but only once, and only in place of another's.
    fn is_update_by(&self, client: u64) -> bool {
        self.readers & bit(client) == 0
            && (self.writers & bit(client) != 0
                || self.writers.count_ones() >= self.readers.count_ones())
    }
}

impl Stampede {
    /// Whether the key's rule allowed a long enough wait, and still did not help.
    pub fn happened_despite_rule(&self) -> bool {
        self.coalesce > Some(self.load_time)
    }

    /// The wait of the key's rule, if that ended before the first load did.
    pub fn outlasted_wait(&self) -> Option<Millis> {
        self.coalesce.filter(|_| !self.happened_despite_rule())
    }
}

pub struct Write {
    pub client: u64,
    pub now: Millis,
    pub replaces_value: bool,
    /// A SET NX that found the key filled. Its load was wasted all the same.
    pub is_refused: bool,
    pub coalesce: Option<Millis>,
}

#[inline]
fn tag(key: Key) -> u32 {
    (key.hash.0 as u32 ^ ((key.db as u32) << 1)) | 1
}

pub(super) fn bit(client: u64) -> u32 {
    1 << (client % 32)
}

impl Bursts {
    #[inline]
    pub fn may_have(&self, key: Key) -> bool {
        // Without an early exit, this is two vector compares.
        let tag = tag(key) as u16;
        self.short_tags
            .iter()
            .fold(false, |has, it| has | (*it == tag))
    }

    fn index_of(&self, tag: u32) -> Option<usize> {
        (0..SLOTS).find(|at| self.short_tags[*at] == tag as u16 && self.slots[*at].tag == tag)
    }

    #[inline(always)]
    pub fn miss(&mut self, cursor: &mut usize, key: Key, client: u64, now: Millis) {
        let first = || Burst {
            tag: tag(key),
            started: now,
            latest: now,
            misses: 1,
            readers: bit(client),
            ..Burst::default()
        };
        if self.may_have(key)
            && let Some(place) = self.index_of(tag(key))
        {
            return self.miss_again(place, first());
        }
        // A flood of single misses must not push out a burst of many.
        let place = (*cursor).min(SLOTS - 1);
        *cursor = place.checked_sub(1).unwrap_or(SLOTS - 1);
        if self.credits[place] > 0 && now - self.slots[place].latest <= LONGEST_GAP {
            self.credits[place] -= 1;
        } else {
            self.start(place, first());
        }
    }

    #[inline]
    pub fn prefetch(&self, cursor: usize) {
        prefetch(std::ptr::from_ref(self).addr());
        prefetch(std::ptr::from_ref(&self.slots[cursor.min(SLOTS - 1)]).addr());
    }

    #[inline(always)]
    fn start(&mut self, place: usize, burst: Burst) {
        (self.short_tags[place], self.credits[place]) = (burst.tag as u16, 0);
        self.slots[place] = burst;
    }

    fn miss_again(&mut self, place: usize, miss: Burst) {
        let burst = &mut self.slots[place];
        if burst.rebuilds > 0
            || miss.latest - burst.latest > LONGEST_GAP
            || miss.latest - burst.started > LONGEST_LOAD
        {
            self.start(place, miss);
        } else {
            burst.latest = miss.latest;
            burst.misses = burst.misses.saturating_add(1);
            burst.readers |= miss.readers;
            self.credits[place] = self.credits[place].saturating_add(CREDIT_PER_MISS);
        }
    }

    /// Takes back the miss of a client that has waited instead of loading.
    pub fn excuse_miss(&mut self, key: Key) {
        if let Some(place) = self.index_of(tag(key)) {
            self.slots[place].misses = self.slots[place].misses.saturating_sub(1);
        }
    }

    pub fn forget(&mut self, key: Key) {
        if let Some(place) = self.index_of(tag(key)) {
            self.start(place, Burst::default());
        }
    }

    pub fn sampled_hit(&mut self, key: Key, client: u64, now: Millis) {
        let is_same = self.hit.tag == tag(key) && now - self.hit.latest <= LONGEST_GAP;
        self.short_tags[HIT] = tag(key) as u16;
        self.hit = Hit {
            tag: tag(key),
            latest: now,
            readers: bit(client) | if is_same { self.hit.readers } else { 0 },
        };
    }

    /// Whether the write follows a sampled hit, which is then spent.
    fn take_hit(&mut self, key: Key, write: &Write) -> bool {
        if self.hit.tag != tag(key) {
            return false;
        }
        if write.now - self.hit.latest > LONGEST_GAP {
            self.hit.readers = 0;
        }
        let follows = self.hit.readers & bit(write.client) != 0;
        self.hit.readers &= !bit(write.client);
        if self.hit.readers == 0 {
            self.short_tags[HIT] = 0;
        }
        follows
    }

    /// Whether several reads have lately missed the key.
    pub fn has_crowd(&self, key: Key) -> bool {
        (self.index_of(tag(key))).is_some_and(|place| self.slots[place].misses > 1)
    }

    /// Counts a write, and returns whether it rewrites what its connection has just read. One that
    /// a miss explains does not: on a shared connection, others' hits come in between.
    pub fn write(&mut self, key: Key, write: &Write) -> bool {
        let follows_hit = self.take_hit(key, write);
        !self.rebuild(key, write) && follows_hit && write.replaces_value && !write.is_refused
    }

    /// Returns whether the write answers a miss.
    fn rebuild(&mut self, key: Key, write: &Write) -> bool {
        let Some(place) = self.index_of(tag(key)) else {
            return false;
        };
        let burst = &mut self.slots[place];
        let belongs = write.now - burst.latest <= burst.rebuild_window()
            && (burst.rebuilds == 0 || write.replaces_value && burst.rebuilds < burst.misses)
            && (!write.is_refused || Millis::from(burst.load_time) >= SHORTEST_LOAD);
        if !belongs || burst.misses <= 1 {
            self.start(place, Burst::default());
            return belongs;
        }
        if burst.is_update_by(write.client) {
            return false;
        }
        if burst.rebuilds == 0 {
            burst.load_time = (write.now - burst.started) as u32;
        }
        burst.writers |= bit(write.client);
        burst.rebuilds += 1;
        burst.latest = write.now;
        if burst.rebuilds >= LEAST_REBUILDS.max(burst.misses / 4) {
            let name = clipped(key.name);
            let stampede = Stampede {
                key: Key { name, ..key }.into(),
                started: burst.started,
                ended: write.now,
                load_time: burst.load_time.into(),
                misses: burst.misses,
                rebuilds: burst.rebuilds,
                coalesce: write.coalesce,
            };
            self.remember(stampede);
        }
        true
    }

    /// Keeps the worst stampede of each key, for the worst keys.
    fn remember(&mut self, new: Stampede) {
        self.stampedes.retain(|old| {
            let is_superseded = old.rebuilds <= new.rebuilds || old.coalesce != new.coalesce;
            new.ended - old.ended < RETENTION && !(old.key == new.key && is_superseded)
        });
        if self.stampedes.iter().all(|old| old.key != new.key) {
            let place = self
                .stampedes
                .partition_point(|it| it.rebuilds > new.rebuilds);
            self.stampedes.insert(place, new);
            self.stampedes.truncate(STAMPEDES_PER_SHARD);
        }
    }

    pub fn stampedes(&self, now: Millis) -> impl Iterator<Item = &Stampede> {
        self.stampedes
            .iter()
            .filter(move |it| now - it.ended < RETENTION)
    }
}
