//! Replication and modules, as a server answers that has none of them.

use crate::commands::prelude::*;
use crate::engine::Wait;

command!("role", arity 1, SERVER, FAST | NOSCRIPT | ANYTIME, keys [], role,
    "", "Says that this is a master without replicas.",
    categories: categories!(ADMIN | DANGEROUS));

fn role(cx: &mut Context, _: Args) -> Result {
    cx.reply.array(3);
    cx.reply.bulk("master");
    cx.reply.integer(0);
    cx.reply.array(0);
    Ok(())
}

command!("wait", arity 3, GENERIC, BLOCKING, keys [], wait,
    "numreplicas timeout", "Returns 0, after the timeout if it asks for any replica.",
    categories: categories!(CONNECTION), routing: &["all_shards", "agg_min"]);

fn wait(cx: &mut Context, args: Args) -> Result {
    wait_for_replicas(cx, args[1].integer()? > 0, args[2], |reply| {
        reply.integer(0)
    })
}

command!("waitaof", arity 4, GENERIC, BLOCKING, keys [], wait_for_log,
    "numlocal numreplicas timeout", "The same, for append-only files, of which there are none.",
    categories: categories!(CONNECTION), routing: &["all_shards", "agg_min"]);

fn wait_for_log(cx: &mut Context, args: Args) -> Result {
    let (local, replicas) = (args[1].integer_in(0..=1)?, args[2].count()?);
    args[3].timeout_in_millis()?;
    if local > 0 {
        return Err(Error::other(
            "WAITAOF cannot be used when numlocal is set but appendonly is disabled.",
        ));
    }
    wait_for_replicas(cx, replicas > 0, args[3], |reply| {
        reply.array(2);
        reply.integer(0);
        reply.integer(0);
    })
}

fn wait_for_replicas(
    cx: &mut Context,
    wants_any: bool,
    timeout: &[u8],
    answer: fn(&mut Reply),
) -> Result {
    let timeout = timeout.timeout_in_millis()?;
    if wants_any {
        cx.wait(Wait::idly(answer), timeout);
    } else {
        answer(cx.reply);
    }
    Ok(())
}

command!("replicaof", arity 3, SERVER, ADMIN | NOSCRIPT | NO_ASYNC_LOADING | STALE, keys [],
    replica_of,
    "(host port | NO ONE)", "Accepts only NO ONE: there is no replication.");
command!("slaveof", arity 3, SERVER, ADMIN | NOSCRIPT | NO_ASYNC_LOADING | STALE, keys [],
    replica_of,
    "(host port | NO ONE)", "The old name of REPLICAOF.");

fn replica_of(cx: &mut Context, args: Args) -> Result {
    if cx.db.config().cluster.is_enabled {
        return Err(Error::other("REPLICAOF not allowed in cluster mode."));
    }
    if !(args[1].is("no") && args[2].is("one")) {
        return Err(Error::other(
            "cachesrv has no replication, so it cannot be a replica",
        ));
    }
    cx.reply.ok();
    Ok(())
}

command!("module|list", arity 2, SERVER, ADMIN | NOSCRIPT | UNORDERED, keys [], modules,
    "", "Returns nothing: there are no modules.");

fn modules(cx: &mut Context, _: Args) -> Result {
    cx.reply.array(0);
    Ok(())
}
