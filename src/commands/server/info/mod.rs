//! INFO, and with it `/metrics`. It has the fields of Redis's that mean something here, and no
//! made-up ones.
//!
//! To add a field, add one statement to its section's function:
//!
//! ```text
//! out.field("expired_keys", keys.expired)
//!     .metric("redis_expired_keys_total", "Keys whose TTL ran out.");
//! ```

mod clients;
mod commands;
mod keyspace;
mod memory;
mod persistence;
mod replication;
mod server;
mod stampede;
mod stats;

use crate::commands::prelude::*;
use crate::dispatch::Instance;
use crate::insight::{Fields, Section};
pub use memory::Buffers;

/// Adds a section's fields. It is called only if the section is asked for.
type Collect = fn(&Instance, &mut Db, Exclusive, &mut Fields);

const SECTIONS: &[(&str, Collect)] = &[
    ("Server", server::server),
    ("Clients", clients::clients),
    ("Memory", memory::memory),
    ("Persistence", persistence::persistence),
    ("Stats", stats::stats),
    ("Stampede", stampede::stampede),
    ("Replication", replication::replication),
    ("CPU", server::cpu),
    ("Hotkeys", commands::hot_keys),
    ("Modules", |_, _, _, _| {}),
    ("Commandstats", commands::commands),
    ("Errorstats", commands::errors),
    ("Latencystats", commands::latencies),
    ("Cluster", server::cluster),
    ("Keyspace", keyspace::keyspace),
];

/// Sections that are given only when asked for.
const LONG_SECTIONS: &[&str] = &["Commandstats", "Latencystats"];

command!("info", arity -1, SERVER, ANYTIME | RANDOM, keys [], exclusive info,
    "[section...]", "Returns the server's state and statistics.",
    categories: categories!(DANGEROUS), routing: &["all_shards", "special"]);

fn info(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    let is_asked = |name: &str| args[1..].iter().any(|arg| arg.is(name));
    let wants_all = is_asked("all") || is_asked("everything");
    let wants_default = args.len() == 1 || is_asked("default");
    cx.publish_session();
    let sections = statistics(cx.instance, &mut cx.db, exclusive, false, |title| {
        wants_all || is_asked(title) || (wants_default && !LONG_SECTIONS.contains(&title))
    });
    let mut text = String::with_capacity(8192);
    for section in sections {
        text.push_str(if text.is_empty() { "" } else { "\r\n" });
        section.write_to(&mut text);
    }
    cx.reply.verbatim(text);
    Ok(())
}

/// Collects the sections whose titles are wanted.
pub fn statistics(
    instance: &Instance,
    db: &mut Db,
    exclusive: Exclusive,
    wants_metrics: bool,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<Section> {
    let mut sections = Vec::new();
    for (title, collect) in SECTIONS.iter().filter(|it| is_wanted(it.0)) {
        let mut fields = Fields::of_section(wants_metrics);
        collect(instance, db, exclusive, &mut fields);
        sections.push(Section { title, fields });
    }
    sections
}
