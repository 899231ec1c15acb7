//! How much compression would gain, measured on a sample of the strings.

use crate::compression::{Encoder, Samples, may_shrink};
use crate::keyspace::Entry;

/// Training would take too long for a checkup, so the first strings serve as the dictionary, as they
/// are. A trained one does better.
const DICTIONARY_BYTES: usize = 32 * 1024;
const SAMPLE_BYTES: usize = 96 * 1024;
/// Of a long string, only the start is taken.
const LONGEST_SAMPLE: usize = 8 * 1024;
const USUAL_KEY_LEN: usize = 32;
const FEWEST_SAMPLES: usize = 10;

/// Keys come in the order of their hashes, so the first ones are a fair sample.
#[derive(Default)]
pub struct Compressibility {
    dictionary: Vec<u8>,
    samples: Samples,
    /// The length of the string that each sample was cut from, and the size of its entry.
    originals: Vec<(usize, usize)>,
    /// All the entries that were passed while the samples were taken, whatever they hold.
    entry_bytes: usize,
}

/// How many times as many keys would fit, and how many strings that was measured on.
pub struct Gain {
    pub factor: f64,
    pub samples: usize,
}

impl Compressibility {
    pub fn count(&mut self, entry: &Entry) {
        if self.samples.bytes().len() >= SAMPLE_BYTES {
            return;
        }
        let text = entry.string_to_compress().filter(|it| may_shrink(it));
        let sample = text.map(|text| &text[..text.len().min(LONGEST_SAMPLE)]);
        if self.dictionary.len() < DICTIONARY_BYTES {
            return self.dictionary.extend(sample.unwrap_or_default());
        }
        self.entry_bytes += entry.size();
        if let Some((text, sample)) = text.zip(sample) {
            self.samples.add(sample);
            self.originals.push((text.len(), entry.size()));
        }
    }

    pub fn gain(&self) -> Option<Gain> {
        if self.samples.count() < FEWEST_SAMPLES {
            return None;
        }
        // The zero keeps a string that starts like a trained dictionary from being read as one.
        let mut encoder = Encoder::with_dictionary(&[&[0], &self.dictionary[..]].concat());
        let mut buffer = Vec::new();
        let saving = |(sample, &(len, size)): (&[u8], &(usize, usize))| {
            let frame_len = encoder.compress(sample, &mut buffer).bytes.len() * len / sample.len();
            size.saturating_sub(Entry::size_when_compressed(USUAL_KEY_LEN, frame_len))
        };
        let saved: usize = self.samples.iter().zip(&self.originals).map(saving).sum();
        Some(Gain {
            factor: self.entry_bytes as f64 / (self.entry_bytes - saved) as f64,
            samples: self.samples.count(),
        })
    }
}
