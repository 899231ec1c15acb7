//! The ways in which an argument can spell an ID.

use crate::clock::Millis;
use crate::commands::prelude::*;
use crate::values::stream::StreamId;

const INVALID: Error = Error::Other(std::borrow::Cow::Borrowed(
    "Invalid stream ID specified as stream command argument",
));

/// `ms-seq`, or `ms` for `ms-0`.
pub fn exact(arg: &[u8]) -> Result<StreamId> {
    numeric(arg, 0)
}

pub fn all_exact(args: Args) -> Result<Vec<StreamId>> {
    args.iter().map(|arg| exact(arg)).collect()
}

/// Also `-` and `+`, the least and the greatest ID.
pub fn or_extreme(arg: &[u8], default_seq: u64) -> Result<StreamId> {
    match arg {
        b"-" => Ok(StreamId::MIN),
        b"+" => Ok(StreamId::MAX),
        _ => numeric(arg, default_seq),
    }
}

/// The first ID of a range. After `(`, the one given is left out.
pub fn range_start(arg: &[u8]) -> Result<StreamId> {
    match arg {
        [b'(', id @ ..] => numeric(id, 0)?
            .next()
            .ok_or(Error::other("invalid start ID for the interval")),
        _ => or_extreme(arg, 0),
    }
}

/// The last ID of a range. A bare `ms` takes in all of that millisecond.
pub fn range_end(arg: &[u8]) -> Result<StreamId> {
    match arg {
        [b'(', id @ ..] => numeric(id, u64::MAX)?
            .previous()
            .ok_or(Error::other("invalid end ID for the interval")),
        _ => or_extreme(arg, u64::MAX),
    }
}

/// What XADD is told about the ID of its entry.
#[derive(Clone, Copy, PartialEq)]
pub enum NewId {
    /// `*`
    FromClock,
    /// `ms-*`
    Within(u64),
    Exact(StreamId),
}

impl NewId {
    pub fn parse(arg: &[u8]) -> Result<Self> {
        match arg {
            b"*" => Ok(Self::FromClock),
            [ms @ .., b'-', b'*'] => number(ms).map(Self::Within),
            _ => exact(arg).map(Self::Exact),
        }
    }

    pub fn after(self, last: StreamId, now: Millis) -> Result<StreamId> {
        let Some(next) = last.next() else {
            return Err(Error::other(
                "The stream has exhausted the last possible ID, unable to add more items",
            ));
        };
        match self {
            Self::FromClock => Ok(next.max(StreamId::new(now.unsigned_abs(), 0))),
            Self::Within(ms) if ms >= next.ms => Ok(next.max(StreamId::new(ms, 0))),
            Self::Exact(id) if id >= next => Ok(id),
            _ => Err(Error::other(
                "The ID specified in XADD is equal or smaller than the target stream top item",
            )),
        }
    }
}

fn numeric(arg: &[u8], default_seq: u64) -> Result<StreamId> {
    Ok(match memchr::memchr(b'-', arg) {
        Some(dash) => StreamId::new(number(&arg[..dash])?, number(&arg[dash + 1..])?),
        None => StreamId::new(number(arg)?, default_seq),
    })
}

/// Unlike other integers, these may have leading zeros, spaces or a plus.
fn number(text: &[u8]) -> Result<u64> {
    let text = str::from_utf8(text.trim_ascii_start()).or(Err(INVALID))?;
    text.parse().or(Err(INVALID))
}
