//! Waiting until replicas, or the disk, have a connection's writes.

use crate::commands::prelude::*;
use crate::dispatch::roles::Replicas;
use crate::engine::Wait;

command!("wait", arity 3, GENERIC, BLOCKING, keys [], wait,
    "numreplicas timeout", "Waits until some replicas have this connection's writes, and counts them.",
    categories: categories!(CONNECTION), routing: &["all_shards", "agg_min"]);

fn wait(cx: &mut Context, args: Args) -> Result {
    if cx.db.config().replication.is_replica() {
        return Err(Error::other(
            "WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if \
             a replica is configured to be writable (which is not the default) writes to replicas \
             are just local and are not propagated.",
        ));
    }
    let wanted = usize::try_from(args[1].integer()?).unwrap_or(0);
    let timeout = args[2].timeout_in_millis()?;
    let (roles, offset) = (cx.instance.roles.clone(), cx.last_write());
    let count = move || roles.replicas().count_applied(offset);
    if count() >= wanted {
        cx.reply.integer(count());
        return Ok(());
    }
    cx.wait(Wait::idly(move |reply| reply.integer(count())), timeout);
    cx.end_wait_when(move |replicas| replicas.count_applied(offset) >= wanted);
    Ok(())
}

command!("waitaof", arity 4, GENERIC, BLOCKING, keys [], wait_for_log,
    "numlocal numreplicas timeout", "The same, until the writes are on disk in append-only logs.",
    categories: categories!(CONNECTION), routing: &["all_shards", "agg_min"]);

fn wait_for_log(cx: &mut Context, args: Args) -> Result {
    let (local, wanted) = (args[1].integer_in(0..=1)?, args[2].count()?);
    let timeout = args[3].timeout_in_millis()?;
    if cx.db.config().replication.is_replica() {
        return Err(Error::other(
            "WAITAOF cannot be used with replica instances. Please also note that writes to \
             replicas are just local and are not propagated.",
        ));
    } else if local > 0 && !cx.db.config().log.is_on {
        return Err(Error::other(
            "WAITAOF cannot be used when numlocal is set but appendonly is disabled.",
        ));
    }
    let (roles, offset) = (cx.instance.roles.clone(), cx.last_write());
    let (log, is_on) = (cx.instance.log.clone(), cx.db.config().log.is_on);
    let is_durable = move || is_on && log.is_durable(offset);
    let is_enough = {
        let is_durable = is_durable.clone();
        move |replicas: &Replicas| {
            (local == 0 || is_durable()) && replicas.count_synced(offset) >= wanted
        }
    };
    let is_over = is_enough(&roles.replicas());
    let answer = move |reply: &mut Reply| {
        reply.array(2);
        reply.integer(is_durable());
        reply.integer(roles.replicas().count_synced(offset));
    };
    if is_over {
        answer(cx.reply);
        return Ok(());
    }
    cx.wait(Wait::idly(answer), timeout);
    cx.end_wait_when(is_enough.clone());
    if local > 0 {
        let roles = cx.instance.roles.clone();
        cx.end_wait_after_sync(move || is_enough(&roles.replicas()));
    }
    Ok(())
}
