//! What the commands on hashes, lists, sets and sorted sets have in common.

use std::ops::Range;

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::prelude::*;
use crate::args::ScanOptions;
use crate::number::format_float;
use crate::values::hash::Hash;
use crate::values::set::Set;
use crate::values::sorted_set::SortedSet;
use crate::values::{Element, ValueType};

/// The part of `0..len` between two inclusive indexes, which count from the end when negative.
pub fn index_range(start: i64, stop: i64, len: usize) -> Range<usize> {
    let len = len as i64;
    let from_front = |index: i64| if index < 0 { index + len } else { index };
    let start = from_front(start).clamp(0, len);
    let end = from_front(stop).saturating_add(1).clamp(start, len);
    start as usize..end as usize
}

/// An integer whose sign gives a direction, so that it must have an opposite.
pub fn signed_count(arg: &[u8]) -> Result<i64> {
    arg.integer_in(-i64::MAX..=i64::MAX)
}

pub fn unlimited_if_zero(limit: usize) -> usize {
    if limit == 0 { usize::MAX } else { limit }
}

/// HDEL, SREM and ZREM.
pub fn remove_each<T: ValueType>(
    cx: &mut Context,
    args: Args,
    remove: fn(&mut T, &[u8]) -> bool,
    event: Event,
) -> Result {
    let mut removed = 0;
    if let Some(mut collection) = cx.db.edit::<T>(args[1])? {
        removed = args[2..]
            .iter()
            .filter(|name| remove(&mut collection, name))
            .count();
        if removed > 0 {
            collection.record(event);
        }
    }
    cx.reply.integer(removed);
    Ok(())
}

/// The arguments of LMPOP and its relatives: `numkeys key... side [COUNT count]`.
pub struct MultiPop<'a, Side> {
    pub keys: Args<'a>,
    pub side: Side,
    pub count: usize,
}

impl<'a, Side> MultiPop<'a, Side> {
    pub fn parse(args: Args<'a>, side: fn(&[u8]) -> Result<Side>) -> Result<Self> {
        let keys = args[0].at_least(1, "numkeys should be greater than 0")?;
        let (keys, rest) = args[1..].split_at_checked(keys).ok_or(Error::Syntax)?;
        let mut options = Options(rest);
        let (side, mut count) = (side(options.value()?)?, None);
        while let Some(option) = options.next_keyword() {
            if &*option != b"COUNT" || count.is_some() {
                return Err(Error::Syntax);
            }
            count = Some(
                options
                    .value()?
                    .at_least(1, "count should be greater than 0")?,
            );
        }
        Ok(Self {
            keys,
            side,
            count: count.unwrap_or(1),
        })
    }
}

/// Pops from the first key that `pop` replies for, like [`Context::pop_or_wait`] without the wait.
pub fn pop_first(
    cx: &mut Context,
    keys: Args,
    pop: impl Fn(&mut Db, &[u8], &mut Reply) -> Result<bool>,
) -> Result {
    for key in keys {
        if pop(&mut cx.db, key, cx.reply)? {
            return Ok(());
        }
    }
    cx.reply.null_array();
    Ok(())
}

/// What goes with a field or member.
#[derive(Clone, Copy)]
pub enum Detail<'a> {
    None,
    Value(Element<'a>),
    Score(f64),
}

/// A collection of distinct names at positions `0..len`, for scans and random picks.
pub trait Named: ValueType {
    /// The option that adds details to random picks, if there are details.
    const WITH_DETAILS: Option<&str>;

    fn count(&self) -> usize;
    fn scan_step(&self, cursor: u64, count: usize) -> Range<usize>;
    fn at(&self, positions: Range<usize>) -> impl Iterator<Item = (Element<'_>, Detail<'_>)>;
}

impl Named for Hash {
    const WITH_DETAILS: Option<&str> = Some("WITHVALUES");

    fn count(&self) -> usize {
        self.len()
    }

    fn scan_step(&self, cursor: u64, count: usize) -> Range<usize> {
        self.scan(cursor, count)
    }

    fn at(&self, positions: Range<usize>) -> impl Iterator<Item = (Element<'_>, Detail<'_>)> {
        self.slice(positions)
            .map(|(field, value)| (field, Detail::Value(value)))
    }
}

impl Named for Set {
    const WITH_DETAILS: Option<&str> = None;

    fn count(&self) -> usize {
        self.len()
    }

    fn scan_step(&self, cursor: u64, count: usize) -> Range<usize> {
        self.scan(cursor, count)
    }

    fn at(&self, positions: Range<usize>) -> impl Iterator<Item = (Element<'_>, Detail<'_>)> {
        self.slice(positions).map(|member| (member, Detail::None))
    }
}

impl Named for SortedSet {
    const WITH_DETAILS: Option<&str> = Some("WITHSCORES");

    fn count(&self) -> usize {
        self.len()
    }

    fn scan_step(&self, cursor: u64, count: usize) -> Range<usize> {
        self.scan(cursor, count)
    }

    fn at(&self, positions: Range<usize>) -> impl Iterator<Item = (Element<'_>, Detail<'_>)> {
        self.slice(positions)
            .map(|(member, score)| (member, Detail::Score(score)))
    }
}

/// HSCAN, SSCAN and ZSCAN.
pub fn scan<T: Named>(cx: &mut Context, args: Args) -> Result {
    let cursor = ScanOptions::cursor(args[2])?;
    cx.reply.array(2);
    let Some(collection) = cx.db.read::<T>(args[1])? else {
        cx.reply.bulk_integer(0);
        cx.reply.array(0);
        return Ok(());
    };
    let mut with_details = T::WITH_DETAILS.is_some();
    let options = ScanOptions::parse(&args[3..], |option, _| match option {
        b"NOVALUES" if T::NAME == Hash::NAME => {
            with_details = false;
            Ok(())
        }
        b"NOVALUES" => Err(Error::other("NOVALUES option can only be used in HSCAN")),
        _ => Err(Error::Syntax),
    })?;
    let positions = collection.scan_step(cursor, options.count);
    cx.reply.bulk_integer(positions.start);
    let (array, mut found) = (cx.reply.open_array(), 0);
    for (name, detail) in collection
        .at(positions)
        .filter(|(name, _)| options.matches(name))
    {
        found += 1 + usize::from(with_details);
        cx.reply.bulk(name);
        match detail {
            Detail::Value(value) if with_details => cx.reply.bulk(value),
            Detail::Score(score) => cx.reply.bulk(format_float(score)),
            _ => {}
        }
    }
    cx.reply.close_array(array, found);
    Ok(())
}

/// HRANDFIELD, SRANDMEMBER and ZRANDMEMBER.
pub fn random<T: Named>(cx: &mut Context, args: Args) -> Result {
    let Some(count) = args.get(2) else {
        let pick = cx.db.read::<T>(args[1])?.and_then(|collection| {
            let position = rand::random_range(0..collection.count());
            collection.at(position..position + 1).next()
        });
        cx.reply.optional_bulk(pick.map(|(name, _)| name));
        return Ok(());
    };
    let count = signed_count(count);
    let with_details = match (&args[3..], T::WITH_DETAILS) {
        ([], _) => false,
        ([option], Some(keyword)) if option.is(keyword) => true,
        (_, Some(_)) => return count.and(Err(Error::Syntax)),
        (_, None) => return Err(Error::Syntax),
    };
    let count = count?;
    if with_details && count.abs() > i64::MAX / 2 {
        return Err(Error::other("value is out of range"));
    }
    match cx.db.read::<T>(args[1])? {
        Some(collection) => pick(collection, count, with_details, cx.reply)?,
        None => cx.reply.array(0),
    }
    Ok(())
}

/// Replies with `count` distinct picks or, if it is negative, with picks that may repeat.
fn pick<T: Named>(collection: &T, count: i64, with_details: bool, reply: &mut Reply) -> Result {
    // With repeats, a short request could ask for a reply of any size.
    const MOST_REPEATS: usize = 10_000_000;
    const MOST_REPEATED_BYTES: usize = 512 << 20;

    let (len, may_repeat) = (collection.count(), count < 0);
    let count = if may_repeat {
        count.unsigned_abs() as usize
    } else {
        len.min(count as usize)
    };
    if may_repeat && count > MOST_REPEATS {
        let complaint = format!("value is out of range, count must be at least -{MOST_REPEATS}");
        return Err(Error::other(complaint));
    }
    // A packed collection is walked to each position, so for many picks it is read just once.
    let all: Vec<_> = collection
        .at(0..if len / 8 <= count { len } else { 0 })
        .collect();
    let at = |position: usize| {
        let found = all.get(position).copied();
        found.or_else(|| collection.at(position..position + 1).next())
    };
    let mut rng = SmallRng::seed_from_u64(rand::random());
    if !may_repeat {
        let positions = rand::seq::index::sample(&mut rng, len, count);
        reply_picks(
            reply,
            count,
            with_details,
            positions.into_iter().filter_map(at),
        );
        return Ok(());
    }
    let picks = (0..count)
        .map(move |_| rng.random_range(0..len))
        .filter_map(at);
    let sizes = picks.clone().map(|(name, detail)| match detail {
        Detail::Value(value) if with_details => name.len() + value.len(),
        _ => name.len(),
    });
    if sizes.sum::<usize>() > MOST_REPEATED_BYTES {
        return Err(Error::other(
            "value is out of range, the reply would exceed 512 MB",
        ));
    }
    reply_picks(reply, count, with_details, picks);
    Ok(())
}

fn reply_picks<'a>(
    reply: &mut Reply,
    count: usize,
    with_details: bool,
    picks: impl Iterator<Item = (Element<'a>, Detail<'a>)>,
) {
    if !with_details {
        return reply_elements(reply, count, picks.map(|(name, _)| name));
    }
    reply.pairs(count);
    for (name, detail) in picks {
        reply.pair();
        reply.bulk(name);
        match detail {
            Detail::Value(value) => reply.bulk(value),
            Detail::Score(score) => reply.double(score),
            Detail::None => {}
        }
    }
}

/// Replies with an array of the first `count` elements, which must be there.
pub fn reply_elements<'a>(
    reply: &mut Reply,
    count: usize,
    elements: impl Iterator<Item = Element<'a>>,
) {
    reply.array(count);
    elements.take(count).for_each(|element| reply.bulk(element));
}
