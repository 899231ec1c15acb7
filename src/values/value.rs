//! Any of the types that a key can hold.
//!
//! A new type implements [`ValueType`] in its own folder, and joins the list in `value_types!`
//! below. The compiler then points at the RDB codec.

use super::storage::Table;
use super::{Preview, hash::Hash, stream::Stream};

/// What the server needs to know of every type of value.
pub trait ValueType: Variant + Default + 'static {
    /// The name that TYPE gives.
    const NAME: &'static str;
    /// Whether this is the string type, which an entry may hold inline.
    const IS_STRING: bool = false;

    /// The name that OBJECT ENCODING gives.
    fn encoding(&self) -> &'static str;
    /// The bytes that it has allocated. This is asked at every write, so it must not walk elements.
    fn heap_size(&self) -> usize;
    /// How many elements it has, if it is a collection.
    fn element_count(&self) -> Option<usize>;
    /// Whether it is empty, and of a type whose keys cannot exist empty.
    fn must_be_deleted(&self) -> bool;
    /// The start of the value, for the key search on the live page.
    fn preview(&self, preview: &Preview) -> String;
    /// The table in which its fields or members are looked up, if it has one.
    fn table(&self) -> Option<&Table> {
        None
    }
}

/// Converts between a type and its variant of [`Value`]. `value_types!` implements it.
pub trait Variant: Into<Value> {
    fn of(value: &Value) -> Option<&Self>;
    fn of_mut(value: &mut Value) -> Option<&mut Self>;
}

/// Declares [`Value`], whose methods pass each call on to the variant's [`ValueType`].
macro_rules! value_types {
    ($($variant:ident($type:ty),)*) => {
        #[derive(Clone)]
        pub enum Value {
            $($variant($type),)*
        }

        impl Value {
            pub fn type_name(&self) -> &'static str {
                match self { $(Self::$variant(_) => <$type>::NAME,)* }
            }

            pub fn encoding(&self) -> &'static str {
                match self { $(Self::$variant(it) => it.encoding(),)* }
            }

            pub fn heap_size(&self) -> usize {
                match self { $(Self::$variant(it) => it.heap_size(),)* }
            }

            pub fn element_count(&self) -> Option<usize> {
                match self { $(Self::$variant(it) => it.element_count(),)* }
            }

            pub fn preview(&self, preview: &Preview) -> String {
                match self { $(Self::$variant(it) => it.preview(preview),)* }
            }

            fn table(&self) -> Option<&Table> {
                match self { $(Self::$variant(it) => it.table(),)* }
            }

            pub fn must_be_deleted(&self) -> bool {
                match self { $(Self::$variant(it) => it.must_be_deleted(),)* }
            }
        }

        $(
            impl From<$type> for Value {
                fn from(value: $type) -> Self {
                    Self::$variant(value)
                }
            }

            impl Variant for $type {
                #[inline]
                fn of(value: &Value) -> Option<&Self> {
                    if let Value::$variant(value) = value { Some(value) } else { None }
                }

                #[inline]
                fn of_mut(value: &mut Value) -> Option<&mut Self> {
                    if let Value::$variant(value) = value { Some(value) } else { None }
                }
            }
        )*
    };
}

value_types! {
    String(Vec<u8>),
    Hash(Hash),
    List(super::list::List),
    Set(super::set::Set),
    SortedSet(super::sorted_set::SortedSet),
    Stream(Stream),
}

/// What a value may use that came with a later Redis, oldest first. Tables count them, for INFO and
/// for a snapshot that must state its version before its keys.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    /// A hash has a field with a deadline.
    FieldDeadlines,
    /// A stream has seen idempotent messages, or has a retention of its own.
    Producers,
    /// A stream has entries that XNACK has released.
    Releases,
}

impl Feature {
    pub const ALL: [Self; 3] = [Self::FieldDeadlines, Self::Producers, Self::Releases];
}

impl Value {
    /// Starts the cache misses of looking up these fields or members, all together.
    pub fn warm<'e>(&self, elements: impl Iterator<Item = &'e [u8]>) {
        if let Some(table) = self.table() {
            table.warm(elements);
        }
    }

    /// The latest that it uses.
    #[inline]
    pub fn feature(&self) -> Option<Feature> {
        match self {
            Self::Hash(hash) => hash.next_deadline().map(|_| Feature::FieldDeadlines),
            Self::Stream(stream) => stream.feature(),
            _ => None,
        }
    }

    /// The first deadline of a member, or of something that a stream remembers.
    #[inline]
    pub fn sweep_time(&self) -> Option<i64> {
        match self {
            Self::Stream(stream) => Some(stream.producers()?.next_deadline()),
            _ => self.next_deadline(),
        }
    }
}

/// Only a hash's members can expire.
impl Value {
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
