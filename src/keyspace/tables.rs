//! A shard's tables, by the number of their database.

use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use smallvec::SmallVec;

use super::Table;
use crate::heap::block_size;

/// Where each database has its table. All shards share one, so SWAPDB need not visit them. A
/// database that it does not reach is at its own number, and until the first swap it reaches none.
#[derive(Clone, Default)]
pub struct Placement(Arc<[AtomicUsize]>);

impl Placement {
    pub fn reaches(&self, db: usize) -> bool {
        db < self.0.len()
    }

    /// The same places, in a new one that reaches as far as `db`.
    pub fn extended_to(&self, db: usize) -> Self {
        Self((0..=db).map(|db| self.of(db).into()).collect())
    }

    /// It must reach both, and no command may be under way.
    pub fn swap(&self, a: usize, b: usize) {
        let places = (self.of(a), self.of(b));
        self.0[a].store(places.1, Relaxed);
        self.0[b].store(places.0, Relaxed);
    }

    #[inline(always)]
    pub fn of(&self, db: usize) -> usize {
        self.0.get(db).map_or(db, |place| place.load(Relaxed))
    }
}

#[derive(Default)]
#[repr(C)]
pub(super) struct Tables {
    /// Up to the last in use. Most servers use only the first.
    pub by_place: SmallVec<[Table; 1]>,
    pub placement: Placement,
}

impl Tables {
    /// How many databases may have a table.
    pub fn databases(&self) -> usize {
        self.by_place.len().max(self.placement.0.len())
    }

    #[inline(always)]
    pub fn get(&self, db: usize) -> Option<&Table> {
        self.by_place.get(self.placement.of(db))
    }

    #[inline(always)]
    pub fn get_mut(&mut self, db: usize) -> Option<&mut Table> {
        self.by_place.get_mut(self.placement.of(db))
    }

    /// Gives a table to a database that has none, and returns the memory that this takes.
    #[cold]
    pub fn add(&mut self, db: usize) -> usize {
        let (before, len) = (self.heap_size(), self.placement.of(db) + 1);
        self.by_place.reserve_exact(len - self.by_place.len());
        self.by_place.resize_with(len, Table::default);
        self.heap_size() - before
    }

    fn heap_size(&self) -> usize {
        let tables = &self.by_place;
        block_size(usize::from(tables.spilled()) * tables.capacity() * size_of::<Table>())
    }
}

impl Index<usize> for Tables {
    type Output = Table;

    #[inline(always)]
    fn index(&self, db: usize) -> &Table {
        self.get(db).expect("the database has a table")
    }
}

impl IndexMut<usize> for Tables {
    #[inline(always)]
    fn index_mut(&mut self, db: usize) -> &mut Table {
        self.get_mut(db).expect("the database has a table")
    }
}
