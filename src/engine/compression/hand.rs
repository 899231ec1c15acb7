//! The hand that goes round all entries, and changes the form of the strings that it picks.
//!
//! A string is copied under its shard's lock, compressed without it, and put back only if it is
//! still the same.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashSet;

use super::families::Families;
use super::heat::{HOT_SHARE, Stretch};
use super::pace::Pace;
use super::pressure::{Pressure, spare_bytes};
use crate::compression::{Encoder, Frame, may_shrink};
use crate::config::Policy;
use crate::engine::Db;
use crate::keyspace::{Entry, EntryLocation, SHARDS, Slot};

/// A string is made plain after this many reads in a lap. They cost about twice as much as
/// compressing it again will.
const HOT_READS: u8 = 8;
const MOST_REJECTS: usize = 4096;

#[derive(Default)]
pub struct Compressor {
    shard: usize,
    db: usize,
    slot: Slot,
    picks: Vec<Pick>,
    pace: Pace,
    stretch: Stretch,
    /// The staleness from which a string is cold, once a stretch has shown it.
    cold_line: Option<u64>,
    /// The same by the last stretch alone, for the strings that may be made plain.
    hot_line: Option<u64>,
    /// How many bytes may be made plain although memory is short.
    hot_allowance: usize,
    families: Families,
    /// The addresses and lengths of strings that did not shrink.
    rejects: HashSet<(usize, usize)>,
    pressure: Pressure,
    /// The memory in use when it last caught up with a load.
    caught_up_at: usize,
    /// The string in hand, with its key and its frame.
    key: Vec<u8>,
    text: Vec<u8>,
    frame: Vec<u8>,
    /// For strings without a family, and for those of several parts, which gain little from a
    /// dictionary and take several steps.
    long_encoder: Option<Encoder>,
    unfinished: Option<(Original, usize)>,
}

enum Pick {
    Cold(EntryLocation),
    Hot(EntryLocation),
}

/// Where the string in hand came from.
#[derive(Clone, Copy)]
struct Original {
    location: EntryLocation,
    address: usize,
    /// The most that the compressed entry may take, to be worth the cost of reading it.
    most_bytes: usize,
}

impl Compressor {
    /// Takes note of what has happened since the last round of steps.
    pub fn begin_round(&mut self, db: &Db) {
        let (shared, used) = (&db.engine.compression, db.engine.used_memory());
        let evicted = shared.evicted_bytes.swap(0, Relaxed);
        let maxmemory = if db.config().compression {
            db.config().maxmemory
        } else {
            0
        };
        if shared.is_flushed.swap(false, Relaxed) || maxmemory == 0 && self.pressure.maxmemory != 0
        {
            *self = Self::default();
        }
        self.pace.earn(used, evicted, shared.take_read_bytes());
        let has_new_limit = std::mem::replace(&mut self.pressure.maxmemory, maxmemory) != maxmemory;
        // Until the peak the hand has saved nothing, and may have slowed down.
        if self.pressure.update(db) || has_new_limit {
            self.pace.start_afresh();
        }
        // Writes that are refused earn nothing, so a hand that has slowed down would stay so.
        if shared.has_no_room.swap(false, Relaxed) && self.pace.has_news() {
            self.pace.start_afresh();
            self.families.stop_skipping();
        }
        if self.pressure.is_low(db) {
            self.families.drop_unused();
            self.long_encoder.take_if(|_| self.unfinished.is_none());
        }
        self.review(db);
    }

    fn review(&mut self, db: &Db) {
        if (self.families).review(
            &db.engine.compression,
            self.pressure.maxmemory,
            self.pace.lap(),
        ) {
            self.pace.start_afresh();
            self.rejects.clear();
        }
        (db.engine).recount_dictionaries(self.families.encoder_bytes());
    }

    /// Does some microseconds of work, and returns whether there is more. No shard may be held.
    pub fn step(&mut self, db: &mut Db) -> bool {
        if let Some((original, from)) = self.unfinished.take() {
            self.compress_long(db, original, from);
            return true;
        }
        match self.picks.pop() {
            Some(Pick::Cold(location)) => self.compress(db, location),
            Some(Pick::Hot(location)) => {
                db.lock_shard(location.hash.shard());
                db.open(location.hash.shard())
                    .0
                    .keyspace
                    .decompress(location);
                db.release();
            }
            None if self.pace.may_move(self.seeks_plain(db)) => self.advance(db),
            None => return false,
        }
        true
    }

    /// Does all the work that a load has brought, once that has added a little more.
    pub(super) fn catch_up(&mut self, db: &mut Db) {
        const CATCHES_PER_LIMIT: usize = 64;
        let used = |db: &Db| db.engine.reserved.0.load(Relaxed);
        if used(db).abs_diff(self.caught_up_at) < db.config().maxmemory / CATCHES_PER_LIMIT {
            return;
        }
        loop {
            self.families.is_awaited = true;
            self.begin_round(db);
            while self.step(db) {}
            if !self.is_training() {
                break;
            }
        }
        (self.families.is_awaited, self.caught_up_at) = (false, used(db));
    }

    /// Whether it waits for a dictionary, rather than for traffic.
    pub fn is_training(&self) -> bool {
        self.families.is_training()
    }

    /// Whether it has long found nothing to compress.
    pub fn is_fruitless(&self) -> bool {
        self.pace.is_slowest()
    }

    /// Whether only a change of settings can give it work.
    pub fn is_off(&self, db: &Db) -> bool {
        let shared = &db.engine.compression;
        self.pressure.maxmemory == 0
            && self.families.is_empty()
            && shared.memory() + shared.savings().values == 0
    }

    /// Whether plain strings are wanted, to compress or as samples.
    fn seeks_plain(&self, db: &Db) -> bool {
        self.pressure.is_high(db) || self.pressure.is_rising(db) && self.families.lack_samples()
    }

    /// A longer string would take most of the room for hot ones by itself.
    fn longest_spared(&self) -> usize {
        self.pressure.maxmemory / HOT_SHARE / 2
    }

    /// Passes a few entries, and picks those to change.
    fn advance(&mut self, db: &Db) {
        /// So that empty tables use up the hand's way too.
        const LEAST_DISTANCE: usize = 64;
        let (seeks_plain, before) = (self.seeks_plain(db), self.stretch.bytes);
        let shard = db.engine.shards[self.shard].shard.lock();
        let mut spare = spare_bytes(db);
        let next = shard.keyspace.table(self.db).and_then(|table| {
            table.visit_from(self.slot, |entry| {
                self.stretch.pass(entry.size());
                if entry.frame_header().is_some() {
                    self.consider_compressed(db, entry, &mut spare);
                } else if seeks_plain {
                    self.consider_plain(db, entry);
                }
            })
        });
        self.slot = next.unwrap_or_default();
        if next.is_none() {
            self.db += 1;
            if self.db >= shard.keyspace.databases() {
                (self.shard, self.db) = ((self.shard + 1) % SHARDS, 0);
            }
        }
        drop(shard);
        let distance = LEAST_DISTANCE.max(self.stretch.bytes - before);
        self.pace.spend(distance);
        self.hot_allowance = (self.hot_allowance + distance / HOT_SHARE / 2)
            .min(self.pressure.maxmemory / HOT_SHARE);
        if !seeks_plain {
            self.stretch = Stretch::default();
        } else if self.stretch.is_complete(self.pace.lap()) {
            let mut stretch = std::mem::take(&mut self.stretch);
            self.hot_line = stretch.cold_line();
            self.cold_line = self.hot_line.or(self.cold_line);
            self.pace.judge(&stretch);
            self.families
                .end_stretch(stretch.bytes, self.pressure.maxmemory);
            self.review(db);
        }
    }

    fn consider_plain(&mut self, db: &Db, entry: &Entry) {
        let Some(text) = entry.string_to_compress() else {
            return;
        };
        let family = self.families.of_key(entry.key());
        let (is_skipped, is_sample, has_encoder) = family.map_or((false, false, false), |it| {
            (it.skips(), it.lacks_samples(), it.encoder.is_some())
        });
        let is_long = text.len() > Encoder::PART;
        if is_skipped && !is_long
            || !may_shrink(text)
            || self.rejects.contains(&(entry.address(), text.len()))
        {
            self.stretch.hopeless_bytes += entry.size();
            return;
        }
        let staleness = db.meter().staleness(entry.usage());
        let may_be_spared = text.len() <= self.longest_spared();
        if may_be_spared {
            self.stretch.add_plain(staleness, entry.size());
        }
        if !is_long {
            self.families.count(entry.key(), text.len());
        }
        let is_cold = !may_be_spared || self.cold_line.is_some_and(|line| staleness >= line);
        let may_compress = self.pressure.is_high(db) && (has_encoder || is_long);
        if is_cold && (may_compress || is_sample && !is_long) {
            self.picks
                .push(Pick::Cold(EntryLocation::of(self.db, entry)));
        }
    }

    fn consider_compressed(&mut self, db: &Db, entry: &Entry, spare: &mut usize) {
        let Some(header) = entry.frame_header() else {
            return;
        };
        if header.take_reads() >= HOT_READS {
            // Making room for a hot string is right only where any key may be evicted.
            let may_evict = matches!(db.config().maxmemory_policy, Policy::AllKeys(_))
                && !db.engine.is_following();
            let staleness = db.meter().staleness(entry.usage());
            let is_among_hottest = header.plain_len() <= self.longest_spared()
                && self.hot_line.is_none_or(|line| staleness <= line);
            let room = if may_evict && is_among_hottest && *spare < header.plain_len() {
                &mut self.hot_allowance
            } else {
                spare
            };
            if let Some(left) = room.checked_sub(header.plain_len()) {
                *room = left;
                return self
                    .picks
                    .push(Pick::Hot(EntryLocation::of(self.db, entry)));
            }
        }
        let retiring = self.families.retiring.as_deref();
        if retiring.is_some_and(|it| ptr::eq(it, header.dictionary())) {
            self.picks
                .push(Pick::Cold(EntryLocation::of(self.db, entry)));
        }
    }

    fn compress(&mut self, db: &mut Db, location: EntryLocation) {
        let Some(original) = self.take_copy(db, location) else {
            return;
        };
        let family = self.families.of_key(&self.key);
        let Some(family) = family.filter(|_| self.text.len() <= Encoder::PART) else {
            return self.compress_long(db, original, 0);
        };
        let Some(encoder) = &mut family.encoder else {
            self.stretch.saved_bytes += self.text.len() / 2;
            return family.learn(&self.text, None, 0);
        };
        let frame = encoder.compress(&self.text, &mut self.frame);
        let (frame_len, saved) = (frame.bytes.len(), original.replace(db, &self.text, frame));
        family.learn(&self.text, Some(frame_len), saved.unwrap_or(0));
        self.note_outcome(original, saved);
    }

    fn compress_long(&mut self, db: &mut Db, original: Original, from: usize) {
        let new = || Encoder::without_dictionary(db.engine.compression.empty.clone());
        let encoder = self.long_encoder.get_or_insert_with(new);
        if let Some(next) = encoder.compress_part(&self.text, from, &mut self.frame) {
            self.unfinished = Some((original, next));
            return;
        }
        let saved = original.replace(db, &self.text, encoder.frame(&self.frame, self.text.len()));
        self.note_outcome(original, saved);
        (self.text, self.frame) = Default::default();
    }

    fn take_copy(&mut self, db: &Db, location: EntryLocation) -> Option<Original> {
        let shard = db.engine.shards[location.hash.shard()].shard.lock();
        let entry = shard.keyspace.entry_at(location)?;
        entry.key().clone_into(&mut self.key);
        (*entry.string()?).clone_into(&mut self.text);
        Some(Original {
            location,
            address: entry.address(),
            most_bytes: match entry.frame_header() {
                Some(_) => usize::MAX,
                None => entry.size() - entry.size() / 8,
            },
        })
    }

    fn note_outcome(&mut self, original: Original, saved: Option<usize>) {
        if let Some(bytes) = saved {
            self.stretch.saved_bytes += bytes;
            return self.pace.note_saving(bytes);
        }
        if self.rejects.len() == MOST_REJECTS {
            self.rejects.clear();
        }
        self.rejects.insert((original.address, self.text.len()));
    }
}

impl Original {
    /// Returns the bytes saved, unless the string has changed or the frame is too large.
    fn replace(self, db: &mut Db, text: &[u8], frame: Frame) -> Option<usize> {
        db.lock_shard(self.location.hash.shard());
        let keyspace = &mut db.open(self.location.hash.shard()).0.keyspace;
        let saved = keyspace.compress(self.location, text, frame, |size| size <= self.most_bytes);
        db.release();
        saved
    }
}
