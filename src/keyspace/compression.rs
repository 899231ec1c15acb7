//! A shard's part in compression. A change of form is no write: the journal hears nothing of it.

use super::{Entry, KeyHash, Keyspace, OpContext, Slot};
use crate::compression::Frame;

/// An entry that was seen under an earlier hold of its shard's lock, and may have gone since.
#[derive(Clone, Copy)]
pub struct EntryLocation {
    pub hash: KeyHash,
    db: usize,
    address: usize,
}

impl EntryLocation {
    pub fn of(db: usize, entry: &Entry) -> Self {
        Self {
            hash: KeyHash::of(entry.key()),
            db,
            address: entry.address(),
        }
    }
}

impl Keyspace {
    pub fn entry_at(&self, location: EntryLocation) -> Option<&Entry> {
        Some(self.get(location.db, self.slot_of(location)?))
    }

    /// Stores `text` as `frame`, if the entry still holds that text and `accepts` the size that it
    /// would then take. Returns the bytes saved.
    pub fn compress(
        &mut self,
        location: EntryLocation,
        text: &[u8],
        frame: Frame,
        accepts: impl FnOnce(usize) -> bool,
    ) -> Option<usize> {
        let slot = self.slot_of(location)?;
        let old = self.get(location.db, slot);
        if *old.string()? != *text {
            return None;
        }
        let new = Entry::from_frame(old.key(), frame).filter(|new| accepts(new.size()))?;
        let saved = old.size().saturating_sub(new.size());
        self.change_entry(location.db, slot, |old| *old = new.with_history_of(old));
        Some(saved)
    }

    /// Makes a compressed string plain again, and returns the bytes that this takes more.
    pub fn decompress(&mut self, location: EntryLocation) -> Option<usize> {
        let slot = self.slot_of(location)?;
        let old = self.get(location.db, slot);
        let new = old.decompressed()?;
        let growth = new.size().saturating_sub(old.size());
        self.change_entry(location.db, slot, |old| *old = new.with_history_of(old));
        Some(growth)
    }

    fn slot_of(&self, location: EntryLocation) -> Option<Slot> {
        let is_it = |entry: &Entry| entry.address() == location.address;
        self.table(location.db)?.find(location.hash, is_it)
    }
}

impl Entry {
    fn decompressed(&self) -> Option<Self> {
        let mut text = Vec::new();
        self.decompress(&mut text)?;
        Some(Self::from_value(self.key(), text.into()))
    }
}

impl OpContext {
    /// An entry's value, if it is a string. A compressed one is copied to this worker's buffer.
    #[inline(always)]
    pub fn string<'a>(&'a mut self, entry: &'a Entry) -> Option<&'a [u8]> {
        match entry.plain_string() {
            Some(text) => Some(text),
            None => self.decompress(entry),
        }
    }

    #[cold]
    fn decompress(&mut self, entry: &Entry) -> Option<&[u8]> {
        const LARGEST_BUFFER: usize = 64 * 1024;
        if entry.frame_header()?.plain_len() > LARGEST_BUFFER {
            // The commit frees it, unless the command reads another first.
            self.garbage.pop_if(|it| it.is_string());
            return self.garbage.push_mut(entry.decompressed()?).plain_string();
        }
        entry.decompress(&mut self.plain)?;
        Some(&self.plain)
    }
}
