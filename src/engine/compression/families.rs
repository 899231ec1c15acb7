//! Which keys share a dictionary, and when it is made, renewed and given up.
//!
//! A prefix that has a good part of the strings gets a family of its own. A key belongs to the family
//! with the longest prefix that it starts with, and the empty prefix takes the rest.

use std::cmp::Reverse;
use std::sync::Arc;

use super::Compression;
use super::lesson::{Lesson, Trained};
use super::trainer::Trainer;
use crate::compression::{Dictionary, Encoder};
use crate::insight::{ByPrefix, Tally};

/// Besides that of the empty prefix.
const MOST_FAMILIES: usize = 15;
const MEMORY_PER_FAMILY: usize = 2 << 20;
/// A family's results are judged after this many strings.
const BATCH: usize = 1024;
/// The data may also change in ways that the ratio does not show.
const BATCHES_PER_RENEWAL: usize = 512;
/// A family that does not shrink is passed over this many times before the next try.
const PASSES_PER_RETRY: usize = 64 * BATCH;
/// A family that holds no string is dropped when the hand has seen none of its keys for this long.
const IDLE_STRETCHES: u32 = 64;

#[derive(Default)]
pub struct Families {
    /// Longest prefix first.
    list: Vec<Family>,
    census: ByPrefix<Bytes, 64>,
    trainer: Trainer,
    /// Whether a load waits for the compressor, which then waits for each training.
    pub is_awaited: bool,
    /// A former dictionary whose strings are compressed anew, to make way for another.
    pub retiring: Option<Arc<Dictionary>>,
}

#[derive(Default)]
struct Bytes(usize);

impl Tally for Bytes {
    fn add(&mut self, other: &Self) {
        self.0 += other.0;
    }
}

#[derive(Default)]
pub struct Family {
    prefix: Vec<u8>,
    /// Absent while the first lesson lasts: a string is compressed only once.
    pub encoder: Option<Encoder>,
    lesson: Option<Lesson>,
    /// How far the hand has moved since the family was founded, in bytes of entries.
    age: usize,
    idle_stretches: u32,
    passes_to_skip: usize,
    batch: Batch,
    /// The ratio at the last training, and the batches since.
    usual: Option<(f64, usize)>,
    wants_renewal: bool,
}

#[derive(Default)]
struct Batch {
    strings: usize,
    plain_bytes: usize,
    frame_bytes: usize,
    saved_bytes: usize,
}

impl Family {
    /// Whether it still collects the samples for its first dictionary.
    pub fn lacks_samples(&self) -> bool {
        self.encoder.is_none() && self.lesson.as_ref().is_some_and(|it| !it.is_complete())
    }

    /// Notes that the hand passes one of its plain strings, and returns whether it is left alone.
    pub fn skips(&mut self) -> bool {
        self.idle_stretches = 0;
        self.passes_to_skip = self.passes_to_skip.saturating_sub(1);
        self.passes_to_skip > 0
    }

    /// Learns from a string, and from what came of compressing it, if that was tried.
    pub fn learn(&mut self, text: &[u8], frame_len: Option<usize>, saved_bytes: usize) {
        if let Some(lesson) = &mut self.lesson {
            lesson.add(text, frame_len.unwrap_or(text.len()));
        }
        let Some(frame_len) = frame_len else { return };
        self.batch.strings += 1;
        self.batch.plain_bytes += text.len();
        self.batch.frame_bytes += frame_len;
        self.batch.saved_bytes += saved_bytes;
        if self.batch.strings == BATCH {
            self.judge_batch();
        }
    }

    fn judge_batch(&mut self) {
        let batch = std::mem::take(&mut self.batch);
        let ratio = batch.plain_bytes as f64 / batch.frame_bytes as f64;
        let (usual, batches) = self.usual.get_or_insert((ratio, 0));
        *batches += 1;
        self.wants_renewal |=
            !(0.85..1.25).contains(&(ratio / *usual)) || *batches >= BATCHES_PER_RENEWAL;
        let may_improve = self.wants_renewal || self.lesson.is_some();
        if batch.saved_bytes < batch.plain_bytes / 16 && !may_improve {
            self.passes_to_skip = PASSES_PER_RETRY;
        }
    }

    fn holds_strings(&self) -> bool {
        let dictionary = self.encoder.as_ref().map(Encoder::dictionary);
        dictionary.is_some_and(|it| !it.is_empty() && it.savings().values > 0)
    }
}

impl Families {
    pub fn of_key(&mut self, key: &[u8]) -> Option<&mut Family> {
        self.list.iter_mut().find(|it| key.starts_with(&it.prefix))
    }

    pub fn count(&mut self, key: &[u8], bytes: usize) {
        self.census.of_key(key).0 += bytes;
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn lack_samples(&self) -> bool {
        self.is_empty() || self.list.iter().any(Family::lacks_samples)
    }

    pub fn is_training(&self) -> bool {
        self.trainer.prefix().is_some()
    }

    pub fn encoder_bytes(&self) -> usize {
        let encoders = self.list.iter().flat_map(|it| &it.encoder);
        encoders.map(Encoder::size).sum()
    }

    /// Founds families for the prefixes that stood out in a stretch, and drops the idle ones.
    pub fn end_stretch(&mut self, bytes: usize, maxmemory: usize) {
        for family in &mut self.list {
            family.age += bytes;
            family.idle_stretches = family.idle_stretches.saturating_add(1);
        }
        (self.list).retain(|it| it.idle_stretches < IDLE_STRETCHES || it.holds_strings());
        let census = std::mem::take(&mut self.census);
        let mut prefixes: Vec<_> = census.iter().map(|(name, it)| (name, it.0)).collect();
        prefixes.retain(|(_, bytes)| *bytes > 0);
        prefixes.sort_unstable_by_key(|(_, bytes)| Reverse(*bytes));
        let total: usize = prefixes.iter().map(|(_, bytes)| bytes).sum();
        for (prefix, bytes) in prefixes {
            let named = self.list.iter().filter(|it| !it.prefix.is_empty()).count();
            if bytes > total / 16 && named < most_families(maxmemory) {
                self.found(prefix, maxmemory);
            } else if self.of_key(&prefix).is_none() {
                self.found(Vec::new(), maxmemory);
            }
        }
    }

    fn found(&mut self, prefix: Vec<u8>, maxmemory: usize) {
        if self.list.iter().all(|it| it.prefix != prefix) {
            self.list.push(Family {
                prefix,
                lesson: Some(Lesson::new(maxmemory)),
                ..Family::default()
            });
            self.list.sort_by_key(|it| Reverse(it.prefix.len()));
        }
    }

    pub fn stop_skipping(&mut self) {
        self.list.iter_mut().for_each(|it| it.passes_to_skip = 0);
    }

    pub fn drop_unused(&mut self) {
        self.list.retain(Family::holds_strings);
    }

    /// Starts and ends lessons and training. Returns whether a family has a new encoder.
    pub fn review(&mut self, shared: &Compression, maxmemory: usize, lap: usize) -> bool {
        let mut has_news = self.finish_training(shared);
        let has_room = self.make_way(shared, maxmemory);
        let has_rested = self.trainer.has_rested();
        for family in &mut self.list {
            if self.trainer.prefix() == Some(&family.prefix) {
                continue;
            }
            if has_rested && has_room && std::mem::take(&mut family.wants_renewal) {
                family.lesson.get_or_insert_with(|| Lesson::new(maxmemory));
            }
            if family.lesson.as_ref().is_some_and(Lesson::is_complete) && has_room {
                if let Some(lesson) = (family.lesson).take_if(|_| self.trainer.prefix().is_none()) {
                    (self.trainer).start(family.prefix.clone(), lesson, self.is_awaited);
                }
            } else if family.encoder.is_none() && family.age > lap {
                // It does without for now. The samples would come again, so the lesson starts over.
                family.encoder = Some(Encoder::without_dictionary(shared.empty.clone()));
                family.lesson = Some(Lesson::new(maxmemory));
                has_news = true;
            }
        }
        has_news
    }

    fn finish_training(&mut self, shared: &Compression) -> bool {
        let Some((prefix, trained)) = self.trainer.finish(self.is_awaited) else {
            return false;
        };
        let Some(family) = self.list.iter_mut().find(|it| it.prefix == prefix) else {
            return false;
        };
        (family.batch, family.usual, family.wants_renewal) = Default::default();
        if let Some(Trained { encoder, ratio }) = trained {
            // The dictionary may wait a long time for its first batch, and the data change meanwhile.
            family.usual = Some((ratio, 0));
            shared
                .dictionaries
                .lock()
                .push(encoder.dictionary().clone());
            (family.encoder, family.passes_to_skip) = (Some(encoder), 0);
        }
        let without = || Encoder::without_dictionary(shared.empty.clone());
        family.encoder.get_or_insert_with(without);
        true
    }

    /// Returns whether there may be another dictionary. If not, it retires the least used former one.
    fn make_way(&mut self, shared: &Compression, maxmemory: usize) -> bool {
        let dictionaries = shared.dictionaries.lock();
        let has_room = dictionaries.len() < 2 * (most_families(maxmemory) + 1);
        let current = || {
            self.list
                .iter()
                .flat_map(|it| &it.encoder)
                .map(Encoder::dictionary)
        };
        let former = (dictionaries.iter())
            .filter(|it| !has_room && !current().any(|current| Arc::ptr_eq(current, it)))
            .filter(|it| maxmemory != 0 && it.savings().values > 0);
        self.retiring = former.min_by_key(|it| it.savings().values).cloned();
        has_room
    }
}

fn most_families(maxmemory: usize) -> usize {
    (maxmemory / MEMORY_PER_FAMILY).clamp(1, MOST_FAMILIES)
}
