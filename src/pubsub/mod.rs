//! Channels, their subscribers, and keyspace notifications.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::clients::{Client, ClientId};
use crate::config::EventClasses;
use crate::glob;
use crate::keyspace::Change;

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

type Subscribers = BTreeMap<ClientId, Arc<Client>>;

/// One lock for all channels, so that all subscribers see messages in the same order.
#[derive(Default)]
pub struct Broker {
    scopes: Mutex<[HashMap<Box<[u8]>, Subscribers>; 3]>,
}

impl Broker {
    pub fn subscribe(&self, scope: Scope, name: &[u8], client: &Arc<Client>) {
        let names = &mut self.scopes.lock()[scope as usize];
        names
            .entry(name.into())
            .or_default()
            .insert(client.id, client.clone());
    }

    pub fn unsubscribe(&self, scope: Scope, name: &[u8], client: ClientId) {
        let names = &mut self.scopes.lock()[scope as usize];
        if let Some(subscribers) = names.get_mut(name) {
            subscribers.remove(&client);
            if subscribers.is_empty() {
                names.remove(name);
            }
        }
    }

    /// The names that have subscribers.
    pub fn names(&self, scope: Scope) -> Vec<Box<[u8]>> {
        self.scopes.lock()[scope as usize].keys().cloned().collect()
    }

    pub fn name_count(&self, scope: Scope) -> usize {
        self.scopes.lock()[scope as usize].len()
    }

    pub fn subscriber_count(&self, scope: Scope, name: &[u8]) -> usize {
        self.scopes.lock()[scope as usize]
            .get(name)
            .map_or(0, Subscribers::len)
    }

    /// Sends a message to a channel and the patterns that match it. Returns how many got it.
    pub fn publish(&self, channel: &[u8], message: &[u8]) -> usize {
        let [channels, patterns, _] = &*self.scopes.lock();
        let direct = deliver(channels.get(channel), &[b"message", channel, message]);
        let matching = patterns
            .iter()
            .filter(|(pattern, _)| glob::matches(pattern, channel));
        matching.fold(direct, |sum, (pattern, subscribers)| {
            sum + deliver(Some(subscribers), &[b"pmessage", pattern, channel, message])
        })
    }

    pub fn publish_to_shard(&self, channel: &[u8], message: &[u8]) -> usize {
        let [_, _, channels] = &*self.scopes.lock();
        deliver(channels.get(channel), &[b"smessage", channel, message])
    }

    /// Publishes a change, if `notify-keyspace-events` asks for it.
    pub fn notify(&self, wanted: EventClasses, Change { key, event }: &Change) {
        if !wanted.intersects(event.class) {
            return;
        }
        let channel =
            |kind, last: &[u8]| [format!("__{kind}@{}__:", key.db).as_bytes(), last].concat();
        if wanted.contains(EventClasses::KEYSPACE) {
            self.publish(&channel("keyspace", &key.name), event.name.as_bytes());
        }
        if wanted.contains(EventClasses::KEYEVENT) {
            self.publish(&channel("keyevent", event.name.as_bytes()), &key.name);
        }
    }
}

fn deliver(subscribers: Option<&Subscribers>, parts: &[&[u8]]) -> usize {
    for client in subscribers.into_iter().flat_map(Subscribers::values) {
        client.mailbox.send(|mail| {
            mail.push(parts.len());
            parts.iter().for_each(|part| mail.bulk(part));
        });
    }
    subscribers.map_or(0, Subscribers::len)
}
