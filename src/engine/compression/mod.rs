//! Compressing the colder strings of a cache that is near its limit, so that fewer are evicted.
//!
//! When memory is short (`pressure.rs`), a hand goes round all entries in the background
//! (`hand.rs`), at a pace that follows the writes (`pace.rs`). It compresses the plain strings that
//! are not hot (`heat.rs`) with the dictionary of their key prefix (`families.rs`, `lesson.rs`,
//! `trainer.rs`), and makes those that are read often plain again. No command does any of this
//! work: a read only decompresses a copy. A load does it as it goes.

mod families;
mod hand;
mod heat;
mod lesson;
mod pace;
mod pressure;
mod trainer;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

pub use hand::Compressor;

use super::{Db, Engine};
use crate::compression::{Dictionary, Encoder, LONGEST, Savings};
use crate::keyspace::{EntryLocation, Key};

/// What the [`Compressor`] shares with the rest of the engine.
#[derive(Default)]
pub struct Compression {
    compressor: Mutex<Compressor>,
    /// Stands in for the dictionary of strings that are compressed without one.
    empty: Arc<Dictionary>,
    dictionaries: Mutex<Vec<Arc<Dictionary>>>,
    /// Of the dictionaries and their encoders.
    memory: AtomicUsize,
    /// These three are taken by the compressor as it learns of them.
    evicted_bytes: AtomicUsize,
    has_no_room: AtomicBool,
    is_flushed: AtomicBool,
    settings_changed: Notify,
    /// The bytes that writes have added since they last woke the compressor.
    unannounced: AtomicUsize,
    enough_written: Notify,
    test_encoder: Mutex<Option<Encoder>>,
}

impl Compression {
    /// To be locked after a worker and before any shard.
    pub fn compressor(&self) -> MutexGuard<'_, Compressor> {
        self.compressor.lock()
    }

    pub fn savings(&self) -> Savings {
        let dictionaries = self.dictionaries.lock();
        let each = dictionaries.iter().map(|it| it.savings());
        each.fold(self.empty.savings(), Savings::plus)
    }

    pub fn dictionary_count(&self) -> usize {
        self.dictionaries.lock().len()
    }

    pub fn memory(&self) -> usize {
        self.memory.load(Relaxed)
    }

    pub async fn settings_changed(&self) {
        self.settings_changed.notified().await;
    }

    pub(super) fn note_settings(&self) {
        self.settings_changed.notify_one();
    }

    pub async fn enough_written(&self) {
        self.enough_written.notified().await;
    }

    pub(super) fn note_growth(&self, bytes: usize, maxmemory: usize) {
        const WAKINGS_PER_TURNOVER: usize = 256;
        if self.unannounced.fetch_add(bytes, Relaxed) + bytes > maxmemory / WAKINGS_PER_TURNOVER {
            self.unannounced.store(0, Relaxed);
            self.enough_written.notify_one();
        }
    }

    pub(super) fn note_eviction(&self, bytes: usize) {
        self.evicted_bytes.fetch_add(bytes, Relaxed);
    }

    pub(super) fn note_no_room(&self) {
        self.has_no_room.store(true, Relaxed);
        self.enough_written.notify_one();
    }

    pub(super) fn note_flush_of_all(&self) {
        self.is_flushed.store(true, Relaxed);
    }

    fn take_read_bytes(&self) -> usize {
        let dictionaries = self.dictionaries.lock();
        let all = dictionaries.iter().chain([&self.empty]);
        all.map(|it| it.take_read_bytes()).sum()
    }
}

impl Engine {
    /// Frees the dictionaries that nothing refers to, and counts the others as used memory.
    fn recount_dictionaries(&self, encoder_bytes: usize) {
        let mut dictionaries = self.compression.dictionaries.lock();
        dictionaries.retain(|it| Arc::strong_count(it) > 1);
        let memory = encoder_bytes + dictionaries.iter().map(|it| it.size()).sum::<usize>();
        let growth = memory.wrapping_sub(self.compression.memory.swap(memory, Relaxed));
        if growth != 0 {
            self.reserved.0.fetch_add(growth, Relaxed);
            self.alarm.ring();
        }
    }
}

impl Db<'_> {
    /// Keeps data that fits only when compressed within the limit while it is loaded, which is
    /// faster than the background compresses. No shard may be held.
    pub fn compress_loaded(&mut self) {
        if self.config().compression && pressure::spare_bytes(self) == 0 {
            self.engine.compression.compressor().catch_up(self);
        }
    }

    /// For `test-compression`: compresses a string that has just changed, even if it grows by that.
    pub(super) fn compress_at_once(&mut self, key: Key) -> Option<usize> {
        let shared = &self.engine.compression;
        let keyspace = &mut self.open(key.hash.shard()).0.keyspace;
        let entry = keyspace.get(key.db, keyspace.find_as_is(key)?);
        let text = entry.string_to_compress()?;
        // OBJECT ENCODING tells a short string that was edited from one that was not.
        if text.len() > LONGEST || text.len() < 64 && entry.value().is_some() {
            return None;
        }
        let (location, text, mut buffer) =
            (EntryLocation::of(key.db, entry), text.to_vec(), Vec::new());
        let mut encoder = shared.test_encoder.lock();
        let encoder =
            encoder.get_or_insert_with(|| Encoder::without_dictionary(shared.empty.clone()));
        keyspace.compress(
            location,
            &text,
            encoder.compress(&text, &mut buffer),
            |_| true,
        )
    }
}
