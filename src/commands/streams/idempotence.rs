//! Telling a message that a producer sends again from a new one.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use xxhash_rust::xxh3::Xxh3Default;

use super::ids;
use crate::clock::Millis;
use crate::commands::prelude::*;
use crate::keyspace::{Edit, Effect};
use crate::packing::Retention;
use crate::values::stream::{Stream, StreamId};

const PRODUCERS_CHANGED: Event = Event::silent(Effect::Annotated);

/// Opens a stream. One that this makes starts with the retention of the settings, and keeps it.
pub fn edit_or_create<'a>(db: &'a mut Db, key: &'a [u8]) -> Result<Edit<'a, Stream>> {
    let retention = db.config().packing.retention;
    let mut stream = db.edit_or_create::<Stream>(key)?;
    if stream.is_new() {
        stream.set_retention(retention);
    }
    Ok(stream)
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
            id: (self.message).map_or_else(|| fingerprint(fields).into(), Cow::from),
            now: db.now(),
        })
    }
}

/// The same for the same fields in any order. Snapshots and replicas carry it, so it is Redis's:
/// each half is the sum of the pairs' halves, mixed with the XOR of their other halves.
fn fingerprint(fields: &[[&[u8]; 2]]) -> Vec<u8> {
    let (mut sums, mut xors) = ([0u64; 2], [0u64; 2]);
    for [name, value] in fields {
        let mut hasher = Xxh3Default::new();
        hasher.update(name);
        hasher.update(&(name.len() as u64).to_le_bytes());
        hasher.update(value);
        let hash = hasher.digest128();
        for (index, half) in [hash as u64, (hash >> 64) as u64].into_iter().enumerate() {
            sums[index] = sums[index].wrapping_add(half);
            xors[1 - index] ^= half;
        }
    }
    let half = |index: usize| (sums[index] ^ xors[index].rotate_left(1)).to_le_bytes();
    [half(0), half(1)].concat()
}

pub struct Message<'a> {
    pub producer: &'a [u8],
    pub id: Cow<'a, [u8]>,
    now: Millis,
}

impl Message<'_> {
    /// The entry that it has added before.
    pub fn entry_in(&self, stream: &Stream) -> Option<StreamId> {
        stream.producers()?.find(self.producer, &self.id, self.now)
    }

    pub fn count_duplicate(&self, stream: &mut Edit<Stream>) {
        let producers = stream.producers_mut();
        producers.duplicates = producers.duplicates.saturating_add(1);
        stream.record(PRODUCERS_CHANGED);
    }

    pub fn remember(&self, stream: &mut Stream, entry: StreamId) {
        let producers = stream.producers_mut();
        // A replica sweeps nothing, so each write frees more than it adds.
        producers.forget_old(self.now, 16);
        producers.remember(self.producer, &self.id, entry);
        producers.added = producers.added.saturating_add(1);
    }
}

command!("xcfgset", arity -2, STREAM, WRITE | FAST, keys [at(1) UPDATE], xcfgset,
    "key [IDMP-DURATION seconds] [IDMP-MAXSIZE count]",
    "Sets how long a stream remembers idempotent IDs, and how many. A change forgets them all.");

fn xcfgset(cx: &mut Context, args: Args) -> Result {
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
    let old = stream.retention();
    let new = Retention {
        seconds: seconds.unwrap_or(old.seconds),
        ids: ids.unwrap_or(old.ids),
    };
    if stream.set_retention(new) {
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
