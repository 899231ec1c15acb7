//! Streams: nodes of entries, the stream's history, and its consumer groups.
//!
//! A node is a base ID and a listpack, in which entries may share the names in the header:
//!
//! ```text
//! header = live count, deleted count, name count, name*, 0
//! entry  = flags, ms - base, seq - base, (value* | field count, (name, value)*), item count
//! ```

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::format::layout;
use super::packed::{Item, Listpack, listpack};
use super::sink::Sink;
use super::source::Source;
use super::{Fault, Result, ensure};
use crate::packing::{BlockLimit, Packing, Retention};
use crate::values::Feature;
use crate::values::stream::{Entry, Group, Log, Producers, Stream, StreamId};

const DELETED: i64 = 1;
const SHARES_NAMES: i64 = 2;
const MALFORMED: &str = "a stream's entries are malformed";
/// Shared names could make a small node stand for gigabytes. Real ones have about 100 entries.
const GREATEST_EXPANSION: usize = 256;

pub fn read(source: &mut Source, layout: u8, packing: &Packing) -> Result<Stream> {
    let mut stream = Stream::default();
    let log = stream.log_mut();
    for _ in 0..source.number()? {
        let base = source.string()?.try_into();
        let base = u128::from_be_bytes(base.or(Err(Fault::Damaged(MALFORMED)))?);
        read_node(log, base.into(), &source.string()?, packing.stream)?;
    }
    let (len, last_id) = (source.number()?, read_id(source)?);
    let agrees = len == log.len() as u64 && last_id >= log.history.last_id;
    ensure(agrees, "a stream's length or last ID is wrong")?;
    log.history.last_id = last_id;
    if layout >= layout::STREAM_WITH_HISTORY {
        let _first_id = read_id(source)?;
        log.history.max_deleted_id = read_id(source)?;
        log.history.entries_added = source.number()?.min(i64::MAX as u64).max(len);
    }
    for _ in 0..source.number()? {
        let (name, group) = (source.string()?, read_group(source, layout, stream.log())?);
        ensure(stream.add_group(&name, group), "a stream has a group twice")?;
    }
    if layout >= layout::STREAM_WITH_PRODUCERS {
        read_producers(source, &mut stream)?;
    } else {
        stream.set_retention(packing.retention);
    }
    Ok(stream)
}

fn read_node(log: &mut Log, base: StreamId, bytes: &[u8], limit: BlockLimit) -> Result {
    let items = listpack(bytes)?;
    let mut node = Node(&items);
    let (live, deleted, width) = (node.count()?, node.count()?, node.count()?);
    let shared_names = node.take(width)?;
    ensure(node.integer()? == 0, MALFORMED)?;
    let (len_before, mut expanded) = (log.len(), 0);
    for _ in 0..live.saturating_add(deleted) {
        let flags = node.integer()?;
        let id = StreamId::new(
            base.ms.wrapping_add_signed(node.integer()?),
            base.seq.wrapping_add_signed(node.integer()?),
        );
        let fields: Vec<_> = if flags & SHARES_NAMES != 0 {
            let fields = shared_names.iter().zip(node.take(width)?);
            fields.map(|(name, it)| (name.text(), it.text())).collect()
        } else {
            let len = node.count()?.saturating_mul(2);
            let fields = node.take(len)?.as_chunks().0.iter();
            fields.map(|[name, it]| (name.text(), it.text())).collect()
        };
        let _item_count = node.integer()?;
        if flags & DELETED == 0 {
            expanded += fields.iter().map(|(name, _)| name.len()).sum::<usize>();
            ensure(expanded <= bytes.len() * GREATEST_EXPANSION, MALFORMED)?;
            ensure(id > log.history.last_id && !fields.is_empty(), MALFORMED)?;
            log.append(
                id,
                fields.iter().map(|(name, value)| (&**name, &**value)),
                limit,
            );
        }
    }
    let is_whole = node.0.is_empty() && log.len() - len_before == live;
    ensure(is_whole, MALFORMED)
}

struct Node<'a>(&'a [Item<'a>]);

impl<'a> Node<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [Item<'a>]> {
        self.0.split_off(..len).ok_or(Fault::Damaged(MALFORMED))
    }

    fn integer(&mut self) -> Result<i64> {
        self.take(1)?[0].integer()
    }

    fn count(&mut self) -> Result<usize> {
        usize::try_from(self.integer()?).or(Err(Fault::Damaged(MALFORMED)))
    }
}

fn read_group(source: &mut Source, layout: u8, log: &Log) -> Result<Group> {
    const MISMATCH: &str = "a group's pending entries do not match its consumers'";
    let last_delivered = read_id(source)?;
    let entries_read = match layout {
        layout::STREAM => log.added_up_to(last_delivered),
        _ => Some(source.number()?).filter(|count| count.cast_signed() >= 0),
    };
    let mut group = Group::new(last_delivered, entries_read);

    let mut unowned = BTreeMap::new();
    for _ in 0..source.number()? {
        let (id, time, count) = (read_raw_id(source)?, source.time()?, source.number()?);
        let delivery = (time.max(0), count.min(i64::MAX as u64));
        ensure(unowned.insert(id, delivery).is_none(), MISMATCH)?;
    }
    let mut take = |source: &mut Source| {
        let delivery = unowned.remove_entry(&read_raw_id(source)?);
        delivery.ok_or(Fault::Damaged(MISMATCH))
    };
    for _ in 0..source.number()? {
        let (name, seen_at) = (source.string()?, source.time()?.max(0));
        let active_at = match layout {
            ..layout::STREAM_WITH_ACTIVITY => Some(seen_at),
            _ => Some(source.time()?).filter(|time| *time >= 0),
        };
        let is_new = group.add_consumer(&name, seen_at, active_at);
        ensure(is_new, "a group has a consumer twice")?;
        for _ in 0..source.number()? {
            let (id, (time, count)) = take(source)?;
            group.assign(id, &name, time, count);
        }
    }
    if layout >= layout::STREAM_WITH_RELEASES {
        for _ in 0..source.number()? {
            let (id, (_, count)) = take(source)?;
            group.release(id, count);
        }
    }
    ensure(unowned.is_empty(), MISMATCH)?;
    Ok(group)
}

fn read_producers(source: &mut Source, stream: &mut Stream) -> Result {
    let mut within = |range: RangeInclusive<u32>| {
        let number = u32::try_from(source.number()?)
            .ok()
            .filter(|it| range.contains(it));
        number.ok_or(Fault::Damaged("a stream's IDMP settings are out of range"))
    };
    let retention = Retention {
        seconds: within(Retention::SECONDS)?,
        ids: within(Retention::IDS)?,
    };
    let mut producers = Producers::new(retention);
    for _ in 0..source.number()? {
        let name = source.string()?;
        for _ in 0..source.number()? {
            producers.remember(&name, &source.string()?, read_id(source)?);
        }
    }
    (producers.added, producers.duplicates) = (source.number()?, source.number()?);
    if !producers.is_blank() {
        *stream.producers_mut() = producers;
    }
    Ok(())
}

fn write_producers(sink: &mut Sink, producers: &Producers) {
    sink.number(producers.retention().seconds.into());
    sink.number(producers.retention().ids.into());
    sink.count(producers.iter().len());
    for (name, producer) in producers.iter() {
        sink.string(name);
        sink.count(producer.iter().len());
        for (message, id) in producer.iter() {
            sink.string(message);
            write_id(sink, id);
        }
    }
    sink.number(producers.added);
    sink.number(producers.duplicates);
}

fn read_id(source: &mut Source) -> Result<StreamId> {
    Ok(StreamId::new(source.number()?, source.number()?))
}

fn read_raw_id(source: &mut Source) -> Result<StreamId> {
    Ok(u128::from_be_bytes(source.array()?).into())
}

/// An older layout will do where a reader's guess at what it lacks would be right.
pub fn oldest_layout(stream: &Stream) -> u8 {
    let log = stream.log();
    let groups = || stream.groups().map(|(_, group)| group);
    let mut consumers = groups().flat_map(Group::consumers);
    if stream.feature() == Some(Feature::Releases) {
        layout::STREAM_WITH_RELEASES
    } else if stream.feature() == Some(Feature::Producers) {
        layout::STREAM_WITH_PRODUCERS
    } else if consumers.any(|it| it.active_at != Some(it.seen_at)) {
        layout::STREAM_WITH_ACTIVITY
    } else if log.history.entries_added != log.len() as u64
        || log.history.max_deleted_id != StreamId::MIN
        || groups().any(|it| it.entries_read != log.added_up_to(it.last_delivered))
    {
        layout::STREAM_WITH_HISTORY
    } else {
        layout::STREAM
    }
}

/// Writes one or more entries as a node.
pub fn write_node<'a>(sink: &mut Sink, entries: Vec<Entry<'a>>) {
    let names = |entry: Entry<'a>| entry.fields().map(|(name, _)| name);
    let (first, mut node) = (entries[0], Listpack::new());
    for count in [entries.len(), 0, names(first).len()] {
        node.integer(count as i64);
    }
    names(first).for_each(|name| node.text(name));
    node.integer(0);
    let names_len: usize = names(first).map(<[u8]>::len).sum();
    let may_share = entries.len().min(names_len) <= GREATEST_EXPANSION;
    for entry in entries {
        let shares_names = may_share && names(entry).eq(names(first));
        let width = names(entry).len() as i64;
        node.integer(if shares_names { SHARES_NAMES } else { 0 });
        node.integer(entry.id.ms.wrapping_sub(first.id.ms).cast_signed());
        node.integer(entry.id.seq.wrapping_sub(first.id.seq).cast_signed());
        if shares_names {
            entry.fields().for_each(|(_, value)| node.text(value));
            node.integer(width + 3);
        } else {
            node.integer(width);
            let texts = entry.fields().flat_map(|(name, value)| [name, value]);
            texts.for_each(|text| node.text(text));
            node.integer(2 * width + 4);
        }
    }
    sink.string(&raw_id(first.id));
    sink.string(&node.finish());
}

/// Writes all that follows the nodes.
pub fn write_ending(sink: &mut Sink, stream: &Stream) {
    let (log, layout) = (stream.log(), oldest_layout(stream));
    sink.count(log.len());
    write_id(sink, log.history.last_id);
    if layout >= layout::STREAM_WITH_HISTORY {
        write_id(sink, log.first_id());
        write_id(sink, log.history.max_deleted_id);
        sink.number(log.history.entries_added);
    }
    sink.count(stream.groups().len());
    for (name, group) in stream.groups() {
        sink.string(name);
        write_group(sink, layout, group);
    }
    if layout >= layout::STREAM_WITH_PRODUCERS {
        let blank = Producers::new(Retention::USUAL);
        write_producers(sink, stream.producers().unwrap_or(&blank));
    }
}

fn write_group(sink: &mut Sink, layout: u8, group: &Group) {
    write_id(sink, group.last_delivered);
    if layout >= layout::STREAM_WITH_HISTORY {
        sink.number(group.entries_read.unwrap_or(u64::MAX));
    }
    sink.count(group.pending().len());
    for (id, pending) in group.pending() {
        sink.raw(&raw_id(*id));
        sink.time(pending.delivered_at);
        sink.number(pending.deliveries);
    }
    sink.count(group.consumers().len());
    for consumer in group.consumers() {
        sink.string(consumer.name());
        sink.time(consumer.seen_at);
        if layout >= layout::STREAM_WITH_ACTIVITY {
            sink.time(consumer.active_at.unwrap_or(-1));
        }
        sink.count(consumer.pending_len());
        for id in consumer.pending_from(StreamId::MIN) {
            sink.raw(&raw_id(id));
        }
    }
    if layout >= layout::STREAM_WITH_RELEASES {
        sink.count(group.released().count());
        group.released().for_each(|id| sink.raw(&raw_id(id)));
    }
}

fn write_id(sink: &mut Sink, id: StreamId) {
    sink.number(id.ms);
    sink.number(id.seq);
}

fn raw_id(id: StreamId) -> [u8; 16] {
    u128::from(id).to_be_bytes()
}
