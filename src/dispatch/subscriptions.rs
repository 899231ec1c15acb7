//! A connection's subscriptions, kept in step with the broker's.

use indexmap::IndexSet;

use super::Context;
use crate::clients::registration_size;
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

    pub fn names(&self, scope: Scope) -> Vec<Box<[u8]>> {
        self.names[scope as usize].iter().cloned().collect()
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
    pub fn reported(&self, scope: Scope) -> usize {
        let [channels, patterns, shard_channels] = self.counts();
        if scope == Scope::ShardChannel {
            shard_channels
        } else {
            channels + patterns
        }
    }
}

impl Context<'_> {
    /// Returns whether the connection's limits let it live.
    pub fn subscribe(&mut self, scope: Scope, name: &[u8]) -> bool {
        self.session.subscriptions.add(scope, name);
        self.db
            .with_broker(|broker| broker.subscribe(scope, name, &self.session.client));
        self.publish_subscriptions();
        self.session.charge_registrations()
    }

    pub fn unsubscribe(&mut self, scope: Scope, name: &[u8]) {
        self.session.subscriptions.remove(scope, name);
        self.db
            .with_broker(|broker| broker.unsubscribe(scope, name, self.session.client.id));
        self.publish_subscriptions();
        self.collect_messages();
    }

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
        self.session.client.stir();
    }

    /// Messages must not come after the word that the subscription has ended. Inside EXEC's
    /// array there is no place for them.
    pub fn collect_messages(&mut self) {
        if !self.is_nested() {
            self.session.client.mailbox.collect(self.reply);
        }
    }
}
