//! Reading as if something were gone, while it must stay. A primary whose clock is behind may yet
//! give a later deadline to what has expired, and a MISS fault only pretends.

use hashbrown::HashMap;

use super::{Entry, Key, Keyspace, OpContext, OwnedKey};
use crate::clock::Millis;

/// Copies of hashes without their expired fields, until those are removed from the originals.
pub(super) type Views = Option<Box<HashMap<OwnedKey, Entry>>>;

pub struct Hidden {
    key: OwnedKey,
    /// Its shard's earliest deadline, from before the key was hidden.
    due: Millis,
}

impl Hidden {
    pub fn shard(&self) -> usize {
        self.key.hash.shard()
    }
}

impl OpContext {
    #[inline]
    pub fn hides(&self, key: Key) -> bool {
        self.hidden.iter().any(|it| it.key.is(key))
    }

    #[inline]
    pub(super) fn hides_expired(&self) -> bool {
        self.keeps_keys && !self.is_replaying
    }
}

impl Keyspace {
    /// Makes reads miss a key. The shard seems overdue meanwhile, which sends them the long way
    /// and spares all other reads a check. No deadline may be set until [`Self::reveal`].
    pub fn hide(&mut self, key: Key, op: &mut OpContext) {
        let (key, due) = (key.into(), std::mem::replace(&mut self.due, Millis::MIN));
        op.hidden.push(Hidden { key, due });
    }

    /// Keys are revealed in the reverse of the order in which they were hidden.
    pub fn reveal(&mut self, hidden: Hidden) {
        self.due = hidden.due;
    }

    #[cold]
    pub(super) fn read_hiding(&mut self, key: Key, now: Millis) -> Option<&Entry> {
        let slot = self.find_as_is(key)?;
        let entry = self.tables[key.db].get(slot);
        if entry.due() >= now {
            return Some(entry);
        } else if is_all_expired(entry, now) {
            return None;
        }
        let mut view = entry.copied();
        view.value_mut().remove_expired(now);
        let views = self.views.get_or_insert_default();
        Some(views.entry(key.into()).insert(view).into_mut())
    }

    /// What [`Self::read`] has given for this key during the same command.
    pub fn read_again(&self, key: Key, op: &OpContext) -> Option<&Entry> {
        let entry = self.get(key.db, self.find_as_is(key).filter(|_| !op.hides(key))?);
        if !op.hides_expired() || entry.due() >= op.now {
            return Some(entry);
        }
        let view = self.views.as_ref()?.get(&OwnedKey::from(key));
        view.filter(|_| !is_all_expired(entry, op.now))
    }
}

fn is_all_expired(entry: &Entry, now: Millis) -> bool {
    entry.is_expired(now) || (entry.value()).is_some_and(|it| it.len_if_all_expired(now).is_some())
}
