//! Seeded inputs for the collections' model tests.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

/// Draws from a fixed number of distinct strings.
pub struct Source {
    rng: SmallRng,
    distinct: u64,
    kinds: u64,
}

impl Source {
    /// Sources that keep a collection packed, take it just past that, and make it large, with
    /// integers alone, short strings too, and long strings too.
    pub fn all() -> impl Iterator<Item = Self> {
        [12, 200, 900, 12_000].into_iter().flat_map(|distinct| {
            (1..=3).map(move |kinds| Self {
                rng: SmallRng::seed_from_u64(distinct + kinds),
                distinct,
                kinds,
            })
        })
    }

    /// One flag for each step: true while the collection should grow, then false.
    pub fn steps(&self) -> impl Iterator<Item = (usize, bool)> + use<> {
        let growing = self.distinct as usize + 500;
        (0..growing * 2).map(move |step| (step, step < growing))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.rng.random_range(0..bound)
    }

    pub fn string(&mut self) -> Vec<u8> {
        let n = self.rng.random_range(0..self.distinct);
        let text = match n % self.kinds {
            // Integers of every width and both signs.
            0 => ((n as i64).wrapping_mul(0x1E37_79B9_7F4A_7C15) >> (n % 61)).to_string(),
            1 if n == 1 => String::new(),
            1 => format!("0{n}"),
            _ if n % 97 == 2 => format!("{n:x>9000}"),
            _ => format!("{n:x>width$}", width = n as usize % 300),
        };
        text.into_bytes()
    }
}
