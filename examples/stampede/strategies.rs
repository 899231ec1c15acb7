//! One cached lookup, written in five ways.

use std::thread::sleep;
use std::time::Duration;

use redis::{Commands, Connection, RedisResult, cmd};

pub const KEY: &str = "product:1";
const LOCK: &str = "lock:product:1";
pub const TTL_SECONDS: u64 = 60;
pub const STALE_SECONDS: u64 = 10;
const POLL: Duration = Duration::from_millis(20);

/// What a request has at hand.
pub struct App<'a> {
    pub cache: Connection,
    pub load: &'a (dyn Fn() -> String + Sync),
    /// The app's clock, in seconds.
    pub now: u64,
}

/// Work that an app does in the background, after it has answered the request.
pub type Refresh = Box<dyn FnOnce(&mut App) -> RedisResult<()>>;
type Answer = RedisResult<(String, Option<Refresh>)>;

pub struct Strategy {
    pub name: &'static str,
    /// The server's `cache-rule` setting.
    pub rule: &'static str,
    pub read: fn(&mut App) -> Answer,
}

pub const UNPROTECTED: Strategy = Strategy {
    name: "unprotected",
    rule: "",
    read: plain,
};
pub const MUTEX: Strategy = Strategy {
    name: "mutex",
    rule: "",
    read: mutex,
};
pub const LOGICAL_EXPIRY: Strategy = Strategy {
    name: "logical expiry",
    rule: "",
    read: logical_expiry,
};
pub const RULE: Strategy = Strategy {
    name: "unprotected + one rule",
    rule: "product:* stale 10s coalesce 10s",
    read: plain,
};
pub const LEASES: Strategy = Strategy {
    name: "leases",
    rule: "",
    read: leases,
};

fn plain(app: &mut App) -> Answer {
    if let Some(value) = app.cache.get(KEY)? {
        return Ok((value, None));
    }
    let value = (app.load)();
    let () = app.cache.set_ex(KEY, &value, TTL_SECONDS)?;
    Ok((value, None))
}

fn leases(app: &mut App) -> Answer {
    let (state, value, token): (String, Option<String>, Option<String>) = cmd("CACHE.GET")
        .arg((KEY, "WAIT", 60_000, "STALE", STALE_SECONDS * 1000))
        .query(&mut app.cache)?;
    match (value, token) {
        (Some(value), None) => Ok((value, None)),
        (Some(value), Some(token)) => Ok((
            value,
            Some(Box::new(move |app| fill(app, &token).map(drop))),
        )),
        (None, Some(token)) => Ok((fill(app, &token)?, None)),
        (None, None) => Err(std::io::Error::other(state).into()),
    }
}

fn fill(app: &mut App, token: &str) -> RedisResult<String> {
    let value = (app.load)();
    cmd("CACHE.SET")
        .arg((KEY, &value, token, "EX", TTL_SECONDS))
        .exec(&mut app.cache)?;
    Ok(value)
}

fn mutex(app: &mut App) -> Answer {
    loop {
        if let Some(value) = app.cache.get(KEY)? {
            return Ok((value, None));
        }
        if try_lock(app)? {
            // Reading again catches a fill that came between the miss and the lock.
            let answer = plain(app)?;
            let () = app.cache.del(LOCK)?;
            return Ok(answer);
        }
        sleep(POLL);
    }
}

/// The key never expires. Its value starts with the time at which it should be reloaded.
fn logical_expiry(app: &mut App) -> Answer {
    loop {
        match read_dated(app)? {
            Some((due, value)) if due > app.now || !try_lock(app)? => return Ok((value, None)),
            Some((_, value)) => return Ok((value, Some(Box::new(reload_dated)))),
            None if try_lock(app)? => reload_dated(app)?,
            None => sleep(POLL),
        }
    }
}

fn read_dated(app: &mut App) -> RedisResult<Option<(u64, String)>> {
    let stored: Option<String> = app.cache.get(KEY)?;
    Ok(stored.and_then(|stored| {
        let (due, value) = stored.split_once(' ')?;
        Some((due.parse().ok()?, value.into()))
    }))
}

fn reload_dated(app: &mut App) -> RedisResult<()> {
    if read_dated(app)?.is_none_or(|(due, _)| due <= app.now) {
        let dated = format!("{} {}", app.now + TTL_SECONDS, (app.load)());
        let () = app.cache.set(KEY, dated)?;
    }
    app.cache.del(LOCK)
}

fn try_lock(app: &mut App) -> RedisResult<bool> {
    cmd("SET")
        .arg((LOCK, 1, "NX", "EX", 5))
        .query(&mut app.cache)
}
