//! What has been removed but is too large to free at once. It no longer counts as used memory.

use parking_lot::Mutex;

use crate::keyspace::{Entry, Table};

#[derive(Default)]
pub struct Garbage {
    tables: Mutex<Vec<Table>>,
    entries: Mutex<Vec<Entry>>,
}

impl Garbage {
    pub fn add_table(&self, table: Table) {
        if table.size() > 0 {
            self.tables.lock().push(table);
        }
    }

    pub fn add_entries(&self, entries: Vec<Entry>) {
        self.entries.lock().extend(entries);
    }

    /// Frees one segment of a flushed table, and returns whether there was any to free.
    pub fn free_some(&self) -> bool {
        let mut tables = self.tables.lock();
        let Some(table) = tables.last_mut() else {
            return false;
        };
        match table.dismantle() {
            Some(segment) => {
                drop(tables);
                self.add_entries(
                    segment
                        .into_entries()
                        .filter(Entry::is_slow_to_free)
                        .collect(),
                );
            }
            None => _ = tables.pop(),
        }
        true
    }

    /// The large collections, which can only be freed whole and so need a thread of their own.
    pub fn take_entries(&self) -> Vec<Entry> {
        std::mem::take(&mut self.entries.lock())
    }
}
