//! Compressing one string with zstd, with the help of a dictionary of strings like it.
//!
//! Which strings are compressed, and when, is decided in `engine/compression/`.

mod dictionary;
mod digests;
mod encoder;
mod samples;

pub use dictionary::{Dictionary, Frame, Savings};
pub use encoder::Encoder;
pub use samples::Samples;

/// Below this, a frame's own overhead takes most of what could be saved.
const SHORTEST: usize = 64;
/// Reading a compressed string takes a millisecond for each megabyte or two.
pub const LONGEST: usize = (16 << 20) - 1;

/// Whether a string is worth a try. This costs next to nothing, and tells apart what is encrypted
/// or compressed already.
pub fn may_shrink(text: &[u8]) -> bool {
    // Of 64 random bytes about 57 are distinct, and of 64 bytes of text rarely more than 40.
    let is_noise_at = |third: usize| {
        let mut seen = [0u8; 256];
        let start = (text.len() - SHORTEST) * third / 3;
        for &byte in &text[start..start + SHORTEST] {
            seen[usize::from(byte)] = 1;
        }
        seen.iter().sum::<u8>() >= 49
    };
    (SHORTEST..=LONGEST).contains(&text.len()) && !(is_noise_at(1) && is_noise_at(2))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    fn record(id: usize) -> Vec<u8> {
        let price = id * 7919 % 1000;
        format!(r#"{{"id":{id},"currency":"EUR","price":{price},"availability":"in stock","shipping":"within two working days"}}"#).into()
    }

    fn plain(frame: Frame) -> Vec<u8> {
        let mut text = Vec::new();
        (frame.dictionary).decompress([frame.bytes, &[]], frame.plain_len, &mut text);
        text
    }

    #[test]
    fn noise_is_told_from_text() {
        let mut random = StdRng::seed_from_u64(1);
        let noise = |_| Vec::from_iter((0..900).map(|_| random.random::<u8>()));
        assert!(!(0..200).map(noise).any(|it| may_shrink(&it)));
        assert!((0..200).all(|id| may_shrink(&record(id))));
        assert!(!may_shrink(b"short"));
    }

    #[test]
    fn a_dictionary_shrinks_a_record_that_alone_does_not() {
        let mut samples = Samples::default();
        (0..1000).for_each(|id| samples.add(&record(id)));
        let (text, mut buffer) = (record(5000), Vec::new());
        let mut alone = Encoder::without_dictionary(Default::default());
        assert!(alone.compress(&text, &mut buffer).bytes.len() > text.len() * 3 / 4);
        let mut trained = Encoder::with_dictionary(&samples.train(4096).unwrap());
        let frame = trained.compress(&text, &mut buffer);
        assert!(frame.bytes.len() < text.len() / 3);
        assert_eq!(plain(frame), text);
    }

    #[test]
    fn a_record_of_digests_takes_little_more_than_their_bits() {
        let mut random = StdRng::seed_from_u64(1);
        let mut signed = |id| {
            let (high, low): (u128, u128) = random.random();
            [record(id), format!("{high:032x}{low:032x}").into()].concat()
        };
        let mut samples = Samples::default();
        (0..1000).for_each(|id| samples.add(&signed(id)));
        let mut encoder = Encoder::with_dictionary(&samples.train(4096).unwrap());
        let (text, mut buffer) = (signed(5000), Vec::new());
        let frame = encoder.compress(&text, &mut buffer);
        assert!(frame.bytes.len() < 32 + 30, "{}", frame.bytes.len());
        assert_eq!(plain(frame), text);
    }

    #[test]
    fn a_string_that_is_compressed_in_parts_comes_back_whole() {
        let mut encoder = Encoder::without_dictionary(Default::default());
        let all: Vec<u8> = (0..9000).flat_map(record).collect();
        for len in [0, 1, Encoder::PART, Encoder::PART + 1, all.len()] {
            let (text, mut buffer) = (&all[..len], Vec::new());
            let mut next = Some(0);
            while let Some(from) = next {
                next = encoder.compress_part(text, from, &mut buffer);
            }
            assert!(plain(encoder.frame(&buffer, len)) == text, "{len}");
        }
    }
}
