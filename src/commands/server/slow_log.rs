//! SLOWLOG, and LATENCY.

use std::time::{Duration, Instant};

use super::monitor::without_secrets;
use crate::commands::prelude::*;
use crate::commands::table::Command;
use crate::insight::{SlowCommand, abridge};

impl Context<'_> {
    #[inline]
    pub(in crate::commands) fn is_slow(&self, duration: Duration) -> bool {
        let threshold = u64::try_from(self.db.config().slowlog_log_slower_than);
        threshold.is_ok_and(|micros| duration >= Duration::from_micros(micros))
    }

    /// Runs one command of a transaction, which is timed and logged in place of EXEC.
    pub(in crate::commands) fn call_timed(&mut self, command: &'static Command, args: Args) {
        let started = Instant::now();
        self.call(command, args);
        let duration = started.elapsed();
        self.db.worker.counters.command(command.id).time += duration;
        if self.is_slow(duration) {
            self.log_slow(command, args, duration);
        }
    }

    #[cold]
    pub(in crate::commands) fn log_slow(&self, command: &Command, args: Args, duration: Duration) {
        let client = &self.session.client;
        let slow = SlowCommand {
            finished_at: self.db.now(),
            duration,
            words: abridge(&without_secrets(command, args)),
            client_address: client.endpoints.remote.clone(),
            client_name: client.profile.lock().name.clone(),
        };
        self.instance
            .slow_log
            .lock()
            .add(slow, self.db.config().slowlog_max_len);
    }
}

command!("slowlog|get", arity -2, ADMIN, keys none, get,
    "[count]", "Returns the latest slow commands: ten, or `count`, or all for -1.");

fn get(cx: &mut Context, args: Args) -> Result {
    let count = match &args[2..] {
        [] => 10,
        [b"-1"] => usize::MAX,
        [count] => count.at_least(0, "count should be greater than or equal to -1")?,
        _ => return Err(Error::subcommand_syntax(args)),
    };
    let log = cx.instance.slow_log.lock();
    let entries = log.entries.iter().take(count);
    cx.reply.array(entries.len());
    for (id, slow) in entries {
        cx.reply.array(6);
        cx.reply.integer(*id);
        cx.reply.integer(slow.finished_at / 1000);
        cx.reply.integer(slow.duration.as_micros());
        cx.reply.bulks(&slow.words);
        cx.reply.bulk(&slow.client_address);
        cx.reply.bulk(&slow.client_name);
    }
    Ok(())
}

command!("slowlog|len", arity 2, ADMIN, keys none, len,
    "", "Counts the commands in the slow log.");

fn len(cx: &mut Context, _: Args) -> Result {
    cx.reply.integer(cx.instance.slow_log.lock().entries.len());
    Ok(())
}

command!("slowlog|reset", arity 2, ADMIN, keys none, reset,
    "", "Empties the slow log.");

fn reset(cx: &mut Context, _: Args) -> Result {
    cx.instance.slow_log.lock().entries.clear();
    cx.reply.ok();
    Ok(())
}

// Exporters and dashboards poll these, and get what a Redis gives with its latency monitor off.
command!("latency|latest", arity 2, ADMIN | NOSCRIPT, keys none, no_latency_events,
    "", "Returns nothing: there is no latency monitor.");
command!("latency|history", arity 3, ADMIN | NOSCRIPT, keys none, no_latency_events,
    "event", "Returns nothing: there is no latency monitor.");

fn no_latency_events(cx: &mut Context, _: Args) -> Result {
    cx.reply.array(0);
    Ok(())
}

command!("latency|reset", arity -2, ADMIN | NOSCRIPT, keys none, reset_latency,
    "[event...]", "Returns 0: there is no latency monitor.");

fn reset_latency(cx: &mut Context, _: Args) -> Result {
    cx.reply.integer(0);
    Ok(())
}

command!("latency|doctor", arity 2, ADMIN | NOSCRIPT, keys none, latency_doctor,
    "", "Says where else to look.");

fn latency_doctor(cx: &mut Context, _: Args) -> Result {
    cx.reply
        .verbatim("cachesrv has no latency monitor. Try SLOWLOG GET and INFO commandstats.\n");
    Ok(())
}
