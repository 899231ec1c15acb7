//! The record of what a command, expiry or eviction did, from which everything else follows.

use super::key::{Key, OwnedKey};
use super::recorder::Recorder;
use crate::config::EventClasses;

/// What an event means for those who depend on the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// A client wrote or deleted the value.
    Written,
    /// Only the TTL changed.
    Retimed,
    /// The server let the value go, by expiry or eviction.
    Dropped,
    /// A client deleted a key that was not there.
    Invalidated,
    /// Something to be saved changed, but not the value: a group's pending entries, say.
    Annotated,
    /// A consumer group was moved or destroyed, which concerns only its blocked consumers.
    Regrouped,
    /// Nothing changed.
    None,
}

impl Effect {
    /// Whether what a client has read of the key may no longer hold.
    pub fn outdates_reads(self) -> bool {
        matches!(self, Self::Written | Self::Retimed | Self::Dropped)
    }

    /// Whether a client that is blocked on the key may now have an answer.
    pub fn wakes_waiters(self) -> bool {
        !matches!(self, Self::Annotated | Self::None)
    }
}

/// A change, under the name and class of its keyspace notification.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub name: &'static str,
    pub class: EventClasses,
    pub effect: Effect,
}

impl Event {
    pub const SET: Self = Self::string("set");
    pub const DEL: Self = Self::generic("del");
    pub const EXPIRE: Self = Self::generic("expire").with_effect(Effect::Retimed);
    pub const PERSIST: Self = Self::generic("persist").with_effect(Effect::Retimed);
    pub const EXPIRED: Self = Self::new("expired", EventClasses::EXPIRED, Effect::Dropped);
    pub const EVICTED: Self = Self::new("evicted", EventClasses::EVICTED, Effect::Dropped);
    pub const FIELDS_EXPIRED: Self = Self::hash("hexpired");
    pub const NEW: Self = Self::new("new", EventClasses::NEW, Effect::None);
    pub const OVERWRITTEN: Self = Self::new("overwritten", EventClasses::OVERWRITTEN, Effect::None);
    pub const TYPE_CHANGED: Self =
        Self::new("type_changed", EventClasses::TYPE_CHANGED, Effect::None);
    pub const MISS: Self = Self::new("keymiss", EventClasses::MISS, Effect::None);

    const fn new(name: &'static str, class: EventClasses, effect: Effect) -> Self {
        Self {
            name,
            class,
            effect,
        }
    }

    /// An event that sends no notification.
    pub const fn silent(effect: Effect) -> Self {
        Self::new("", EventClasses::empty(), effect)
    }

    pub const fn generic(name: &'static str) -> Self {
        Self::new(name, EventClasses::GENERIC, Effect::Written)
    }

    pub const fn string(name: &'static str) -> Self {
        Self::new(name, EventClasses::STRING, Effect::Written)
    }

    pub const fn hash(name: &'static str) -> Self {
        Self::new(name, EventClasses::HASH, Effect::Written)
    }

    pub const fn list(name: &'static str) -> Self {
        Self::new(name, EventClasses::LIST, Effect::Written)
    }

    pub const fn set(name: &'static str) -> Self {
        Self::new(name, EventClasses::SET, Effect::Written)
    }

    pub const fn sorted_set(name: &'static str) -> Self {
        Self::new(name, EventClasses::SORTED_SET, Effect::Written)
    }

    pub const fn stream(name: &'static str) -> Self {
        Self::new(name, EventClasses::STREAM, Effect::Written)
    }

    pub const fn with_effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }
}

pub struct Change {
    pub key: OwnedKey,
    pub event: Event,
    /// The fields of a hash that it concerns, if notifications name them.
    pub fields: Vec<Box<[u8]>>,
}

/// The changes since the last commit.
#[derive(Default)]
pub struct Journal {
    /// Whether anyone may care about changes. While nobody does, none is kept.
    pub is_followed: bool,
    /// `notify-keyspace-events`. What only a notification needs is noted only if it is asked for.
    pub notified: EventClasses,
    pub changes: Vec<Change>,
    pub recorder: Recorder,
    count: u64,
}

impl Journal {
    /// How many changes there have ever been, of those that a snapshot would have to save.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Counts changes that have no event each, as in a flush.
    pub fn count_changes(&mut self, changes: usize) {
        self.count += changes as u64;
    }

    #[inline]
    pub fn record(&mut self, key: Key, event: Event) {
        self.count += u64::from(!matches!(event.effect, Effect::None | Effect::Invalidated));
        self.announce(key, event);
    }

    /// Records a change by expiry or eviction, which the running command does not account for.
    pub fn record_own(&mut self, key: Key, event: Event) {
        self.record(key, event);
        self.recorder.explained += 1;
    }

    /// The same for a key that they have removed.
    pub fn record_drop(&mut self, key: Key, event: Event) {
        self.record_own(key, event);
        self.recorder.dropped_key(key.db, key.name);
    }

    /// Records a further event of a change that is already counted.
    #[inline]
    pub fn announce(&mut self, key: Key, event: Event) {
        if self.is_followed {
            self.keep(key, event);
        }
    }

    /// Says which fields of a hash the last event concerns.
    #[inline]
    pub fn name_fields(&mut self, fields: impl IntoIterator<Item: AsRef<[u8]>>) {
        if self.notified.intersects(EventClasses::FIELD_CHANNELS)
            && let Some(change) = self.changes.last_mut()
        {
            change.fields = fields.into_iter().map(|it| it.as_ref().into()).collect();
        }
    }

    #[cold]
    fn keep(&mut self, key: Key, event: Event) {
        self.changes.push(Change {
            key: key.into(),
            event,
            fields: Vec::new(),
        });
    }
}
