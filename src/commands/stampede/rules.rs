//! CACHE.RULE: the `cache-rule` setting, one rule at a time.

use crate::commands::prelude::*;
use crate::config::{Config, Rule};

command!("cache.rule|set", arity -3, STAMPEDE, ADMIN | NOSCRIPT, keys [], exclusive set,
    "pattern [STALE time] [LEASE time] [COALESCE time] [GRACE time] [JITTER percent] [DEFAULT-TTL time]",
    "Protects the keys that match a pattern from stampedes, replacing that pattern's rule.");

fn set(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    let mut config = Config::clone(cx.db.config());
    Rule::parse(&args[2..])
        .and_then(|rule| config.cache_rules.set(rule))
        .map_err(|cause| Error::other(format!("invalid rule: {cause}")))?;
    cx.db.set_config(config, exclusive);
    cx.reply.ok();
    Ok(())
}

command!("cache.rule|del", arity 3, STAMPEDE, ADMIN | NOSCRIPT, keys [], exclusive del,
    "pattern", "Deletes the rule with this pattern.");

fn del(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    let mut config = Config::clone(cx.db.config());
    cx.reply.integer(config.cache_rules.remove(args[2]));
    cx.db.set_config(config, exclusive);
    Ok(())
}

command!("cache.rule|list", arity 2, STAMPEDE, ADMIN | NOSCRIPT, keys [], list,
    "", "Returns the rules in the order in which they are tried.");

fn list(cx: &mut Context, _: Args) -> Result {
    let rules = cx.db.config().cache_rules.all();
    cx.reply.bulks(rules.iter().map(Rule::to_string));
    Ok(())
}

command!("cache.rule|stats", arity 2, STAMPEDE, ADMIN | NOSCRIPT, keys [], exclusive stats,
    "", "Returns each rule with its matches, the loads that it saved, and the waits that were in vain.");

fn stats(cx: &mut Context, _: Args, exclusive: Exclusive) -> Result {
    let rules = cx.db.rule_counts(exclusive);
    cx.reply.array(rules.len());
    for (rule, counts) in rules {
        cx.reply.map(6);
        cx.reply.field("rule").bulk(rule.to_string());
        cx.reply.field("matches").integer(counts.matches);
        cx.reply.field("loads-saved").integer(counts.loads_saved);
        cx.reply.field("empty-rounds").integer(counts.empty_rounds);
        cx.reply.field("slow-loads").integer(counts.slow_loads);
        cx.reply.field("backed-off").integer(counts.backed_off);
    }
    Ok(())
}
