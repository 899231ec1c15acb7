//! What a replica says to its primary. `replication/` takes over once it has asked to sync.

use crate::commands::prelude::*;
use crate::config::host_name;
use crate::dispatch::Replies;
use crate::dispatch::roles::{Acks, Handshake, SyncRequest};

command!("sync", arity 1, SERVER, ADMIN | NOSCRIPT | NO_ASYNC_LOADING | NO_MULTI | NO_FAULT,
    keys [], |cx, _| become_replica(cx, SyncRequest::Plain),
    "", "Sends a snapshot, and then every change.");

command!("psync", arity -3, SERVER, ADMIN | NOSCRIPT | NO_ASYNC_LOADING | NO_MULTI | NO_FAULT,
    keys [], psync,
    "replicationid offset", "Sends every change from an offset on, or else does as SYNC.");

fn psync(cx: &mut Context, args: Args) -> Result {
    if args.get(3).is_some_and(|it| it.is("failover")) {
        return Err(Error::other("PSYNC FAILOVER is not supported"));
    }
    let (id, offset) = (args[1].into(), args[2].integer()?.saturating_sub(1));
    become_replica(cx, SyncRequest::From { id, offset })
}

fn become_replica(cx: &mut Context, request: SyncRequest) -> Result {
    let (roles, session) = (&cx.instance.roles, &mut *cx.session);
    if roles.upstream().is_some_and(|it| !it.is_up()) {
        let complaint = "NOMASTERLINK Can't SYNC while not connected with my master";
        return Err(Error::coded(complaint));
    }
    let mut replicas = roles.replicas();
    if replicas.get(session.client.id).is_none() {
        let handshake = session.handshake.get_or_insert_default();
        handshake.request = Some(request);
        replicas.add(&session.client, handshake);
        // A reply would land in the middle of the stream.
        (session.modes.is_replica, session.modes.replies) = (true, Replies::Off);
        cx.review_modes();
    }
    Ok(())
}

command!("replconf", arity -1, SERVER, ADMIN | NOSCRIPT | ANYTIME | ALLOW_BUSY | NO_FAULT,
    keys [], replconf,
    "[(option value)...]", "Carries what a replica and its primary tell each other.");

fn replconf(cx: &mut Context, args: Args) -> Result {
    let (pairs, []) = args[1..].as_chunks() else {
        return Err(Error::Syntax);
    };
    for (index, [option, value]) in pairs.iter().enumerate() {
        if option.is("ack") {
            acknowledge(cx, value, pairs.get(index + 1));
            return Ok(());
        } else if option.is("getack") {
            if let Some(upstream) = cx.instance.roles.upstream() {
                upstream.status().owes_ack = true;
            }
            return Ok(());
        }
        note_option(cx.session.handshake.get_or_insert_default(), option, value)?;
    }
    cx.reply.ok();
    Ok(())
}

fn acknowledge(cx: &mut Context, applied: &[u8], next: Option<&[&[u8]; 2]>) {
    let Ok(applied) = applied.integer() else {
        return;
    };
    let synced = next.filter(|[option, _]| option.is("fack"));
    let synced = synced.and_then(|[_, offset]| offset.integer().ok());
    let (client, acks) = (cx.session.client.id, Acks { applied, synced });
    let satisfied = cx.instance.roles.replicas().acknowledge(client, acks);
    cx.db.engine.blocked.end_all(&satisfied);
}

fn note_option(handshake: &mut Handshake, option: &[u8], value: &[u8]) -> Result {
    match &*option.to_ascii_lowercase() {
        b"listening-port" => handshake.port = value.integer_in(0..=65535)? as u16,
        b"ip-address" => {
            let complaint = Error::other("REPLCONF ip-address is no address or host name");
            handshake.ip = Some(host_name(value).ok_or(complaint)?);
        }
        b"capa" => {
            handshake.takes_mark |= value.is("eof");
            handshake.takes_new_id |= value.is("psync2");
        }
        b"rdb-only" => handshake.wants_snapshot_only = value.integer_in(0..=1)? == 1,
        b"rdb-filter-only" if value.is_empty() || value.is("functions") => {
            (handshake.leaves_out_keys, handshake.leaves_out_functions) = (true, value.is_empty());
        }
        b"rdb-filter-only" => {
            let complaint = format!("Unsupported rdb-filter-only option: {}", value.shown());
            return Err(Error::other(complaint));
        }
        b"version" => handshake.is_valkey = true,
        // These only allow a primary to do less.
        b"rdb-no-compress" | b"rdb-no-checksum" => {}
        _ => {
            let complaint = format!("Unrecognized REPLCONF option: {}", option.shown());
            return Err(Error::other(complaint));
        }
    }
    Ok(())
}
