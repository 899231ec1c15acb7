//! What has been removed but is too large to free at once. It no longer counts as used memory.
//!
//! The background frees it. Where that falls behind, as it does while a script holds every
//! worker, whoever adds more garbage frees some.

use parking_lot::Mutex;

use crate::keyspace::{Entry, Table};

/// How far data and garbage together may grow while garbage waits.
const SLACK: usize = 8 << 20;

#[derive(Default)]
pub struct Garbage(Mutex<Pile>);

#[derive(Default)]
struct Pile {
    tables: Vec<Table>,
    entries: Vec<Entry>,
    /// The size of both.
    bytes: usize,
    /// What data and garbage together may take, until the pile is next empty.
    ceiling: Option<usize>,
    /// How many values have left the pile.
    freed: usize,
}

impl Pile {
    fn subtract(&mut self, bytes: usize) {
        self.bytes -= bytes;
        if self.bytes == 0 {
            self.ceiling = None;
        }
    }
}

impl Garbage {
    /// How many values wait to be freed.
    pub fn pending(&self) -> usize {
        let pile = self.0.lock();
        pile.entries.len() + pile.tables.iter().map(|it| it.totals().keys).sum::<usize>()
    }

    pub fn freed(&self) -> usize {
        self.0.lock().freed
    }

    pub fn reset_statistics(&self) {
        self.0.lock().freed = 0;
    }

    pub fn add_table(&self, table: Table) {
        if table.size() > 0 {
            let mut pile = self.0.lock();
            pile.bytes += table.size();
            pile.tables.push(table);
        }
    }

    pub fn add_entries(&self, entries: Vec<Entry>) {
        let mut pile = self.0.lock();
        pile.bytes += entries.iter().map(Entry::size).sum::<usize>();
        pile.entries.extend(entries);
    }

    /// Frees about as much as has been allocated since the garbage began to wait, given the memory
    /// that the data takes now. Deleting alone never makes the caller free anything.
    pub fn keep_up_with(&self, used_memory: usize) {
        loop {
            let mut pile = self.0.lock();
            let total = used_memory + pile.bytes;
            if pile.bytes == 0 || total <= *pile.ceiling.get_or_insert(total + SLACK) {
                return;
            }
            let entry = pile.entries.pop();
            pile.freed += usize::from(entry.is_some());
            pile.subtract(entry.as_ref().map_or(0, Entry::size));
            drop(pile);
            if entry.is_none() {
                self.free_some();
            }
        }
    }

    /// Frees one segment of a flushed table, and returns whether there was any to free.
    pub fn free_some(&self) -> bool {
        let mut pile = self.0.lock();
        let Some(mut table) = pile.tables.pop() else {
            return false;
        };
        let before = table.size();
        let entries = table.dismantle();
        let (large, small): (Vec<_>, Vec<_>) = entries.partition(Entry::is_slow_to_free);
        let large_bytes: usize = large.iter().map(Entry::size).sum();
        pile.entries.extend(large);
        pile.freed += small.len();
        pile.subtract(before - table.size() - large_bytes);
        if table.size() > 0 {
            pile.tables.push(table);
        }
        drop(pile);
        drop(small);
        true
    }

    /// The large collections, which can only be freed whole and so need a thread of their own.
    pub fn take_entries(&self) -> Vec<Entry> {
        let mut pile = self.0.lock();
        let entries = std::mem::take(&mut pile.entries);
        pile.freed += entries.len();
        pile.subtract(entries.iter().map(Entry::size).sum());
        entries
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keyspace::{Expiry, Key, KeyHash, Keyspace, OpContext};

    const MB: usize = 1 << 20;

    fn megabyte() -> Entry {
        let (mut keyspace, key) = (Keyspace::default(), Key::new(0, b"key"));
        keyspace.set_string(key, &vec![0; MB], Expiry::Never, &mut OpContext::default());
        keyspace.remove(0, keyspace.find_as_is(key).unwrap())
    }

    #[test]
    fn garbage_that_keeps_being_made_is_freed_by_its_maker() {
        let garbage = Garbage::default();
        for round in 0..100 {
            if round % 2 == 0 {
                garbage.add_entries(vec![megabyte()]);
            } else {
                let mut table = Table::default();
                table.insert(KeyHash::of(b"key"), megabyte());
                garbage.add_table(table);
            }
            garbage.keep_up_with(0);
            assert!(garbage.0.lock().bytes < SLACK + 2 * MB);
        }
        while garbage.free_some() {}
        garbage.take_entries();
        assert_eq!(garbage.0.lock().bytes, 0);
    }

    #[test]
    fn deleting_much_at_once_frees_nothing() {
        let (garbage, size) = (Garbage::default(), megabyte().size());
        for left in (0..50).rev() {
            garbage.add_entries(vec![megabyte()]);
            garbage.keep_up_with(left * size);
        }
        assert_eq!(garbage.take_entries().len(), 50);
    }
}
