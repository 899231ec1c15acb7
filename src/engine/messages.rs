//! Sending messages so that those of one command or transaction arrive together.
//!
//! The channels' lock orders all messages. A command that waited for it with its time already
//! fixed could write a key that has expired, so nothing slow may hold it.

use super::Db;
use super::tracking::ChangedNames;
use crate::pubsub::Broker;

type Message = Box<dyn FnOnce(&Broker) + Send>;

/// What waits for the release.
#[derive(Default)]
pub struct Outbox {
    /// One flag for both kinds, since every release looks.
    is_used: bool,
    messages: Vec<Message>,
    changed_names: ChangedNames,
}

impl Outbox {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.is_used
    }

    /// For broadcast tracking.
    pub fn changed_names(&mut self) -> &mut ChangedNames {
        self.is_used = true;
        &mut self.changed_names
    }

    fn push(&mut self, message: Message) {
        self.is_used = true;
        self.messages.push(message);
    }
}

impl Db<'_> {
    /// Takes the channels' lock after the shards', for a quick transaction that will use them.
    pub fn lock_broker(&mut self) {
        self.broker = Some(self.engine.broker.lock());
        self.read_clock();
    }

    /// Uses the channels. Nobody else does until the release.
    pub fn with_broker<R>(&mut self, act: impl FnOnce(&mut Broker) -> R) -> R {
        let engine = self.engine;
        if self.is_exclusive {
            // A script must not hold it: a subscriber may RESET while the script is overdue.
            return act(&mut engine.broker.lock());
        }
        act(self.broker.get_or_insert_with(|| engine.broker.lock()))
    }

    /// Sends a message that needs no answer, at the latest before the shards are released.
    pub fn send_in_order(&mut self, send: impl FnOnce(&Broker) + Send + 'static) {
        if self.is_exclusive || self.broker.is_some() {
            self.with_broker(|broker| send(broker));
        } else {
            self.worker.outbox.push(Box::new(send));
        }
    }

    pub(super) fn broadcast_changes(&mut self) {
        let changed = std::mem::take(&mut self.worker.outbox.changed_names);
        self.engine.tracking.broadcast(changed);
    }

    #[cold]
    pub(super) fn send_outbox(&mut self) {
        self.broadcast_changes();
        let Outbox { messages, .. } = std::mem::take(&mut self.worker.outbox);
        if !messages.is_empty() {
            self.with_broker(|broker| messages.into_iter().for_each(|send| send(broker)));
        }
    }
}
