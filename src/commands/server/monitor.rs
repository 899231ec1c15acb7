//! MONITOR.

use std::fmt::Write;

use super::unix_micros;
use crate::commands::prelude::*;
use crate::commands::table::{Command, Flags};

command!("monitor", arity 1, ADMIN | NOSCRIPT | ALONE, keys none, monitor,
    "", "Streams every command that the server runs, without passwords.");

fn monitor(cx: &mut Context, _: Args) -> Result {
    if cx.is_nested {
        return Err(Error::other(
            "MONITOR isn't allowed for DENY BLOCKING client",
        ));
    }
    if !std::mem::replace(&mut cx.session.modes.is_monitor, true) {
        cx.instance.monitors.add(&cx.session.client);
        cx.review_modes();
        cx.reply.ok();
    }
    Ok(())
}

impl Context<'_> {
    /// The command's locks are held, so monitors see the writes to a key in their true order.
    pub(in crate::commands) fn show_to_monitors(
        &mut self,
        command: &Command,
        args: Args,
        is_in_script: bool,
    ) {
        if !self.instance.monitors.has_any() || command.is(Flags::ADMIN) {
            return;
        }
        let (micros, ends) = (unix_micros(&self.db), &self.session.client.endpoints);
        let origin = match ends.remote.strip_suffix(":0") {
            _ if is_in_script => "lua".into(),
            Some(path) if ends.is_unix => format!("unix:{path}"),
            _ => ends.remote.clone(),
        };
        let (seconds, micros, db) = (micros / 1_000_000, micros % 1_000_000, self.db.selected());
        let mut line = format!("{seconds}.{micros:06} [{db} {origin}]");
        for word in without_secrets(command, args) {
            line += " \"";
            word.iter().for_each(|byte| escape(*byte, &mut line));
            line += "\"";
        }
        // The broker's lock keeps a transaction's lines together, as it does its messages.
        self.db.with_broker(|_| self.instance.monitors.show(&line));
    }
}

/// As redis-cli reads it back.
fn escape(byte: u8, line: &mut String) {
    match byte {
        b'\'' => line.push('\''),
        7 => line.push_str("\\a"),
        8 => line.push_str("\\b"),
        _ => _ = write!(line, "{}", byte.escape_ascii()),
    }
}

/// A request as others may see it.
pub fn without_secrets<'a>(command: &Command, args: Args<'a>) -> Vec<&'a [u8]> {
    let names_a_secret = |name: &[u8]| {
        let name = name.shown().to_lowercase();
        name.contains("pass") || name.contains("auth")
    };
    let is_secret = |index: usize| match command.name {
        _ if !command.is(Flags::SECRET) => false,
        "hello" => args[index.saturating_sub(2)..index]
            .iter()
            .any(|it| it.is("auth")),
        "config|set" => index > 2 && names_a_secret(args[index - 1]),
        _ => index > usize::from(command.parent_name().is_some()),
    };
    let words = args.iter().enumerate();
    words
        .map(|(index, word)| {
            if is_secret(index) {
                &b"(redacted)"[..]
            } else {
                word
            }
        })
        .collect()
}
