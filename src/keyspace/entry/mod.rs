//! A key with its value, in one allocation.
//!
//! ```text
//! a string:              | Header | key | value |
//! a compressed string:   | Header | key | FrameHeader | frame |
//! anything else:         | Header | Boxed | key |
//! ```
#![allow(unsafe_code)]

mod compressed;
mod deadline;
mod ordering;
mod placement;
mod string;

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::marker::PhantomData;
use std::{ptr, slice};

pub use ordering::Strings;

use super::usage::Usage;
use crate::clock::Millis;
use crate::heap::block_size;
use crate::values::{Value, Variant};
use deadline::Lifetime;
use placement::inline_lengths;

#[repr(C)]
struct Header {
    /// Zero for none: a deadline that has passed is never stored.
    deadline: Millis,
    usage: Cell<Usage>,
    /// The length of an inline string, or [`COMPRESSED`] or [`BOXED`].
    value_len: u16,
    key_len: u8,
    lifetime: Lifetime,
}

const COMPRESSED: u16 = u16::MAX - 1;
const BOXED: u16 = u16::MAX;

#[repr(C, packed(4))]
struct Boxed {
    value: Value,
    key_len: u32,
}

const _: () = assert!(size_of::<Header>() == 16 && align_of::<Value>() <= align_of::<Header>());

/// A spare bit of the pointer, which is set if the entry was made with a string of several cache lines.
const LONG_STRING: u32 = 1;

/// The owning pointer to an entry. Addresses have 48 bits, so a table's slot takes six bytes.
#[repr(C, packed(2))]
pub struct Entry {
    low: u32,
    high: u16,
    /// Like the header's cell, an entry may move between threads but not be shared.
    owns: PhantomData<(Cell<Usage>, Value)>,
}

impl Entry {
    pub(super) fn from_string(key: &[u8], value: &[u8]) -> Self {
        let Some((key_len, value_len)) = inline_lengths(key, value) else {
            return Self::boxed(key, Value::String(value.to_vec()));
        };
        let entry = Self::allocate(key.len() + value.len(), key_len, value_len);
        // SAFETY: the new body has room for the key and then the value.
        unsafe {
            entry
                .body()
                .copy_from_nonoverlapping(key.as_ptr(), key.len());
            entry
                .body()
                .add(key.len())
                .copy_from_nonoverlapping(value.as_ptr(), value.len());
        }
        entry.marked_for(value.len())
    }

    pub(super) fn from_value(key: &[u8], value: Value) -> Self {
        match &value {
            Value::String(text) if inline_lengths(key, text).is_some() => {
                Self::from_string(key, text)
            }
            _ => Self::boxed(key, value),
        }
    }

    fn boxed(key: &[u8], value: Value) -> Self {
        let key_len = key
            .len()
            .try_into()
            .expect("a request is too small to hold a 4 GB key");
        let entry = Self::allocate(size_of::<Boxed>() + key.len(), 0, BOXED)
            .marked_for(Vec::of(&value).map_or(0, Vec::len));
        // SAFETY: the new body is aligned like the header, with room for `Boxed` and then the key.
        unsafe {
            entry.body().cast::<Boxed>().write(Boxed { value, key_len });
            entry
                .body()
                .add(size_of::<Boxed>())
                .copy_from_nonoverlapping(key.as_ptr(), key.len());
        }
        entry
    }

    /// An entry whose body the caller must fill before anything reads or drops it.
    fn allocate(body_len: usize, key_len: u8, value_len: u16) -> Self {
        let layout = layout(body_len);
        // SAFETY: the layout holds a header, so it is not empty.
        let block = unsafe { alloc::alloc(layout) }.cast::<Header>();
        if block.is_null() {
            alloc::handle_alloc_error(layout);
        }
        let (usage, lifetime) = Default::default();
        // SAFETY: the block is fresh, aligned and at least as large as a header.
        unsafe {
            block.write(Header {
                deadline: 0,
                usage,
                value_len,
                key_len,
                lifetime,
            })
        };
        let address = block.expose_provenance() as u64;
        let high = (address >> 32)
            .try_into()
            .expect("heap addresses have 48 bits");
        Self {
            low: address as u32,
            high,
            owns: PhantomData,
        }
    }

    #[inline]
    pub fn key(&self) -> &[u8] {
        let (offset, len) = match self.boxed_part() {
            Some(boxed) => (size_of::<Boxed>(), boxed.key_len as usize),
            None => (0, self.header().key_len.into()),
        };
        // SAFETY: the constructors put the key there, and it never changes.
        unsafe { slice::from_raw_parts(self.body().add(offset), len) }
    }

    /// The value, if it is a string that is not compressed. [`Self::string`] reads any.
    #[inline]
    pub fn plain_string(&self) -> Option<&[u8]> {
        if !self.is_inline() {
            return self.value().and_then(Vec::of).map(Vec::as_slice);
        }
        let Header {
            key_len, value_len, ..
        } = *self.header();
        // SAFETY: an inline value follows the key.
        Some(unsafe { slice::from_raw_parts(self.body().add(key_len.into()), value_len.into()) })
    }

    /// The value, unless it is an inline or compressed string.
    #[inline]
    pub fn value(&self) -> Option<&Value> {
        // SAFETY: a boxed body starts with its value, aligned like the header.
        self.is_boxed()
            .then(|| unsafe { &*self.body().cast::<Value>() })
    }

    /// The value in a form that can change, which makes a string plain and moves it out of line.
    #[inline]
    pub fn value_mut(&mut self) -> &mut Value {
        if !self.is_boxed() {
            let boxed = Self::boxed(
                self.key(),
                self.string().unwrap_or_default().into_owned().into(),
            );
            *self = boxed.with_history_of(self);
        }
        // SAFETY: as in `value`, and `self` is borrowed exclusively.
        unsafe { &mut *self.body().cast::<Value>() }
    }

    /// A copy of the value, deadline and usage.
    pub(super) fn copied(&self) -> Self {
        self.copied_as(self.key())
    }

    fn copied_as(&self, key: &[u8]) -> Self {
        let copy = match self.value() {
            Some(value) => Self::boxed(key, value.clone()),
            None => (self.frame_copied_as(key))
                .unwrap_or_else(|| Self::from_string(key, &self.string().unwrap_or_default())),
        };
        copy.with_history_of(self)
    }

    /// The same value, deadline and usage under another key.
    pub(super) fn renamed(mut self, key: &[u8]) -> Self {
        if self.key() == key {
            return self;
        }
        if !self.is_boxed() {
            return self.copied_as(key);
        }
        let value = std::mem::replace(self.value_mut(), Value::String(Vec::new()));
        Self::boxed(key, value).with_history_of(&self)
    }

    /// Replaces a string, if the new one takes a block of the same size.
    #[inline]
    pub fn overwrite_in_place(&mut self, value: &[u8]) -> bool {
        let key_len = usize::from(self.header().key_len);
        let fits = self.is_inline()
            && value.len() < COMPRESSED.into()
            && layout(key_len + value.len()) == layout(self.body_len());
        if fits {
            // SAFETY: the block is as large as the new body, and `value` cannot borrow from it.
            unsafe {
                self.body()
                    .add(key_len)
                    .copy_from_nonoverlapping(value.as_ptr(), value.len())
            };
            self.header_mut().value_len = value.len() as u16;
        }
        fits || (self.is_boxed() && self.overwrite_boxed(value))
    }

    #[inline(never)]
    fn overwrite_boxed(&mut self, value: &[u8]) -> bool {
        let stays_boxed = inline_lengths(self.key(), value).is_none();
        let Value::String(text) = self.value_mut() else {
            return false;
        };
        let fits = stays_boxed
            && value.len() <= text.capacity()
            && block_size(value.len()) == block_size(text.capacity());
        if fits {
            value.clone_into(text);
        }
        fits
    }

    /// Takes over the deadline and usage of the entry that this one replaces.
    pub fn with_history_of(mut self, old: &Self) -> Self {
        let header = self.header_mut();
        (header.deadline, header.lifetime) = (old.header().deadline, old.header().lifetime);
        header.usage.set(old.usage());
        self
    }

    /// The name that TYPE gives.
    pub fn type_name(&self) -> &'static str {
        self.value().map_or("string", Value::type_name)
    }

    #[inline]
    pub fn usage(&self) -> Usage {
        self.header().usage.get()
    }

    #[inline]
    pub fn set_usage(&self, usage: Usage) {
        // A read that changes nothing leaves the cache line clean.
        if usage != self.usage() {
            self.header().usage.set(usage);
        }
    }

    /// All the memory that this entry owns.
    #[inline]
    pub fn size(&self) -> usize {
        if self.is_inline() {
            return block_size(size_of::<Header>() + self.body_len());
        }
        self.size_unless_inline()
    }

    /// Apart, so that [`Self::size`] stays small enough to be inlined in every write.
    #[inline(never)]
    fn size_unless_inline(&self) -> usize {
        match self.cut() {
            Some(cut) => cut.size,
            None => layout(self.body_len()).size() + self.value().map_or(0, Value::heap_size),
        }
    }

    /// Where the entry lives, which also tells it from every other live entry.
    #[inline]
    pub fn address(&self) -> usize {
        (u64::from(self.high) << 32 | u64::from(self.low & !LONG_STRING)) as usize
    }

    #[inline]
    fn block(&self) -> *mut Header {
        ptr::with_exposed_provenance_mut(self.address())
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: `allocate` wrote a header there, which lives until `drop`.
        unsafe { &*self.block() }
    }

    #[inline]
    fn header_mut(&mut self) -> &mut Header {
        // SAFETY: as in `header`, and `self` is the block's only owner.
        unsafe { &mut *self.block() }
    }

    #[inline]
    fn body(&self) -> *mut u8 {
        self.block().wrapping_add(1).cast()
    }

    #[inline]
    fn body_len(&self) -> usize {
        if self.is_inline() {
            return usize::from(self.header().key_len) + usize::from(self.header().value_len);
        }
        match self.cut() {
            Some(cut) => cut.body_len,
            None => size_of::<Boxed>() + self.key().len(),
        }
    }

    #[inline]
    fn is_inline(&self) -> bool {
        self.header().value_len < COMPRESSED
    }

    #[inline]
    fn is_boxed(&self) -> bool {
        self.header().value_len == BOXED
    }

    #[inline]
    fn boxed_part(&self) -> Option<&Boxed> {
        // SAFETY: a boxed body starts with `Boxed`.
        self.is_boxed()
            .then(|| unsafe { &*self.body().cast::<Boxed>() })
    }
}

impl Drop for Entry {
    #[inline]
    fn drop(&mut self) {
        let layout = layout(self.body_len());
        // SAFETY: the block was allocated with this layout, which `overwrite_in_place` keeps, and
        // neither it nor the value in it is used again.
        unsafe {
            match self.header().value_len {
                ..COMPRESSED => {}
                COMPRESSED => self.drop_frame(),
                BOXED => self.body().cast::<Value>().drop_in_place(),
            }
            alloc::dealloc(self.block().cast(), layout);
        }
    }
}

#[inline]
fn layout(body_len: usize) -> Layout {
    Layout::from_size_align(
        block_size(size_of::<Header>() + body_len),
        align_of::<Header>(),
    )
    .expect("an entry is smaller than the address space")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_string_takes_sixteen_bytes_more_than_its_key_and_value() {
        assert_eq!(Entry::from_string(&[0; 16], &[0; 64]).size(), 96);
    }

    #[test]
    fn a_string_that_fills_a_size_class_is_not_pushed_into_the_next() {
        let entry = Entry::from_string(&[0; 16], &[7; 1000]);
        assert_eq!(
            (entry.size(), entry.plain_string()),
            (1088, Some(&[7; 1000][..]))
        );
    }
}
