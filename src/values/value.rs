//! Any of the types that a key can hold.

use super::{hash::Hash, list::List, set::Set, sorted_set::SortedSet, stream::Stream};
use crate::heap::block_size;

#[derive(Clone)]
pub enum Value {
    String(Vec<u8>),
    Hash(Hash),
    List(List),
    Set(Set),
    SortedSet(SortedSet),
    Stream(Stream),
}

/// One of [`Value`]'s types.
pub trait Kind: Default + Into<Value> + 'static {
    fn of(value: &Value) -> Option<&Self>;
    fn of_mut(value: &mut Value) -> Option<&mut Self>;
    /// Whether a string, which an entry may hold inline, is of this kind.
    const IS_STRING: bool;
}

macro_rules! kinds {
    ($($variant:ident($type:ty) $is_string:literal),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }

        impl Kind for $type {
            const IS_STRING: bool = $is_string;

            #[inline]
            fn of(value: &Value) -> Option<&Self> {
                if let Value::$variant(value) = value { Some(value) } else { None }
            }

            #[inline]
            fn of_mut(value: &mut Value) -> Option<&mut Self> {
                if let Value::$variant(value) = value { Some(value) } else { None }
            }
        }
    )*};
}

kinds!(
    String(Vec<u8>) true,
    Hash(Hash) false,
    List(List) false,
    Set(Set) false,
    SortedSet(SortedSet) false,
    Stream(Stream) false
);

impl Value {
    /// The name that TYPE gives.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::String(_) => "string",
            Self::Hash(_) => "hash",
            Self::List(_) => "list",
            Self::Set(_) => "set",
            Self::SortedSet(_) => "zset",
            Self::Stream(_) => "stream",
        }
    }

    pub fn encoding(&self) -> &'static str {
        match self {
            Self::String(_) => "raw",
            Self::Hash(hash) => hash.encoding(),
            Self::List(list) => list.encoding(),
            Self::Set(set) => set.encoding(),
            Self::SortedSet(sorted_set) => sorted_set.encoding(),
            Self::Stream(stream) => stream.encoding(),
        }
    }

    pub fn heap_size(&self) -> usize {
        match self {
            Self::String(text) => block_size(text.capacity()),
            Self::Hash(hash) => hash.heap_size(),
            Self::List(list) => list.heap_size(),
            Self::Set(set) => set.heap_size(),
            Self::SortedSet(sorted_set) => sorted_set.heap_size(),
            Self::Stream(stream) => stream.heap_size(),
        }
    }

    /// Whether this is an empty collection of a type that cannot exist empty.
    pub fn is_spent(&self) -> bool {
        match self {
            Self::String(_) | Self::Stream(_) => false,
            Self::Hash(hash) => hash.is_empty(),
            Self::List(list) => list.is_empty(),
            Self::Set(set) => set.is_empty(),
            Self::SortedSet(sorted_set) => sorted_set.is_empty(),
        }
    }

    /// The first deadline of any member.
    pub fn next_deadline(&self) -> Option<i64> {
        Hash::of(self).and_then(Hash::next_deadline)
    }

    /// How many members there are, if the deadline of every one is before `now`.
    pub fn len_if_all_expired(&self, now: i64) -> Option<usize> {
        let hash = Hash::of(self)?;
        (hash.count_expired(now) == hash.len()).then_some(hash.len())
    }

    /// Removes the members whose deadline is before `now`.
    pub fn remove_expired(&mut self, now: i64) {
        self.remove_some_expired(now, usize::MAX);
    }

    /// Removes up to `limit` members whose deadline is before `now`, and counts them.
    pub fn remove_some_expired(&mut self, now: i64, limit: usize) -> usize {
        Hash::of_mut(self).map_or(0, |hash| hash.remove_expired(now, limit))
    }
}
