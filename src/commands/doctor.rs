//! CACHE.DOCTOR: a checkup, in steps so short that no other client notices.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::prelude::*;
use crate::acl::User;
use crate::dispatch::Command;
use crate::engine::Checkup;

const STEP: Duration = Duration::from_micros(500);

command!("cache.doctor|start", arity 2, SERVER, ADMIN | NOSCRIPT | NO_MULTI, keys [],
    exclusive start,
    "", "Starts a checkup of the cache on this connection.");

fn start(cx: &mut Context, _: Args, exclusive: Exclusive) -> Result {
    let viewer = cx.session.login.user.clone();
    cx.session.checkup = Some(Box::new(start_checkup(&mut cx.db, viewer, exclusive)));
    cx.reply.ok();
    Ok(())
}

pub fn start_checkup(db: &mut Db, viewer: Arc<User>, exclusive: Exclusive) -> Checkup {
    let may_see_rules = Command::is_open_to(&viewer, &[b"cache.rule", b"stats"]);
    Checkup::start(db, viewer, may_see_rules, exclusive)
}

command!("cache.doctor|step", arity 2, SERVER, ADMIN | NOSCRIPT | NO_MULTI, keys [], step,
    "", "Looks at more keys, and returns null, or the report as JSON once it has seen them all.");

fn step(cx: &mut Context, _: Args) -> Result {
    let unstarted = Error::other("no checkup is under way. Try CACHE.DOCTOR START");
    let mut checkup = cx.session.checkup.take().ok_or(unstarted)?;
    let started = Instant::now();
    while checkup.step(&cx.db) {
        if started.elapsed() > STEP {
            cx.session.checkup = Some(checkup);
            cx.reply.null();
            return Ok(());
        }
    }
    let report = serde_json::to_vec(&checkup.evidence.report());
    cx.reply.bulk(report.expect("a report is text and numbers"));
    Ok(())
}
