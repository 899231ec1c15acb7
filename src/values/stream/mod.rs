//! An append-only log with consumer groups.
//!
//! To rebuild a stream, append its entries in order and then set the log's `history`. Build each
//! group with `add_consumer` and `assign`, and hand it to `add_group`.

mod block;
mod group;
mod id;
mod log;
mod node_size;
mod producers;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use block::Entry;
pub use group::{Consumer, Group, Pending};
pub use id::StreamId;
pub use log::{Keep, Log};
pub use producers::Producers;

use super::{Feature, Preview, ValueType};
use crate::heap::block_size;
use crate::packing::Retention;

#[derive(Clone, Default)]
pub struct Stream(Box<Inner>);

#[derive(Clone, Default)]
struct Inner {
    log: Log,
    groups: BTreeMap<Box<[u8]>, Group>,
    /// The sum of the heap sizes of the groups and their names.
    group_bytes: usize,
    /// How many groups have entries that XNACK has released.
    releasing_groups: usize,
    /// Absent while it would be blank.
    producers: Option<Box<Producers>>,
}

impl ValueType for Stream {
    const NAME: &'static str = "stream";

    fn encoding(&self) -> &'static str {
        "stream"
    }

    fn heap_size(&self) -> usize {
        block_size(size_of::<Inner>())
            + self.0.log.heap_size()
            + tree_size::<(Box<[u8]>, Group)>(self.0.groups.len())
            + self.0.group_bytes
            + self.producers().map_or(0, Producers::heap_size)
    }

    fn element_count(&self) -> Option<usize> {
        Some(self.len())
    }

    fn must_be_deleted(&self) -> bool {
        false
    }

    fn preview(&self, preview: &Preview) -> String {
        let lines = self.log().iter().map(|entry| {
            let fields = entry
                .fields()
                .map(|(name, value)| preview.pair(name, value));
            format!("{}  {}", entry.id, preview.join(fields, ", "))
        });
        preview.join(lines, "\n")
    }
}

impl Stream {
    pub fn len(&self) -> usize {
        self.0.log.len()
    }

    pub fn log(&self) -> &Log {
        &self.0.log
    }

    pub fn log_mut(&mut self) -> &mut Log {
        &mut self.0.log
    }

    /// In order of name.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = (&[u8], &Group)> {
        self.0.groups.iter().map(|(name, group)| (&**name, group))
    }

    pub fn group(&self, name: &[u8]) -> Option<&Group> {
        self.0.groups.get(name)
    }

    /// Returns false, and changes nothing, if the name is taken.
    pub fn add_group(&mut self, name: &[u8], group: Group) -> bool {
        if self.0.groups.contains_key(name) {
            return false;
        }
        self.0.group_bytes += block_size(name.len()) + group.heap_size();
        self.0.releasing_groups += usize::from(group.has_released());
        self.0.groups.insert(name.into(), group);
        true
    }

    pub fn remove_group(&mut self, name: &[u8]) -> bool {
        let Some(group) = self.0.groups.remove(name) else {
            return false;
        };
        self.0.group_bytes -= block_size(name.len()) + group.heap_size();
        self.0.releasing_groups -= usize::from(group.has_released());
        true
    }

    pub fn producers(&self) -> Option<&Producers> {
        self.0.producers.as_deref()
    }

    pub fn producers_mut(&mut self) -> &mut Producers {
        (self.0.producers).get_or_insert_with(|| Box::new(Producers::new(Retention::USUAL)))
    }

    pub fn retention(&self) -> Retention {
        self.producers()
            .map_or(Retention::USUAL, Producers::retention)
    }

    /// Returns whether that is a change, which forgets every message.
    pub fn set_retention(&mut self, retention: Retention) -> bool {
        let is_change = retention != self.retention();
        if is_change {
            self.producers_mut().set_retention(retention);
        }
        is_change
    }

    /// The latest that it uses.
    pub fn feature(&self) -> Option<Feature> {
        if self.0.releasing_groups > 0 {
            return Some(Feature::Releases);
        }
        let producers = self.producers().filter(|it| !it.is_blank());
        producers.map(|_| Feature::Producers)
    }

    /// Whether some group has yet to read or to acknowledge the entry.
    pub fn is_needed(&self, id: StreamId) -> bool {
        self.0.groups.values().any(|group| group.needs(id))
    }

    /// Returns the names of the groups in which the entry was pending.
    pub fn acknowledge_in_all(&mut self, id: StreamId) -> Vec<Box<[u8]>> {
        let owing = self.groups().filter(|it| it.1.pending().contains_key(&id));
        let names = Vec::from_iter(owing.map(|(name, _)| Box::from(name)));
        for name in &names {
            self.edit_group(name, |group, _| group.acknowledge(id));
        }
        names
    }

    /// Trims only the entries that no group needs. Returns how many went, and the last of them.
    pub fn trim_unneeded(&mut self, keep: Keep, limit: usize) -> (usize, Option<StreamId>) {
        let Inner { log, groups, .. } = &mut *self.0;
        let read_by_all = groups.values().map(|it| it.last_delivered).min();
        let mut last = None;
        let removed = log.trim_each(keep, limit, read_by_all.unwrap_or(StreamId::MAX), |id| {
            let may_go = !groups.values().any(|group| group.needs(id));
            last = may_go.then_some(id).or(last);
            may_go
        });
        (removed, last)
    }

    /// Trims, and leaves no group with a pending entry that has gone.
    pub fn trim_with_references(&mut self, keep: Keep, limit: usize) -> usize {
        let mut gone = Vec::new();
        self.0.log.trim_each(keep, limit, StreamId::MAX, |id| {
            gone.push(id);
            true
        });
        gone.iter().for_each(|id| _ = self.acknowledge_in_all(*id));
        gone.len()
    }

    /// Changes a group, if there is one of that name, with the entries at hand.
    pub fn edit_group<T>(
        &mut self,
        name: &[u8],
        edit: impl FnOnce(&mut Group, &Log) -> T,
    ) -> Option<T> {
        let Inner {
            log,
            groups,
            group_bytes,
            releasing_groups,
            ..
        } = &mut *self.0;
        let group = groups.get_mut(name)?;
        *group_bytes -= group.heap_size();
        *releasing_groups -= usize::from(group.has_released());
        let result = edit(group, log);
        *releasing_groups += usize::from(group.has_released());
        *group_bytes += group.heap_size();
        Some(result)
    }
}

/// The heap size of a standard B-tree of `len` items, which doesn't tell its own.
///
/// This is the shape that it takes when keys arrive in order, as IDs do: a node has room for
/// eleven items, and is left with six when it splits and passes one up.
fn tree_size<Item>(len: usize) -> usize {
    const CAPACITY: usize = 11;
    const FAN_OUT: usize = 7;
    let leaf = 2 * size_of::<usize>() + CAPACITY * size_of::<Item>();
    let branch = leaf + (CAPACITY + 1) * size_of::<usize>();
    let leaves = usize::from(len > 0) + len.saturating_sub(CAPACITY).div_ceil(FAN_OUT);
    let branches = leaves.saturating_sub(1).div_ceil(FAN_OUT - 1);
    leaves * block_size(leaf) + branches * block_size(branch)
}
