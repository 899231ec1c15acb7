//! Channels, their subscribers, and keyspace notifications.

mod notifications;

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::clients::{Client, ClientId};
use crate::glob;

/// The three separate spaces of names that a client can subscribe in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Channel,
    Pattern,
    ShardChannel,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::Channel, Self::Pattern, Self::ShardChannel];
}

/// Ordered by id.
type Subscribers = SmallVec<[Arc<Client>; 1]>;

/// All channels are behind one lock, so that all subscribers see messages in the same order.
#[derive(Default)]
pub struct Broker {
    scopes: [HashMap<Box<[u8]>, Subscribers>; 3],
}

impl Broker {
    pub fn subscribe(&mut self, scope: Scope, name: &[u8], client: &Arc<Client>) {
        let subscribers = self.scopes[scope as usize].entry(name.into()).or_default();
        if let Err(place) = subscribers.binary_search_by_key(&client.id, |it| it.id) {
            subscribers.insert(place, client.clone());
        }
    }

    pub fn unsubscribe(&mut self, scope: Scope, name: &[u8], client: ClientId) {
        let names = &mut self.scopes[scope as usize];
        let Some(subscribers) = names.get_mut(name) else {
            return;
        };
        if let Ok(place) = subscribers.binary_search_by_key(&client, |it| it.id) {
            subscribers.remove(place);
        }
        if subscribers.is_empty() {
            names.remove(name);
        }
        if names.len() < names.capacity() / 8 {
            names.shrink_to_fit();
        }
    }

    /// The names that have subscribers.
    pub fn names(&self, scope: Scope) -> impl ExactSizeIterator<Item = &[u8]> {
        self.scopes[scope as usize].keys().map(|name| &**name)
    }

    pub fn subscriptions(&self) -> impl Iterator<Item = (Scope, &[u8], &Arc<Client>)> {
        Scope::ALL.into_iter().flat_map(|scope| {
            let names = self.scopes[scope as usize].iter();
            names
                .flat_map(move |(name, clients)| clients.iter().map(move |it| (scope, &**name, it)))
        })
    }

    pub fn subscriber_count(&self, scope: Scope, name: &[u8]) -> usize {
        self.scopes[scope as usize]
            .get(name)
            .map_or(0, Subscribers::len)
    }

    /// Sends a message to a channel and the patterns that match it. Returns how many got it.
    pub fn publish(&self, channel: &[u8], message: &[u8]) -> usize {
        let [channels, patterns, _] = &self.scopes;
        let direct = deliver(channels.get(channel), &[b"message", channel, message]);
        let matching = patterns
            .iter()
            .filter(|(pattern, _)| glob::matches(pattern, channel));
        matching.fold(direct, |sum, (pattern, subscribers)| {
            sum + deliver(Some(subscribers), &[b"pmessage", pattern, channel, message])
        })
    }

    pub fn publish_to_shard(&self, channel: &[u8], message: &[u8]) -> usize {
        let [_, _, channels] = &self.scopes;
        deliver(channels.get(channel), &[b"smessage", channel, message])
    }
}

fn deliver(subscribers: Option<&Subscribers>, parts: &[&[u8]]) -> usize {
    for client in subscribers.into_iter().flatten() {
        client.mailbox.send(|mail| {
            mail.push(parts.len());
            parts.iter().for_each(|part| mail.bulk(part));
        });
    }
    subscribers.map_or(0, Subscribers::len)
}
