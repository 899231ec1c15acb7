//! A run of consecutive entries, packed into one buffer.
//!
//! ```text
//! block  = string(names) record*          the field names of the block's first entry
//! record = varint(body length << 2 | flags) varint(ms - base) varint(seq) body
//! body   = varint(field count) string*    values alone if the names are the block's, else pairs
//! string = varint(length) bytes
//! ```

use std::iter;

use super::{StreamId, node_size};
use crate::heap::block_size;
use crate::packing::BlockLimit;

/// The usual size of a full block.
const BLOCK_BYTES: usize = 4096;

const DELETED: u8 = 1;
const SHARES_NAMES: u8 = 2;
const FLAG_BITS: u32 = 2;
/// The most that a record's three leading varints can take.
const LONGEST_HEADER: usize = 30;

/// The name and value of each field of a new entry.
pub trait Pairs<'a>: Iterator<Item = (&'a [u8], &'a [u8])> + Clone {}

impl<'a, T: Iterator<Item = (&'a [u8], &'a [u8])> + Clone> Pairs<'a> for T {}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub id: StreamId,
    shared_names: Option<&'a [u8]>,
    body: &'a [u8],
}

impl<'a> Entry<'a> {
    /// Names and values, in the order in which they were given.
    pub fn fields(self) -> impl ExactSizeIterator<Item = (&'a [u8], &'a [u8])> + Clone {
        let (mut names, mut body) = (self.shared_names, self.body);
        (0..take_varint(&mut body) as usize).map(move |_| {
            let name = take_string(names.as_mut().unwrap_or(&mut body));
            (name, take_string(&mut body))
        })
    }
}

#[derive(Clone)]
pub struct Block {
    bytes: Vec<u8>,
    /// The first and last IDs appended, whether or not they were deleted since.
    base_id: StreamId,
    last_id: StreamId,
    /// Where the first live record starts, so that a capped stream never rereads what it trimmed.
    start: usize,
    /// What Redis would take for the same entries, so that our blocks end where its nodes do.
    node_size: usize,
    appended: u32,
    live: u32,
}

impl Block {
    /// Starts a block with its first entry, in an empty `buffer`.
    pub fn new<'a>(mut buffer: Vec<u8>, id: StreamId, fields: impl Pairs<'a>) -> Self {
        let names_len: usize = fields.clone().map(|(name, _)| string_len(name)).sum();
        put_varint(&mut buffer, names_len as u64);
        for (name, _) in fields.clone() {
            put_string(&mut buffer, name);
        }
        let mut block = Self {
            start: buffer.len(),
            bytes: buffer,
            base_id: id,
            last_id: id,
            node_size: node_size::of_header(fields.clone()),
            appended: 0,
            live: 0,
        };
        block.append(id, fields);
        block
    }

    pub fn len(&self) -> usize {
        self.live as usize
    }

    pub fn base_id(&self) -> StreamId {
        self.base_id
    }

    pub fn last_id(&self) -> StreamId {
        self.last_id
    }

    pub fn heap_size(&self) -> usize {
        block_size(self.bytes.capacity())
    }

    pub fn has_room_for<'a>(&self, fields: impl Pairs<'a>, limit: BlockLimit) -> bool {
        let size: usize = fields.map(|(name, value)| name.len() + value.len()).sum();
        limit.allows(self.appended as usize + 1, self.node_size + size)
    }

    pub fn append<'a>(&mut self, id: StreamId, fields: impl Pairs<'a>) {
        let names = fields.clone().map(|(name, _)| name);
        let shares_names = names.eq(strings(self.names()));
        let (mut count, mut body_len) = (0, 0);
        for (name, value) in fields.clone() {
            count += 1;
            body_len += string_len(value) + if shares_names { 0 } else { string_len(name) };
        }
        body_len += varint_len(count);
        self.node_size += node_size::of_entry(self.base_id, id, fields.clone(), shares_names);

        let flags = if shares_names { SHARES_NAMES } else { 0 };
        let bytes = &mut self.bytes;
        bytes.reserve(LONGEST_HEADER + body_len);
        put_varint(bytes, (body_len as u64) << FLAG_BITS | u64::from(flags));
        put_varint(bytes, id.ms - self.base_id.ms);
        put_varint(bytes, id.seq);
        put_varint(bytes, count);
        for (name, value) in fields {
            if !shares_names {
                put_string(bytes, name);
            }
            put_string(bytes, value);
        }
        self.last_id = id;
        self.appended += 1;
        self.live += 1;
    }

    /// Gives up the spare room of a full block, and returns an empty buffer for the next one.
    pub fn seal(&mut self) -> Vec<u8> {
        if self.heap_size() == block_size(self.bytes.len()) && self.bytes.len() > BLOCK_BYTES {
            // A large entry is given just the room that it needs, and is not worth copying.
            return Vec::new();
        }
        let exact = self.bytes.clone();
        let mut buffer = std::mem::replace(&mut self.bytes, exact);
        buffer.clear();
        buffer.shrink_to(2 * BLOCK_BYTES);
        buffer
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.records().map(|(_, entry)| entry)
    }

    /// Marks an entry as deleted. Its bytes are freed with the block.
    pub fn remove(&mut self, id: StreamId) -> bool {
        let Some((offset, _)) = self.records().find(|(_, entry)| entry.id == id) else {
            return false;
        };
        self.bytes[offset] |= DELETED;
        self.live -= 1;
        let first_live = self.records().next();
        self.start = first_live.map_or(self.bytes.len(), |(offset, _)| offset);
        true
    }

    fn names(&self) -> &[u8] {
        take_string(&mut self.bytes.as_slice())
    }

    /// The live entries, each with the offset of its record.
    fn records(&self) -> impl Iterator<Item = (usize, Entry<'_>)> {
        let names = self.names();
        let mut rest = &self.bytes[self.start..];
        iter::from_fn(move || {
            loop {
                let offset = self.bytes.len() - rest.len();
                let flags = *rest.first()?;
                let body_len = (take_varint(&mut rest) >> FLAG_BITS) as usize;
                let ms = self.base_id.ms + take_varint(&mut rest);
                let id = StreamId::new(ms, take_varint(&mut rest));
                let body = take(&mut rest, body_len);
                if flags & DELETED == 0 {
                    let shared_names = (flags & SHARES_NAMES != 0).then_some(names);
                    return Some((
                        offset,
                        Entry {
                            id,
                            shared_names,
                            body,
                        },
                    ));
                }
            }
        })
    }
}

fn varint_len(number: u64) -> usize {
    (number | 1).ilog2() as usize / 7 + 1
}

fn string_len(string: &[u8]) -> usize {
    varint_len(string.len() as u64) + string.len()
}

fn put_varint(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn put_string(bytes: &mut Vec<u8>, string: &[u8]) {
    put_varint(bytes, string.len() as u64);
    bytes.extend_from_slice(string);
}

fn take<'a>(bytes: &mut &'a [u8], len: usize) -> &'a [u8] {
    let (taken, rest) = bytes.split_at(len);
    *bytes = rest;
    taken
}

fn take_varint(bytes: &mut &[u8]) -> u64 {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = take(bytes, 1)[0];
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return number;
        }
        shift += 7;
    }
}

fn take_string<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let len = take_varint(bytes);
    take(bytes, len as usize)
}

fn strings(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::from_fn(move || (!bytes.is_empty()).then(|| take_string(&mut bytes)))
}
