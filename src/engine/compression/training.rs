//! Collecting samples, and making a dictionary of them on a thread of its own.

use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::compression::{Encoder, Samples};

/// More samples make the dictionary hardly better, and the training slower.
const SAMPLE_BYTES_PER_BYTE: usize = 14;
/// One sample in this many is kept out of the training, to judge its result.
const HELD_OUT: usize = 6;

pub struct Lesson {
    dictionary_size: usize,
    samples: Samples,
    held_out: Samples,
    /// What the held-out samples take without the new dictionary.
    size_to_beat: usize,
}

/// An encoder, if the new dictionary is clearly better, and the time that it took to find out.
pub type Training = JoinHandle<(Option<Encoder>, Duration)>;

impl Lesson {
    /// A dictionary takes about seven times its size in all, so a small cache gets a small one.
    pub fn new(maxmemory: usize) -> Self {
        Self {
            dictionary_size: 1 << (maxmemory / 256).clamp(8 << 10, 64 << 10).ilog2(),
            samples: Samples::default(),
            held_out: Samples::default(),
            size_to_beat: 0,
        }
    }

    /// Adds a string that can be stored in `size` bytes today.
    pub fn add(&mut self, text: &[u8], size: usize) {
        if self.is_complete() {
            return;
        }
        if self.samples.count() >= (self.held_out.count() + 1) * (HELD_OUT - 1) {
            self.held_out.add(text);
            self.size_to_beat += size;
        } else {
            self.samples.add(text);
        }
    }

    pub fn is_complete(&self) -> bool {
        self.samples.bytes().len() >= SAMPLE_BYTES_PER_BYTE * self.dictionary_size
            && self.held_out.count() >= 4
    }

    /// `None` if the system has no thread to spare.
    pub fn start_training(self) -> Option<Training> {
        let thread = thread::Builder::new().name("train".into());
        let train = move || {
            let started = Instant::now();
            (self.train(), started.elapsed())
        };
        thread.spawn(train).ok()
    }

    fn train(&self) -> Option<Encoder> {
        let mut encoder = Encoder::with_dictionary(&self.samples.train(self.dictionary_size)?);
        let mut buffer = Vec::new();
        let compress = |text| encoder.compress(text, &mut buffer).bytes().len();
        let size: usize = self.held_out.iter().map(compress).sum();
        (size < self.size_to_beat - self.size_to_beat / 12).then_some(encoder)
    }
}
