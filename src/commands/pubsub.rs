//! Publishing and subscribing.

use super::prelude::*;
use crate::dispatch::key_specs::Channels;
use crate::glob;
use crate::pubsub::Scope;

command!("subscribe", arity -2, PUBSUB, PUBSUB | NOSCRIPT | SUBSCRIBED | DENYOOM | ANYTIME, keys [],
    |cx, args| subscribe(cx, args, Scope::Channel),
    "channel...", "Listens to channels.",
    channels: Channels::Subscribe(Scope::Channel));
command!("psubscribe", arity -2, PUBSUB, PUBSUB | NOSCRIPT | SUBSCRIBED | DENYOOM | ANYTIME,
    keys [], |cx, args| subscribe(cx, args, Scope::Pattern),
    "pattern...", "Listens to the channels that match patterns.",
    channels: Channels::Subscribe(Scope::Pattern));
command!("ssubscribe", arity -2, PUBSUB, PUBSUB | NOSCRIPT | SUBSCRIBED | DENYOOM | ANYTIME,
    keys [], |cx, args| subscribe(cx, args, Scope::ShardChannel),
    "shardchannel...", "Listens to shard channels.",
    channels: Channels::Subscribe(Scope::ShardChannel));

fn subscribe(cx: &mut Context, args: Args, scope: Scope) -> Result {
    if cx.is_nested() && scope == Scope::ShardChannel {
        return Err(Error::other(
            "SSUBSCRIBE isn't allowed for a DENY BLOCKING client",
        ));
    }
    for &name in &args[1..] {
        if !cx.subscribe(scope, name) {
            break;
        }
        confirm(cx, scope, Some(name));
    }
    Ok(())
}

command!("unsubscribe", arity -1, PUBSUB, PUBSUB | NOSCRIPT | SUBSCRIBED | ANYTIME, keys [],
    |cx, args| unsubscribe(cx, args, Scope::Channel),
    "[channel...]", "Stops listening to some channels, or to all.",
    channels: Channels::Unsubscribe(Scope::Channel));
command!("punsubscribe", arity -1, PUBSUB, PUBSUB | NOSCRIPT | SUBSCRIBED | ANYTIME, keys [],
    |cx, args| unsubscribe(cx, args, Scope::Pattern),
    "[pattern...]", "Stops listening to some patterns, or to all.",
    channels: Channels::Unsubscribe(Scope::Pattern));
command!("sunsubscribe", arity -1, PUBSUB, PUBSUB | NOSCRIPT | SUBSCRIBED | ANYTIME, keys [],
    |cx, args| unsubscribe(cx, args, Scope::ShardChannel),
    "[shardchannel...]", "Stops listening to some shard channels, or to all.",
    channels: Channels::Unsubscribe(Scope::ShardChannel));

fn unsubscribe(cx: &mut Context, args: Args, scope: Scope) -> Result {
    let names: Vec<Box<[u8]>> = match &args[1..] {
        [] => cx.session.subscriptions.names(scope),
        names => names.iter().map(|name| Box::from(*name)).collect(),
    };
    if names.is_empty() {
        confirm(cx, scope, None);
    }
    for name in names {
        cx.unsubscribe(scope, &name);
        confirm(cx, scope, Some(&name));
    }
    Ok(())
}

fn confirm(cx: &mut Context, scope: Scope, name: Option<&[u8]>) {
    cx.reply.push(3);
    cx.reply.bulk(cx.command.name);
    cx.reply.optional_bulk(name);
    cx.reply.integer(cx.session.subscriptions.reported(scope));
}

command!("publish", arity 3, PUBSUB, PUBSUB | FAST | ANYTIME | MAY_WRITE, keys [], publish,
    "channel message", "Sends a message, and counts who got it.",
    channels: Channels::Publish(Scope::Channel));

fn publish(cx: &mut Context, args: Args) -> Result {
    cx.reply
        .integer(cx.db.with_broker(|it| it.publish(args[1], args[2])));
    cx.db.feed_message(&cx.unrenamed(args));
    Ok(())
}

command!("spublish", arity 3, PUBSUB, PUBSUB | FAST | ANYTIME | MAY_WRITE, keys [], spublish,
    "shardchannel message", "Sends a message to a shard channel, and counts who got it.",
    channels: Channels::Publish(Scope::ShardChannel));

fn spublish(cx: &mut Context, args: Args) -> Result {
    cx.reply.integer(
        cx.db
            .with_broker(|it| it.publish_to_shard(args[1], args[2])),
    );
    cx.db.feed_message(&cx.unrenamed(args));
    Ok(())
}

command!("pubsub|channels", arity -2, PUBSUB, PUBSUB | ANYTIME, keys [],
    |cx, args| channels(cx, args, Scope::Channel),
    "[pattern]", "Lists the channels that have subscribers.");
command!("pubsub|shardchannels", arity -2, PUBSUB, PUBSUB | ANYTIME, keys [],
    |cx, args| channels(cx, args, Scope::ShardChannel),
    "[pattern]", "Lists the shard channels that have subscribers.");

fn channels(cx: &mut Context, args: Args, scope: Scope) -> Result {
    if args.len() > 3 {
        return Err(Error::subcommand_syntax(args));
    }
    let matches = |name: &&[u8]| args.get(2).is_none_or(|it| glob::matches(it, name));
    cx.db.with_broker(|broker| {
        let names: Vec<_> = broker.names(scope).filter(matches).collect();
        cx.reply.bulks(names);
    });
    Ok(())
}

command!("pubsub|numsub", arity -2, PUBSUB, PUBSUB | ANYTIME, keys [],
    |cx, args| subscriber_counts(cx, args, Scope::Channel),
    "[channel...]", "Counts the subscribers of channels.");
command!("pubsub|shardnumsub", arity -2, PUBSUB, PUBSUB | ANYTIME, keys [],
    |cx, args| subscriber_counts(cx, args, Scope::ShardChannel),
    "[shardchannel...]", "Counts the subscribers of shard channels.");

fn subscriber_counts(cx: &mut Context, args: Args, scope: Scope) -> Result {
    cx.reply.array(2 * args[2..].len());
    for name in &args[2..] {
        cx.reply.bulk(name);
        cx.reply
            .integer(cx.db.with_broker(|it| it.subscriber_count(scope, name)));
    }
    Ok(())
}

command!("pubsub|numpat", arity 2, PUBSUB, PUBSUB | ANYTIME, keys [], pattern_count,
    "", "Counts the patterns that have subscribers.");

fn pattern_count(cx: &mut Context, _: Args) -> Result {
    cx.reply
        .integer(cx.db.with_broker(|it| it.names(Scope::Pattern).len()));
    Ok(())
}
