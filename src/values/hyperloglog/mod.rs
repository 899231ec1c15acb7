//! Cardinality estimates, kept in a string in Redis's byte format.
//!
//! A header of 16 bytes holds `HYLL`, the encoding, three spare bytes and the last estimate. The
//! 16,384 registers follow, run-length coded while few are set and packed at six bits after that.
//! Clients can write any bytes under the key, so nothing in it is trusted.

mod dense;
mod estimate;
mod sparse;

use super::simd::Aligned;

const INDEX_BITS: u32 = 14;
const REGISTERS: usize = 1 << INDEX_BITS;
/// The bits of a hash that are left to count zeros in.
const RANK_BITS: u32 = u64::BITS - INDEX_BITS;

const MAGIC: &[u8] = b"HYLL";
const ENCODING: usize = 4;
const DENSE: u8 = 0;
const SPARSE: u8 = 1;
const CACHED_COUNT: usize = 8;
const HEADER: usize = 16;
/// In the header's last byte: the cached count is out of date.
const STALE: u8 = 0x80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invalid {
    /// Some other string.
    Header,
    /// The runs don't add up to the number of registers.
    Runs,
}

/// The string of a counter that has seen nothing.
pub fn empty() -> Vec<u8> {
    let mut header = [0; HEADER];
    header[..MAGIC.len()].copy_from_slice(MAGIC);
    (header[ENCODING], header[HEADER - 1]) = (SPARSE, STALE);
    [&header[..], &sparse::EMPTY].concat()
}

/// A string whose header has been checked.
pub struct HyperLogLog<Bytes>(Bytes);

impl<Bytes: AsRef<[u8]>> HyperLogLog<Bytes> {
    pub fn open(string: Bytes) -> Result<Self, Invalid> {
        let bytes = string.as_ref();
        let valid = match bytes.get(ENCODING) {
            Some(&DENSE) => bytes.len() == HEADER + dense::LEN,
            Some(&SPARSE) => bytes.len() >= HEADER,
            _ => false,
        };
        if valid && bytes.starts_with(MAGIC) {
            Ok(Self(string))
        } else {
            Err(Invalid::Header)
        }
    }

    fn as_bytes(&self) -> &[u8] {
        self.0.as_ref()
    }

    pub fn is_dense(&self) -> bool {
        self.as_bytes()[ENCODING] == DENSE
    }

    fn body(&self) -> &[u8] {
        &self.as_bytes()[HEADER..]
    }

    pub fn cached_count(&self) -> Option<u64> {
        let count = self.as_bytes()[CACHED_COUNT..].first_chunk()?;
        (count[7] & STALE == 0).then(|| u64::from_le_bytes(*count))
    }

    pub fn registers(&self) -> Result<Registers, Invalid> {
        let mut registers = Registers::default();
        registers.merge(self)?;
        Ok(registers)
    }

    /// The runs of a sparse counter, in the notation of PFDEBUG.
    pub fn describe_runs(&self) -> Option<String> {
        (!self.is_dense()).then(|| sparse::describe(self.body()))
    }
}

impl<Bytes: AsRef<[u8]> + AsMut<Vec<u8>>> HyperLogLog<Bytes> {
    /// Returns whether a register changed.
    pub fn add(&mut self, observation: Observation) -> Result<bool, Invalid> {
        let string = self.0.as_mut();
        let is_raised = if string[ENCODING] == DENSE {
            dense::raise(&mut string[HEADER..], observation)
        } else if let Some(is_raised) = sparse::raise(string, observation)? {
            is_raised
        } else {
            self.make_dense()?;
            return self.add(observation);
        };
        if is_raised {
            self.forget_count();
        }
        Ok(is_raised)
    }

    /// Raises every register to its value in `union`, which must include this counter.
    pub fn absorb(&mut self, union: &Registers) -> Result<(), Invalid> {
        if union.has_dense_source {
            self.make_dense()?;
        }
        self.forget_count();
        if self.is_dense() {
            dense::store(&mut self.0.as_mut()[HEADER..], &union.ranks.0);
            return Ok(());
        }
        union
            .observations()
            .try_for_each(|observation| self.add(observation).map(drop))
    }

    pub fn make_dense(&mut self) -> Result<(), Invalid> {
        if self.is_dense() {
            return Ok(());
        }
        let registers = self.registers()?;
        let string = self.0.as_mut();
        string.truncate(HEADER);
        string.resize(HEADER + dense::LEN, 0);
        string[ENCODING] = DENSE;
        dense::store(&mut string[HEADER..], &registers.ranks.0);
        Ok(())
    }

    pub fn cache_count(&mut self, count: u64) {
        self.0.as_mut()[CACHED_COUNT..HEADER].copy_from_slice(&count.to_le_bytes());
    }

    fn forget_count(&mut self) {
        self.0.as_mut()[HEADER - 1] |= STALE;
    }
}

/// All that a counter learns from one element.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    register: usize,
    /// The position of the lowest set bit in the rest of its hash, from 1.
    rank: u8,
}

impl Observation {
    pub fn of(element: &[u8]) -> Self {
        let hash = murmur64a(element);
        Self {
            register: hash as usize % REGISTERS,
            rank: (hash >> INDEX_BITS).trailing_zeros().min(RANK_BITS) as u8 + 1,
        }
    }
}

/// The union of any number of counters, unpacked to a byte a register.
pub struct Registers {
    ranks: Aligned<[u8; REGISTERS]>,
    has_dense_source: bool,
}

impl Default for Registers {
    fn default() -> Self {
        Self {
            ranks: Aligned([0; REGISTERS]),
            has_dense_source: false,
        }
    }
}

impl Registers {
    pub fn ranks(&self) -> &[u8] {
        &self.ranks.0
    }

    pub fn merge(&mut self, counter: &HyperLogLog<impl AsRef<[u8]>>) -> Result<(), Invalid> {
        if !counter.is_dense() {
            return sparse::merge_into(&mut self.ranks.0, counter.body());
        }
        self.has_dense_source = true;
        dense::merge_into(&mut self.ranks.0, counter.body());
        Ok(())
    }

    pub fn count(&self) -> u64 {
        estimate::cardinality(&self.ranks.0)
    }

    fn observations(&self) -> impl Iterator<Item = Observation> {
        // Only sparse counters get here, and they are mostly zeros.
        const STRIDE: usize = 16;
        let strides = self.ranks.0.as_chunks().0.iter().enumerate();
        let ranks = strides
            .filter(|(_, ranks)| **ranks != [0; STRIDE])
            .flat_map(|(stride, ranks)| (stride * STRIDE..).zip(*ranks));
        ranks
            .filter(|(_, rank)| *rank > 0)
            .map(|(register, rank)| Observation { register, rank })
    }
}

/// Austin Appleby's MurmurHash64A, with the seed that the format fixes.
fn murmur64a(bytes: &[u8]) -> u64 {
    const SEED: u64 = 0xadc8_3b19;
    const MULTIPLIER: u64 = 0xc6a4_a793_5bd1_e995;
    let multiply = |word: u64| word.wrapping_mul(MULTIPLIER);
    let fold = |word: u64| word ^ (word >> 47);

    let (words, tail) = bytes.as_chunks();
    let mut hash = SEED ^ multiply(bytes.len() as u64);
    for word in words {
        hash = multiply(hash ^ multiply(fold(multiply(u64::from_le_bytes(*word)))));
    }
    if !tail.is_empty() {
        let word = tail
            .iter()
            .rfold(0, |word, byte| word << 8 | u64::from(*byte));
        hash = multiply(hash ^ word);
    }
    fold(multiply(fold(hash)))
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn counter_of(elements: std::ops::Range<u32>) -> HyperLogLog<Vec<u8>> {
        let mut counter = HyperLogLog(empty());
        for element in elements {
            counter
                .add(Observation::of(element.to_string().as_bytes()))
                .unwrap();
        }
        counter
    }

    #[test]
    fn bytes_and_counts_are_those_of_redis() {
        for (elements, count, sha1) in [
            (100, 100, "e448ecf5da41d8cbef3dfc98b83246a059f244da"),
            (1000, 1001, "4b303e06b0d6db03a3a76f2ec573cd3e169405e7"),
            (5000, 4985, "3fa160b43f67d7e004731fa9d341262846fbaf66"),
            (100_000, 99_565, "ab6973d0a02ad01492516665fac6473e86680977"),
        ] {
            let counter = counter_of(0..elements);
            assert_eq!(
                sha1_smol::Sha1::from(counter.as_bytes())
                    .digest()
                    .to_string(),
                sha1
            );
            assert_eq!(counter.registers().unwrap().count(), count);
        }
    }

    #[test]
    fn both_encodings_match_plain_registers() {
        let rng = &mut StdRng::seed_from_u64(1);
        let (mut sparse, mut dense) = (HyperLogLog(empty()), HyperLogLog(empty()));
        dense.make_dense().unwrap();
        let mut model = [0; REGISTERS];
        for _ in 0..1000 {
            // Crowded around both ends, so that runs split and join.
            let register = (REGISTERS - 100 + rng.random_range(0..200)) % REGISTERS;
            let observation = Observation {
                register,
                rank: rng.random_range(1..4),
            };
            for counter in [&mut sparse, &mut dense] {
                assert_eq!(
                    counter.add(observation),
                    Ok(observation.rank > model[register])
                );
            }
            model[register] = model[register].max(observation.rank);
        }
        assert!(!sparse.is_dense());
        assert_eq!(sparse.registers().unwrap().ranks.0, model);
        assert_eq!(dense.registers().unwrap().ranks.0, model);
    }

    #[test]
    fn a_rank_too_high_for_a_run_makes_the_counter_dense() {
        let mut counter = HyperLogLog(empty());
        counter
            .add(Observation {
                register: 7,
                rank: 33,
            })
            .unwrap();
        assert!(counter.is_dense());
        assert_eq!(counter.registers().unwrap().ranks.0[7], 33);
    }

    #[test]
    fn damaged_strings_get_errors() {
        let good = counter_of(0..50).0;
        let count = |bytes: &[u8]| Ok(HyperLogLog::open(bytes)?.registers()?.count());
        for len in 0..good.len() {
            let error = if len < HEADER {
                Invalid::Header
            } else {
                Invalid::Runs
            };
            assert_eq!(count(&good[..len]), Err(error));
        }
        assert_eq!(count(&[&good[..], b"hello"].concat()), Err(Invalid::Runs));

        let rng = &mut StdRng::seed_from_u64(2);
        for _ in 0..300 {
            let mut bytes = good.clone();
            bytes[rng.random_range(HEADER..good.len())] = rng.random();
            let was_valid = count(&bytes).is_ok();
            let mut counter = HyperLogLog(bytes);
            let added = counter.add(Observation::of(&rng.random::<[u8; 4]>()));
            assert!(added.is_ok() || !was_valid);
            assert_eq!(counter.registers().is_ok(), was_valid);
        }
    }
}
