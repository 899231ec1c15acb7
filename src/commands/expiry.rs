//! Setting and reading TTLs.

use super::prelude::*;
use crate::clock::Millis;
use crate::keyspace::Entry;

/// How a time is written: its unit, and whether it counts from now or from the epoch.
#[derive(Clone, Copy, PartialEq)]
pub struct TimeForm {
    pub unit: Millis,
    pub is_relative: bool,
}

impl TimeForm {
    pub const SECONDS: Self = Self {
        unit: 1000,
        is_relative: true,
    };
    pub const MILLIS: Self = Self {
        unit: 1,
        is_relative: true,
    };
    pub const UNIX_SECONDS: Self = Self {
        unit: 1000,
        is_relative: false,
    };
    pub const UNIX_MILLIS: Self = Self {
        unit: 1,
        is_relative: false,
    };

    #[inline]
    pub fn of_option(keyword: &[u8]) -> Option<Self> {
        match keyword {
            b"EX" => Some(Self::SECONDS),
            b"PX" => Some(Self::MILLIS),
            b"EXAT" => Some(Self::UNIX_SECONDS),
            b"PXAT" => Some(Self::UNIX_MILLIS),
            _ => None,
        }
    }

    #[inline]
    pub fn deadline(self, cx: &Context, amount: i64) -> Result<Millis> {
        let origin = if self.is_relative { cx.db.now() } else { 0 };
        let deadline = amount
            .checked_mul(self.unit)
            .and_then(|millis| millis.checked_add(origin));
        deadline.ok_or(Error::ExpireTime(cx.command.name))
    }

    /// As SET and its relatives read a time: it must be above zero.
    #[inline]
    pub fn positive_deadline(self, cx: &Context, arg: &[u8]) -> Result<Millis> {
        match arg.integer()? {
            amount @ 1.. => self.deadline(cx, amount),
            _ => Err(Error::ExpireTime(cx.command.name)),
        }
    }

    /// Lets a rule for the key add jitter to a deadline that was written in this form.
    #[inline]
    pub fn with_jitter(self, cx: &Context, key: &[u8], deadline: Millis) -> Millis {
        if self.is_relative {
            cx.db.with_jitter(key, deadline)
        } else {
            deadline
        }
    }

    /// A deadline in this form, to the nearest unit.
    fn express(self, deadline: Millis, now: Millis) -> i64 {
        let millis = if self.is_relative {
            (deadline - now).max(0)
        } else {
            deadline
        };
        millis / self.unit + i64::from(millis % self.unit * 2 >= self.unit)
    }
}

/// An EX, PX, EXAT or PXAT option. It may be repeated, but not mixed with another.
#[derive(Default)]
pub struct TtlOption<'a>(Option<(TimeForm, &'a [u8])>);

impl<'a> TtlOption<'a> {
    /// Takes `option` and its value, or fails if it is none of the four.
    #[inline]
    pub fn read(&mut self, option: &[u8], options: &mut Options<'a>) -> Result {
        let form = TimeForm::of_option(option).ok_or(Error::Syntax)?;
        let earlier = self.0.replace((form, options.value()?));
        earlier
            .is_none_or(|(earlier, _)| earlier == form)
            .then_some(())
            .ok_or(Error::Syntax)
    }

    #[inline]
    pub fn is_given(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub fn deadline(&self, cx: &Context) -> Result<Option<Millis>> {
        self.0
            .map(|(form, amount)| form.positive_deadline(cx, amount))
            .transpose()
    }

    /// The deadline for a whole key, with the jitter of its rule.
    #[inline]
    pub fn deadline_of(&self, cx: &Context, key: &[u8]) -> Result<Option<Millis>> {
        let both = self.0.zip(self.deadline(cx)?);
        Ok(both.map(|((form, _), deadline)| form.with_jitter(cx, key, deadline)))
    }
}

/// The NX, XX, GT and LT options.
#[derive(Default)]
struct Conditions {
    without_ttl: bool,
    with_ttl: bool,
    later: bool,
    sooner: bool,
}

impl Conditions {
    fn parse(args: Args) -> Result<Self> {
        let mut only = Self::default();
        for arg in args {
            match &*arg.keyword() {
                b"NX" => only.without_ttl = true,
                b"XX" => only.with_ttl = true,
                b"GT" => only.later = true,
                b"LT" => only.sooner = true,
                _ => return Err(Error::other(format!("Unsupported option {}", arg.shown()))),
            }
        }
        if only.without_ttl && (only.with_ttl || only.later || only.sooner) {
            Err(Error::other(
                "NX and XX, GT or LT options at the same time are not compatible",
            ))
        } else if only.later && only.sooner {
            Err(Error::other(
                "GT and LT options at the same time are not compatible",
            ))
        } else {
            Ok(only)
        }
    }

    /// No TTL counts as an endless one.
    fn allow(&self, old: Option<Millis>, new: Millis) -> bool {
        match old {
            None => !self.with_ttl && !self.later,
            Some(old) => {
                !self.without_ttl && (!self.later || new > old) && (!self.sooner || new < old)
            }
        }
    }
}

command!("expire", arity -3, GENERIC, WRITE | FAST, keys [at(1) UPDATE],
    |cx, args| expire(cx, args, TimeForm::SECONDS),
    "key seconds [NX | XX | GT | LT]", "Sets a key's TTL in seconds.");
command!("pexpire", arity -3, GENERIC, WRITE | FAST, keys [at(1) UPDATE],
    |cx, args| expire(cx, args, TimeForm::MILLIS),
    "key milliseconds [NX | XX | GT | LT]", "Sets a key's TTL in milliseconds.");
command!("expireat", arity -3, GENERIC, WRITE | FAST, keys [at(1) UPDATE],
    |cx, args| expire(cx, args, TimeForm::UNIX_SECONDS),
    "key unix-time-seconds [NX | XX | GT | LT]", "Sets when a key expires, in Unix seconds.");
command!("pexpireat", arity -3, GENERIC, WRITE | FAST, keys [at(1) UPDATE],
    |cx, args| expire(cx, args, TimeForm::UNIX_MILLIS),
    "key unix-time-milliseconds [NX | XX | GT | LT]",
    "Sets when a key expires, in Unix milliseconds.");

fn expire(cx: &mut Context, args: Args, form: TimeForm) -> Result {
    let (key, conditions) = (args[1], Conditions::parse(&args[3..])?);
    let deadline = form.with_jitter(cx, key, form.deadline(cx, args[2].integer()?)?);
    let applies = cx
        .db
        .peek(key)
        .is_some_and(|entry| conditions.allow(entry.deadline(), deadline));
    if applies {
        cx.db.set_deadline(key, Some(deadline));
        cx.db.feed_deadline(key, Some(deadline));
    }
    cx.reply.integer(applies);
    Ok(())
}

command!("persist", arity 2, GENERIC, WRITE | FAST, keys [at(1) UPDATE], persist,
    "key", "Removes a key's TTL.");

fn persist(cx: &mut Context, args: Args) -> Result {
    let has_ttl = cx.db.peek(args[1]).and_then(Entry::deadline).is_some();
    if has_ttl {
        cx.db.set_deadline(args[1], None);
    }
    cx.reply.integer(has_ttl);
    Ok(())
}

command!("ttl", arity 2, GENERIC, READONLY | FAST | RANDOM, keys [at(1) READ],
    |cx, args| ttl(cx, args[1], TimeForm::SECONDS),
    "key", "Returns the seconds that a key has left; -1 without a TTL, -2 without the key.");
command!("pttl", arity 2, GENERIC, READONLY | FAST | RANDOM, keys [at(1) READ],
    |cx, args| ttl(cx, args[1], TimeForm::MILLIS),
    "key", "Returns the milliseconds that a key has left.");
command!("expiretime", arity 2, GENERIC, READONLY | FAST, keys [at(1) READ],
    |cx, args| ttl(cx, args[1], TimeForm::UNIX_SECONDS),
    "key", "Returns when a key expires, in Unix seconds.");
command!("pexpiretime", arity 2, GENERIC, READONLY | FAST, keys [at(1) READ],
    |cx, args| ttl(cx, args[1], TimeForm::UNIX_MILLIS),
    "key", "Returns when a key expires, in Unix milliseconds.");

fn ttl(cx: &mut Context, key: &[u8], form: TimeForm) -> Result {
    let now = cx.db.now();
    cx.reply
        .integer(match cx.db.inspect(key).map(Entry::deadline) {
            None => -2,
            Some(None) => -1,
            Some(Some(deadline)) => form.express(deadline, now),
        });
    Ok(())
}
