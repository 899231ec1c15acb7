//! The leases on one shard's keys.

use std::collections::BTreeMap;

use hashbrown::HashTable;
use smallvec::SmallVec;

use super::{Lease, Purpose, Token};
use crate::clock::{Millis, NEVER};
use crate::heap::block_size;
use crate::keyspace::{Key, KeyHash, OwnedKey};

/// A key that is being loaded.
struct Load {
    key: OwnedKey,
    /// Oldest first, and never empty. Only the last can be live.
    leases: SmallVec<[Lease; 1]>,
}

impl Load {
    fn place_of(&self, token: Token) -> Option<usize> {
        self.leases.iter().position(|lease| lease.token == token)
    }
}

#[derive(Default)]
pub struct Leases {
    loads: HashTable<Load>,
    /// One for each lease, soonest first.
    timers: BTreeMap<(Millis, Token), KeyHash>,
    size: usize,
}

impl Leases {
    /// What a lease on this key is counted as.
    pub fn size_of_one(name: &[u8]) -> usize {
        // Its places in the table, the timers and its holder's set, with their usual slack.
        const BOOKKEEPING: usize = 320;
        BOOKKEEPING + block_size(name.len())
    }

    pub fn is_empty(&self) -> bool {
        self.loads.is_empty()
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// [`Self::advance`] has work once this has passed.
    pub fn due(&self) -> Millis {
        let first = self.timers.first_key_value();
        first.map_or(NEVER, |((time, _), _)| time - 1)
    }

    pub fn keys(&self) -> impl Iterator<Item = Key<'_>> {
        self.loads.iter().map(|load| load.key.as_key())
    }

    pub fn live(&mut self, key: Key, now: Millis) -> Option<&mut Lease> {
        let load = self.loads.find_mut(key.hash.0, |load| load.key.is(key))?;
        load.leases.last_mut().filter(|lease| lease.is_live(now))
    }

    pub fn accepts(&self, key: Key, token: Token, now: Millis) -> bool {
        self.fillers(key, now).any(|lease| lease.token == token)
    }

    /// Whether a reader has been told that the key is missing, and may yet write it.
    pub fn expects_reload(&self, key: Key, now: Millis) -> bool {
        self.fillers(key, now)
            .any(|lease| lease.purpose == Purpose::Reload)
    }

    /// Adds a lease to a key that has no live one.
    pub fn grant(&mut self, key: Key, lease: Lease) -> Token {
        let token = lease.token;
        self.size += Self::size_of_one(key.name);
        self.timers.insert(lease.timer(), key.hash);
        let load = self
            .loads
            .entry(key.hash.0, |load| load.key.is(key), |load| load.key.hash.0)
            .or_insert_with(|| Load {
                key: key.into(),
                leases: SmallVec::new(),
            });
        load.into_mut().leases.push(lease);
        token
    }

    /// Ends one lease, and leaves the key's others.
    pub fn release(&mut self, key: Key, token: Token) {
        let Some(load) = self.loads.find_mut(key.hash.0, |load| load.key.is(key)) else {
            return;
        };
        match load.place_of(token) {
            Some(_) if load.leases.len() == 1 => self.void(key),
            Some(place) => {
                self.timers.remove(&load.leases.remove(place).timer());
                self.size -= Self::size_of_one(key.name);
            }
            None => {}
        }
    }

    /// Ends all of a key's leases.
    pub fn void(&mut self, key: Key) {
        let Ok(found) = self.loads.find_entry(key.hash.0, |load| load.key.is(key)) else {
            return;
        };
        for lease in found.remove().0.leases {
            self.timers.remove(&lease.timer());
            self.size -= Self::size_of_one(key.name);
        }
        if self.loads.len() < self.loads.capacity() / 8 {
            self.loads.shrink_to_fit(|load| load.key.hash.0);
        }
    }

    /// Deals with one lease that has run out or whose grace has ended, and returns its key.
    pub fn advance(&mut self, now: Millis) -> Option<OwnedKey> {
        let timer = self.timers.first_entry().filter(|it| it.key().0 <= now)?;
        let ((_, token), hash) = timer.remove_entry();
        let mut candidates = self.loads.iter_hash_mut(hash.0);
        let (place, load) = candidates.find_map(|load| Some((load.place_of(token)?, load)))?;
        let (key, lease) = (load.key.clone(), &mut load.leases[place]);
        if lease.may_fill(now) {
            lease.leave_holder();
            self.timers.insert(lease.timer(), hash);
        } else {
            self.release(key.as_key(), token);
        }
        Some(key)
    }

    fn fillers(&self, key: Key, now: Millis) -> impl Iterator<Item = &Lease> {
        let load = self.loads.find(key.hash.0, |load| load.key.is(key));
        let leases = load.into_iter().flat_map(|load| &load.leases);
        leases.filter(move |lease| lease.may_fill(now))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::stampede::{Holder, lease::GRACE};

    #[test]
    fn it_agrees_with_a_plain_list_however_late_the_sweep_is() {
        let mut random = StdRng::seed_from_u64(1);
        let (mut leases, holder) = (Leases::default(), Arc::<Holder>::default());
        let keys = [(0, b"a"), (1, b"a"), (0, b"b")].map(|(db, name)| Key::new(db, name));
        let mut model = Vec::<(usize, Token, Millis)>::new();
        let (mut now, mut issued) = (0, Vec::new());
        for _ in 0..5000 {
            let index = random.random_range(0..keys.len());
            let key = keys[index];
            let is_live = model.iter().any(|it| it.0 == index && now < it.2);
            assert_eq!(leases.live(key, now).is_some(), is_live);
            match random.random_range(0..12) {
                0 => {
                    leases.void(key);
                    model.retain(|it| it.0 != index);
                }
                1 if !model.is_empty() => {
                    let (index, token, _) = model.remove(random.random_range(0..model.len()));
                    leases.release(keys[index], token);
                }
                2 => {
                    while leases.advance(now).is_some() {}
                    assert!(leases.due() >= now);
                    assert_eq!(leases.size(), model.len() * Leases::size_of_one(b"a"));
                }
                3..8 if !is_live => {
                    let runs_out = now + 1000 * random.random_range(1..20);
                    let token = leases.grant(key, Lease::new(Purpose::Asked, runs_out, &holder));
                    model.push((index, token, runs_out));
                    issued.push(token);
                }
                _ => now += 1000 * random.random_range(0..10),
            }
            model.retain(|it| now < it.2 + GRACE);
            let holds = model.iter().any(|it| now < it.2);
            assert_eq!(holder.has_live_lease(now), holds);
            for &token in issued.iter().rev().take(20) {
                let may_fill = model.iter().any(|it| (it.0, it.1) == (index, token));
                assert_eq!(leases.accepts(key, token, now), may_fill);
            }
        }
        while leases.advance(now + 2 * GRACE).is_some() {}
        assert!(leases.is_empty());
        assert_eq!((leases.size(), leases.due()), (0, NEVER));
    }
}
