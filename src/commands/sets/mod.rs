//! Sets.

mod algebra;

use super::elements;
use super::prelude::*;
use crate::values::set::Set;

command!("sadd", arity -3, SET, WRITE | DENYOOM | FAST, keys [at(1) INSERT], sadd,
    "key member...", "Adds members to a set, and counts the new ones.",
    element_at: 2);

fn sadd(cx: &mut Context, args: Args) -> Result {
    cx.reply.integer(add(&mut cx.db, args[1], &args[2..])?);
    Ok(())
}

fn add(db: &mut Db, key: &[u8], members: Args) -> Result<usize> {
    let limit = db.config().packing.set;
    let mut set = db.edit_or_create::<Set>(key)?;
    let added = members
        .iter()
        .filter(|member| set.insert(member, limit))
        .count();
    if added > 0 {
        set.record(Event::set("sadd"));
    }
    Ok(added)
}

command!("srem", arity -3, SET, WRITE | FAST, keys [at(1) DELETE],
    |cx, args| elements::remove_each(cx, args, Set::remove, Event::set("srem")),
    "key member...", "Removes members from a set.",
    element_at: 2);

command!("smove", arity 4, SET, WRITE | FAST, keys [at(1) READ | DELETE, at(2) INSERT], smove,
    "source destination member", "Moves a member from one set to another.");

fn smove(cx: &mut Context, args: Args) -> Result {
    let (source, destination, member) = (args[1], args[2], args[3]);
    let has_member = cx
        .db
        .peek_as::<Set>(source)?
        .map(|set| set.contains(member));
    if has_member.is_some() {
        cx.db.peek_as::<Set>(destination)?;
    }
    if has_member == Some(true) && source != destination {
        if let Some(mut set) = cx.db.edit::<Set>(source)? {
            set.remove(member);
            set.record(Event::set("srem"));
        }
        add(&mut cx.db, destination, &[member])?;
    }
    cx.reply.integer(has_member == Some(true));
    Ok(())
}

command!("spop", arity -2, SET, WRITE | FAST | RANDOM, keys [at(1) READ | DELETE], spop,
    "key [count]", "Takes members from a set at random.");

fn spop(cx: &mut Context, args: Args) -> Result {
    let count = match args {
        [_, _] => None,
        [_, _, count] => Some(count.count()?),
        _ => return Err(Error::Syntax),
    };
    let mut members = cx.db.is_feeding().then(Vec::new);
    let set = cx.db.edit::<Set>(args[1])?;
    let taken = count.unwrap_or(1).min(set.as_deref().map_or(0, Set::len));
    if count.is_some() {
        cx.reply.set(taken);
    } else if taken == 0 {
        cx.reply.null();
    }
    if let Some(mut set) = set.filter(|_| taken > 0) {
        for _ in 0..taken {
            let position = rand::random_range(0..set.len());
            for member in set.slice(position..position + 1) {
                members.iter_mut().for_each(|it| it.push(member.to_vec()));
                cx.reply.bulk(member);
            }
            set.remove_at(position);
        }
        set.record(Event::set("spop"));
    }
    if let Some(members) = members.filter(|_| taken > 0) {
        cx.db.feed_with(&[b"SREM", args[1]], &members);
    }
    Ok(())
}

command!("scard", arity 2, SET, READONLY | FAST, keys [at(1) INSPECT], scard,
    "key", "Counts the members of a set.");

fn scard(cx: &mut Context, args: Args) -> Result {
    cx.reply.integer(cx.db.read(args[1])?.map_or(0, Set::len));
    Ok(())
}

command!("sismember", arity 3, SET, READONLY | FAST, keys [at(1) INSPECT], sismember,
    "key member", "Tells whether a set has a member.",
    element_at: 2);

fn sismember(cx: &mut Context, args: Args) -> Result {
    cx.reply.integer(
        cx.db
            .read::<Set>(args[1])?
            .is_some_and(|set| set.contains(args[2])),
    );
    Ok(())
}

command!("smismember", arity -3, SET, READONLY | FAST, keys [at(1) READ], smismember,
    "key member...", "Tells which of several members a set has.");

fn smismember(cx: &mut Context, args: Args) -> Result {
    let set = cx.db.read::<Set>(args[1])?;
    cx.reply.array(args.len() - 2);
    for member in &args[2..] {
        cx.reply
            .integer(set.is_some_and(|set| set.contains(member)));
    }
    Ok(())
}

command!("smembers", arity 2, SET, READONLY | UNORDERED, keys [at(1) READ], smembers,
    "key", "Returns all the members of a set.");

fn smembers(cx: &mut Context, args: Args) -> Result {
    reply_members(cx.reply, cx.db.read(args[1])?.unwrap_or(&Set::default()));
    Ok(())
}

fn reply_members(reply: &mut Reply, set: &Set) {
    reply.set(set.len());
    set.iter().for_each(|member| reply.bulk(member));
}

command!("srandmember", arity -2, SET, READONLY | RANDOM, keys [at(1) READ],
    elements::random::<Set>,
    "key [count]", "Returns members at random. A negative count allows repeats.");
command!("sscan", arity -3, SET, READONLY | RANDOM, keys [at(1) READ], elements::scan::<Set>,
    "key cursor [MATCH pattern] [COUNT count]", "Lists the members of a set, a few at a time.");
