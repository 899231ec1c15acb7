//! SLOWLOG.

use crate::commands::prelude::*;

command!("slowlog|get", arity -2, SERVER, ADMIN | ANYTIME | RANDOM, keys [], get,
    "[count]", "Returns the latest slow commands: ten, or `count`, or all for -1.",
    routing: &["all_nodes"]);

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
        cx.reply.bulks(slow.request.with_notes());
        cx.reply.bulk(&slow.client_address);
        cx.reply.bulk(&slow.client_name);
    }
    Ok(())
}

command!("slowlog|len", arity 2, SERVER, ADMIN | ANYTIME | RANDOM, keys [], len,
    "", "Counts the commands in the slow log.",
    routing: &["all_nodes", "agg_sum"]);

fn len(cx: &mut Context, _: Args) -> Result {
    cx.reply.integer(cx.instance.slow_log.lock().entries.len());
    Ok(())
}

command!("slowlog|reset", arity 2, SERVER, ADMIN | ANYTIME, keys [], reset,
    "", "Empties the slow log.",
    routing: &["all_nodes", "all_succeeded"]);

fn reset(cx: &mut Context, _: Args) -> Result {
    cx.instance.slow_log.lock().entries.clear();
    cx.reply.ok();
    Ok(())
}
