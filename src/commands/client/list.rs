//! Listing connections, and closing them.

use std::sync::Arc;

use crate::acl::Users;
use crate::clients::{Client, ClientId};
use crate::commands::prelude::*;
use crate::dispatch::roles::Roles;

/// What TYPE selects.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Normal,
    Subscriber,
    Primary,
    Replica,
}

impl Class {
    fn named(name: &[u8]) -> Result<Self> {
        match &*name.keyword() {
            b"NORMAL" => Ok(Self::Normal),
            b"PUBSUB" => Ok(Self::Subscriber),
            b"MASTER" => Ok(Self::Primary),
            b"REPLICA" | b"SLAVE" => Ok(Self::Replica),
            _ => Err(Error::other(format!(
                "Unknown client type '{}'",
                name.shown()
            ))),
        }
    }

    fn of(client: &Client, roles: &Roles) -> Self {
        if roles.is_replica(client.id) {
            Self::Replica
        } else if roles.is_primary(client.id) {
            Self::Primary
        } else if client.profile.lock().is_subscribed() {
            Self::Subscriber
        } else {
            Self::Normal
        }
    }
}

command!("client|info", arity 2, CONNECTION, NOSCRIPT | ANYTIME | RANDOM | KEEPS_CACHING, keys [],
    info,
    "", "Describes this connection.");

fn info(cx: &mut Context, _: Args) -> Result {
    let client = cx.session.client.clone();
    describe_all(cx, &[client]);
    Ok(())
}

command!("client|list", arity -2, CONNECTION, ADMIN | NOSCRIPT | ANYTIME | RANDOM | KEEPS_CACHING,
    keys [], list,
    "[TYPE (NORMAL | MASTER | REPLICA | PUBSUB) | ID client-id...]", "Describes connections, one on each line.");

fn list(cx: &mut Context, args: Args) -> Result {
    let registry = &cx.db.engine.clients;
    let clients = match &args[2..] {
        [] => registry.all(),
        [option, name] if option.is("type") => {
            let class = Class::named(name)?;
            let mut clients = registry.all();
            clients.retain(|client| Class::of(client, &cx.instance.roles) == class);
            clients
        }
        [option, ids @ ..] if option.is("id") && !ids.is_empty() => {
            let mut clients = Vec::new();
            for id in ids {
                let id = id.integer().or(Err(Error::other("Invalid client ID")))?;
                clients.extend(registry.get(id as ClientId));
            }
            clients
        }
        _ => return Err(Error::Syntax),
    };
    describe_all(cx, &clients);
    Ok(())
}

fn describe_all(cx: &mut Context, clients: &[Arc<Client>]) {
    cx.publish_session();
    let mut lines = String::new();
    for client in clients {
        // An ID may be given any number of times.
        if lines.len() <= cx.reply.limit {
            lines += &cx.describe_client(client);
            lines += "\n";
        }
    }
    cx.reply.verbatim(lines);
}

/// Which connections CLIENT KILL closes: those that meet every condition.
#[derive(Default)]
struct Filter<'a> {
    id: Option<ClientId>,
    class: Option<Class>,
    remote: Option<&'a [u8]>,
    local: Option<&'a [u8]>,
    user: Option<&'a [u8]>,
    /// In seconds.
    least_age: i64,
    includes_caller: bool,
}

impl<'a> Filter<'a> {
    fn parse(args: Args<'a>, users: &Users) -> Result<Self> {
        let (mut filter, mut options) = (Self::default(), Options(args));
        while let Some(option) = options.next_keyword() {
            let value = options.value()?;
            match &*option {
                b"ID" => {
                    let id = value.at_least(1, "client-id should be greater than 0")?;
                    filter.id = Some(id as ClientId);
                }
                b"MAXAGE" => {
                    let complaint = Error::other("maxage is not an integer or out of range");
                    filter.least_age = value.integer().or(Err(complaint))?;
                    value.at_least(1, "maxage should be greater than 0")?;
                }
                b"TYPE" => filter.class = Some(Class::named(value)?),
                b"ADDR" => filter.remote = Some(value),
                b"LADDR" => filter.local = Some(value),
                b"USER" if users.get(value).is_some() => filter.user = Some(value),
                b"USER" => return Err(Error::other(format!("No such user '{}'", value.shown()))),
                b"SKIPME" if value.is("yes") || value.is("no") => {
                    filter.includes_caller = value.is("no");
                }
                _ => return Err(Error::Syntax),
            }
        }
        Ok(filter)
    }

    fn matches(&self, cx: &Context, client: &Client) -> bool {
        let ends = &client.endpoints;
        (self.includes_caller || client.id != cx.session.client.id)
            && self.id.is_none_or(|id| id == client.id)
            && self
                .class
                .is_none_or(|class| class == Class::of(client, &cx.instance.roles))
            && self.remote.is_none_or(|it| it == ends.remote.as_bytes())
            && self.local.is_none_or(|it| it == ends.local.as_bytes())
            && self
                .user
                .is_none_or(|it| it == client.profile.lock().user_name())
            && (cx.db.now() - client.connected_at).max(0) / 1000 >= self.least_age
    }
}

// It is exclusive, so that no victim is in the middle of a batch.
command!("client|kill", arity -3, CONNECTION,
    ADMIN | NOSCRIPT | ANYTIME | KEEPS_CACHING | EXCLUSIVE, keys [], kill,
    "(ip:port | [ID client-id] [TYPE (NORMAL | MASTER | REPLICA | PUBSUB)] [USER username] [ADDR ip:port] \
     [LADDR ip:port] [SKIPME (YES | NO)] [MAXAGE seconds])", "Closes connections.");

fn kill(cx: &mut Context, args: Args) -> Result {
    if let [_, _, address] = args {
        let filter = Filter {
            remote: Some(address),
            includes_caller: true,
            ..Filter::default()
        };
        if close_all(cx, &filter) == 0 {
            return Err(Error::other("No such client"));
        }
        cx.reply.ok();
    } else {
        let filter = Filter::parse(&args[2..], &cx.db.config().users)?;
        let closed = close_all(cx, &filter);
        cx.reply.integer(closed);
    }
    Ok(())
}

fn close_all(cx: &mut Context, filter: &Filter) -> usize {
    let mut victims = cx.db.engine.clients.all();
    victims.retain(|client| filter.matches(cx, client));
    victims.iter().for_each(|client| cx.disconnect(client));
    victims.len()
}
