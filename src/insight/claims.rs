//! Detects locks without a TTL in one shard. A claim is a key that SET NX or SETNX created with no
//! TTL: if it is a lock and its owner crashes, it is never released.

use super::text::LONGEST_NAME;
use super::{RETENTION, names};
use crate::clock::Millis;
use crate::keyspace::{Entry, Key, KeyHash, Keyspace, OwnedKey};

const CLAIMS_PER_SHARD: usize = 4;
/// A longer value is data, not the name of an owner.
const LONGEST_TOKEN: usize = 128;

#[derive(Default)]
pub struct Claims {
    list: Vec<Claim>,
    /// Whether a claim has been followed by EXPIRE, so that a fresh one may be about to be.
    pub has_seen_late_ttl: bool,
}

#[derive(Clone)]
pub struct Claim {
    pub key: OwnedKey,
    pub taken_at: Millis,
    pub is_held: bool,
    pub is_named_as_lock: bool,
    /// How many others have tried to take it meanwhile.
    pub refusals: u32,
    token: KeyHash,
}

impl Claim {
    /// Whether the entry is still as it was taken. A counter that started with SETNX is not.
    fn is_unchanged(&self, entry: &Entry) -> bool {
        entry.deadline().is_none() && entry.string().as_deref().map(KeyHash::of) == Some(self.token)
    }
}

impl Claims {
    #[inline]
    fn index_of(&self, key: Key) -> Option<usize> {
        self.list
            .iter()
            .position(|it| it.key.hash == key.hash && it.key.db == key.db)
    }

    pub fn take(&mut self, key: Key, value: &[u8], now: Millis) {
        if value.len() > LONGEST_TOKEN || key.name.len() >= LONGEST_NAME {
            return;
        }
        let claim = Claim {
            key: key.into(),
            taken_at: now,
            is_held: true,
            is_named_as_lock: names::is_lock(key.name),
            refusals: 0,
            token: KeyHash::of(value),
        };
        if let Some(place) = self.index_of(key) {
            self.list.swap_remove(place);
        }
        self.list.push(claim);
        if self.list.len() > CLAIMS_PER_SHARD {
            let rank = |it: &Claim| {
                (
                    it.is_named_as_lock,
                    it.is_held,
                    it.refusals > 0,
                    it.taken_at,
                )
            };
            let least = (0..self.list.len()).min_by_key(|place| rank(&self.list[*place]));
            self.list.swap_remove(least.unwrap_or_default());
        }
    }

    pub fn refuse(&mut self, key: Key) {
        if let Some(place) = self.index_of(key) {
            self.list[place].refusals = self.list[place].refusals.saturating_add(1);
        }
    }

    pub fn give_ttl(&mut self, key: Key) {
        if let Some(place) = self.index_of(key) {
            self.has_seen_late_ttl = true;
            self.list.swap_remove(place);
        }
    }

    /// A lock that was released this time would still have outlived a crash, so it is kept.
    pub fn delete(&mut self, key: Key, entry: &Entry) {
        let Some(place) = self.index_of(key) else {
            return;
        };
        let claim = &mut self.list[place];
        claim.is_held = false;
        if !(claim.is_named_as_lock && claim.is_unchanged(entry)) {
            self.list.swap_remove(place);
        }
    }

    pub fn forget_released(&mut self) {
        self.list.retain(|claim| claim.is_held);
    }

    /// Those that are still held without a TTL, or were until lately.
    pub fn list(&self, keyspace: &Keyspace, now: Millis) -> impl Iterator<Item = &Claim> {
        self.list.iter().filter(move |claim| {
            let key = claim.key.as_key();
            match keyspace
                .find_as_is(key)
                .map(|slot| keyspace.get(key.db, slot))
            {
                Some(entry) => claim.is_held && claim.is_unchanged(entry),
                None => !claim.is_held && now - claim.taken_at < RETENTION,
            }
        })
    }
}
