//! Client-side caching, as a connection asks for it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::switches::is_on;
use crate::clients::{ClientId, Route, Tracker};
use crate::commands::prelude::*;
use crate::dispatch::{Choice, Tracking};

/// Every write is compared with every prefix, and a new prefix with all the others.
const MAX_PREFIXES: usize = 1024;

#[derive(Default)]
struct Request<'a> {
    route: Route,
    is_broadcast: bool,
    opts_in: bool,
    opts_out: bool,
    prefixes: Vec<&'a [u8]>,
}

impl<'a> Request<'a> {
    fn parse(db: &Db, args: Args<'a>) -> Result<Self> {
        let (mut request, mut options) = (Self::default(), Options(args));
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"REDIRECT" => {
                    let id = options.value()?;
                    if request.route.redirect.is_some() {
                        return Err(Error::other(
                            "A client can only redirect to a single other client",
                        ));
                    }
                    let target = db.engine.clients.get(id.integer()? as ClientId);
                    let complaint =
                        Error::other("The client ID you want redirect to does not exist");
                    request.route.redirect = Some(target.ok_or(complaint)?);
                }
                b"PREFIX" => request.prefixes.push(options.value()?),
                b"BCAST" => request.is_broadcast = true,
                b"OPTIN" => request.opts_in = true,
                b"OPTOUT" => request.opts_out = true,
                b"NOLOOP" => request.route.skips_own_writes = true,
                _ => return Err(Error::Syntax),
            }
        }
        Ok(request)
    }

    fn check(&self, current: Option<&Tracking>) -> Result {
        let no_switching = |modes| {
            Err(Error::other(format!(
                "You can't switch {modes} before disabling tracking for this client, and then \
                 re-enabling it with a different mode."
            )))
        };
        if !self.is_broadcast && !self.prefixes.is_empty() {
            return Err(Error::other(
                "PREFIX option requires BCAST mode to be enabled",
            ));
        }
        if current.is_some_and(|it| it.tracker.is_broadcast != self.is_broadcast) {
            return no_switching("BCAST mode on/off");
        }
        if self.is_broadcast && (self.opts_in || self.opts_out) {
            return Err(Error::other(
                "OPTIN and OPTOUT are not compatible with BCAST",
            ));
        }
        if self.opts_in && self.opts_out {
            return Err(Error::other(
                "You can't specify both OPTIN mode and OPTOUT mode",
            ));
        }
        match (current.map(|it| it.choice), self.choice()) {
            (Some(Choice::OptIn), Choice::OptOut) | (Some(Choice::OptOut), Choice::OptIn) => {
                no_switching("OPTIN/OPTOUT mode")
            }
            _ => self.check_prefixes(current.map_or(&BTreeSet::new(), |it| &it.prefixes)),
        }
    }

    fn check_prefixes(&self, existing: &BTreeSet<Box<[u8]>>) -> Result {
        if existing.len() + self.prefixes.len() > MAX_PREFIXES {
            return Err(Error::other(format!(
                "A client can follow at most {MAX_PREFIXES} prefixes"
            )));
        }
        for (index, prefix) in self.prefixes.iter().enumerate() {
            let existing = existing.iter().map(|it| (&**it, "an existing"));
            let later = self.prefixes[index + 1..]
                .iter()
                .map(|it| (*it, "another provided"));
            let overlaps = |other: &[u8]| other.starts_with(prefix) || prefix.starts_with(other);
            if let Some((other, which)) = existing.chain(later).find(|it| overlaps(it.0)) {
                let (prefix, other) = (prefix.shown(), other.shown());
                return Err(Error::other(format!(
                    "Prefix '{prefix}' overlaps with {which} prefix '{other}'. Prefixes for a \
                     single client must not overlap."
                )));
            }
        }
        Ok(())
    }

    fn choice(&self) -> Choice {
        match (self.opts_in, self.opts_out) {
            (true, _) => Choice::OptIn,
            (_, true) => Choice::OptOut,
            _ => Choice::All,
        }
    }
}

command!("client|tracking", arity -3, CONNECTION, NOSCRIPT | ANYTIME | KEEPS_CACHING, keys [],
    tracking,
    "(ON | OFF) [REDIRECT client-id] [PREFIX prefix]... [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
    "Asks to be told when keys change that this connection has read, or that have a prefix.",
    exclusive_if: |args| args.iter().any(|arg| arg.is("bcast")));

fn tracking(cx: &mut Context, args: Args) -> Result {
    let request = Request::parse(&cx.db, &args[3..])?;
    if is_on(args[2])? {
        request.check(cx.session.modes.tracking.as_ref())?;
        start(cx, request);
    } else {
        cx.stop_tracking();
    }
    cx.reply.ok();
    Ok(())
}

fn start(cx: &mut Context, mut request: Request) {
    let tracking = cx.session.modes.tracking.get_or_insert_with(|| Tracking {
        tracker: Arc::new(Tracker::new(
            cx.session.client.clone(),
            request.is_broadcast,
        )),
        choice: Choice::All,
        is_reversed: false,
        prefixes: BTreeSet::new(),
    });
    tracking.choice = request.choice();
    tracking.is_reversed &= tracking.choice != Choice::All;
    *tracking.tracker.route.lock() = request.route;
    cx.db.start_tracking(&tracking.tracker);
    if request.is_broadcast && request.prefixes.is_empty() {
        request.prefixes.push(b"");
    }
    let tracker = tracking.tracker.clone();
    (tracking.prefixes).extend(request.prefixes.iter().map(|it| Box::from(*it)));
    for prefix in request.prefixes {
        let exclusive = cx.exclusive();
        cx.db.follow_prefix(&tracker, prefix, exclusive);
    }
    cx.review_modes();
}

command!("client|caching", arity 3, CONNECTION, NOSCRIPT | ANYTIME | KEEPS_CACHING, keys [],
    caching,
    "(YES | NO)", "Opts the next command in to tracking, or out of it.");

fn caching(cx: &mut Context, args: Args) -> Result {
    let tracking = cx.session.modes.tracking.as_mut().ok_or(Error::other(
        "CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or \
         OPTOUT mode enabled",
    ))?;
    let (needed, answer, mode) = match &*args[2].keyword() {
        b"YES" => (Choice::OptIn, "YES", "OPTIN"),
        b"NO" => (Choice::OptOut, "NO", "OPTOUT"),
        _ => return Err(Error::Syntax),
    };
    if tracking.choice != needed {
        return Err(Error::other(format!(
            "CLIENT CACHING {answer} is only valid when tracking is enabled in {mode} mode."
        )));
    }
    tracking.is_reversed = true;
    cx.reply.ok();
    Ok(())
}

command!("client|getredir", arity 2, CONNECTION, NOSCRIPT | ANYTIME | KEEPS_CACHING, keys [],
    get_redirect,
    "", "Returns who gets this connection's invalidations: 0 for itself, -1 without tracking.");

fn get_redirect(cx: &mut Context, _: Args) -> Result {
    match &cx.session.modes.tracking {
        Some(tracking) => cx
            .reply
            .integer(tracking.tracker.route.lock().redirect_id()),
        None => cx.reply.integer(-1),
    }
    Ok(())
}

command!("client|trackinginfo", arity 2, CONNECTION, NOSCRIPT | ANYTIME | KEEPS_CACHING, keys [],
    info,
    "", "Describes this connection's tracking.");

fn info(cx: &mut Context, args: Args) -> Result {
    let tracking = cx.session.modes.tracking.as_ref();
    let flags = tracking.map_or(vec!["off"], Tracking::flags);
    let prefixes = tracking.map(|it| it.prefixes.clone()).unwrap_or_default();
    cx.reply.map(3);
    cx.reply.field("flags").set(flags.len());
    flags.iter().for_each(|flag| cx.reply.bulk(flag));
    cx.reply.field("redirect");
    get_redirect(cx, args)?;
    cx.reply.field("prefixes").bulks(prefixes);
    Ok(())
}

impl Tracking {
    fn flags(&self) -> Vec<&'static str> {
        let route = self.tracker.route.lock();
        let flags = [
            ("on", true),
            ("bcast", self.tracker.is_broadcast),
            ("optin", self.choice == Choice::OptIn),
            (
                "caching-yes",
                self.choice == Choice::OptIn && self.is_reversed,
            ),
            ("optout", self.choice == Choice::OptOut),
            (
                "caching-no",
                self.choice == Choice::OptOut && self.is_reversed,
            ),
            ("noloop", route.skips_own_writes),
            ("broken_redirect", route.is_broken),
        ];
        flags.iter().filter(|it| it.1).map(|it| it.0).collect()
    }
}
