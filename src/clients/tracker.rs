//! A client that keeps copies of what it reads, and how it is told to drop them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{Client, ClientId};
use crate::acl::Keys;
use crate::resp::{Protocol, Reply};

/// Where RESP2, which has no pushes, gets its invalidations.
const CHANNEL: &str = "__redis__:invalidate";

/// Lasts from CLIENT TRACKING ON to OFF.
pub struct Tracker {
    pub client: Arc<Client>,
    /// Whether it hears of all keys with certain prefixes, rather than of those that it read.
    pub is_broadcast: bool,
    /// How many keys are remembered for it.
    pub keys: AtomicUsize,
    pub has_ended: AtomicBool,
    pub route: Mutex<Route>,
}

#[derive(Clone, Default)]
pub struct Route {
    /// Another connection that gets the messages.
    pub redirect: Option<Arc<Client>>,
    /// Whether a message has been lost because that connection had ended.
    pub is_broken: bool,
    pub skips_own_writes: bool,
}

impl Route {
    /// As Redis reports it: 0 for none.
    pub fn redirect_id(&self) -> ClientId {
        self.redirect.as_ref().map_or(0, |target| target.id)
    }
}

impl Tracker {
    pub fn new(client: Arc<Client>, is_broadcast: bool) -> Self {
        Self {
            client,
            is_broadcast,
            keys: 0.into(),
            has_ended: false.into(),
            route: Mutex::default(),
        }
    }

    /// Whether it needs no word of a change that `writer` made.
    pub fn ignores(&self, writer: Option<ClientId>) -> bool {
        writer == Some(self.client.id) && self.route.lock().skips_own_writes
    }

    /// Drops the names that its user may not know of.
    pub fn keep_permitted(&self, names: &mut Vec<&[u8]>) {
        if let Some(user) = &self.client.profile.lock().user {
            names.retain(|name| user.may_know_of(Keys::One(name)));
        }
    }

    pub fn invalidate(&self, names: &[&[u8]]) {
        self.send(|mail| mail.bulks(names));
    }

    pub fn invalidate_all(&self) {
        self.send(Reply::null);
    }

    fn send(&self, write_keys: impl FnOnce(&mut Reply)) {
        // Held to the end, so that no message follows the reply to CLIENT TRACKING OFF.
        let mut route = self.route.lock();
        if self.has_ended.load(Relaxed) {
            return;
        }
        let is_redirected = route.redirect.is_some();
        let target = route.redirect.as_ref().unwrap_or(&self.client);
        if is_redirected && target.mailbox.is_closed() {
            self.report_loss_of(target.id);
            route.is_broken = true;
            return;
        }
        let profile = target.profile.lock();
        target.mailbox.send(|mail| {
            if mail.protocol == Protocol::Resp3 {
                mail.push(2);
                mail.bulk("invalidate");
            } else if is_redirected && profile.is_subscribed() {
                mail.push(3);
                mail.bulk("message");
                mail.bulk(CHANNEL);
            } else {
                // It would be taken for the reply to a request.
                return;
            }
            write_keys(mail);
        });
    }

    fn report_loss_of(&self, target: ClientId) {
        self.client.mailbox.send(|mail| {
            if mail.protocol == Protocol::Resp3 {
                mail.push(2);
                mail.bulk("tracking-redir-broken");
                mail.integer(target);
            }
        });
    }
}
