//! INFO. It has the fields of Redis's that mean something here, and no made-up ones.

mod activity;
mod persistence;
mod resources;
mod stampede;

use std::fmt::{Display, Write};
use std::sync::{Arc, Weak};

use crate::clients::{Endpoints, Registry};
use crate::commands::prelude::*;
use crate::commands::{Instance, Session};
pub use resources::databases;

/// Writes a section's fields. It runs alone, so it sees every worker and shard.
type Section = fn(&mut Context, &mut Report);

const SECTIONS: &[(&str, Section)] = &[
    ("Server", resources::server),
    ("Clients", activity::clients),
    ("Memory", resources::memory),
    ("Persistence", persistence::section),
    ("Stats", activity::stats),
    ("Stampede", stampede::section),
    ("Replication", replication),
    ("CPU", resources::cpu),
    ("Modules", |_, _| {}),
    ("Commandstats", activity::commands),
    ("Errorstats", activity::errors),
    ("Cluster", |_, report| report.field("cluster_enabled", 0)),
    ("Keyspace", resources::keyspace),
];

/// Sections that are given only when asked for.
const LONG_SECTIONS: &[&str] = &["Commandstats"];

#[derive(Default)]
pub struct Report(String);

impl Report {
    pub fn field(&mut self, name: impl Display, value: impl Display) {
        // Paths and error codes are anyone's text. They must not start a line, and Spring, which
        // reads this as Java properties, fails on a stray backslash.
        let is_unsafe = |it: char| it.is_control() || it == '\\';
        let name = name
            .to_string()
            .replace(|it| is_unsafe(it) || it == ':', "_");
        let value = value.to_string().replace(is_unsafe, "_");
        _ = write!(self.0, "{name}:{value}\r\n");
    }

    /// A size, followed by its `_human` twin.
    pub fn bytes(&mut self, name: &str, bytes: usize) {
        self.field(name, bytes);
        let power = (bytes.max(1).ilog2() / 10) as usize;
        let scaled = bytes as f64 / (1u64 << (10 * power)) as f64;
        let (unit, decimals) = (&"BKMGTPE"[power..=power], if power == 0 { 0 } else { 2 });
        self.field(
            format!("{name}_human"),
            format!("{scaled:.decimals$}{unit}"),
        );
    }
}

command!("info", arity -1, ALONE, keys none, info,
    "[section...]", "Returns the server's state and statistics.");

fn info(cx: &mut Context, args: Args) -> Result {
    let text = sections(cx, args);
    cx.reply.verbatim(text);
    Ok(())
}

impl Instance {
    /// All of INFO, for an onlooker that is counted neither as a client nor as a command.
    pub async fn info(&self) -> String {
        let elsewhere = Arc::new(Registry::default());
        let nobody = elsewhere.register(Endpoints::default(), Weak::<Self>::new(), 0);
        let mut pass = self.engine.gates.enter_alone().await;
        let (mut session, mut reply) = (Session::new(nobody, true), Reply::default());
        let mut cx = Context::new(self, &mut pass, &mut session, &mut reply);
        assert!(cx.db.go_alone());
        sections(&mut cx, &[b"INFO", b"everything"])
    }
}

fn sections(cx: &mut Context, args: Args) -> String {
    let is_asked = |name: &str| args[1..].iter().any(|arg| arg.is(name));
    let wants_all = is_asked("all") || is_asked("everything");
    let wants_default = args.len() == 1 || is_asked("default");
    let mut sections = Vec::new();
    for (title, write) in SECTIONS {
        if wants_all || is_asked(title) || (wants_default && !LONG_SECTIONS.contains(title)) {
            let mut report = Report(format!("# {title}\r\n"));
            write(cx, &mut report);
            sections.push(report.0);
        }
    }
    sections.join("\r\n")
}

fn replication(_: &mut Context, report: &mut Report) {
    report.field("role", "master");
    report.field("connected_slaves", 0);
    report.field("master_repl_offset", 0);
}
