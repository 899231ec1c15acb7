//! The longest common subsequence of two strings.

/// A stretch that the subsequence takes unbroken from both strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub start_a: usize,
    pub start_b: usize,
    pub len: usize,
}

/// The stretches of one longest common subsequence, last first. Among several it picks the one
/// that Redis does.
///
/// The usual table of prefix lengths grows by at most one from each cell to the next, so a bit a
/// cell holds it and one addition fills 64 cells (the bit-parallel method of Allison and Dix).
pub fn matches(a: &[u8], b: &[u8]) -> Vec<Match> {
    let words = b.len().div_ceil(64);
    // For each byte of `a`, where it occurs in `b`. Only the bytes in use get a row.
    let mut occurrences = vec![Vec::new(); 256];
    for &byte in a {
        occurrences[usize::from(byte)].resize(words, 0u64);
    }
    for (index, &byte) in b.iter().enumerate() {
        if let Some(word) = occurrences[usize::from(byte)].get_mut(index / 64) {
            *word |= 1 << (index % 64);
        }
    }

    // Bit j of row i is set if b[j] adds nothing to what b[..j] has in common with a[..=i].
    let mut table = Vec::with_capacity(words * a.len());
    let mut row = vec![u64::MAX; words];
    for &byte in a {
        let mut carry = false;
        for (word, found) in row.iter_mut().zip(&occurrences[usize::from(byte)]) {
            let sum;
            (sum, carry) = word.carrying_add(*word & found, carry);
            *word = sum | (*word & !found);
        }
        table.extend_from_slice(&row);
    }
    let is_spare = |i: usize, j: usize| table[i * words + j / 64] >> (j % 64) & 1 == 1;

    let mut matches: Vec<Match> = Vec::new();
    let (mut i, mut j) = (a.len(), b.len());
    while i > 0 && j > 0 {
        if a[i - 1] == b[j - 1] {
            let continued = matches.pop_if(|next| (next.start_a, next.start_b) == (i, j));
            (i, j) = (i - 1, j - 1);
            matches.push(Match {
                start_a: i,
                start_b: j,
                len: continued.map_or(1, |next| next.len + 1),
            });
        } else if is_spare(i - 1, j - 1) {
            j -= 1;
        } else {
            i -= 1;
        }
    }
    matches
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn finds_a_common_subsequence_as_long_as_the_plain_table_does() {
        let rng = &mut StdRng::seed_from_u64(1);
        for _ in 0..100 {
            let [a, b]: [Vec<u8>; 2] = [(); 2].map(|()| {
                (0..rng.random_range(0..200))
                    .map(|_| rng.random_range(0..4))
                    .collect()
            });
            let mut lengths = vec![vec![0; b.len() + 1]; a.len() + 1];
            for (i, j) in (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| (i, j))) {
                let diagonal = lengths[i][j] + usize::from(a[i] == b[j]);
                lengths[i + 1][j + 1] = diagonal.max(lengths[i][j + 1]).max(lengths[i + 1][j]);
            }
            let (mut a_left, mut b_left, mut total) = (&a[..], &b[..], 0);
            for Match {
                start_a,
                start_b,
                len,
            } in matches(&a, &b)
            {
                assert_eq!(a_left[start_a..][..len], b_left[start_b..][..len]);
                (a_left, b_left, total) = (&a[..start_a], &b[..start_b], total + len);
            }
            assert_eq!(total, lengths[a.len()][b.len()]);
        }
    }
}
