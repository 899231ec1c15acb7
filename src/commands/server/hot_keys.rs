//! HOTKEYS: measuring which keys take the most time and traffic.

use std::collections::BTreeSet;

use crate::clock::{Millis, NEVER};
use crate::commands::prelude::*;
use crate::insight::{Cost, Heaviest, Measurement};
use crate::slot::Slot;

command!("hotkeys|start", arity -2, SERVER, ADMIN | NOSCRIPT, keys [], exclusive start,
    "METRICS count [CPU] [NET] [COUNT keys] [DURATION seconds] [SAMPLE ratio] [SLOTS count slot...]",
    "Starts to measure which keys take the most time or traffic.",
    routing: &["special"]);

fn start(cx: &mut Context, args: Args, _: Exclusive) -> Result {
    if cx.instance.key_costs.is_on(cx.db.now()) {
        return Err(Error::other("hotkey tracking session already in progress"));
    }
    let mut options = match &args[2..] {
        [metrics, _, ..] if metrics.is("metrics") => Options(&args[3..]),
        _ => return Err(Error::other("METRICS parameter is required")),
    };
    let mut it = Measurement::default();
    (it.shown_keys, it.sample_ratio, it.started_at, it.ends_at) = (10, 1, cx.db.now(), NEVER);
    read_metrics(&mut it, &mut options)?;
    while let Some(option) = options.next_keyword() {
        let value = options.value()?;
        let up_to = |most, complaint| value.integer_in(1..=most).or(Err(Error::other(complaint)));
        match &*option {
            b"COUNT" => it.shown_keys = up_to(64, "COUNT must be between 1 and 64")? as usize,
            b"DURATION" => {
                let seconds = up_to(1_000_000, "DURATION must be between 1 and 1000000")?;
                it.ends_at = it.started_at + 1000 * seconds;
            }
            b"SAMPLE" => {
                it.sample_ratio = up_to(i32::MAX.into(), "SAMPLE ratio must be positive")? as u32
            }
            b"SLOTS" if !cx.db.config().cluster.is_enabled => {
                return Err(Error::other(
                    "SLOTS parameter cannot be used in non-cluster mode",
                ));
            }
            b"SLOTS" if !it.slots.is_empty() => {
                return Err(Error::other("SLOTS parameter already specified"));
            }
            b"SLOTS" => {
                let count = up_to(16_384, "SLOTS count must be between 1 and 16384")? as usize;
                let too_few = Error::other("not enough slot numbers provided");
                it.slots = slots(options.0.split_off(..count).ok_or(too_few)?)?;
            }
            _ => return Err(Error::Syntax),
        }
    }
    cx.instance.key_costs.start(it);
    cx.review_modes();
    cx.reply.ok();
    Ok(())
}

fn read_metrics(measurement: &mut Measurement, options: &mut Options) -> Result {
    let count = options.value()?.integer_in(1..=2);
    let count = count.or(Err(Error::other("METRICS count must be > 0 and <= 2")))?;
    let too_few = Error::other("METRICS count does not match number of metric types provided");
    for name in options.0.split_off(..count as usize).ok_or(too_few)? {
        let name = name.keyword();
        let heaviest = match &*name {
            b"CPU" => &mut measurement.by_time,
            b"NET" => &mut measurement.by_bytes,
            _ => continue,
        };
        if heaviest.replace(Heaviest::default()).is_some() {
            return Err(Error::other(format!(
                "METRICS {} defined more than once!",
                name.shown()
            )));
        }
    }
    if measurement.by_time.is_none() && measurement.by_bytes.is_none() {
        return Err(Error::other(
            "METRICS no valid metrics passed. Supported: CPU|NET",
        ));
    }
    Ok(())
}

fn slots(args: Args) -> Result<BTreeSet<u16>> {
    let mut slots = BTreeSet::new();
    for arg in args {
        let slot = arg.integer().ok().and_then(Slot::numbered);
        if !slots.insert(
            slot.ok_or(Error::other("Invalid or out of range slot"))?
                .number(),
        ) {
            return Err(Error::other("duplicate slot number"));
        }
    }
    Ok(slots)
}

command!("hotkeys|stop", arity 2, SERVER, ADMIN | NOSCRIPT, keys [], stop,
    "", "Ends the measurement, and keeps its results.",
    routing: &["special"]);

fn stop(cx: &mut Context, _: Args) -> Result {
    match cx.instance.key_costs.stop(cx.db.now()) {
        true => cx.reply.ok(),
        false => cx.reply.null(),
    }
    Ok(())
}

command!("hotkeys|reset", arity 2, SERVER, ADMIN | NOSCRIPT, keys [], reset,
    "", "Drops the results of a measurement that has ended.",
    routing: &["special"]);

fn reset(cx: &mut Context, _: Args) -> Result {
    let is_on = cx.instance.key_costs.with(cx.db.now(), |latest, is_on| {
        latest.take_if(|_| !is_on);
        is_on
    });
    if is_on {
        return Err(Error::other(
            "hotkey tracking session in progress, stop tracking first",
        ));
    }
    cx.reply.ok();
    Ok(())
}

command!("hotkeys|get", arity 2, SERVER, ADMIN | NOSCRIPT | RANDOM, keys [], get,
    "", "Returns the keys that have taken the most time or traffic.",
    routing: &["special", "special"]);

fn get(cx: &mut Context, _: Args) -> Result {
    let now = cx.db.now();
    cx.instance
        .key_costs
        .with(now, |latest, is_on| match latest {
            Some(measurement) => reply_results(cx.reply, measurement, is_on, now),
            None => cx.reply.null(),
        });
    Ok(())
}

fn reply_results(reply: &mut Reply, it: &Measurement, is_on: bool, now: Millis) {
    let lists = [
        ("by-cpu-time-us", &it.by_time, 1000),
        ("by-net-bytes", &it.by_bytes, 1),
    ];
    let lists = Vec::from_iter(
        lists
            .iter()
            .filter_map(|(name, keys, unit)| Some((name, keys.as_ref()?, unit))),
    );
    let totals = totals(it, now);
    reply.array(1);
    reply.map(3 + totals.len() + lists.len());
    reply.field("tracking-active").integer(is_on);
    reply.field("sample-ratio").integer(it.sample_ratio);
    reply_slots(reply.field("selected-slots"), &it.slots);
    for (name, total) in totals {
        reply.field(name).integer(total);
    }
    for (name, heaviest, unit) in lists {
        let top = heaviest.top(it.shown_keys);
        reply.field(name).array(2 * top.len());
        for (key, sum) in top {
            reply.bulk(key);
            reply.integer(sum / unit);
        }
    }
}

fn totals(it: &Measurement, now: Millis) -> Vec<(&'static str, u128)> {
    let has_slots = !it.slots.is_empty();
    let in_slots = has_slots.then_some(it.in_slots);
    let sampled = (has_slots && it.sample_ratio > 1).then_some(it.sampled);
    let cpu = it.by_time.as_ref().and_then(|_| it.cpu_time());
    let (micros, bytes) = (
        |cost: Cost| cost.time.as_micros(),
        |cost: Cost| cost.bytes.into(),
    );
    let millis = |time: Millis| Some(time.max(0) as u128);
    let totals = [
        ("sampled-commands-selected-slots-us", sampled.map(micros)),
        ("all-commands-selected-slots-us", in_slots.map(micros)),
        ("all-commands-all-slots-us", Some(micros(it.all))),
        (
            "net-bytes-sampled-commands-selected-slots",
            sampled.map(bytes),
        ),
        ("net-bytes-all-commands-selected-slots", in_slots.map(bytes)),
        ("net-bytes-all-commands-all-slots", Some(bytes(it.all))),
        ("collection-start-time-unix-ms", millis(it.started_at)),
        (
            "collection-duration-ms",
            millis(now.min(it.ends_at) - it.started_at),
        ),
        (
            "total-cpu-time-user-ms",
            cpu.map(|cpu| cpu.user.as_millis()),
        ),
        (
            "total-cpu-time-sys-ms",
            cpu.map(|cpu| cpu.system.as_millis()),
        ),
        (
            "total-net-bytes",
            it.by_bytes.as_ref().map(|_| bytes(it.sampled)),
        ),
    ];
    Vec::from_iter(
        totals
            .into_iter()
            .filter_map(|(name, total)| Some((name, total?))),
    )
}

/// Each run of slots as its first and last, or as the one slot that it has.
fn reply_slots(reply: &mut Reply, slots: &BTreeSet<u16>) {
    let slots = match slots.is_empty() {
        true => Vec::from_iter(0..=Slot::LAST),
        false => Vec::from_iter(slots.iter().copied()),
    };
    let runs = Vec::from_iter(slots.chunk_by(|a, b| a + 1 == *b));
    reply.array(runs.len());
    for run in runs {
        let ends = &[run[0], run[run.len() - 1]][..run.len().min(2)];
        reply.array(ends.len());
        ends.iter().for_each(|slot| reply.integer(*slot));
    }
}
