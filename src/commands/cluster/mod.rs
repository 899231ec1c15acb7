//! A cluster of one node, which owns every slot from its start.

mod keys;
mod node;
mod setup;
mod slot_stats;
mod topology;

use super::prelude::*;

fn require_cluster(db: &Db) -> Result {
    let disabled = Error::other("This instance has cluster support disabled");
    db.config().cluster.is_enabled.then_some(()).ok_or(disabled)
}

/// For the commands that need more than database 0, which `cluster-databases` can give.
pub fn require_databases(db: &Db, name: &str) -> Result {
    match db.config().cluster.databases {
        1 => refuse_in_cluster(db, name),
        _ => Ok(()),
    }
}

pub fn refuse_in_cluster(db: &Db, name: &str) -> Result {
    match db.config().cluster.is_enabled {
        true => Err(Error::other(format!(
            "{name} is not allowed in cluster mode"
        ))),
        false => Ok(()),
    }
}

command!("readonly", arity 1, CLUSTER, FAST | ANYTIME, keys [], |cx, _| allow_replicas(cx, true),
    "", "Says that the client would read from a replica. The one node is a primary.",
    categories: categories!(CONNECTION));
command!("readwrite", arity 1, CLUSTER, FAST | ANYTIME, keys [], |cx, _| allow_replicas(cx, false),
    "", "Undoes READONLY.",
    categories: categories!(CONNECTION));

fn allow_replicas(cx: &mut Context, is_allowed: bool) -> Result {
    require_cluster(&cx.db)?;
    cx.session.client.profile.lock().reads_replicas = is_allowed;
    cx.reply.ok();
    Ok(())
}

command!("asking", arity 1, CLUSTER, FAST, keys [], agree,
    "", "Answers OK. No slot is ever being moved.",
    categories: categories!(CONNECTION));

fn agree(cx: &mut Context, _: Args) -> Result {
    require_cluster(&cx.db)?;
    cx.reply.ok();
    Ok(())
}
