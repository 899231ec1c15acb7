//! LATENCY.

use crate::commands::prelude::*;
use crate::dispatch::Command;
use crate::insight::cumulative_steps;

command!("latency|histogram", arity -2, SERVER, ADMIN | NOSCRIPT | ANYTIME | RANDOM, keys [],
    exclusive histogram,
    "[command...]", "Counts the calls of commands by how long they took.",
    routing: &["all_nodes", "special"]);

fn histogram(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    let is_named = |name: &str| args[2..].iter().any(|it| it.is(name));
    let is_asked = |it: &&Command| args.len() == 2 || is_named(it.name) || is_named(it.top_name());
    let asked = Command::all().iter().filter(is_asked);
    let found =
        Vec::from_iter(asked.filter_map(|it| Some((it.name, cx.db.latencies(it.id, exclusive)?))));
    cx.reply.map(found.len());
    for (name, histogram) in found {
        let steps = cumulative_steps(&histogram);
        cx.reply.field(name).map(2);
        cx.reply.field("calls").integer(histogram.len());
        cx.reply.field("histogram_usec").map(steps.len());
        for (micros, calls) in steps {
            cx.reply.integer(micros);
            cx.reply.integer(calls);
        }
    }
    Ok(())
}

command!("latency|latest", arity 2, SERVER, ADMIN | NOSCRIPT | ANYTIME | RANDOM, keys [], latest,
    "", "Returns each event's latest spike, and its worst.",
    routing: &["all_nodes", "special"]);

fn latest(cx: &mut Context, _: Args) -> Result {
    let monitor = cx.instance.latency_monitor.lock();
    cx.reply.array(monitor.events.len());
    for (event, spikes) in &monitor.events {
        let last = spikes.latest.back().expect("an event has a spike");
        cx.reply.array(4);
        cx.reply.bulk(event);
        cx.reply.integer(last.at);
        cx.reply.integer(last.millis);
        cx.reply.integer(spikes.worst_millis);
    }
    Ok(())
}

command!("latency|history", arity 3, SERVER, ADMIN | NOSCRIPT | ANYTIME | RANDOM, keys [], history,
    "event", "Returns an event's last 160 spikes, the worst of each second.",
    routing: &["all_nodes", "special"]);

fn history(cx: &mut Context, args: Args) -> Result {
    let monitor = cx.instance.latency_monitor.lock();
    let spikes = Vec::from_iter(monitor.get(args[2]).into_iter().flat_map(|it| &it.latest));
    cx.reply.array(spikes.len());
    for spike in spikes {
        cx.reply.array(2);
        cx.reply.integer(spike.at);
        cx.reply.integer(spike.millis);
    }
    Ok(())
}

command!("latency|graph", arity 3, SERVER, ADMIN | NOSCRIPT | ANYTIME | RANDOM, keys [], graph,
    "event", "Draws those spikes as bars.",
    routing: &["all_nodes", "special"]);

fn graph(cx: &mut Context, args: Args) -> Result {
    const WIDTH: u128 = 50;
    let (monitor, event) = (cx.instance.latency_monitor.lock(), args[2].shown());
    let unknown = Error::other(format!("No samples available for event '{event}'"));
    let spikes = monitor.get(args[2]).ok_or(unknown)?;
    let mut text = format!("{event} - all time high {} ms\n", spikes.worst_millis);
    for spike in &spikes.latest {
        let age = (cx.db.now() / 1000 - spike.at).max(0);
        let bar = "#".repeat((spike.millis * WIDTH).div_ceil(spikes.worst_millis) as usize);
        text += &format!("{age:>7} s ago {:>6} ms {bar}\n", spike.millis);
    }
    cx.reply.verbatim(text);
    Ok(())
}

command!("latency|reset", arity -2, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], reset,
    "[event...]", "Forgets the spikes of these events, or of all.",
    routing: &["all_nodes", "agg_sum"]);

fn reset(cx: &mut Context, args: Args) -> Result {
    let events = &mut cx.instance.latency_monitor.lock().events;
    let before = events.len();
    events.retain(|event, _| args.len() > 2 && !args[2..].contains(&event.as_bytes()));
    cx.reply.integer(before - events.len());
    Ok(())
}

command!("latency|doctor", arity 2, SERVER, ADMIN | NOSCRIPT | ANYTIME | RANDOM, keys [], doctor,
    "", "Sums up the spikes.",
    routing: &["all_nodes", "special"]);

fn doctor(cx: &mut Context, _: Args) -> Result {
    let mut text = String::new();
    for (event, spikes) in &cx.instance.latency_monitor.lock().events {
        let (count, worst) = (spikes.latest.len(), spikes.worst_millis);
        text += &format!("{event}: spikes in {count} of the seconds, the worst of {worst} ms.\n");
    }
    text += match (text.is_empty(), cx.db.config().latency.monitor_threshold) {
        (false, _) => "SLOWLOG GET names the slow commands.\n",
        (true, 0) => "The latency monitor is off: set latency-monitor-threshold.\n",
        (true, _) => "Nothing has reached latency-monitor-threshold.\n",
    };
    cx.reply.verbatim(text);
    Ok(())
}
