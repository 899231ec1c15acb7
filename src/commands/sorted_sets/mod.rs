//! Sorted sets: commands on single members.

mod algebra;
mod pops;
mod ranges;

use std::ops::Range;

use either::Either::{Left, Right};
use smallvec::SmallVec;

use super::elements::{self, reply_elements};
use super::prelude::*;
use crate::values::Element;
use crate::values::sorted_set::SortedSet;

command!("zadd", arity -4, SORTED_SET, WRITE | DENYOOM | FAST, keys [at(1) UPDATE],
    |cx, args| add(cx, args, AddOptions::default()),
    "key [NX | XX] [GT | LT] [CH] [INCR] (score member)...",
    "Adds members to a sorted set, or changes their scores.",
    element_at: 3);
command!("zincrby", arity 4, SORTED_SET, WRITE | DENYOOM | FAST, keys [at(1) READ | UPDATE],
    |cx, args| add(cx, args, AddOptions { increments: true, ..AddOptions::default() }),
    "key increment member", "Adds to the score of a member.",
    element_at: 3);

#[derive(Default)]
struct AddOptions {
    only_new: bool,
    only_existing: bool,
    only_greater: bool,
    only_less: bool,
    counts_changes: bool,
    increments: bool,
}

impl AddOptions {
    /// Reads the options that `args` starts with, and returns the scores and members after them.
    fn parse<'a>(&mut self, mut args: Args<'a>) -> Result<&'a [[&'a [u8]; 2]]> {
        while let Some(option) = args.first() {
            match &*option.keyword() {
                b"NX" => self.only_new = true,
                b"XX" => self.only_existing = true,
                b"GT" => self.only_greater = true,
                b"LT" => self.only_less = true,
                b"CH" => self.counts_changes = true,
                b"INCR" => self.increments = true,
                _ => break,
            }
            args = &args[1..];
        }
        let (pairs @ [_, ..], []) = args.as_chunks() else {
            return Err(Error::Syntax);
        };
        let conditions = [self.only_new, self.only_greater, self.only_less];
        Err(Error::other(if self.only_new && self.only_existing {
            "XX and NX options at the same time are not compatible"
        } else if conditions.into_iter().filter(|is_set| *is_set).count() > 1 {
            "GT, LT, and/or NX options at the same time are not compatible"
        } else if self.increments && pairs.len() > 1 {
            "INCR option supports a single increment-element pair"
        } else {
            return Ok(pairs);
        }))
    }

    /// The score that a member is to have, unless an option rules it out.
    fn score_for(&self, set: &SortedSet, member: &[u8], given: f64) -> Result<Option<f64>> {
        let compares = self.only_greater || self.only_less;
        if !(compares || self.only_new || self.only_existing || self.increments) {
            return Ok(Some(given));
        }
        let old = match set.score(member) {
            None => return Ok((!self.only_existing).then_some(given)),
            Some(_) if self.only_new => return Ok(None),
            Some(old) => old,
        };
        let new = if self.increments { old + given } else { given };
        if new.is_nan() {
            return Err(Error::other("resulting score is not a number (NaN)"));
        }
        let is_ruled_out = (self.only_greater && new <= old) || (self.only_less && new >= old);
        Ok((!is_ruled_out).then_some(new))
    }
}

fn add(cx: &mut Context, args: Args, mut options: AddOptions) -> Result {
    let limit = cx.db.config().packing.sorted_set;
    let pairs = options.parse(&args[2..])?;
    let scores: SmallVec<[f64; 4]> = pairs
        .iter()
        .map(|[score, _]| score.float())
        .collect::<Result<_>>()?;
    let mut set = cx.db.edit_or_create::<SortedSet>(args[1])?;
    let (mut added, mut changed, mut last_score) = (0, 0, None);
    for ([_, member], given) in pairs.iter().zip(scores) {
        last_score = options.score_for(&set, member, given)?;
        if let Some(score) = last_score {
            let old = set.insert(member, score, limit);
            added += usize::from(old.is_none());
            changed += usize::from(old != Some(score));
        }
    }
    if changed > 0 {
        set.record(Event::sorted_set(if options.increments {
            "zincr"
        } else {
            "zadd"
        }));
    }
    if options.increments {
        reply_score(cx.reply, last_score);
    } else {
        cx.reply.integer(if options.counts_changes {
            changed
        } else {
            added
        });
    }
    Ok(())
}

command!("zrem", arity -3, SORTED_SET, WRITE | FAST, keys [at(1) DELETE],
    |cx, args| elements::remove_each(cx, args, SortedSet::remove, Event::sorted_set("zrem")),
    "key member...", "Removes members from a sorted set.",
    element_at: 2);

command!("zcard", arity 2, SORTED_SET, READONLY | FAST, keys [at(1) INSPECT], zcard,
    "key", "Counts the members of a sorted set.");

fn zcard(cx: &mut Context, args: Args) -> Result {
    cx.reply
        .integer(cx.db.read(args[1])?.map_or(0, SortedSet::len));
    Ok(())
}

command!("zscore", arity 3, SORTED_SET, READONLY | FAST, keys [at(1) READ], zscore,
    "key member", "Returns the score of a member.",
    element_at: 2);

fn zscore(cx: &mut Context, args: Args) -> Result {
    let set = cx.db.read::<SortedSet>(args[1])?;
    reply_score(cx.reply, set.and_then(|set| set.score(args[2])));
    Ok(())
}

command!("zmscore", arity -3, SORTED_SET, READONLY | FAST, keys [at(1) READ], zmscore,
    "key member...", "Returns the scores of several members.");

fn zmscore(cx: &mut Context, args: Args) -> Result {
    let set = cx.db.read::<SortedSet>(args[1])?;
    cx.reply.array(args.len() - 2);
    for member in &args[2..] {
        reply_score(cx.reply, set.and_then(|set| set.score(member)));
    }
    Ok(())
}

command!("zrank", arity -3, SORTED_SET, READONLY | FAST, keys [at(1) READ],
    |cx, args| rank(cx, args, Order::Ascending),
    "key member [WITHSCORE]", "Returns the rank of a member, from the lowest score.",
    element_at: 2);
command!("zrevrank", arity -3, SORTED_SET, READONLY | FAST, keys [at(1) READ],
    |cx, args| rank(cx, args, Order::Descending),
    "key member [WITHSCORE]", "Returns the rank of a member, from the highest score.",
    element_at: 2);

fn rank(cx: &mut Context, args: Args, order: Order) -> Result {
    let with_score = match &args[3..] {
        [] => false,
        [option] if option.is("WITHSCORE") => true,
        [_] => return Err(Error::Syntax),
        _ => return Err(Error::Arity(cx.command.name)),
    };
    let found = cx.db.read::<SortedSet>(args[1])?.and_then(|set| {
        let (rank, score) = set.rank(args[2])?;
        Some((order.select(0..set.len(), rank..rank + 1).start, score))
    });
    match found {
        Some((rank, score)) if with_score => {
            cx.reply.array(2);
            cx.reply.integer(rank);
            cx.reply.double(score);
        }
        Some((rank, _)) => cx.reply.integer(rank),
        None if with_score => cx.reply.null_array(),
        None => cx.reply.null(),
    }
    Ok(())
}

command!("zrandmember", arity -2, SORTED_SET, READONLY | RANDOM, keys [at(1) READ],
    elements::random::<SortedSet>,
    "key [count [WITHSCORES]]", "Returns members at random. A negative count allows repeats.");
command!("zscan", arity -3, SORTED_SET, READONLY | RANDOM, keys [at(1) READ],
    elements::scan::<SortedSet>,
    "key cursor [MATCH pattern] [COUNT count]",
    "Lists the members of a sorted set, a few at a time.");

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Ascending,
    Descending,
}

impl Order {
    /// The ranks that come at these places when `ranks` is walked in this order.
    fn select(self, ranks: Range<usize>, places: Range<usize>) -> Range<usize> {
        let (start, end) = (places.start.min(ranks.len()), places.end.min(ranks.len()));
        match self {
            Self::Ascending => ranks.start + start..ranks.start + end,
            Self::Descending => ranks.end - end..ranks.end - start,
        }
    }

    fn walk(
        self,
        set: &SortedSet,
        ranks: Range<usize>,
    ) -> impl Iterator<Item = (Element<'_>, f64)> {
        match self {
            Self::Ascending => Left(set.range(ranks)),
            Self::Descending => Right(set.range(ranks).rev()),
        }
    }
}

fn reply_score(reply: &mut Reply, score: Option<f64>) {
    match score {
        Some(score) => reply.double(score),
        None => reply.null(),
    }
}

fn reply_members<'a>(
    reply: &mut Reply,
    count: usize,
    members: impl Iterator<Item = (Element<'a>, f64)>,
    with_scores: bool,
) {
    if !with_scores {
        return reply_elements(reply, count, members.map(|(member, _)| member));
    }
    reply.pairs(count);
    for (member, score) in members {
        reply.pair();
        reply.bulk(member);
        reply.double(score);
    }
}
