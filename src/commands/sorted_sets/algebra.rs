//! Unions, intersections and differences. A plain set takes part with scores of 1.

use std::cmp::Ordering;

use either::Either::{Left, Right};
use hashbrown::HashMap;

use super::reply_members;
use crate::commands::elements::unlimited_if_zero;
use crate::commands::prelude::*;
use crate::keyspace::Entry;
use crate::values::set::Set;
use crate::values::sorted_set::SortedSet;
use crate::values::{Element, Variant};

command!("zunion", arity -3, SORTED_SET, READONLY, keys [counted(1) READ],
    |cx, args| show(cx, args, Operation::Union),
    "numkeys key... [WEIGHTS weight...] [AGGREGATE (SUM | MIN | MAX | COUNT)] [WITHSCORES]",
    "Returns the members that are in any of the sorted sets.");
command!("zinter", arity -3, SORTED_SET, READONLY, keys [counted(1) READ],
    |cx, args| show(cx, args, Operation::Intersection),
    "numkeys key... [WEIGHTS weight...] [AGGREGATE (SUM | MIN | MAX | COUNT)] [WITHSCORES]",
    "Returns the members that are in all of the sorted sets.");
command!("zdiff", arity -3, SORTED_SET, READONLY, keys [counted(1) READ],
    |cx, args| show(cx, args, Operation::Difference),
    "numkeys key... [WITHSCORES]",
    "Returns the members of the first sorted set that are in none of the others.");

fn show(cx: &mut Context, args: Args, operation: Operation) -> Result {
    let query = Query::parse(
        &mut cx.db,
        cx.command.name,
        &args[1..],
        operation,
        Output::Reply,
    )?;
    let members = query.members();
    reply_members(
        cx.reply,
        members.len(),
        members.into_iter(),
        query.with_scores,
    );
    Ok(())
}

command!("zunionstore", arity -4, SORTED_SET, WRITE | DENYOOM,
    keys [at(1) UPDATE | WHOLE, counted(2) READ], |cx, args| store(cx, args, Operation::Union),
    "destination numkeys key... [WEIGHTS weight...] [AGGREGATE (SUM | MIN | MAX | COUNT)]",
    "Stores the union of sorted sets.");
command!("zinterstore", arity -4, SORTED_SET, WRITE | DENYOOM,
    keys [at(1) UPDATE | WHOLE, counted(2) READ],
    |cx, args| store(cx, args, Operation::Intersection),
    "destination numkeys key... [WEIGHTS weight...] [AGGREGATE (SUM | MIN | MAX | COUNT)]",
    "Stores the intersection of sorted sets.");
command!("zdiffstore", arity -4, SORTED_SET, WRITE | DENYOOM,
    keys [at(1) UPDATE | WHOLE, counted(2) READ], |cx, args| store(cx, args, Operation::Difference),
    "destination numkeys key...", "Stores the difference of sorted sets.");

fn store(cx: &mut Context, args: Args, operation: Operation) -> Result {
    let limit = cx.db.config().packing.sorted_set;
    let query = Query::parse(
        &mut cx.db,
        cx.command.name,
        &args[2..],
        operation,
        Output::Key,
    )?;
    let (set, counts) = (
        SortedSet::from_members(query.members(), limit),
        query.ignores_scores,
    );
    cx.reply.integer(set.len());
    cx.db
        .store(args[1], set, Event::sorted_set(cx.command.name));
    if counts {
        cx.db.feed_stored(args[1]);
    }
    Ok(())
}

command!("zintercard", arity -3, SORTED_SET, READONLY, keys [counted(1) READ], zintercard,
    "numkeys key... [LIMIT limit]", "Counts the members that are in all of the sorted sets.");

fn zintercard(cx: &mut Context, args: Args) -> Result {
    let (name, operation) = (cx.command.name, Operation::Intersection);
    let query = Query::parse(&mut cx.db, name, &args[1..], operation, Output::Count)?;
    cx.reply.integer(
        query
            .intersection()
            .take(unlimited_if_zero(query.limit))
            .count(),
    );
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Union,
    Intersection,
    Difference,
}

#[derive(Clone, Copy, PartialEq)]
enum Output {
    Reply,
    Key,
    Count,
}

type Scored<'a> = (Element<'a>, f64);

#[derive(Clone, Copy)]
enum Source<'a> {
    Missing,
    Plain(&'a Set),
    Sorted(&'a SortedSet),
}

impl<'a> Source<'a> {
    fn new(entry: Option<&'a Entry>) -> Result<Self> {
        let Some(entry) = entry else {
            return Ok(Self::Missing);
        };
        let sorted = entry.value().and_then(SortedSet::of).map(Self::Sorted);
        sorted
            .or(entry.value().and_then(Set::of).map(Self::Plain))
            .ok_or(Error::WrongType)
    }

    fn len(self) -> usize {
        match self {
            Self::Missing => 0,
            Self::Plain(set) => set.len(),
            Self::Sorted(set) => set.len(),
        }
    }

    fn score(self, member: &[u8]) -> Option<f64> {
        match self {
            Self::Missing => None,
            Self::Plain(set) => set.contains(member).then_some(1.0),
            Self::Sorted(set) => set.score(member),
        }
    }

    fn iter(self) -> impl Iterator<Item = Scored<'a>> {
        match self {
            Self::Missing => Left(std::iter::empty()),
            Self::Plain(set) => Right(Left(set.iter().map(|member| (member, 1.0)))),
            Self::Sorted(set) => Right(Right(set.iter())),
        }
    }
}

struct Query<'a> {
    operation: Operation,
    /// With their weights. Smallest first, except in a difference.
    sources: Vec<(Source<'a>, f64)>,
    aggregate: fn(f64, f64) -> f64,
    /// AGGREGATE COUNT: every score counts as 1.
    ignores_scores: bool,
    with_scores: bool,
    limit: usize,
}

impl<'a> Query<'a> {
    /// Reads `numkeys key...` and the options. A key's type is checked before any option.
    fn parse(
        db: &'a mut Db,
        name: &str,
        args: Args,
        operation: Operation,
        output: Output,
    ) -> Result<Self> {
        let count @ 1.. = args[0].integer()? else {
            return Err(Error::other(format!(
                "at least 1 input key is needed for '{name}' command"
            )));
        };
        let (keys, options) = args[1..]
            .split_at_checked(count as usize)
            .ok_or(Error::Syntax)?;
        let sources = db
            .accepted_entries(keys, |entry| Source::new(Some(entry)).is_ok())?
            .into_iter()
            .map(|entry| Ok((Source::new(entry)?, 1.0)));
        let sources = sources.collect::<Result<_>>()?;
        let mut query = Self {
            operation,
            sources,
            aggregate: sum,
            ignores_scores: false,
            with_scores: false,
            limit: 0,
        };
        query.read_options(Options(options), output)?;
        if operation != Operation::Difference {
            query.sources.sort_by_key(|(source, _)| source.len());
        }
        Ok(query)
    }

    fn read_options(&mut self, mut options: Options, output: Output) -> Result {
        let blends = self.operation != Operation::Difference && output != Output::Count;
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"WEIGHTS" if blends && options.0.len() >= self.sources.len() => {
                    for (_, weight) in &mut self.sources {
                        let given = options.value()?.float();
                        *weight = given.or(Err(Error::other("weight value is not a float")))?;
                    }
                }
                b"AGGREGATE" if blends => {
                    let name = options.value()?;
                    self.ignores_scores = name.is("count");
                    self.aggregate = match &*name.keyword() {
                        b"SUM" | b"COUNT" => sum,
                        b"MIN" => |so_far, next| if next < so_far { next } else { so_far },
                        b"MAX" => |so_far, next| if next > so_far { next } else { so_far },
                        _ => return Err(Error::Syntax),
                    };
                }
                b"WITHSCORES" if output == Output::Reply => self.with_scores = true,
                b"LIMIT" if output == Output::Count => {
                    self.limit = options.value()?.at_least(0, "LIMIT can't be negative")?;
                }
                _ => return Err(Error::Syntax),
            }
        }
        Ok(())
    }

    /// The result, in order.
    fn members(&self) -> Vec<Scored<'a>> {
        let mut members = match self.operation {
            Operation::Union => self.union(),
            Operation::Intersection => self.intersection().collect(),
            Operation::Difference => self.difference(),
        };
        members.sort_unstable_by(|(a, a_score), (b, b_score)| {
            a_score
                .partial_cmp(b_score)
                .unwrap_or(Ordering::Equal)
                .then_with(|| a[..].cmp(b))
        });
        members
    }

    fn weigh(&self, score: f64, weight: f64) -> f64 {
        if self.ignores_scores {
            weight
        } else {
            score * weight
        }
    }

    fn union(&self) -> Vec<Scored<'a>> {
        let mut scores = HashMap::new();
        for (source, weight) in &self.sources {
            for (member, score) in source.iter() {
                let score = zero_if_nan(self.weigh(score, *weight));
                let entry = scores.entry(member);
                entry
                    .and_modify(|so_far| *so_far = (self.aggregate)(*so_far, score))
                    .or_insert(score);
            }
        }
        scores.into_iter().collect()
    }

    fn intersection(&self) -> impl Iterator<Item = Scored<'a>> {
        let (smallest, weight) = self.sources[0];
        smallest.iter().filter_map(move |(member, score)| {
            let mut others = self.sources[1..].iter();
            let first = zero_if_nan(self.weigh(score, weight));
            let score = others.try_fold(first, |so_far, (source, weight)| {
                Some((self.aggregate)(
                    so_far,
                    self.weigh(source.score(&member)?, *weight),
                ))
            });
            Some((member, score?))
        })
    }

    fn difference(&self) -> Vec<Scored<'a>> {
        let first = self.sources[0].0;
        let others = || self.sources[1..].iter().map(|(source, _)| *source);
        // Look each member up in the others or take each of theirs out, whichever is less work.
        if first.len() * others().len() <= first.len() + others().map(Source::len).sum::<usize>() {
            let is_kept =
                |(member, _): &Scored| others().all(|other| other.score(member).is_none());
            return first.iter().filter(is_kept).collect();
        }
        let mut rest: HashMap<_, _> = first.iter().collect();
        others()
            .flat_map(Source::iter)
            .for_each(|(member, _)| _ = rest.remove(&member));
        rest.into_iter().collect()
    }
}

fn sum(so_far: f64, next: f64) -> f64 {
    zero_if_nan(so_far + next)
}

/// Opposite infinities add up to zero, and zero times infinity is zero.
fn zero_if_nan(score: f64) -> f64 {
    if score.is_nan() { 0.0 } else { score }
}
