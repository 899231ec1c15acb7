//! Reading keys of the selected database. None of these ever returns an expired key.
//!
//! | method | counts a hit or a miss | counts as a use, for eviction |
//! | --- | --- | --- |
//! | `entry`, `string`, `read`, `strings`, `read_all` | yes | yes |
//! | `inspect` | yes | no |
//! | `peek`, `peek_string`, `peek_as`, `contains` | no | no |
//!
//! A string is always read as it was written, whether or not it is stored compressed.

use std::borrow::Cow;

use super::{Db, trace::Touch};
use crate::error::Error;
use crate::keyspace::{Entry, Event, OpContext};
use crate::values::ValueType;

/// The key holds another type than the command works on.
#[derive(Debug)]
pub struct WrongType;

impl From<WrongType> for Error {
    fn from(_: WrongType) -> Self {
        Self::WrongType
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Use,
    Inspect,
    Peek,
}

impl Db<'_> {
    #[inline(always)]
    pub fn entry(&mut self, name: &[u8]) -> Option<&Entry> {
        Some(self.look_up(name, Access::Use)?.0)
    }

    pub fn inspect(&mut self, name: &[u8]) -> Option<&Entry> {
        Some(self.look_up(name, Access::Inspect)?.0)
    }

    #[inline]
    pub fn peek(&mut self, name: &[u8]) -> Option<&Entry> {
        Some(self.look_up(name, Access::Peek)?.0)
    }

    pub fn contains(&mut self, name: &[u8]) -> bool {
        self.peek(name).is_some()
    }

    #[inline(always)]
    pub fn string(&mut self, name: &[u8]) -> Result<Option<&[u8]>, WrongType> {
        self.look_up(name, Access::Use).map(as_string).transpose()
    }

    pub fn peek_string(&mut self, name: &[u8]) -> Result<Option<&[u8]>, WrongType> {
        self.look_up(name, Access::Peek).map(as_string).transpose()
    }

    /// Reads a string's length alone, which never takes decompression.
    pub fn string_len(&mut self, name: &[u8]) -> Result<Option<usize>, WrongType> {
        let len = self.entry(name).map(Entry::string_len);
        len.map(|len| len.ok_or(WrongType)).transpose()
    }

    /// Reads a collection.
    #[inline]
    pub fn read<T: ValueType>(&mut self, name: &[u8]) -> Result<Option<&T>, WrongType> {
        self.entry(name).map(as_collection).transpose()
    }

    pub fn peek_as<T: ValueType>(&mut self, name: &[u8]) -> Result<Option<&T>, WrongType> {
        self.peek(name).map(as_collection).transpose()
    }

    /// Counts a read that is answered as a miss although its key exists.
    pub fn count_miss(&mut self) {
        self.worker.op.counts.misses += 1;
    }

    /// Makes a key read as absent until [`Self::reveal_hidden`], which comes before the release.
    pub fn hide(&mut self, name: &[u8]) {
        let key = self.key(name);
        let (shard, op) = self.open(key.hash.shard());
        shard.keyspace.hide(key, op);
    }

    pub fn reveal_hidden(&mut self) {
        while let Some(hidden) = self.worker.op.hidden.pop() {
            self.open(hidden.shard()).0.keyspace.reveal(hidden);
        }
    }

    /// Writes find a hidden key all the same, so a command with the flag MAY_MISS has to ask.
    #[inline]
    pub fn is_hidden(&self, name: &[u8]) -> bool {
        !self.worker.op.hidden.is_empty() && self.worker.op.hides(self.key(name))
    }

    /// Several entries at once.
    pub fn entries(&mut self, names: &[&[u8]]) -> Vec<Option<&Entry>> {
        names.iter().for_each(|name| _ = self.entry(name));
        self.find_again(names).collect()
    }

    /// Looks no further than the first entry that `accepts` turns down.
    pub fn accepted_entries(
        &mut self,
        names: &[&[u8]],
        accepts: impl Fn(&Entry) -> bool,
    ) -> Result<Vec<Option<&Entry>>, WrongType> {
        if !names
            .iter()
            .all(|name| self.entry(name).is_none_or(&accepts))
        {
            return Err(WrongType);
        }
        Ok(self.find_again(names).collect())
    }

    /// Looks no further than the first key of another type, as does `read_all`.
    /// An absent key gives an empty string. A compressed one is copied out only when its turn comes.
    pub fn strings(
        &mut self,
        names: &[&[u8]],
    ) -> Result<impl Iterator<Item = Cow<'_, [u8]>>, WrongType> {
        let entries = self.accepted_entries(names, Entry::is_string)?;
        Ok((entries.into_iter()).map(|it| it.and_then(Entry::string).unwrap_or_default()))
    }

    pub fn read_all<T: ValueType>(
        &mut self,
        names: &[&[u8]],
    ) -> Result<Vec<Option<&T>>, WrongType> {
        names
            .iter()
            .try_for_each(|name| self.read::<T>(name).map(drop))?;
        self.find_again(names)
            .map(|entry| entry.map(as_collection).transpose())
            .collect()
    }

    /// Expiry may move entries, so all keys are looked up once before any is borrowed.
    fn find_again(&self, names: &[&[u8]]) -> impl Iterator<Item = Option<&Entry>> {
        names.iter().map(|name| self.entry_again(name))
    }

    /// Borrows, beside others, an entry that this command has already looked up.
    pub fn entry_again(&self, name: &[u8]) -> Option<&Entry> {
        let key = self.key(name);
        let keyspace = &self.shard(key.hash.shard()).keyspace;
        keyspace.read_again(key, &self.worker.op)
    }

    #[inline(always)]
    fn look_up(&mut self, name: &[u8], access: Access) -> Option<(&Entry, &mut OpContext)> {
        let (key, client) = (self.key(name), self.client);
        let is_tracking = self.config().doctor_tracking;
        if access != Access::Peek {
            self.trace(key, Touch::Read);
        }
        let (shard, op) = self.open(key.hash.shard());
        let Some(entry) = shard.keyspace.read(key, op) else {
            if access != Access::Peek {
                op.counts.misses += 1;
                op.journal.record(key, Event::MISS);
                if is_tracking {
                    shard.trace.miss(key, client, op.now);
                }
            }
            return None;
        };
        op.counts.hits += u64::from(access != Access::Peek);
        if access == Access::Use && !op.meter.ignores_reads {
            entry.set_usage(op.meter.used(entry.usage()));
        }
        Some((entry, op))
    }
}

#[inline]
fn as_string<'a>((entry, op): (&'a Entry, &'a mut OpContext)) -> Result<&'a [u8], WrongType> {
    op.string(entry).ok_or(WrongType)
}

#[inline]
fn as_collection<T: ValueType>(entry: &Entry) -> Result<&T, WrongType> {
    const {
        assert!(
            !T::IS_STRING,
            "strings may be inline, so they are read with `string`"
        )
    };
    entry.value().and_then(T::of).ok_or(WrongType)
}
