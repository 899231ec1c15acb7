//! Strings as arrays of bits.

mod fields;

use std::ops::Range;

use super::strings::grow;
use crate::commands::prelude::*;
use crate::values::bits::{self, Field, Sources};

const SETBIT: Event = Event::string("setbit");

/// A bit's position, which must lie within the longest string allowed.
fn bit_offset(db: &Db, number: &[u8], scale: u32) -> Result<u64> {
    let offset = number
        .integer()
        .ok()
        .and_then(|it| u64::try_from(it).ok()?.checked_mul(scale.into()));
    offset
        .filter(|offset| offset / 8 < db.config().proto_max_bulk_len as u64)
        .ok_or(Error::other("bit offset is not an integer or out of range"))
}

command!("setbit", arity 4, BITMAP, WRITE | DENYOOM, keys [at(1) READ | UPDATE], setbit,
    "key offset value", "Sets or clears a bit, and returns what it was.");

fn setbit(cx: &mut Context, args: Args) -> Result {
    let bit = Field {
        offset: bit_offset(&cx.db, args[2], 1)?,
        width: 1,
        signed: false,
    };
    let value = args[3]
        .integer_in(0..=1)
        .or(Err(Error::other("bit is not an integer or out of range")))?;
    let mut text = cx.db.edit_or_create::<Vec<u8>>(args[1])?;
    let previous = bit.get(&text);
    if previous != value || text.len() < bit.bytes().end {
        grow(&mut text, bit.bytes().end);
        bit.set(&mut text, value);
        text.record(SETBIT);
    }
    cx.reply.integer(previous);
    Ok(())
}

command!("getbit", arity 3, BITMAP, READONLY | FAST, keys [at(1) READ], getbit,
    "key offset", "Returns a bit.");

fn getbit(cx: &mut Context, args: Args) -> Result {
    let offset = bit_offset(&cx.db, args[2], 1)?;
    cx.reply.integer(bits::get(
        cx.db.string(args[1])?.unwrap_or_default(),
        offset,
    ));
    Ok(())
}

/// Part of a string, from `start` to `end` inclusive. Negative positions count from its end.
struct Span {
    start: i64,
    end: i64,
    bits_per_unit: i64,
}

impl Span {
    const WHOLE: Self = Self {
        start: 0,
        end: -1,
        bits_per_unit: 8,
    };

    fn unit(word: Option<&&[u8]>) -> Result<i64> {
        match word.map(|word| word.keyword()).as_deref() {
            None | Some(b"BYTE") => Ok(8),
            Some(b"BIT") => Ok(1),
            _ => Err(Error::Syntax),
        }
    }

    /// Its bits, unless there are none.
    fn within(&self, text: &[u8]) -> Option<Range<u64>> {
        let len = text.len() as i64 * 8 / self.bits_per_unit;
        let resolve = |at: i64| if at < 0 { (len + at).max(0) } else { at };
        let (first, last) = (resolve(self.start), resolve(self.end).min(len - 1));
        let bit = |position: i64| (position * self.bits_per_unit) as u64;
        (first <= last).then(|| bit(first)..bit(last + 1))
    }
}

command!("bitcount", arity -2, BITMAP, READONLY, keys [at(1) READ], bitcount,
    "key [start end [BYTE | BIT]]", "Counts the set bits.");

fn bitcount(cx: &mut Context, args: Args) -> Result {
    let span = match args.len() {
        2 => Span::WHOLE,
        4 | 5 => Span {
            start: args[2].integer()?,
            end: args[3].integer()?,
            bits_per_unit: Span::unit(args.get(4))?,
        },
        _ => return Err(Error::Syntax),
    };
    let text = cx.db.string(args[1])?.unwrap_or_default();
    let is_backwards = span.end < span.start && span.start < 0;
    let range = span.within(text).filter(|_| !is_backwards);
    cx.reply
        .integer(range.map_or(0, |range| bits::count(text, range)));
    Ok(())
}

command!("bitpos", arity -3, BITMAP, READONLY, keys [at(1) READ], bitpos,
    "key bit [start [end [BYTE | BIT]]]", "Finds the first bit that is set, or clear.");

fn bitpos(cx: &mut Context, args: Args) -> Result {
    let wanted = match args[2].integer()? {
        bit @ (0 | 1) => bit == 1,
        _ => return Err(Error::other("The bit argument must be 1 or 0.")),
    };
    if args.len() > 6 {
        return Err(Error::Syntax);
    }
    let span = Span {
        start: args.get(3).map_or(Ok(0), |start| start.integer())?,
        bits_per_unit: Span::unit(args.get(5))?,
        end: args.get(4).map_or(Ok(-1), |end| end.integer())?,
    };
    // With no end given, the string goes on in zeros.
    let finds_padding = !wanted && args.len() < 5;
    let position = match cx.db.string(args[1])? {
        None => (!wanted).then_some(0),
        Some(text) => span.within(text).and_then(|range| {
            let padding = finds_padding.then_some(range.end);
            bits::position(text, wanted, range).or(padding)
        }),
    };
    cx.reply.integer(position.map_or(-1, u64::cast_signed));
    Ok(())
}

command!("bitop", arity -4, BITMAP, WRITE | DENYOOM, keys [at(2) UPDATE | WHOLE, range(3, -1) READ],
    bitop,
    "(AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE) destination key...",
    "Stores a bitwise combination of strings.");

fn bitop(cx: &mut Context, args: Args) -> Result {
    let combine: fn(Sources) -> Vec<u8> = match &*args[1].keyword() {
        b"AND" => |sources| bits::combine(sources, |a, b| a & b),
        b"OR" => |sources| bits::combine(sources, |a, b| a | b),
        b"XOR" => |sources| bits::combine(sources, |a, b| a ^ b),
        b"ONE" => bits::in_exactly_one,
        name @ (b"DIFF" | b"DIFF1" | b"ANDOR") if args.len() == 4 => {
            return Err(Error::other(format!(
                "BITOP {} must be called with at least two source keys.",
                name.shown()
            )));
        }
        b"DIFF" => |sources| bits::first_with_rest(sources, |first, rest| first & !rest),
        b"DIFF1" => |sources| bits::first_with_rest(sources, |first, rest| !first & rest),
        b"ANDOR" => |sources| bits::first_with_rest(sources, |first, rest| first & rest),
        b"NOT" if args.len() == 4 => bits::inverted,
        b"NOT" => {
            return Err(Error::other(
                "BITOP NOT must be called with a single source key.",
            ));
        }
        _ => return Err(Error::Syntax),
    };
    let result = combine(&mut cx.db.strings(&args[3..])?);
    cx.reply.integer(result.len());
    if result.is_empty() {
        cx.db.remove(args[2]);
    } else {
        cx.db.store(args[2], result, Event::SET);
    }
    if !["and", "or", "xor", "not"].iter().any(|it| args[1].is(it)) {
        cx.db.feed_stored(args[2]);
    }
    Ok(())
}
