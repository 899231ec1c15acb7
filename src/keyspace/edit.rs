//! Changing a value in place.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::key::Key;
use super::table::{Counted, Slot};
use super::{Entry, Keyspace};
use super::{Event, OpContext};
use crate::values::{Feature, Value, ValueType};

/// A value that is open for change. Call [`Edit::record`] for what was done to it.
///
/// When it is dropped, the value's memory is counted again and a collection that was left empty
/// is deleted. A key that was made for this edit stays only if something was recorded.
pub struct Edit<'a, T: ValueType> {
    keyspace: &'a mut Keyspace,
    op: &'a mut OpContext,
    key: Key<'a>,
    slot: Slot,
    before: Counted,
    feature: Option<Feature>,
    is_tentative: bool,
    kind: PhantomData<T>,
}

impl<'a, T: ValueType> Edit<'a, T> {
    /// Opens the entry at `slot`, which holds a `T`.
    #[inline]
    pub fn open(
        keyspace: &'a mut Keyspace,
        op: &'a mut OpContext,
        key: Key<'a>,
        slot: Slot,
    ) -> Self {
        let entry = keyspace.tables[key.db].get_mut(slot);
        let before = Counted::of(entry);
        let feature = entry.feature();
        // This moves an inline string out of line.
        entry.value_mut();
        Self {
            keyspace,
            op,
            key,
            slot,
            before,
            feature,
            is_tentative: false,
            kind: PhantomData,
        }
    }

    /// Opens an empty `T` under a key that does not exist.
    pub fn create(keyspace: &'a mut Keyspace, op: &'a mut OpContext, key: Key<'a>) -> Self {
        let entry = Entry::from_value(key.name, T::default().into());
        let slot = keyspace.insert(key, entry, op);
        let mut edit = Self::open(keyspace, op, key, slot);
        edit.is_tentative = true;
        edit
    }

    /// Whether the key was made for this edit, and nothing has been recorded yet.
    pub fn is_new(&self) -> bool {
        self.is_tentative
    }

    #[inline]
    pub fn record(&mut self, event: Event) {
        if std::mem::take(&mut self.is_tentative) {
            self.op.journal.record(self.key, Event::NEW);
        }
        self.op.journal.record(self.key, event);
    }

    /// Records a change to these fields of a hash.
    #[inline]
    pub fn record_fields(&mut self, event: Event, fields: impl IntoIterator<Item: AsRef<[u8]>>) {
        self.record(event);
        self.op.journal.name_fields(fields);
    }

    #[inline]
    fn entry(&self) -> &Entry {
        self.keyspace.tables[self.key.db].get(self.slot)
    }
}

impl<T: ValueType> Deref for Edit<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.entry()
            .value()
            .and_then(T::of)
            .expect("the type was checked on opening")
    }
}

impl<T: ValueType> DerefMut for Edit<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        let entry = self.keyspace.tables[self.key.db].get_mut(self.slot);
        T::of_mut(entry.value_mut()).expect("the type was checked on opening")
    }
}

impl<T: ValueType> Drop for Edit<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.keyspace.recount(self.key.db, self.slot, self.before);
        let feature = self.entry().feature();
        self.keyspace.tables[self.key.db].recount_feature(self.feature, feature);
        if self.is_tentative || self.entry().value().is_some_and(Value::must_be_deleted) {
            self.keyspace
                .change_table(self.key.db, |table| table.remove(self.slot));
            if !self.is_tentative {
                self.op.journal.record(self.key, Event::DEL);
            }
        }
    }
}
