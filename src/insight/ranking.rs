//! Finds the heaviest of any number of names in bounded memory, by Misra and Gries's method.
//!
//! When the table is full, every name loses the median weight, and those left with none go. So a
//! weight is too low by at most the total over half the capacity, in whatever order names come.

use std::cmp::Reverse;

use hashbrown::HashMap;

const CAPACITY: usize = 4096;

#[derive(Default)]
pub struct Ranking(HashMap<Vec<u8>, usize>);

impl Ranking {
    pub fn add(&mut self, name: &[u8], weight: usize) {
        *self.0.entry_ref(name).or_default() += weight;
        if self.0.len() == CAPACITY {
            let mut weights = Vec::from_iter(self.0.values().copied());
            let median = *weights.select_nth_unstable(CAPACITY / 2).1;
            self.0.retain(|_, weight| {
                *weight = weight.saturating_sub(median);
                *weight > 0
            });
        }
    }

    pub fn heaviest_first(self) -> impl Iterator<Item = Vec<u8>> {
        let mut names = Vec::from_iter(self.0);
        names.sort_unstable_by_key(|(_, weight)| Reverse(*weight));
        names.into_iter().map(|(name, _)| name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_of_many_small_parts_is_found_among_heavier_single_ones() {
        let mut ranking = Ranking::default();
        for index in 0..100_000_u32 {
            ranking.add(&index.to_be_bytes(), 100);
            if index % 100 == 0 {
                ranking.add(b"thin", 50);
            }
            assert!(ranking.0.len() < CAPACITY);
        }
        assert_eq!(ranking.heaviest_first().next().unwrap(), b"thin");
    }
}
