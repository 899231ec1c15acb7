//! Counting distinct elements approximately.

use crate::commands::prelude::*;
use crate::keyspace::{Edit, Effect};
use crate::values::hyperloglog::{self, HyperLogLog, Invalid, Observation, Registers};

const PFADD: Event = Event::string("pfadd");
/// The string's bytes changed, though what it counts did not.
const REWRITTEN: Event = Event::silent(Effect::Written);

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Self::coded(match invalid {
            Invalid::Header => "WRONGTYPE Key is not a valid HyperLogLog string value.",
            Invalid::Runs => "INVALIDOBJ Corrupted HLL object detected",
        })
    }
}

/// Opens a key's string, which starts as an empty counter, and says whether it is new.
fn edit_or_create<'a>(db: &'a mut Db, key: &'a [u8]) -> Result<(Edit<'a, Vec<u8>>, bool)> {
    let is_new = !db.contains(key);
    let mut text = db.edit_or_create(key)?;
    if is_new {
        *text = hyperloglog::empty();
    }
    Ok((text, is_new))
}

fn merge_into(union: &mut Registers, db: &mut Db, keys: Args) -> Result {
    for key in keys {
        if let Some(text) = db.string(key)? {
            union.merge(&HyperLogLog::open(text)?)?;
        }
    }
    Ok(())
}

command!("pfadd", arity -2, HYPERLOGLOG, WRITE | DENYOOM | FAST, keys [at(1) INSERT], pfadd,
    "key [element...]", "Adds elements to a HyperLogLog, and returns whether it changed.");

fn pfadd(cx: &mut Context, args: Args) -> Result {
    let (mut text, mut has_changed) = edit_or_create(&mut cx.db, args[1])?;
    let mut counter = HyperLogLog::open(&mut *text)?;
    let outcome = args[2..].iter().try_for_each(|element| {
        has_changed |= counter.add(Observation::of(element))?;
        Ok(())
    });
    // Damage may come to light only after some elements are in.
    if has_changed {
        text.record(PFADD);
    }
    cx.reply.integer(has_changed);
    outcome
}

command!("pfcount", arity -2, HYPERLOGLOG, READONLY | MAY_WRITE,
    keys [range(1, -1) READ | REENCODE], pfcount,
    "key...", "Estimates how many distinct elements one or more HyperLogLogs have seen.");

fn pfcount(cx: &mut Context, args: Args) -> Result {
    let count = match args[1..] {
        [key] => count_and_cache(&mut cx.db, key)?,
        _ => {
            let mut union = Registers::default();
            merge_into(&mut union, &mut cx.db, &args[1..])?;
            union.count()
        }
    };
    cx.reply.integer(count);
    Ok(())
}

fn count_and_cache(db: &mut Db, key: &[u8]) -> Result<u64> {
    let Some(text) = db.string(key)? else {
        return Ok(0);
    };
    let counter = HyperLogLog::open(text)?;
    if let Some(count) = counter.cached_count() {
        return Ok(count);
    }
    let count = counter.registers()?.count();
    let mut text = db.edit_or_create::<Vec<u8>>(key)?;
    HyperLogLog::open(&mut *text)?.cache_count(count);
    text.record(REWRITTEN);
    Ok(count)
}

command!("pfmerge", arity -2, HYPERLOGLOG, WRITE | DENYOOM,
    keys [at(1) READ | INSERT, range(2, -1) READ], pfmerge,
    "destination [source...]", "Merges HyperLogLogs into one.");

fn pfmerge(cx: &mut Context, args: Args) -> Result {
    let mut union = Registers::default();
    merge_into(&mut union, &mut cx.db, &args[1..])?;
    let (mut text, _) = edit_or_create(&mut cx.db, args[1])?;
    HyperLogLog::open(&mut *text)?.absorb(&union)?;
    text.record(PFADD);
    cx.reply.ok();
    Ok(())
}

command!("pfdebug", arity 3, HYPERLOGLOG, WRITE | DENYOOM | ADMIN, keys [at(2) READ | REENCODE],
    pfdebug,
    "(GETREG | DECODE | ENCODING | TODENSE) key",
    "Shows how a HyperLogLog is stored, or makes it dense.");

fn pfdebug(cx: &mut Context, args: Args) -> Result {
    let missing = Error::other("The specified key does not exist");
    let mut text = cx.db.edit::<Vec<u8>>(args[2])?.ok_or(missing)?;
    let mut counter = HyperLogLog::open(&mut *text)?;
    let was_dense = counter.is_dense();
    match &*args[1].keyword() {
        b"ENCODING" => cx.reply.status(if was_dense { "dense" } else { "sparse" }),
        b"DECODE" => cx.reply.bulk(
            counter
                .describe_runs()
                .ok_or(Error::other("HLL encoding is not sparse"))?,
        ),
        b"TODENSE" => {
            counter.make_dense()?;
            cx.reply.integer(!was_dense);
        }
        b"GETREG" => {
            counter.make_dense()?;
            let registers = counter.registers()?;
            cx.reply.array(registers.ranks().len());
            registers
                .ranks()
                .iter()
                .for_each(|rank| cx.reply.integer(*rank));
        }
        _ => {
            return Err(Error::other(format!(
                "Unknown PFDEBUG subcommand '{}'",
                args[1].shown()
            )));
        }
    }
    if counter.is_dense() != was_dense {
        text.record(REWRITTEN);
    }
    Ok(())
}

command!("pfselftest", arity 1, HYPERLOGLOG, ADMIN, keys [], pfselftest,
    "", "Checks that estimates stay within their error bounds.");

fn pfselftest(cx: &mut Context, _: Args) -> Result {
    let (mut counter, mut added) = (HyperLogLog::open(hyperloglog::empty())?, 0u64);
    for target in [10, 100, 1000, 10_000, 100_000] {
        for element in added..target {
            counter.add(Observation::of(&element.to_le_bytes()))?;
        }
        added = target;
        // Five percent is six standard errors.
        let count = counter.registers()?.count();
        if count.abs_diff(added) > added / 20 {
            return Err(Error::coded(format!(
                "TESTFAILED {added} elements were counted as {count}"
            )));
        }
    }
    cx.reply.ok();
    Ok(())
}
