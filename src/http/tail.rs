//! The page's live tail of commands. Each request is a poll, which keeps the tail open a while.

use std::time::Duration;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use hyper::StatusCode;
use serde_json::{Value, json};

use super::guard::Refusal;
use super::lists::label;
use super::words::words;
use crate::acl::User;
use crate::dispatch::may_tail;
use crate::engine::{Engine, TooManyTails};
use crate::insight::{Follower, KeyFilter, TailedCommand};

/// The server sets the pace, since a browser slows the timers of a tab in the background.
const POLL_INTERVAL: Duration = Duration::from_millis(300);
/// It is held against every key of every command.
const LONGEST_PATTERN: usize = 256;

pub const NO_MONITOR: &str = "This user may not run MONITOR.";
const BAD_QUERY: Refusal = (
    StatusCode::BAD_REQUEST,
    "The query is a number for the page, a colon, and the pattern in Base64.",
);
const LONG_PATTERN: Refusal = (
    StatusCode::BAD_REQUEST,
    "The pattern may have at most 256 bytes.",
);
const TOO_MANY: Refusal = (
    StatusCode::TOO_MANY_REQUESTS,
    "Too many pages are following commands. Pause or close one of them.",
);

pub async fn poll(engine: &Engine, user: &User, query: &str) -> Result<Value, Refusal> {
    let follower = follower(user, query).ok_or(BAD_QUERY)?;
    if follower.filter.typed().len() > LONGEST_PATTERN {
        return Err(LONG_PATTERN);
    }
    tokio::time::sleep(POLL_INTERVAL).await;
    let tail = engine.exclusively(|db, exclusive| {
        // The user may have changed since the request was admitted.
        if !may_tail(&follower, &db.config().users) {
            return Err((StatusCode::FORBIDDEN, NO_MONITOR));
        }
        (db.poll_tail(follower, exclusive)).map_err(|TooManyTails| TOO_MANY)
    });
    let tail = tail.await?;
    let commands = tail.iter().flat_map(|it| &it.commands);
    Ok(json!({
        "is_new": tail.is_none(),
        "commands": commands.filter_map(|it| describe(it)).collect::<Value>(),
        "dropped": tail.as_ref().map_or(0, |it| it.dropped),
    }))
}

fn follower(user: &User, query: &str) -> Option<Follower> {
    let (page, pattern) = query.split_once(':')?;
    Some(Follower {
        user: user.name.clone(),
        page: page.parse().ok()?,
        filter: KeyFilter::new(&BASE64_STANDARD.decode(pattern).ok()?),
    })
}

/// Only a command that has panicked has no outcome.
fn describe(command: &TailedCommand) -> Option<Value> {
    let outcome = command.outcome.get()?;
    Some(json!({
        "at": command.at,
        "db": command.db,
        "words": words(&outcome.request),
        "words_left_out": outcome.request.words_left_out,
        "address": command.client_address,
        "name": label(&command.client_name),
        "is_in_script": command.is_in_script,
        "nanos": outcome.duration.as_nanos() as u64,
        "hits": outcome.hits,
        "misses": outcome.misses,
        "is_waiting": outcome.is_waiting,
        "is_aborted": outcome.is_aborted,
        "error": outcome.error_code,
    }))
}
