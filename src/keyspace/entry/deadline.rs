//! When an entry expires, and roughly what TTL it was written with.

use super::Entry;
use crate::clock::{Millis, NEVER};
use crate::values::{Feature, Value};

impl Entry {
    /// The last moment at which the key exists.
    #[inline]
    pub fn deadline(&self) -> Option<Millis> {
        Some(self.header().deadline).filter(|deadline| *deadline != 0)
    }

    #[inline]
    pub fn set_deadline(&mut self, deadline: Option<Millis>, now: Millis) {
        let header = self.header_mut();
        header.deadline = deadline.map_or(0, |deadline| deadline.max(1));
        header.lifetime = Lifetime::new(header.deadline.saturating_sub(now));
    }

    /// The TTL as it was written, rounded down by up to an eighth.
    pub fn lifetime(&self) -> Millis {
        self.header().lifetime.millis()
    }

    #[inline]
    pub fn is_expired(&self, now: Millis) -> bool {
        self.deadline().is_some_and(|deadline| deadline < now)
    }

    /// Whether a lookup would find the key: neither it nor all of its members have expired.
    #[inline]
    pub fn is_live(&self, now: Millis) -> bool {
        let has_live_member = |value: &Value| value.len_if_all_expired(now).is_none();
        self.due() >= now || !self.is_expired(now) && self.value().is_none_or(has_live_member)
    }

    #[inline]
    pub fn feature(&self) -> Option<Feature> {
        self.value()?.feature()
    }

    /// [`Self::due`], or earlier if the background has something to free that no reader sees.
    #[inline]
    pub fn sweep_time(&self) -> Millis {
        let inner = self.value().and_then(Value::sweep_time);
        self.deadline().unwrap_or(NEVER).min(inner.unwrap_or(NEVER))
    }

    /// The first deadline of the key or of anything in it.
    #[inline]
    pub fn due(&self) -> Millis {
        let members = self.value().and_then(Value::next_deadline);
        let own = self.deadline().unwrap_or(NEVER);
        own.min(members.unwrap_or(NEVER))
    }
}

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
