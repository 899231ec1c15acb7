//! Listing connections, and closing them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::clients::{Client, ClientId, DEFAULT_USER};
use crate::commands::prelude::*;

/// What TYPE selects.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Normal,
    Subscriber,
    /// Either end of a replication link, of which there are none.
    Replication,
}

impl Class {
    fn named(name: &[u8]) -> Result<Self> {
        match &*name.keyword() {
            b"NORMAL" => Ok(Self::Normal),
            b"PUBSUB" => Ok(Self::Subscriber),
            b"MASTER" | b"REPLICA" | b"SLAVE" => Ok(Self::Replication),
            _ => Err(Error::other(format!(
                "Unknown client type '{}'",
                name.shown()
            ))),
        }
    }

    fn of(client: &Client) -> Self {
        if client.profile.lock().is_subscribed() {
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
    "[TYPE (NORMAL | PUBSUB) | ID client-id...]", "Describes connections, one on each line.");

fn list(cx: &mut Context, args: Args) -> Result {
    let registry = &cx.db.engine.clients;
    let clients = match &args[2..] {
        [] => registry.all(),
        [option, name] if option.is("type") => {
            let class = Class::named(name)?;
            let mut clients = registry.all();
            clients.retain(|client| Class::of(client) == class);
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
            lines += &describe(cx, client);
        }
    }
    cx.reply.verbatim(lines);
}

/// Has every field of Redis's line, since client libraries parse it by name. Those for buffers
/// that we do not have are zero.
fn describe(Context { db, instance, .. }: &Context, client: &Client) -> String {
    let (profile, ends) = (client.profile.lock().clone(), &client.endpoints);
    let tracker = db.engine.tracking.tracker(client.id);
    let route = tracker.as_ref().map(|it| it.route.lock().clone());
    let flags = [
        ('O', instance.monitors.contains(client.id)),
        ('P', profile.is_subscribed()),
        ('x', profile.queued.is_some()),
        ('b', db.engine.blocked.contains(client.id)),
        ('t', tracker.is_some()),
        ('R', route.as_ref().is_some_and(|it| it.is_broken)),
        ('B', tracker.is_some_and(|it| it.is_broadcast)),
        ('U', ends.is_unix),
        ('r', profile.reads_replicas),
        ('e', client.account.no_evict.load(Relaxed)),
        ('T', profile.no_touch),
    ];
    let flags: String = flags.iter().filter(|it| it.1).map(|it| it.0).collect();
    let seconds_since = |then: i64| (db.now() - then).max(0) / 1000;
    let [channels, patterns, shard_channels] = profile.subscriptions;
    let output = client.output_bytes();
    format!(
        "id={id} addr={remote} laddr={local} fd={descriptor} name={name} age={age} idle={idle} \
         flags={flags} db={selected} sub={channels} psub={patterns} ssub={shard_channels} \
         multi={queued} watch={watched} qbuf={input} qbuf-free=0 argv-mem=0 \
         multi-mem={queued_bytes} rbs=0 rbp=0 obl=0 oll=0 omem={output} tot-mem={memory} \
         events={events} cmd={command} user={DEFAULT_USER} redir={redirect} resp={protocol} \
         lib-name={library} lib-ver={library_version}\n",
        id = client.id,
        remote = ends.remote,
        local = ends.local,
        descriptor = ends.descriptor,
        name = profile.name,
        age = seconds_since(client.connected_at),
        idle = seconds_since(profile.last_active),
        flags = if flags.is_empty() { "N" } else { &flags },
        selected = profile.db,
        queued = profile.queued.map_or(-1, |count| count as i64),
        watched = profile.watched,
        input = client.input_bytes(),
        queued_bytes = profile.queued_bytes,
        memory = client.memory(),
        events = if output > 0 { "rw" } else { "r" },
        command = profile.last_command.unwrap_or("NULL"),
        redirect = route.map_or(-1, |it| it.redirect_id() as i64),
        protocol = client.mailbox.protocol() as u8,
        library = profile.library,
        library_version = profile.library_version,
    )
}

/// Which connections CLIENT KILL closes: those that meet every condition.
#[derive(Default)]
struct Filter<'a> {
    id: Option<ClientId>,
    class: Option<Class>,
    remote: Option<&'a [u8]>,
    local: Option<&'a [u8]>,
    /// In seconds.
    least_age: i64,
    includes_caller: bool,
}

impl<'a> Filter<'a> {
    fn parse(args: Args<'a>) -> Result<Self> {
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
                b"USER" if value == DEFAULT_USER.as_bytes() => {}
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
            && self.class.is_none_or(|class| class == Class::of(client))
            && self.remote.is_none_or(|it| it == ends.remote.as_bytes())
            && self.local.is_none_or(|it| it == ends.local.as_bytes())
            && (cx.db.now() - client.connected_at).max(0) / 1000 >= self.least_age
    }
}

// It is exclusive, so that no victim is in the middle of a batch.
command!("client|kill", arity -3, CONNECTION,
    ADMIN | NOSCRIPT | ANYTIME | KEEPS_CACHING | EXCLUSIVE, keys [], kill,
    "(ip:port | [ID client-id] [TYPE (NORMAL | PUBSUB)] [USER username] [ADDR ip:port] \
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
        let closed = close_all(cx, &Filter::parse(&args[2..])?);
        cx.reply.integer(closed);
    }
    Ok(())
}

fn close_all(cx: &mut Context, filter: &Filter) -> usize {
    let engine = cx.db.engine;
    let mut victims = engine.clients.all();
    victims.retain(|client| filter.matches(cx, client));
    for client in &victims {
        if client.id == cx.session.client.id {
            cx.session.is_closing = true;
        } else {
            client.mailbox.close();
            engine.blocked.interrupt(client.id, None);
            engine.clients.remove(client.id);
        }
    }
    victims.len()
}
