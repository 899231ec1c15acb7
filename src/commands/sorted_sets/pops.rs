//! Taking the lowest or highest members, with the blocking forms.

use super::Order::{self, Ascending, Descending};
use crate::commands::elements::{MultiPop, pop_first};
use crate::commands::prelude::*;
use crate::keyspace::Edit;
use crate::values::sorted_set::SortedSet;

command!("zpopmin", arity -2, SORTED_SET, WRITE | FAST, keys [at(1) READ | DELETE],
    |cx, args| pop(cx, args, Ascending),
    "key [count]", "Takes the members with the lowest scores.");
command!("zpopmax", arity -2, SORTED_SET, WRITE | FAST, keys [at(1) READ | DELETE],
    |cx, args| pop(cx, args, Descending),
    "key [count]", "Takes the members with the highest scores.");

fn pop(cx: &mut Context, args: Args, order: Order) -> Result {
    let count = match args {
        [_, _] => None,
        [_, _, count] => Some(count.count()?),
        _ => return Err(Error::Syntax),
    };
    match (cx.db.edit::<SortedSet>(args[1])?, count) {
        (None, _) | (_, Some(0)) => cx.reply.array(0),
        (Some(set), None) => {
            cx.reply.array(2);
            take(set, order, 1, cx.reply, |_| {});
        }
        (Some(set), Some(count)) => {
            cx.reply.pairs(count.min(set.len()));
            take(set, order, count, cx.reply, Reply::pair);
        }
    }
    Ok(())
}

command!("bzpopmin", arity -3, SORTED_SET, WRITE | FAST | BLOCKING,
    keys [range(1, -2) READ | DELETE], |cx, args| blocking_pop(cx, args, Ascending),
    "key... timeout",
    "Takes the lowest member of the first sorted set that has one, or waits for it.");
command!("bzpopmax", arity -3, SORTED_SET, WRITE | FAST | BLOCKING,
    keys [range(1, -2) READ | DELETE], |cx, args| blocking_pop(cx, args, Descending),
    "key... timeout",
    "Takes the highest member of the first sorted set that has one, or waits for it.");

fn blocking_pop(cx: &mut Context, args: Args, order: Order) -> Result {
    let last = args.len() - 1;
    cx.pop_or_wait(
        &args[1..last],
        args[last].timeout()?,
        move |db, key, reply| {
            let Some(set) = db.edit(key)? else {
                return Ok(false);
            };
            reply.array(3);
            reply.bulk(key);
            take(set, order, 1, reply, |_| {});
            feed_pop(db, key, order, 1);
            Ok(true)
        },
    )
}

command!("zmpop", arity -4, SORTED_SET, WRITE, keys [counted(1) READ | DELETE], zmpop,
    "numkeys key... (MIN | MAX) [COUNT count]",
    "Takes members from the first sorted set that has any.");

fn zmpop(cx: &mut Context, args: Args) -> Result {
    let MultiPop { keys, side, count } = MultiPop::parse(&args[1..], side)?;
    pop_first(cx, keys, multi_pop(side, count))
}

command!("bzmpop", arity -5, SORTED_SET, WRITE | BLOCKING, keys [counted(2) READ | DELETE], bzmpop,
    "timeout numkeys key... (MIN | MAX) [COUNT count]",
    "Takes members from the first sorted set that has any, or waits for them.");

fn bzmpop(cx: &mut Context, args: Args) -> Result {
    let MultiPop { keys, side, count } = MultiPop::parse(&args[2..], side)?;
    cx.pop_or_wait(keys, args[1].timeout()?, multi_pop(side, count))
}

fn multi_pop(order: Order, count: usize) -> impl Fn(&mut Db, &[u8], &mut Reply) -> Result<bool> {
    move |db, key, reply| {
        let Some(set) = db.edit::<SortedSet>(key)? else {
            return Ok(false);
        };
        reply.array(2);
        reply.bulk(key);
        reply.array(count.min(set.len()));
        take(set, order, count, reply, |reply| reply.array(2));
        feed_pop(db, key, order, count);
        Ok(true)
    }
}

fn feed_pop(db: &mut Db, key: &[u8], order: Order, count: usize) {
    let name = if order == Ascending {
        b"ZPOPMIN"
    } else {
        b"ZPOPMAX"
    };
    db.feed_with(&[name, key], &[itoa::Buffer::new().format(count)]);
}

/// Pops up to `count` members into the reply, each with its score and after `header`.
fn take(
    mut set: Edit<SortedSet>,
    order: Order,
    count: usize,
    reply: &mut Reply,
    header: fn(&mut Reply),
) {
    let ranks = order.select(0..set.len(), 0..count);
    for (member, score) in order.walk(&set, ranks.clone()) {
        header(reply);
        reply.bulk(member);
        reply.double(score);
    }
    set.remove_range(ranks);
    set.record(Event::sorted_set(if order == Ascending {
        "zpopmin"
    } else {
        "zpopmax"
    }));
}

fn side(arg: &[u8]) -> Result<Order> {
    match &*arg.keyword() {
        b"MIN" => Ok(Ascending),
        b"MAX" => Ok(Descending),
        _ => Err(Error::Syntax),
    }
}
