//! Telling a message that a producer sends again from a new one.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use xxhash_rust::xxh3::Xxh3Default;

use super::ids;
use crate::clock::Millis;
use crate::commands::prelude::*;
use crate::keyspace::{Edit, Effect};
use crate::values::stream::{Producers, Retention, Stream, StreamId};

const PRODUCERS_CHANGED: Event = Event::silent(Effect::Annotated);

pub fn configured_retention(db: &Db) -> Retention {
    Retention {
        seconds: db.config().stream_idmp_duration,
        ids: db.config().stream_idmp_maxsize,
    }
}

/// XADD's IDMP or IDMPAUTO option.
#[derive(Default)]
pub struct Sender<'a> {
    producer: Option<&'a [u8]>,
    /// Without one, the fields stand for the message.
    message: Option<&'a [u8]>,
}

impl<'a> Sender<'a> {
    /// Reads the next option if it is one of the two, and returns whether it was.
    pub fn read_option(&mut self, options: &mut Options<'a>) -> Result<bool> {
        let (name, producer, message, rest) = match options.0 {
            [option, producer, rest @ ..] if option.is("idmpauto") => {
                ("IDMPAUTO", *producer, None, rest)
            }
            [option, producer, message, rest @ ..] if option.is("idmp") => {
                ("IDMP", *producer, Some(*message), rest)
            }
            _ => return Ok(false),
        };
        let complaint = if self.is_given() {
            "IDMP/IDMPAUTO specified multiple times".into()
        } else if producer.is_empty() {
            format!("{name} requires a non-empty producer ID")
        } else if message.is_some_and(<[u8]>::is_empty) {
            format!("{name} requires a non-empty idempotent ID")
        } else {
            (self.producer, self.message, options.0) = (Some(producer), message, rest);
            return Ok(true);
        };
        Err(Error::other(format!("syntax error, {complaint}")))
    }

    pub fn is_given(&self) -> bool {
        self.producer.is_some()
    }

    pub fn message(&self, db: &Db, fields: &[[&[u8]; 2]]) -> Option<Message<'a>> {
        Some(Message {
            producer: self.producer?,
            id: (self.message).map_or_else(|| fingerprint(fields).to_vec().into(), Cow::from),
            retention: configured_retention(db),
            now: db.now(),
        })
    }
}

/// The same for the same fields in any order.
fn fingerprint(fields: &[[&[u8]; 2]]) -> [u8; 16] {
    let hashes = fields.iter().map(|[name, value]| {
        let mut hasher = Xxh3Default::new();
        hasher.update(&(name.len() as u64).to_le_bytes());
        hasher.update(name);
        hasher.update(value);
        hasher.digest128()
    });
    hashes.fold(0, u128::wrapping_add).to_le_bytes()
}

pub struct Message<'a> {
    pub producer: &'a [u8],
    pub id: Cow<'a, [u8]>,
    /// For a stream that has none of its own yet.
    retention: Retention,
    now: Millis,
}

impl Message<'_> {
    /// The entry that it has added before.
    pub fn entry_in(&self, stream: &Stream) -> Option<StreamId> {
        stream.producers()?.find(self.producer, &self.id, self.now)
    }

    pub fn count_duplicate(&self, stream: &mut Edit<Stream>) {
        let producers = stream.producers_mut(self.retention);
        producers.duplicates = producers.duplicates.saturating_add(1);
        stream.record(PRODUCERS_CHANGED);
    }

    pub fn remember(&self, stream: &mut Stream, entry: StreamId) {
        let producers = stream.producers_mut(self.retention);
        producers.forget_some_old(self.now);
        producers.remember(self.producer, &self.id, entry);
        producers.added = producers.added.saturating_add(1);
    }
}

command!("xcfgset", arity -2, STREAM, WRITE | FAST, keys [at(1) UPDATE], xcfgset,
    "key [IDMP-DURATION seconds] [IDMP-MAXSIZE count]",
    "Sets how long a stream remembers idempotent IDs, and how many. A change forgets them all.");

fn xcfgset(cx: &mut Context, args: Args) -> Result {
    let configured = configured_retention(&cx.db);
    let mut stream = cx.db.edit::<Stream>(args[1])?.ok_or(Error::NoSuchKey)?;
    let (mut seconds, mut ids, mut options) = (None, None, Options(&args[2..]));
    while let Some(option) = options.next_keyword() {
        let (setting, range, unit) = match &*option {
            b"IDMP-DURATION" => (&mut seconds, Retention::SECONDS, "seconds"),
            b"IDMP-MAXSIZE" => (&mut ids, Retention::IDS, "entries"),
            _ => return Err(Error::Syntax),
        };
        let (name, value) = (option.shown(), options.value()?);
        if setting.is_some() {
            return Err(Error::other(format!("{name} specified multiple times")));
        }
        *setting = Some(within(value.integer()?, range, &name, unit)?);
    }
    if seconds.or(ids).is_none() {
        return Err(Error::other("At least one parameter must be specified"));
    }
    let old = stream.producers().map_or(configured, Producers::retention);
    let new = Retention {
        seconds: seconds.unwrap_or(old.seconds),
        ids: ids.unwrap_or(old.ids),
    };
    let producers = stream.producers_mut(configured);
    if new != old {
        producers.set_retention(new);
        stream.record(PRODUCERS_CHANGED);
    }
    cx.reply.ok();
    Ok(())
}

fn within(value: i64, range: RangeInclusive<u32>, name: &str, unit: &str) -> Result<u32> {
    let (least, most) = (range.start(), range.end());
    let complaint = || Error::other(format!("{name} must be between {least} and {most} {unit}"));
    (value.try_into().ok().filter(|it| range.contains(it))).ok_or_else(complaint)
}

command!("xidmprecord", arity 5, STREAM, WRITE | DENYOOM | FAST, keys [at(1) UPDATE], xidmprecord,
    "key producer idempotent-id id", "Gives an entry an idempotent ID, as Redis's logs do.");

fn xidmprecord(cx: &mut Context, args: Args) -> Result {
    let message = Message {
        producer: args[2],
        id: args[3].into(),
        retention: configured_retention(&cx.db),
        now: cx.db.now(),
    };
    let mut stream = cx.db.edit::<Stream>(args[1])?.ok_or(Error::NoSuchKey)?;
    let id = ids::exact(args[4])?;
    let complaint = match message.entry_in(&stream) {
        _ if args[2].is_empty() => "producer ID must be non-empty",
        _ if args[3].is_empty() => "idempotent ID must be non-empty",
        _ if stream.log().get(id).is_none() => "No such message in stream",
        Some(known) if known != id => {
            "IID already exists for this producer with a different stream ID"
        }
        known => {
            if known.is_none() {
                message.remember(&mut stream, id);
                stream.record(PRODUCERS_CHANGED);
            }
            cx.reply.ok();
            return Ok(());
        }
    };
    Err(Error::other(complaint))
}
