//! Unions, intersections and differences. A missing key is an empty set.

use super::reply_members;
use crate::commands::elements::unlimited_if_zero;
use crate::commands::prelude::*;
use crate::packing::SetLimit;
use crate::values::Element;
use crate::values::set::Set;

type Operation = fn(Vec<Option<&Set>>, SetLimit) -> Set;

command!("sunion", arity -2, SET, READONLY | UNORDERED, keys [range(1, -1) READ],
    |cx, args| show(cx, args, union),
    "key...", "Returns the members that are in any of the sets.");
command!("sdiff", arity -2, SET, READONLY | UNORDERED, keys [range(1, -1) READ],
    |cx, args| show(cx, args, difference),
    "key...", "Returns the members of the first set that are in none of the others.");

fn show(cx: &mut Context, args: Args, operation: Operation) -> Result {
    let limit = cx.db.config().packing.set;
    reply_members(cx.reply, &operation(cx.db.read_all(&args[1..])?, limit));
    Ok(())
}

command!("sinter", arity -2, SET, READONLY | UNORDERED, keys [range(1, -1) READ], sinter,
    "key...", "Returns the members that are in all of the sets.");

fn sinter(cx: &mut Context, args: Args) -> Result {
    let members: Vec<_> = intersection(cx.db.read_all(&args[1..])?).collect();
    cx.reply.set(members.len());
    members.into_iter().for_each(|member| cx.reply.bulk(member));
    Ok(())
}

command!("sintercard", arity -3, SET, READONLY, keys [counted(1) READ], sintercard,
    "numkeys key... [LIMIT limit]", "Counts the members that are in all of the sets.");

fn sintercard(cx: &mut Context, args: Args) -> Result {
    let count = args[1].at_least(1, "numkeys should be greater than 0")?;
    let too_many = Error::other("Number of keys can't be greater than number of args");
    let (keys, options) = args[2..].split_at_checked(count).ok_or(too_many)?;
    let (mut options, mut limit) = (Options(options), 0);
    while let Some(option) = options.next_keyword() {
        match &*option {
            b"LIMIT" => limit = options.value()?.at_least(0, "LIMIT can't be negative")?,
            _ => return Err(Error::Syntax),
        }
    }
    let members = intersection(cx.db.read_all(keys)?);
    cx.reply
        .integer(members.take(unlimited_if_zero(limit)).count());
    Ok(())
}

command!("sunionstore", arity -3, SET, WRITE | DENYOOM,
    keys [at(1) UPDATE | WHOLE, range(2, -1) READ], |cx, args| store(cx, args, union),
    "destination key...", "Stores the union of sets.");
command!("sinterstore", arity -3, SET, WRITE | DENYOOM,
    keys [at(1) UPDATE | WHOLE, range(2, -1) READ],
    |cx, args| store(cx, args, common_members),
    "destination key...", "Stores the intersection of sets.");
command!("sdiffstore", arity -3, SET, WRITE | DENYOOM,
    keys [at(1) UPDATE | WHOLE, range(2, -1) READ], |cx, args| store(cx, args, difference),
    "destination key...", "Stores the difference of sets.");

fn store(cx: &mut Context, args: Args, operation: Operation) -> Result {
    let limit = cx.db.config().packing.set;
    let set = operation(cx.db.read_all(&args[2..])?, limit);
    cx.reply.integer(set.len());
    cx.db.store(args[1], set, Event::set(cx.command.name));
    Ok(())
}

fn union(sets: Vec<Option<&Set>>, limit: SetLimit) -> Set {
    Set::from_members(sets.into_iter().flatten().flat_map(Set::iter), limit)
}

fn common_members(sets: Vec<Option<&Set>>, limit: SetLimit) -> Set {
    Set::from_members(intersection(sets), limit)
}

fn intersection(sets: Vec<Option<&Set>>) -> impl Iterator<Item = Element<'_>> {
    let mut sets: Vec<_> = sets.into_iter().collect::<Option<_>>().unwrap_or_default();
    sets.sort_by_key(|set| set.len());
    // A key that is named twice in a row rules nothing out.
    sets.dedup_by(|a, b| std::ptr::eq(*a, *b));
    let smallest = sets.first().copied().into_iter().flat_map(Set::iter);
    smallest.filter(move |member| sets[1..].iter().all(|set| set.contains(member)))
}

fn difference(sets: Vec<Option<&Set>>, limit: SetLimit) -> Set {
    let Some(first) = sets[0] else {
        return Set::default();
    };
    let others = || sets[1..].iter().flatten();
    // Look each member up in the others or take each of theirs out, whichever is less work.
    let lookups = first.len() * others().count();
    if lookups <= first.len() + others().map(|set| set.len()).sum::<usize>() {
        let is_kept = |member: &Element| !others().any(|set| set.contains(member));
        return Set::from_members(first.iter().filter(is_kept), limit);
    }
    let mut rest = first.clone();
    others()
        .flat_map(|set| set.iter())
        .for_each(|member| _ = rest.remove(&member));
    // Collected again, so that what is small is packed.
    Set::from_members(rest.iter(), limit)
}
