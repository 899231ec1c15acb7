//! Ranges by rank, by score and by name.

use std::ops::Range;

use super::Order::{self, Ascending, Descending};
use super::reply_members;
use crate::commands::elements::index_range;
use crate::commands::prelude::*;
use crate::values::sorted_set::SortedSet;

#[derive(Clone, Copy, PartialEq)]
enum By {
    Rank,
    Score,
    Name,
}

/// A limit, and whether it is itself in the range.
struct Bound<T> {
    limit: T,
    is_included: bool,
}

/// In the order of its variants.
#[derive(PartialEq, PartialOrd)]
enum Name<'a> {
    BelowAll,
    Exactly(&'a [u8]),
    AboveAll,
}

enum Span<'a> {
    Ranks(i64, i64),
    Scores(Bound<f64>, Bound<f64>),
    Names(Bound<Name<'a>>, Bound<Name<'a>>),
}

impl<T: PartialOrd> Bound<T> {
    fn starts_after(&self, value: &T) -> bool {
        if self.is_included {
            *value < self.limit
        } else {
            *value <= self.limit
        }
    }

    fn reaches(&self, value: &T) -> bool {
        if self.is_included {
            *value <= self.limit
        } else {
            *value < self.limit
        }
    }
}

fn score_bound(arg: &[u8]) -> Result<Bound<f64>> {
    let excluded = arg.strip_prefix(b"(");
    let limit = lenient_float(excluded.unwrap_or(arg));
    let limit = limit.ok_or(Error::other("min or max is not a float"))?;
    Ok(Bound {
        limit,
        is_included: excluded.is_none(),
    })
}

/// In a range, unlike in ZADD, an empty string is zero, spaces may lead and a number may overflow.
fn lenient_float(text: &[u8]) -> Option<f64> {
    if text.is_empty() {
        return Some(0.0);
    }
    let value: f64 = str::from_utf8(text.trim_ascii_start()).ok()?.parse().ok()?;
    (!value.is_nan()).then_some(value)
}

fn name_bound(arg: &[u8]) -> Result<Bound<Name<'_>>> {
    let limit = match arg {
        b"-" => Name::BelowAll,
        b"+" => Name::AboveAll,
        [b'[' | b'(', name @ ..] => Name::Exactly(name),
        _ => return Err(Error::other("min or max not valid string range item")),
    };
    Ok(Bound {
        limit,
        is_included: arg[0] == b'[',
    })
}

impl<'a> Span<'a> {
    fn parse(by: By, min: &'a [u8], max: &'a [u8]) -> Result<Self> {
        Ok(match by {
            By::Rank => Self::Ranks(min.integer()?, max.integer()?),
            By::Score => Self::Scores(score_bound(min)?, score_bound(max)?),
            By::Name => Self::Names(name_bound(min)?, name_bound(max)?),
        })
    }

    /// `order` is the one in which a span of ranks counts them.
    fn ranks(&self, set: &SortedSet, order: Order) -> Range<usize> {
        let (start, end) = match self {
            Self::Ranks(start, stop) => {
                return order.select(0..set.len(), index_range(*start, *stop, set.len()));
            }
            Self::Scores(min, max) => (
                set.count_scores_while(|score| min.starts_after(&score)),
                set.count_scores_while(|score| max.reaches(&score)),
            ),
            Self::Names(min, max) => (
                set.count_members_while(|name| min.starts_after(&Name::Exactly(name))),
                set.count_members_while(|name| max.reaches(&Name::Exactly(name))),
            ),
        };
        start..end.max(start)
    }
}

/// The arguments of ZRANGE and its relatives, after the key.
struct Query<'a> {
    span: Span<'a>,
    order: Order,
    /// Which of the members in the span are wanted, counted in `order`.
    window: Range<usize>,
    with_scores: bool,
}

impl<'a> Query<'a> {
    /// An older command's name settles the `form` that ZRANGE takes from its options.
    fn parse(args: Args<'a>, form: Option<(By, Order)>, allows_scores: bool) -> Result<Self> {
        let (mut by, mut order) = form.unzip();
        let (mut offset, mut count, mut with_scores) = (0, -1, false);
        let mut options = Options(&args[2..]);
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"WITHSCORES" if allows_scores => with_scores = true,
                b"LIMIT" => {
                    let values = (options.value()?, options.value()?);
                    (offset, count) = (values.0.integer()?, values.1.integer()?);
                }
                b"REV" if order.is_none() => order = Some(Descending),
                b"BYSCORE" if by.is_none() => by = Some(By::Score),
                b"BYLEX" if by.is_none() => by = Some(By::Name),
                _ => return Err(Error::Syntax),
            }
        }
        let (by, order) = (by.unwrap_or(By::Rank), order.unwrap_or(Ascending));
        if by == By::Rank && count != -1 {
            return Err(Error::other(
                "syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX",
            ));
        }
        if by == By::Name && with_scores {
            let complaint = "syntax error, WITHSCORES not supported in combination with BYLEX";
            return Err(Error::other(complaint));
        }
        let span = match (by, order) {
            (By::Rank, _) | (_, Ascending) => Span::parse(by, args[0], args[1])?,
            (_, Descending) => Span::parse(by, args[1], args[0])?,
        };
        // A negative offset is past everything, and a negative count takes all that is left.
        let [offset, count] = [offset, count].map(|n| usize::try_from(n).unwrap_or(usize::MAX));
        let window = if by == By::Rank {
            0..count
        } else {
            offset..offset.saturating_add(count)
        };
        Ok(Self {
            span,
            order,
            window,
            with_scores,
        })
    }

    fn ranks(&self, set: &SortedSet) -> Range<usize> {
        self.order
            .select(self.span.ranks(set, self.order), self.window.clone())
    }
}

command!("zrange", arity -4, SORTED_SET, READONLY, keys [at(1) READ],
    |cx, args| show(cx, args, None),
    "key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
    "Returns the members in a range of ranks, scores or names.");
command!("zrevrange", arity -4, SORTED_SET, READONLY, keys [at(1) READ],
    |cx, args| show(cx, args, Some((By::Rank, Descending))),
    "key start stop [WITHSCORES]", "An older form of ZRANGE with REV.");
command!("zrangebyscore", arity -4, SORTED_SET, READONLY, keys [at(1) READ],
    |cx, args| show(cx, args, Some((By::Score, Ascending))),
    "key min max [WITHSCORES] [LIMIT offset count]", "An older form of ZRANGE with BYSCORE.");
command!("zrevrangebyscore", arity -4, SORTED_SET, READONLY, keys [at(1) READ],
    |cx, args| show(cx, args, Some((By::Score, Descending))),
    "key max min [WITHSCORES] [LIMIT offset count]",
    "An older form of ZRANGE with BYSCORE and REV.");
command!("zrangebylex", arity -4, SORTED_SET, READONLY, keys [at(1) READ],
    |cx, args| show(cx, args, Some((By::Name, Ascending))),
    "key min max [LIMIT offset count]", "An older form of ZRANGE with BYLEX.");
command!("zrevrangebylex", arity -4, SORTED_SET, READONLY, keys [at(1) READ],
    |cx, args| show(cx, args, Some((By::Name, Descending))),
    "key max min [LIMIT offset count]", "An older form of ZRANGE with BYLEX and REV.");

fn show(cx: &mut Context, args: Args, form: Option<(By, Order)>) -> Result {
    let query = Query::parse(&args[2..], form, true)?;
    let Some(set) = cx.db.read(args[1])? else {
        cx.reply.array(0);
        return Ok(());
    };
    let ranks = query.ranks(set);
    reply_members(
        cx.reply,
        ranks.len(),
        query.order.walk(set, ranks),
        query.with_scores,
    );
    Ok(())
}

command!("zrangestore", arity -5, SORTED_SET, WRITE | DENYOOM,
    keys [at(1) UPDATE | WHOLE, at(2) READ], zrangestore,
    "destination source min max [BYSCORE | BYLEX] [REV] [LIMIT offset count]",
    "Stores the members in a range of ranks, scores or names.");

fn zrangestore(cx: &mut Context, args: Args) -> Result {
    let limit = cx.db.config().packing.sorted_set;
    let query = Query::parse(&args[3..], None, false)?;
    let source = cx.db.read::<SortedSet>(args[2])?;
    let members = source
        .into_iter()
        .flat_map(|set| set.range(query.ranks(set)));
    let set = SortedSet::from_members(members, limit);
    cx.reply.integer(set.len());
    cx.db.store(args[1], set, Event::sorted_set("zrangestore"));
    Ok(())
}

command!("zcount", arity 4, SORTED_SET, READONLY | FAST, keys [at(1) READ],
    |cx, args| count(cx, args, By::Score),
    "key min max", "Counts the members in a range of scores.");
command!("zlexcount", arity 4, SORTED_SET, READONLY | FAST, keys [at(1) READ],
    |cx, args| count(cx, args, By::Name),
    "key min max", "Counts the members in a range of names.");

fn count(cx: &mut Context, args: Args, by: By) -> Result {
    let span = Span::parse(by, args[2], args[3])?;
    cx.reply.integer(
        cx.db
            .read(args[1])?
            .map_or(0, |set| span.ranks(set, Ascending).len()),
    );
    Ok(())
}

command!("zremrangebyrank", arity 4, SORTED_SET, WRITE, keys [at(1) DELETE],
    |cx, args| remove(cx, args, By::Rank),
    "key start stop", "Removes the members in a range of ranks.");
command!("zremrangebyscore", arity 4, SORTED_SET, WRITE, keys [at(1) DELETE],
    |cx, args| remove(cx, args, By::Score),
    "key min max", "Removes the members in a range of scores.");
command!("zremrangebylex", arity 4, SORTED_SET, WRITE, keys [at(1) DELETE],
    |cx, args| remove(cx, args, By::Name),
    "key min max", "Removes the members in a range of names.");

fn remove(cx: &mut Context, args: Args, by: By) -> Result {
    let (span, mut removed) = (Span::parse(by, args[2], args[3])?, 0);
    if let Some(mut set) = cx.db.edit::<SortedSet>(args[1])? {
        let ranks = span.ranks(&set, Ascending);
        removed = ranks.len();
        if removed > 0 {
            set.remove_range(ranks);
            set.record(Event::sorted_set(cx.command.name));
        }
    }
    cx.reply.integer(removed);
    Ok(())
}
