//! Strings to make a dictionary from.

use super::digests;

#[derive(Default)]
pub struct Samples {
    bytes: Vec<u8>,
    lengths: Vec<usize>,
}

impl Samples {
    pub fn add(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.lengths.push(text.len());
    }

    pub fn count(&self) -> usize {
        self.lengths.len()
    }

    /// All of them, end to end.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = self.bytes();
        (self.lengths.iter()).filter_map(move |len| rest.split_off(..*len))
    }

    /// The content of a dictionary of up to `size` bytes, unless the samples are too few. This
    /// takes tens of milliseconds.
    pub fn train(&self, size: usize) -> Option<Vec<u8>> {
        let (mut rests, mut scratch) = (Self::default(), Vec::new());
        for text in self.iter() {
            rests.add(digests::take_out(text, &mut Vec::new(), &mut scratch));
        }
        let mut content = Vec::with_capacity(size);
        zstd_safe::train_from_buffer(&mut content, &rests.bytes, &rests.lengths).ok()?;
        Some(content)
    }
}
