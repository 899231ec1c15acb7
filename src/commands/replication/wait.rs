//! Waiting until replicas have a connection's writes.

use crate::commands::prelude::*;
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
    "numlocal numreplicas timeout", "The same, until the writes are on disk in append-only files.",
    categories: categories!(CONNECTION), routing: &["all_shards", "agg_min"]);

fn wait_for_log(cx: &mut Context, args: Args) -> Result {
    let (local, wanted) = (args[1].integer_in(0..=1)?, args[2].count()?);
    let timeout = args[3].timeout_in_millis()?;
    if cx.db.config().replication.is_replica() {
        return Err(Error::other(
            "WAITAOF cannot be used with replica instances. Please also note that writes to \
             replicas are just local and are not propagated.",
        ));
    } else if local > 0 {
        return Err(Error::other(
            "WAITAOF cannot be used when numlocal is set but appendonly is disabled.",
        ));
    }
    let (roles, offset) = (cx.instance.roles.clone(), cx.last_write());
    let is_over = roles.replicas().count_synced(offset) >= wanted;
    let answer = move |reply: &mut Reply| {
        reply.array(2);
        reply.integer(0);
        reply.integer(roles.replicas().count_synced(offset));
    };
    if is_over {
        answer(cx.reply);
    } else {
        cx.wait(Wait::idly(answer), timeout);
        cx.end_wait_when(move |replicas| replicas.count_synced(offset) >= wanted);
    }
    Ok(())
}
