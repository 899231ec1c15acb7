//! The bytes that entries take in one of Redis's nodes, whose layout `rdb/stream.rs` describes.
//! `stream-node-max-bytes` is measured in them.

use super::StreamId;
use super::block::Pairs;
use crate::number::parse_integer;

/// A node without entries, whose first one will have these fields.
pub fn of_header<'a>(fields: impl Pairs<'a>) -> usize {
    const FRAME: usize = 7;
    let names: usize = fields.clone().map(|(name, _)| text(name)).sum();
    FRAME + 3 * integer(0) + integer(fields.count() as i64) + names
}

pub fn of_entry<'a>(
    base: StreamId,
    id: StreamId,
    fields: impl Pairs<'a>,
    shares_names: bool,
) -> usize {
    let offset = |part: u64, base| integer(part.wrapping_sub(base).cast_signed());
    let width = fields.clone().count() as i64;
    let values: usize = fields.clone().map(|(_, value)| text(value)).sum();
    let rest = if shares_names {
        integer(width + 3)
    } else {
        integer(width) + fields.map(|(name, _)| text(name)).sum::<usize>() + integer(2 * width + 4)
    };
    integer(0) + offset(id.ms, base.ms) + offset(id.seq, base.seq) + values + rest
}

fn integer(value: i64) -> usize {
    match value {
        0..0x80 => 2,
        -0x1000..0x1000 => 3,
        -0x8000..0x8000 => 4,
        -0x80_0000..0x80_0000 => 5,
        -0x8000_0000..0x8000_0000 => 6,
        _ => 10,
    }
}

fn text(bytes: &[u8]) -> usize {
    let tagged = match bytes.len() {
        len @ ..0x40 => 1 + len,
        len @ 0x40..0x1000 => 2 + len,
        len => 5 + len,
    };
    parse_integer(bytes).map_or(tagged + tagged.ilog2() as usize / 7 + 1, integer)
}
