//! Collecting samples, and making a dictionary of them.

use crate::compression::{Encoder, Samples};

/// More samples make the dictionary hardly better, and the training slower.
const SAMPLE_BYTES_PER_BYTE: usize = 14;
/// A small dictionary gains from more, as far as a quarter of the cache has them.
const AMPLE_SAMPLE_BYTES: usize = 384 << 10;
/// One sample in this many is kept out of the training, to judge its result.
const HELD_OUT: usize = 6;

pub struct Trained {
    pub encoder: Encoder,
    /// How many times smaller the held-out samples get.
    pub ratio: f64,
}

pub struct Lesson {
    dictionary_size: usize,
    sample_bytes: usize,
    samples: Samples,
    held_out: Samples,
    /// What the held-out samples take without the new dictionary.
    size_to_beat: usize,
}

impl Lesson {
    /// A dictionary takes about six times its size in all, so a small cache gets a small one.
    pub fn new(maxmemory: usize) -> Self {
        let dictionary_size = 1 << (maxmemory / 256).clamp(8 << 10, 64 << 10).ilog2();
        Self {
            dictionary_size,
            sample_bytes: (SAMPLE_BYTES_PER_BYTE * dictionary_size)
                .max(AMPLE_SAMPLE_BYTES.min(maxmemory / 4)),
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
        self.samples.bytes().len() >= self.sample_bytes && self.held_out.count() >= 4
    }

    /// `None` unless the new dictionary is clearly better.
    pub fn train(&self) -> Option<Trained> {
        let mut encoder = Encoder::with_dictionary(&self.samples.train(self.dictionary_size)?);
        let mut buffer = Vec::new();
        let compress = |text| encoder.compress(text, &mut buffer).bytes.len();
        let size: usize = self.held_out.iter().map(compress).sum();
        let ratio = self.held_out.bytes().len() as f64 / size as f64;
        (size < self.size_to_beat - self.size_to_beat / 12).then_some(Trained { encoder, ratio })
    }
}
