//! Writing or reading fields and changing how long they live, in one command.

use super::deadlines::{field_deadline, listed_fields};
use super::{Fields, record_if_any};
use crate::commands::expiry::TimeForm;
use crate::commands::prelude::*;
use crate::keyspace::Expiry;
use crate::values::hash::Hash;

/// How the options of HSETEX and HGETEX differ.
struct Syntax {
    words_per_field: usize,
    has_conditions: bool,
    without_option: Expiry,
    /// The option that takes no time, and its meaning.
    timeless: (&'static str, Expiry),
}

const SET: Syntax = Syntax {
    words_per_field: 2,
    has_conditions: true,
    without_option: Expiry::Never,
    timeless: ("KEEPTTL", Expiry::Keep),
};
const GET: Syntax = Syntax {
    words_per_field: 1,
    has_conditions: false,
    without_option: Expiry::Keep,
    timeless: ("PERSIST", Expiry::Never),
};

struct Request<'a> {
    /// Whether all the fields must exist, or none.
    must_exist: Option<bool>,
    expiry: Expiry,
    /// The fields, with their values if they have any.
    words: Args<'a>,
}

impl Syntax {
    fn parse<'a>(&self, cx: &Context, args: Args<'a>) -> Result<Request<'a>> {
        let (mut must_exist, mut expiry, mut words) = (None, None, None);
        let (mut options, (timeless, timeless_expiry)) = (Options(&args[2..]), self.timeless);
        while let Ok(option) = options.value() {
            let form = TimeForm::of_option(&option.keyword());
            if option.is("fields") {
                refuse_second(&words, "FIELDS keyword specified multiple times")?;
                words = Some(self.take_fields(&mut options)?);
            } else if self.has_conditions && (option.is("fnx") || option.is("fxx")) {
                refuse_second(
                    &must_exist,
                    "Only one of FXX or FNX arguments can be specified",
                )?;
                must_exist = Some(option.is("fxx"));
            } else if form.is_none() && !option.is(timeless) {
                return Err(Error::other(format!(
                    "unknown argument: {}",
                    option.shown()
                )));
            } else if expiry.is_some() {
                return Err(Error::other(format!(
                    "Only one of EX, PX, EXAT, PXAT or {timeless} arguments can be specified"
                )));
            } else if let Some(form) = form {
                let time = options
                    .value()
                    .or(Err(Error::other("missing expire time")))?;
                expiry = Some(Expiry::At(field_deadline(cx, time, form)?));
            } else {
                expiry = Some(timeless_expiry);
            }
        }
        Ok(Request {
            must_exist,
            expiry: expiry.unwrap_or(self.without_option),
            words: words.ok_or(Error::other("missing FIELDS argument"))?,
        })
    }

    fn take_fields<'a>(&self, options: &mut Options<'a>) -> Result<Args<'a>> {
        const TOO_FEW: &str = "wrong number of arguments";
        let count = options.value().or(Err(Error::other(TOO_FEW)))?;
        let count = count.at_least(1, "invalid number of fields")?;
        let words = options
            .0
            .split_off(..count.saturating_mul(self.words_per_field));
        words.ok_or(Error::other(TOO_FEW))
    }
}

fn refuse_second<T>(first: &Option<T>, complaint: &'static str) -> Result {
    first.is_none().then_some(()).ok_or(Error::other(complaint))
}

command!("hsetex", arity -6, HASH, WRITE | DENYOOM | FAST, keys [at(1) UPDATE], hsetex,
    "key [FNX | FXX] [EX seconds | PX milliseconds | EXAT unix-time-seconds | \
     PXAT unix-time-milliseconds | KEEPTTL] FIELDS numfields (field value)...",
    "Sets fields of a hash, and their TTL.");

fn hsetex(cx: &mut Context, args: Args) -> Result {
    let (key, request) = (args[1], SET.parse(cx, args)?);
    let fields = Fields::from_iter(request.words.iter().step_by(2).copied());
    let hash = cx.db.peek_as::<Hash>(key)?;
    let exists = |field| hash.is_some_and(|hash| hash.get(field).is_some());
    if (request.must_exist).is_some_and(|must| fields.iter().any(|it| exists(it) != must)) {
        cx.reply.integer(0);
        return Ok(());
    }
    let has_passed = matches!(request.expiry, Expiry::At(time) if cx.db.has_passed(time));
    let (is_feeding, limit) = (cx.db.is_feeding(), cx.db.config().packing.hash);
    let mut hash = cx.db.edit_or_create::<Hash>(key)?;
    for [field, value] in request.words.as_chunks().0 {
        match request.expiry {
            _ if has_passed => _ = hash.remove(field),
            Expiry::Never => _ = hash.insert(field, value, limit),
            Expiry::Keep => _ = hash.insert_keeping_deadline(field, value, limit),
            Expiry::At(time) => {
                hash.insert_keeping_deadline(field, value, limit);
                hash.set_deadline(field, Some(time));
            }
        }
    }
    record_if_any(&mut hash, "hset", &fields);
    if let Expiry::At(_) = request.expiry {
        record_if_any(
            &mut hash,
            if has_passed { "hdel" } else { "hexpire" },
            &fields,
        );
    }
    let fed = fields.iter().take_while(|_| is_feeding);
    let deadlines = Vec::from_iter(fed.filter_map(|it| Some((*it, hash.deadline(it)?))));
    drop(hash);
    if has_passed {
        cx.db.feed_with(&[b"HDEL", key], &fields);
    } else {
        cx.db.feed_with(&[b"HSET", key], request.words);
    }
    for run in deadlines.chunk_by(|a, b| a.1 == b.1) {
        let fields = Fields::from_iter(run.iter().map(|it| it.0));
        cx.db.feed_field_deadline(key, &fields, run[0].1);
    }
    cx.reply.integer(1);
    Ok(())
}

command!("hgetex", arity -5, HASH, WRITE | FAST | MAY_MISS, keys [at(1) READ | UPDATE], hgetex,
    "key [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | \
     PERSIST] FIELDS numfields field...",
    "Returns the values of fields, and changes their TTL.");

fn hgetex(cx: &mut Context, args: Args) -> Result {
    cx.db.peek_as::<Hash>(args[1])?;
    let (key, Request { expiry, words, .. }) = (args[1], GET.parse(cx, args)?);
    match expiry {
        Expiry::Keep => _ = get_and_change(cx, key, words, "", |_, _| false)?,
        Expiry::At(time) if cx.db.has_passed(time) => get_and_delete(cx, key, words)?,
        Expiry::At(time) => {
            let changed = get_and_change(cx, key, words, "hexpire", |hash, field| {
                hash.set_deadline(field, Some(time));
                true
            })?;
            cx.db.feed_field_deadline(key, &changed, time);
        }
        Expiry::Never => {
            let changed = get_and_change(cx, key, words, "hpersist", |hash, field| {
                let old = hash.deadline(field);
                old.inspect(|_| hash.set_deadline(field, None)).is_some()
            })?;
            if !changed.is_empty() {
                let mut count = itoa::Buffer::new();
                let count = count.format(changed.len()).as_bytes();
                (cx.db).feed_with(&[b"HPERSIST", key, b"FIELDS", count], &changed);
            }
        }
    }
    Ok(())
}

command!("hgetdel", arity -5, HASH, WRITE | FAST | MAY_MISS, keys [at(1) READ | DELETE], hgetdel,
    "key FIELDS numfields field...", "Returns the values of fields, and deletes them.");

fn hgetdel(cx: &mut Context, args: Args) -> Result {
    cx.db.peek_as::<Hash>(args[1])?;
    get_and_delete(cx, args[1], listed_fields(args)?)
}

fn get_and_delete(cx: &mut Context, key: &[u8], fields: Args) -> Result {
    let removed = get_and_change(cx, key, fields, "hdel", Hash::remove)?;
    if !removed.is_empty() {
        cx.db.feed_with(&[b"HDEL", key], &removed);
    }
    Ok(())
}

/// Replies with each field's value before it offers the field to `change`. Returns those changed.
fn get_and_change<'a>(
    cx: &mut Context,
    key: &[u8],
    fields: Args<'a>,
    event: &'static str,
    change: impl Fn(&mut Hash, &[u8]) -> bool,
) -> Result<Fields<'a>> {
    let mut changed = Fields::new();
    cx.reply.array(fields.len());
    let is_hidden = cx.db.is_hidden(key);
    let hash = (!is_hidden).then(|| cx.db.edit::<Hash>(key)).transpose()?;
    let Some(mut hash) = hash.flatten() else {
        fields.iter().for_each(|_| cx.reply.null());
        return Ok(changed);
    };
    for field in fields {
        let value = hash.get(field);
        let exists = value.is_some();
        cx.reply.optional_bulk(value);
        if exists && change(&mut hash, field) {
            changed.push(field);
        }
    }
    record_if_any(&mut hash, event, &changed);
    Ok(changed)
}
