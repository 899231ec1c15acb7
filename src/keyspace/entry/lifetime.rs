//! A TTL as it was written, roughly.

use crate::clock::Millis;

/// A duration in one byte: five bits of exponent and three of mantissa.
#[derive(Clone, Copy, Default)]
pub struct Lifetime(u8);

impl Lifetime {
    #[inline]
    pub fn new(millis: Millis) -> Self {
        let millis = millis.clamp(1, u32::MAX.into());
        let exponent = millis.ilog2();
        Self((exponent << 3) as u8 | ((millis << 3 >> exponent) & 7) as u8)
    }

    pub fn millis(self) -> Millis {
        Millis::from(8 | self.0 & 7) << (self.0 >> 3) >> 3
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lifetimes_round_down_by_less_than_an_eighth() {
        for millis in [1, 2, 3, 9, 100, 999, 60_000, 86_400_000, 30 * 86_400_000] {
            let rough = Lifetime::new(millis).millis();
            assert!(
                rough <= millis && rough * 9 >= millis * 8,
                "{millis} became {rough}"
            );
        }
    }
}
