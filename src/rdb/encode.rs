//! Writing a value, whole or in parts, in the oldest layout that holds it.
//!
//! Redis packs small collections again as it loads them, so the plain layouts lose nothing.

use super::format::{Version, layout};
use super::sink::Sink;
use super::stream;
use crate::keyspace::Entry;
use crate::values::Value;

/// A part ends with the element, or the run of a list's elements, that takes it past this many bytes.
const PART: usize = 16 * 1024;

impl Sink {
    pub fn layout_of(&mut self, entry: &Entry) {
        let layout = match entry.value() {
            None | Some(Value::String(_)) => layout::STRING,
            Some(Value::List(_)) => layout::LIST,
            Some(Value::Set(_)) => layout::SET,
            Some(Value::SortedSet(_)) => layout::SORTED_SET,
            Some(Value::Hash(hash)) if hash.next_deadline().is_none() => layout::HASH,
            Some(Value::Hash(_)) => layout::HASH_WITH_DEADLINES,
            Some(Value::Stream(stream)) => stream::oldest_layout(stream),
        };
        self.require(match layout {
            layout::STREAM_WITH_HISTORY => Version::REDIS_7,
            layout::STREAM_WITH_ACTIVITY => Version::REDIS_7_2,
            layout::HASH_WITH_DEADLINES => Version::REDIS_7_4,
            layout::STREAM_WITH_PRODUCERS => Version::REDIS_8_6,
            layout::STREAM_WITH_RELEASES => Version::REDIS_8_8,
            _ => Version::REDIS_5,
        });
        self.byte(layout);
    }

    pub fn value(&mut self, entry: &Entry) {
        if let Some(text) = entry.string() {
            return self.string(&text);
        }
        let mut next = entry.value().and_then(|value| self.part(value, 0));
        while let Some((value, from)) = entry.value().zip(next) {
            next = self.part(value, from);
        }
    }

    /// Writes the part of a value that starts at position `from`, which is 0 for the first, and
    /// returns where the next one starts. A value and its clones have the same positions.
    pub fn part(&mut self, value: &Value, from: usize) -> Option<usize> {
        match value {
            Value::String(text) => {
                let end = text.len().min(from + 4 * PART);
                if from == 0 {
                    self.count(text.len());
                }
                self.raw(&text[from..end]);
                (end < text.len()).then_some(end)
            }
            Value::List(list) => {
                if from == 0 {
                    self.count(list.len());
                }
                let (full, mut next) = (self.bytes.len() + PART, from);
                while next < list.len() && self.bytes.len() < full {
                    for element in list.run_from(next) {
                        self.string(&element);
                        next += 1;
                    }
                }
                (next < list.len()).then_some(next)
            }
            Value::Set(set) => {
                let members = set.slice(from..set.len());
                self.rows(from, set.len(), members, |sink, it| sink.string(&it))
            }
            Value::SortedSet(set) => {
                let members = set.slice(from..set.len());
                self.rows(from, set.len(), members, |sink, (member, score)| {
                    sink.string(&member);
                    sink.raw(&score.to_le_bytes());
                })
            }
            Value::Hash(hash) => {
                let (fields, earliest) = (hash.slice(from..hash.len()), hash.next_deadline());
                if let (0, Some(earliest)) = (from, earliest) {
                    self.time(earliest);
                }
                self.rows(from, hash.len(), fields, |sink, (field, value)| {
                    if let Some(earliest) = earliest {
                        let deadline = hash.deadline(&field);
                        sink.number(deadline.map_or(0, |it| it.abs_diff(earliest) + 1));
                    }
                    sink.string(&field);
                    sink.string(&value);
                })
            }
            Value::Stream(stream) => {
                let (log, len) = (stream.log(), stream.log().block_count());
                let blocks = (from..len).map(|index| log.block(index).collect());
                let next = self.rows(from, len, blocks, stream::write_node);
                if next.is_none() {
                    stream::write_ending(self, stream);
                }
                next
            }
        }
    }

    /// Writes one part of a count and that many rows. `rows` start at `from`.
    fn rows<T>(
        &mut self,
        from: usize,
        len: usize,
        rows: impl Iterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) -> Option<usize> {
        if from == 0 {
            self.count(len);
        }
        let full = self.bytes.len() + PART;
        for (position, row) in (from..).zip(rows) {
            if self.bytes.len() >= full {
                return Some(position);
            }
            write(self, row);
        }
        None
    }
}
