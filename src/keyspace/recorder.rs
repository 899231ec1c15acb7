//! The commands that would repeat what a worker has changed under the locks that it holds.

use crate::resp::Reply;

/// The memory that a larger command or script took is given back after it.
const KEPT_CAPACITY: usize = 64 * 1024;

#[derive(Default)]
pub struct Recorder {
    /// Whether the feed has a reader. Nothing is recorded while it has none.
    pub is_on: bool,
    /// Whether a script keeps its writes to itself. Expiry and eviction are still recorded.
    pub is_muted: bool,
    /// The journal's count of changes, as far as recorded commands account for them.
    pub explained: u64,
    encoded: Reply,
    /// The databases of the first and the last command.
    databases: Option<(usize, usize)>,
    /// How many of the commands a client caused. Expiry and eviction need no transaction.
    effects: usize,
}

/// Commands to be replayed as one.
pub struct Recording<'a> {
    pub bytes: &'a [u8],
    pub first_db: usize,
    pub last_db: usize,
    pub needs_transaction: bool,
}

impl Recorder {
    /// Records a command that a client caused: `head`, then `tail`.
    #[inline]
    pub fn effect<T: AsRef<[u8]>>(&mut self, db: usize, head: &[&[u8]], tail: &[T]) {
        if !self.is_muted {
            self.effects += 1;
            self.command(db, head, tail);
        }
    }

    /// Records that expiry or eviction has removed a key.
    #[inline]
    pub fn dropped_key(&mut self, db: usize, name: &[u8]) {
        if self.is_on {
            self.command(db, &[b"DEL"], &[name]);
        }
    }

    pub fn dropped_fields<T: AsRef<[u8]>>(&mut self, db: usize, name: &[u8], fields: &[T]) {
        if !fields.is_empty() {
            self.command(db, &[b"HDEL", name], fields);
        }
    }

    #[inline]
    pub fn recording(&self) -> Option<Recording<'_>> {
        let (first_db, last_db) = self.databases?;
        Some(Recording {
            bytes: &self.encoded.bytes,
            first_db,
            last_db,
            needs_transaction: self.effects > 1,
        })
    }

    pub fn clear(&mut self) {
        self.encoded.bytes.clear();
        self.encoded.bytes.shrink_to(KEPT_CAPACITY);
        (self.databases, self.effects) = (None, 0);
    }

    fn command<T: AsRef<[u8]>>(&mut self, db: usize, head: &[&[u8]], tail: &[T]) {
        let (_, last_db) = self.databases.get_or_insert((db, db));
        if std::mem::replace(last_db, db) != db {
            self.encoded
                .bulks(["SELECT", itoa::Buffer::new().format(db)]);
        }
        self.encoded.array(head.len() + tail.len());
        head.iter().for_each(|word| self.encoded.bulk(word));
        tail.iter().for_each(|word| self.encoded.bulk(word));
    }
}
