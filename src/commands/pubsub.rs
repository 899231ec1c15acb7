//! Publishing and subscribing.

use indexmap::IndexSet;

use super::prelude::*;
use crate::clients::registration_size;
use crate::glob;
use crate::pubsub::Scope;

/// One connection's subscriptions, in each scope.
#[derive(Default)]
pub struct Subscriptions {
    names: [IndexSet<Box<[u8]>>; 3],
    /// Their memory, here and in the broker.
    size: usize,
}

impl Subscriptions {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.size == 0
    }

    pub fn size(&self) -> usize {
        self.size
    }

    fn add(&mut self, scope: Scope, name: &[u8]) {
        if self.names[scope as usize].insert(name.into()) {
            self.size += registration_size(name);
        }
    }

    fn remove(&mut self, scope: Scope, name: &[u8]) {
        let names = &mut self.names[scope as usize];
        if names.swap_remove(name) {
            self.size -= registration_size(name);
        }
        if names.len() < names.capacity() / 8 {
            names.shrink_to_fit();
        }
    }

    pub fn counts(&self) -> [usize; 3] {
        self.names.each_ref().map(IndexSet::len)
    }

    /// The count that a confirmation carries: shard channels are counted apart from the rest.
    fn reported(&self, scope: Scope) -> usize {
        let [channels, patterns, shard_channels] = self.counts();
        if scope == Scope::ShardChannel {
            shard_channels
        } else {
            channels + patterns
        }
    }
}

impl Context<'_> {
    pub(super) fn unsubscribe_from_all(&mut self) {
        let Subscriptions { names, .. } = std::mem::take(&mut self.session.subscriptions);
        for (scope, names) in Scope::ALL.into_iter().zip(names) {
            for name in names {
                let client = self.session.client.id;
                self.db
                    .with_broker(|broker| broker.unsubscribe(scope, &name, client));
            }
        }
        self.publish_subscriptions();
        self.collect_messages();
    }

    /// At once, not at the batch's end: whether a redirected invalidation is sent depends on it.
    fn publish_subscriptions(&self) {
        self.session.client.profile.lock().subscriptions = self.session.subscriptions.counts();
    }

    /// Messages must not come after the word that the subscription has ended. Inside EXEC's
    /// array there is no place for them.
    pub(super) fn collect_messages(&mut self) {
        if !self.is_nested {
            self.session.client.mailbox.collect(self.reply);
        }
    }
}

command!("subscribe", arity -2, PUBSUB | NOSCRIPT | SUBSCRIBED, keys none,
    |cx, args| subscribe(cx, args, Scope::Channel),
    "channel...", "Listens to channels.");
command!("psubscribe", arity -2, PUBSUB | NOSCRIPT | SUBSCRIBED, keys none,
    |cx, args| subscribe(cx, args, Scope::Pattern),
    "pattern...", "Listens to the channels that match patterns.");
command!("ssubscribe", arity -2, PUBSUB | NOSCRIPT | SUBSCRIBED, keys none,
    |cx, args| subscribe(cx, args, Scope::ShardChannel),
    "shardchannel...", "Listens to shard channels.");

fn subscribe(cx: &mut Context, args: Args, scope: Scope) -> Result {
    if cx.is_nested && scope == Scope::ShardChannel {
        return Err(Error::other(
            "SSUBSCRIBE isn't allowed for a DENY BLOCKING client",
        ));
    }
    for &name in &args[1..] {
        cx.session.subscriptions.add(scope, name);
        cx.db
            .with_broker(|broker| broker.subscribe(scope, name, &cx.session.client));
        cx.publish_subscriptions();
        confirm(cx, scope, Some(name));
        if !cx.session.charge_registrations() {
            break;
        }
    }
    Ok(())
}

command!("unsubscribe", arity -1, PUBSUB | NOSCRIPT | SUBSCRIBED, keys none,
    |cx, args| unsubscribe(cx, args, Scope::Channel),
    "[channel...]", "Stops listening to some channels, or to all.");
command!("punsubscribe", arity -1, PUBSUB | NOSCRIPT | SUBSCRIBED, keys none,
    |cx, args| unsubscribe(cx, args, Scope::Pattern),
    "[pattern...]", "Stops listening to some patterns, or to all.");
command!("sunsubscribe", arity -1, PUBSUB | NOSCRIPT | SUBSCRIBED, keys none,
    |cx, args| unsubscribe(cx, args, Scope::ShardChannel),
    "[shardchannel...]", "Stops listening to some shard channels, or to all.");

fn unsubscribe(cx: &mut Context, args: Args, scope: Scope) -> Result {
    let names: Vec<Box<[u8]>> = match &args[1..] {
        [] => cx.session.subscriptions.names[scope as usize]
            .iter()
            .cloned()
            .collect(),
        names => names.iter().map(|name| Box::from(*name)).collect(),
    };
    if names.is_empty() {
        confirm(cx, scope, None);
    }
    for name in names {
        cx.session.subscriptions.remove(scope, &name);
        cx.db
            .with_broker(|broker| broker.unsubscribe(scope, &name, cx.session.client.id));
        cx.publish_subscriptions();
        cx.collect_messages();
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

command!("publish", arity 3, PUBSUB | FAST, keys none, publish,
    "channel message", "Sends a message, and counts who got it.");

fn publish(cx: &mut Context, args: Args) -> Result {
    cx.reply
        .integer(cx.db.with_broker(|it| it.publish(args[1], args[2])));
    Ok(())
}

command!("spublish", arity 3, PUBSUB | FAST, keys none, spublish,
    "shardchannel message", "Sends a message to a shard channel, and counts who got it.");

fn spublish(cx: &mut Context, args: Args) -> Result {
    cx.reply.integer(
        cx.db
            .with_broker(|it| it.publish_to_shard(args[1], args[2])),
    );
    Ok(())
}

command!("pubsub|channels", arity -2, PUBSUB, keys none,
    |cx, args| channels(cx, args, Scope::Channel),
    "[pattern]", "Lists the channels that have subscribers.");
command!("pubsub|shardchannels", arity -2, PUBSUB, keys none,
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

command!("pubsub|numsub", arity -2, PUBSUB, keys none,
    |cx, args| subscriber_counts(cx, args, Scope::Channel),
    "[channel...]", "Counts the subscribers of channels.");
command!("pubsub|shardnumsub", arity -2, PUBSUB, keys none,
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

command!("pubsub|numpat", arity 2, PUBSUB, keys none, pattern_count,
    "", "Counts the patterns that have subscribers.");

fn pattern_count(cx: &mut Context, _: Args) -> Result {
    cx.reply
        .integer(cx.db.with_broker(|it| it.names(Scope::Pattern).len()));
    Ok(())
}
