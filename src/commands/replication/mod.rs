//! Roles, a replica's requests to its primary, waiting for replicas, and moving keys.

mod migrate;
mod sync;
mod wait;

use super::prelude::*;
use crate::config::Address;
use crate::dispatch::roles::LinkStage;

command!("role", arity 1, SERVER, FAST | NOSCRIPT | ANYTIME, keys [], role,
    "", "Says whether this is a primary or a replica, and how far replication has got.",
    categories: categories!(ADMIN | DANGEROUS));

fn role(cx: &mut Context, _: Args) -> Result {
    let (roles, reply) = (&cx.instance.roles, &mut *cx.reply);
    if let Some(upstream) = roles.upstream() {
        let status = upstream.status();
        let position = (status.position.as_ref()).filter(|_| status.stage == LinkStage::Up);
        reply.array(5);
        reply.bulk("slave");
        reply.bulk(&upstream.address.host);
        reply.integer(upstream.address.port);
        reply.bulk(match status.stage {
            LinkStage::Down => "connect",
            LinkStage::Connecting => "connecting",
            LinkStage::Syncing => "sync",
            LinkStage::Up => "connected",
        });
        reply.integer(position.map_or(-1, |it| it.offset));
        return Ok(());
    }
    let replicas = roles.replicas();
    reply.array(3);
    reply.bulk("master");
    reply.integer(replicas.history.offset_of(cx.db.engine.feed.end()));
    reply.array(replicas.online().count());
    for replica in replicas.online() {
        reply.array(3);
        reply.bulk(&replica.ip);
        reply.bulk_integer(replica.port);
        reply.bulk_integer(replica.acks.applied);
    }
    Ok(())
}

command!("replicaof", arity 3, SERVER, ADMIN | NOSCRIPT | NO_ASYNC_LOADING | STALE, keys [],
    exclusive replica_of,
    "(host port | NO ONE)", "Follows another server in place of its own data, or stops following.");
command!("slaveof", arity 3, SERVER, ADMIN | NOSCRIPT | NO_ASYNC_LOADING | STALE, keys [],
    exclusive replica_of,
    "(host port | NO ONE)", "The old name of REPLICAOF.");

fn replica_of(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    if cx.db.config().cluster.is_enabled {
        return Err(Error::other("REPLICAOF not allowed in cluster mode."));
    }
    let primary = match args[1].is("no") && args[2].is("one") {
        true => None,
        false => Some(Address::parse(args[1], args[2]).map_err(Error::other)?),
    };
    if primary == cx.db.config().replication.primary {
        cx.reply.status(match primary {
            Some(_) => "OK Already connected to specified master",
            None => "OK",
        });
        return Ok(());
    }
    let client = &cx.session.client.endpoints.remote;
    match &primary {
        Some(primary) => tracing::info!("Becoming a replica of {primary}, as {client} asked"),
        None => tracing::info!("Becoming a primary, as {client} asked"),
    }
    (cx.instance.roles).set_primary(primary, &mut cx.db, exclusive);
    cx.reply.ok();
    Ok(())
}
