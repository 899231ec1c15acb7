//! A stream's entries, in order of ID.

use std::collections::VecDeque;

use super::StreamId;
use super::block::{Block, Entry, Pairs};
use crate::heap::block_size;
use crate::packing::BlockLimit;

/// What a stream remembers of its past, even once the entries are gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// New entries must have a greater ID. It is never below that of an entry.
    pub last_id: StreamId,
    pub entries_added: u64,
    /// The greatest ID that was deleted by name. Trimming doesn't count.
    pub max_deleted_id: StreamId,
}

/// Which entries a trim keeps.
#[derive(Clone, Copy, Debug)]
pub enum Keep {
    Newest(usize),
    From(StreamId),
}

impl Keep {
    /// Whether all of the block may go, while the stream has `len` entries.
    fn rules_out(self, block: &Block, len: usize) -> bool {
        match self {
            Self::Newest(count) => len - block.len() >= count,
            Self::From(oldest) => block.last_id() < oldest,
        }
    }

    /// Whether the entry may stay, while the stream has `len`.
    fn spares(self, id: StreamId, len: usize) -> bool {
        match self {
            Self::Newest(count) => len <= count,
            Self::From(oldest) => id >= oldest,
        }
    }
}

#[derive(Default)]
pub struct Log {
    pub history: History,
    /// None is empty.
    blocks: VecDeque<Block>,
    len: usize,
    /// The sum of the blocks' heap sizes.
    block_bytes: usize,
}

impl Log {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub(super) fn heap_size(&self) -> usize {
        block_size(self.blocks.capacity() * size_of::<Block>()) + self.block_bytes
    }

    /// Adds an entry, whose ID must be above `history.last_id`.
    pub fn append<'a>(&mut self, id: StreamId, fields: impl Pairs<'a>, limit: BlockLimit) {
        debug_assert!(id > self.history.last_id);
        self.history.last_id = id;
        self.history.entries_added = self.history.entries_added.saturating_add(1);
        self.len += 1;

        let mut buffer = Vec::new();
        if let Some(tail) = self.blocks.back_mut() {
            // The last ID can be set back to below that of a deleted entry.
            let fits = id > tail.last_id() && tail.has_room_for(fields.clone(), limit);
            self.block_bytes -= tail.heap_size();
            if fits {
                tail.append(id, fields);
                self.block_bytes += tail.heap_size();
                return;
            }
            buffer = tail.seal();
            self.block_bytes += tail.heap_size();
        } else {
            self.blocks.reserve_exact(1);
        }
        let block = Block::new(buffer, id, fields);
        self.block_bytes += block.heap_size();
        self.blocks.push_back(block);
    }

    pub fn first(&self) -> Option<Entry<'_>> {
        self.blocks.front()?.entries().next()
    }

    pub fn last(&self) -> Option<Entry<'_>> {
        self.blocks.back()?.entries().last()
    }

    /// The ID of the first entry, or 0-0.
    pub fn first_id(&self) -> StreamId {
        self.first().map_or(StreamId::MIN, |entry| entry.id)
    }

    pub fn get(&self, id: StreamId) -> Option<Entry<'_>> {
        self.range(id, id).next()
    }

    pub fn iter(&self) -> impl Iterator<Item = Entry<'_>> {
        self.blocks.iter().flat_map(Block::entries)
    }

    /// The entries of one block, which has at least one.
    pub fn block(&self, index: usize) -> impl Iterator<Item = Entry<'_>> {
        self.blocks[index].entries()
    }

    /// The entries from `start` to `end`, both included.
    pub fn range(&self, start: StreamId, end: StreamId) -> impl Iterator<Item = Entry<'_>> {
        self.blocks
            .range(self.blocks_up_to(start).saturating_sub(1)..)
            .flat_map(Block::entries)
            .skip_while(move |entry| entry.id < start)
            .take_while(move |entry| entry.id <= end)
    }

    /// The same entries as `range`, newest first.
    pub fn range_rev(&self, start: StreamId, end: StreamId) -> impl Iterator<Item = Entry<'_>> {
        self.blocks
            .range(..self.blocks_up_to(end))
            .rev()
            .flat_map(|block| Vec::from_iter(block.entries()).into_iter().rev())
            .skip_while(move |entry| entry.id > end)
            .take_while(move |entry| entry.id >= start)
    }

    pub fn first_after(&self, id: StreamId) -> Option<Entry<'_>> {
        // Most readers are up to date.
        let start = id.next().filter(|_| id < self.history.last_id)?;
        self.range(start, StreamId::MAX).next()
    }

    pub fn remove(&mut self, id: StreamId) -> bool {
        let index = self.blocks_up_to(id).checked_sub(1);
        let removed = index.is_some_and(|index| self.remove_from(index, id));
        if removed {
            self.history.max_deleted_id = self.history.max_deleted_id.max(id);
        }
        removed
    }

    /// Removes all but the entries to `keep`, and returns how many went.
    pub fn trim(&mut self, keep: Keep) -> usize {
        let before = self.len;
        self.trim_blocks(keep, usize::MAX);
        while let Some(id) = self.first().map(|entry| entry.id)
            && !keep.spares(id, self.len)
        {
            self.remove_from(0, id);
        }
        before - self.len
    }

    /// Like `trim`, but removes only the entries up to `last` that `may_go` lets go. It starts on
    /// no block that could take it past `limit` entries. As in Redis, it ends with the first block
    /// that `keep` does not rule out whole.
    pub fn trim_each(
        &mut self,
        keep: Keep,
        limit: usize,
        last: StreamId,
        mut may_go: impl FnMut(StreamId) -> bool,
    ) -> usize {
        let (before, mut index) = (self.len, 0);
        while let Some(block) = self.blocks.get(index)
            && before - self.len + block.len() <= limit
        {
            let (mut len, mut is_done, mut unwanted) = (self.len, false, Vec::new());
            for Entry { id, .. } in block.entries() {
                is_done = id > last || keep.spares(id, len);
                if is_done {
                    break;
                } else if may_go(id) {
                    unwanted.push(id);
                    len -= 1;
                }
            }
            is_done |= !keep.rules_out(block, self.len);
            let stays = unwanted.len() < block.len();
            unwanted
                .into_iter()
                .for_each(|id| _ = self.remove_from(index, id));
            index += usize::from(stays);
            if is_done {
                break;
            }
        }
        before - self.len
    }

    /// Like `trim`, but removes whole blocks only, and at most `limit` entries.
    pub fn trim_blocks(&mut self, keep: Keep, limit: usize) -> usize {
        let mut removed = 0;
        while let Some(block) = self.blocks.front() {
            if !keep.rules_out(block, self.len) || removed + block.len() > limit {
                break;
            }
            removed += block.len();
            self.remove_block(0);
        }
        removed
    }

    /// Whether an entry at or above `id` may have been deleted from among those that remain.
    pub(super) fn has_gap_from(&self, id: StreamId) -> bool {
        let deleted = self.history.max_deleted_id;
        self.len > 0 && deleted != StreamId::MIN && id <= deleted
    }

    /// How many entries were ever added up to and including `id`, where that can be told.
    pub fn added_up_to(&self, id: StreamId) -> Option<u64> {
        let History {
            last_id,
            entries_added,
            max_deleted_id,
        } = self.history;
        if entries_added == 0 || (self.len == 0 && id <= last_id) {
            return Some(entries_added);
        }
        if id > last_id || (id != StreamId::MIN && id < max_deleted_id) {
            return None;
        }
        if id == last_id {
            return Some(entries_added);
        }
        let first_id = self.first_id();
        let gone = entries_added.saturating_sub(self.len as u64);
        (max_deleted_id < first_id && id <= first_id).then(|| gone + u64::from(id == first_id))
    }

    /// How many blocks began at or below `id`. Only the last of them can hold it.
    fn blocks_up_to(&self, id: StreamId) -> usize {
        self.blocks.partition_point(|block| block.base_id() <= id)
    }

    fn remove_from(&mut self, index: usize, id: StreamId) -> bool {
        let removed = self.blocks[index].remove(id);
        self.len -= usize::from(removed);
        if self.blocks[index].len() == 0 {
            self.remove_block(index);
        }
        removed
    }

    fn remove_block(&mut self, index: usize) {
        if let Some(block) = self.blocks.remove(index) {
            self.len -= block.len();
            self.block_bytes -= block.heap_size();
        }
        if self.blocks.len() < self.blocks.capacity() / 4 {
            self.blocks.shrink_to_fit();
        }
    }
}

impl Clone for Log {
    fn clone(&self) -> Self {
        // The copies have no spare capacity, so their sizes differ.
        let blocks = self.blocks.clone();
        Self {
            history: self.history,
            len: self.len,
            block_bytes: blocks.iter().map(Block::heap_size).sum(),
            blocks,
        }
    }
}
