//! Whom a connection acts as, and how it follows changes to the users.

use std::sync::Arc;

use super::admission::Origin;
use super::{Command, Context, may_tail};
use crate::acl::{Incident, Keys, Reason, User, Users};
use crate::clients::Client;
use crate::config::Config;
use crate::engine::Exclusive;
use crate::error::{Error, Result};
use crate::pubsub::Scope;

pub struct Login {
    pub user: Arc<User>,
    pub is_authenticated: bool,
    /// It is authenticated and may do everything, so admission need not look at any rule.
    pub(super) is_unrestricted: bool,
    /// That of the users when `user` was looked up.
    version: u64,
}

impl Login {
    /// That of a new connection.
    pub fn new(users: &Users) -> Self {
        let user = users.default_user();
        Self::of(user, user.is_open(), users)
    }

    pub(super) fn certified(names: &[Vec<u8>], users: &Users) -> Option<Self> {
        let mut named = names.iter().filter_map(|name| users.get(name));
        Some(Self::of(named.find(|it| it.is_enabled)?, true, users))
    }

    fn of(user: &Arc<User>, is_authenticated: bool, users: &Users) -> Self {
        Self {
            user: user.clone(),
            is_authenticated,
            is_unrestricted: is_authenticated && user.is_unrestricted(),
            version: users.version(),
        }
    }
}

impl Context<'_> {
    /// A failure leaves the connection as it was.
    pub fn log_in(&mut self, name: &[u8], password: &[u8]) -> Result {
        let users = &self.db.config().users;
        if let Some(user) = users.get(name).filter(|user| user.accepts(password)) {
            self.set_login(Login::of(user, true, users));
            return Ok(());
        }
        let (context, command) = (
            self.log_context(self.origin),
            self.command.name.to_uppercase(),
        );
        let incident = Incident::new(Reason::Login, context, command.as_bytes(), name);
        self.publish_session();
        self.log_denial(incident, &self.session.client.clone());
        Err(Error::coded(
            "WRONGPASS invalid username-password pair or user is disabled.",
        ))
    }

    pub(super) fn log_out(&mut self) {
        self.set_login(Login::new(&self.db.config().users));
    }

    fn set_login(&mut self, login: Login) {
        self.publish_user(&self.session.client, &login.user);
        if login.user.selectors != self.session.login.user.selectors {
            // It may have seen keys that are now denied.
            self.session.checkup = None;
        }
        self.session.login = login;
    }

    /// Shows others a client's user. Its tracker will be told of that user's keys only, so it must
    /// drop any others that it holds.
    fn publish_user(&self, client: &Client, user: &Arc<User>) {
        let former = client.profile.lock().user.replace(user.clone());
        if former.is_some_and(|it| it.selectors != user.selectors)
            && !user.may_know_of(Keys::All)
            && let Some(tracker) = self.db.engine.tracking.tracker(client.id)
            && tracker.is_broadcast
        {
            tracker.invalidate_all();
        }
    }

    /// Called before each batch. Users change exclusively, so never during another client's.
    #[inline]
    pub(super) fn review_login(&mut self) {
        if self.session.login.version != self.db.config().users.version() {
            self.renew_login();
        }
    }

    #[cold]
    fn renew_login(&mut self) {
        let (login, users) = (&self.session.login, &self.db.config().users);
        match users.get(&login.user.name) {
            // The password may have been lifted since the connection was made.
            Some(user) => {
                self.set_login(Login::of(
                    user,
                    login.is_authenticated || user.is_open(),
                    users,
                ));
            }
            None => {
                self.set_login(Login::of(users.default_user(), false, users));
                self.session.is_closing = true;
            }
        }
    }

    /// Replaces the users, and ends whatever their connections are doing and no longer may.
    pub fn set_users(&mut self, users: Users, exclusive: Exclusive) {
        let config = Config {
            users: users.clone(),
            ..Config::clone(self.db.config())
        };
        self.db.set_config(config, exclusive);
        for client in self.db.engine.clients.all() {
            let former = client.profile.lock().user.clone();
            match former.as_ref().map(|it| (it, users.get(&it.name))) {
                Some((_, None)) => self.disconnect(&client),
                Some((former, Some(user))) if former != user => self.hold_to(user, &client),
                _ => {}
            }
        }
        self.db.close_tails(|it| !may_tail(it, &users), exclusive);
        self.disconnect_denied_subscribers();
        self.review_login();
    }

    fn hold_to(&mut self, user: &Arc<User>, client: &Client) {
        self.publish_user(client, user);
        if self.instance.monitors.contains(client.id) && !Command::is_open_to(user, &[b"monitor"]) {
            self.disconnect(client);
        }
        let blocked = &self.db.engine.blocked;
        for waiter in blocked.waits_of(client.id) {
            let Some(request) = waiter.request.get() else {
                continue;
            };
            let args: Vec<_> = request.iter().map(|word| &**word).collect();
            let command = self.instance.names.row_of(&args);
            if let Some(denial) = command.and_then(|it| it.denial_to(user, &args)) {
                self.log_denial(denial.incident(user, "toplevel"), client);
                let error = denial.error(user, Origin::Client).to_string();
                blocked.end(&waiter, Some(&error));
            }
        }
    }

    fn disconnect_denied_subscribers(&mut self) {
        let is_denied = |(scope, name, client): &(Scope, &[u8], &Arc<Client>)| {
            let profile = client.profile.lock();
            let mut selectors = profile.user.iter().flat_map(|user| &user.selectors);
            !selectors.any(|it| it.allows_channel(name, *scope == Scope::Pattern))
        };
        let denied: Vec<_> = self.db.with_broker(|broker| {
            let denied = broker.subscriptions().filter(is_denied);
            denied.map(|(.., client)| client.clone()).collect()
        });
        denied.iter().for_each(|client| self.disconnect(client));
    }

    /// Closes a connection: this one after its reply, another at once. No other may be in the
    /// middle of a batch.
    pub fn disconnect(&mut self, client: &Client) {
        if client.id == self.session.client.id {
            self.session.is_closing = true;
        } else {
            client.mailbox.close();
            self.db.engine.blocked.interrupt(client.id, None);
            self.db.engine.clients.remove(client.id);
        }
    }

    #[cold]
    pub(super) fn log_denial(&mut self, incident: Incident, client: &Client) {
        self.db.counters().denials[incident.reason as usize] += 1;
        let (client, max_len) = (
            self.describe_client(client),
            self.db.config().acllog_max_len,
        );
        (self.instance.acl_log.lock()).add(incident, client, self.db.now(), max_len);
    }
}
