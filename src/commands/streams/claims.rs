//! Taking over the pending entries of a consumer that has stalled.

use super::{
    Visit, VisitedGroup, ids, no_key_or_group, read_group, reply_each, reply_entry, reply_id,
};
use crate::clock::Millis;
use crate::commands::prelude::*;
use crate::values::stream::{Entry, Group, Log, StreamId};

/// The terms on which a consumer claims entries.
struct Claim<'a> {
    visit: Visit<'a>,
    min_idle: Millis,
    delivered_at: Millis,
    /// Replaces the count of deliveries.
    deliveries: Option<u64>,
    /// Whether to claim even an entry that is not pending.
    is_forced: bool,
    /// Whether to reply with IDs alone, which does not count as a delivery.
    just_ids: bool,
}

enum Outcome<'a> {
    Claimed(Entry<'a>),
    /// It is no longer in the stream, and so no longer pending.
    Deleted,
    Passed,
}

impl<'a> Claim<'a> {
    fn new(args: Args<'a>, now: Millis, command: &str) -> Result<Self> {
        let min_idle = integer(args[4], "min-idle-time", command)?;
        let visit = Visit {
            group: args[2],
            consumer: args[3],
            now,
        };
        Ok(Self {
            visit,
            min_idle,
            delivered_at: now,
            deliveries: None,
            is_forced: false,
            just_ids: false,
        })
    }

    /// Reads XCLAIM's options, and returns the LASTID.
    fn read_options(&mut self, args: Args) -> Result<StreamId> {
        let (mut last_id, mut options, now) = (StreamId::MIN, Options(args), self.visit.now);
        let past_or_now = |time| if (0..now).contains(&time) { time } else { now };
        while let Ok(option) = options.value() {
            let has_value = !options.0.is_empty();
            let mut number = |name| integer(options.value()?, name, "XCLAIM");
            match &*option.keyword() {
                b"FORCE" => self.is_forced = true,
                b"JUSTID" => self.just_ids = true,
                b"IDLE" if has_value => {
                    self.delivered_at = past_or_now(now.saturating_sub(number("IDLE option")?))
                }
                b"TIME" if has_value => self.delivered_at = past_or_now(number("TIME option")?),
                b"RETRYCOUNT" if has_value => {
                    self.deliveries = number("RETRYCOUNT option")?.try_into().ok()
                }
                b"LASTID" if has_value => last_id = ids::exact(options.value()?)?,
                _ => {
                    return Err(Error::other(format!(
                        "Unrecognized XCLAIM option '{}'",
                        option.shown()
                    )));
                }
            }
        }
        Ok(last_id)
    }

    fn attempt<'l>(&self, group: &mut VisitedGroup, log: &'l Log, id: StreamId) -> Outcome<'l> {
        let Some(entry) = log.get(id) else {
            group.acknowledge(id);
            return Outcome::Deleted;
        };
        let so_far = match group.pending().get(&id) {
            Some(pending) if pending.is_claimable(self.visit.now, self.min_idle) => {
                pending.deliveries
            }
            None if self.is_forced => 1,
            _ => return Outcome::Passed,
        };
        let deliveries = self
            .deliveries
            .unwrap_or(so_far.saturating_add((!self.just_ids).into()));
        self.visit.take(group, id, self.delivered_at, deliveries);
        Outcome::Claimed(entry)
    }

    fn reply<'l>(&self, reply: &mut Reply, claimed: impl Iterator<Item = Entry<'l>>) {
        reply_each(reply, claimed, |reply, entry| match self.just_ids {
            true => reply_id(reply, entry.id),
            false => reply_entry(reply, entry),
        });
    }
}

fn integer(arg: &[u8], name: &str, command: &str) -> Result<i64> {
    arg.integer()
        .map_err(|_| Error::other(format!("Invalid {name} argument for {command}")))
}

fn require_group(db: &mut Db, args: Args) -> Result {
    read_group(db, args[1], args[2])?
        .map(drop)
        .ok_or_else(|| no_key_or_group(args[1], args[2]))
}

command!("xclaim", arity -6, STREAM, WRITE | FAST | RANDOM, keys [at(1) UPDATE], xclaim,
    "key group consumer min-idle-time id... [IDLE milliseconds] [TIME unix-milliseconds] \
     [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID id]",
    "Gives a consumer pending entries that have been idle for long enough.");

fn xclaim(cx: &mut Context, args: Args) -> Result {
    require_group(&mut cx.db, args)?;
    let mut claim = Claim::new(args, cx.db.now(), "XCLAIM")?;
    let ids = Vec::from_iter(args[5..].iter().map_while(|arg| ids::exact(arg).ok()));
    let last_id = claim.read_options(&args[5 + ids.len()..])?;
    claim.visit.run(&mut cx.db, args[1], |group, log| {
        group.last_delivered = group.last_delivered.max(last_id);
        let claimed = ids
            .into_iter()
            .filter_map(|id| match claim.attempt(group, log, id) {
                Outcome::Claimed(entry) => Some(entry),
                Outcome::Deleted | Outcome::Passed => None,
            });
        claim.reply(cx.reply, claimed);
    })
}

command!("xautoclaim", arity -6, STREAM, WRITE | FAST | RANDOM, keys [at(1) DELETE], xautoclaim,
    "key group consumer min-idle-time start [COUNT count] [JUSTID]",
    "Scans a group's pending entries, and claims those that have been idle for long enough.");

fn xautoclaim(cx: &mut Context, args: Args) -> Result {
    const ATTEMPTS_PER_ENTRY: usize = 10;
    const LARGEST_COUNT: i64 = i64::MAX / 16;
    // The lookup counts in any case, but bad arguments are reported first.
    let group_exists = require_group(&mut cx.db, args);
    let mut claim = Claim::new(args, cx.db.now(), "XAUTOCLAIM")?;
    let start = ids::range_start(args[5])?;
    let (mut count, mut options) = (100, Options(&args[6..]));
    while let Some(option) = options.next_keyword() {
        match &*option {
            b"COUNT" => {
                let given = options.value()?.integer_in(1..=LARGEST_COUNT);
                count = given.or(Err(Error::other("COUNT must be > 0")))? as usize;
            }
            b"JUSTID" => claim.just_ids = true,
            _ => return Err(Error::Syntax),
        }
    }
    group_exists?;

    claim.visit.run(&mut cx.db, args[1], |group, log| {
        let pending_from =
            |group: &Group, id| group.pending().range(id..).next().map(|(id, _)| *id);
        let (mut claimed, mut deleted, mut cursor) =
            (Vec::new(), Vec::new(), pending_from(group, start));
        for _ in 0..count * ATTEMPTS_PER_ENTRY {
            let Some(id) = cursor.filter(|_| claimed.len() + deleted.len() < count) else {
                break;
            };
            match claim.attempt(group, log, id) {
                Outcome::Claimed(entry) => claimed.push(entry),
                Outcome::Deleted => deleted.push(id),
                Outcome::Passed => {}
            }
            cursor = id.next().and_then(|next| pending_from(group, next));
        }
        cx.reply.array(3);
        reply_id(cx.reply, cursor.unwrap_or(StreamId::MIN));
        claim.reply(cx.reply, claimed.into_iter());
        reply_each(cx.reply, deleted.into_iter(), reply_id);
    })
}
