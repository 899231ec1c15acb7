//! COMMAND: the command table, in the shapes that Redis gives its own.

use super::syntax::{self, Argument, Shape};
use crate::commands::prelude::*;
use crate::commands::table::{Command, Flags, Keys};
use crate::glob;

/// Redis's ACL categories.
pub const CATEGORIES: [&str; 21] = [
    "keyspace",
    "read",
    "write",
    "set",
    "sortedset",
    "list",
    "hash",
    "string",
    "bitmap",
    "hyperloglog",
    "geo",
    "stream",
    "pubsub",
    "admin",
    "fast",
    "slow",
    "blocking",
    "dangerous",
    "connection",
    "transaction",
    "scripting",
];

impl Command {
    /// The group that Redis's documentation would list it in.
    pub fn group(&self) -> &'static str {
        match self.family() {
            "keys" | "expiry" | "sort" => "generic",
            "client" => "connection",
            "config" | "doctor" | "snapshots" => "server",
            "strings" => "string",
            "hashes" => "hash",
            "lists" => "list",
            "sets" => "set",
            "sorted_sets" => "sorted-set",
            "bitmaps" => "bitmap",
            "streams" => "stream",
            family => family,
        }
    }

    pub(super) fn is_in_category(&self, category: &[u8]) -> bool {
        match &*category.keyword() {
            b"READ" => self.is(Flags::READONLY),
            b"WRITE" => self.is(Flags::WRITE),
            b"ADMIN" | b"DANGEROUS" => self.is(Flags::ADMIN),
            b"FAST" => self.is(Flags::FAST),
            b"SLOW" => !self.is(Flags::FAST),
            b"BLOCKING" => self.is(Flags::BLOCKING),
            b"KEYSPACE" => self.group() == "generic",
            b"SORTEDSET" => self.group() == "sorted-set",
            b"TRANSACTION" => self.group() == "transactions",
            _ => category.is(self.group()),
        }
    }

    fn flag_names(&self) -> Vec<&'static str> {
        let names = [
            ("write", self.is(Flags::WRITE)),
            ("readonly", self.is(Flags::READONLY)),
            ("denyoom", self.is(Flags::DENYOOM)),
            ("admin", self.is(Flags::ADMIN)),
            ("pubsub", self.is(Flags::PUBSUB)),
            ("noscript", self.is(Flags::NOSCRIPT)),
            ("blocking", self.is(Flags::BLOCKING)),
            ("fast", self.is(Flags::FAST)),
            ("no_auth", self.is(Flags::NO_AUTH)),
            ("no_multi", self.is(Flags::NO_MULTI)),
            ("movablekeys", matches!(self.keys, Keys::Found(_))),
            ("allow_busy", self.is(Flags::ALLOW_BUSY)),
        ];
        names.iter().filter(|it| it.1).map(|it| it.0).collect()
    }

    /// The most that it may do to any of its keys.
    fn key_flags(&self) -> &'static [&'static str] {
        if self.is(Flags::READONLY) {
            &["RO", "access"]
        } else {
            &["RW", "access", "update"]
        }
    }
}

fn top_level() -> Vec<&'static Command> {
    Command::all()
        .iter()
        .filter(|it| it.parent_name().is_none())
        .collect()
}

/// A row by its full name, such as `client|list`.
fn find(name: &[u8]) -> Option<&'static Command> {
    Command::all().iter().find(|it| name.is(it.name))
}

fn status_set(reply: &mut Reply, words: &[impl AsRef<[u8]>]) {
    reply.set(words.len());
    words.iter().for_each(|word| reply.status(word));
}

command!("command", arity -1, NONE, keys none, info,
    "", "Describes every command.");
command!("command|info", arity -2, NONE, keys none, info,
    "[command-name...]", "Returns the arity, flags and key positions of commands.");

fn info(cx: &mut Context, args: Args) -> Result {
    let commands: Vec<_> = match args {
        [_] | [_, _] => top_level().into_iter().map(Some).collect(),
        _ => args[2..].iter().map(|name| find(name)).collect(),
    };
    cx.reply.array(commands.len());
    for command in commands {
        match command {
            Some(command) => describe(cx.reply, command),
            None => cx.reply.null(),
        }
    }
    Ok(())
}

fn describe(reply: &mut Reply, command: &Command) {
    reply.array(10);
    reply.bulk(command.name);
    reply.integer(command.arity);
    status_set(reply, &command.flag_names());
    let (first, last, step) = match command.keys {
        Keys::Range { first, last, step } => (first, last, step),
        Keys::None | Keys::Found(_) => (0, 0, 0),
    };
    reply.integer(first);
    reply.integer(last);
    reply.integer(step);
    let categories = CATEGORIES
        .iter()
        .filter(|it| command.is_in_category(it.as_bytes()));
    status_set(
        reply,
        &categories.map(|it| format!("@{it}")).collect::<Vec<_>>(),
    );
    // Tips are for cluster clients.
    reply.set(0);
    describe_keys(reply, command);
    reply.set(command.subcommands().count());
    command.subcommands().for_each(|it| describe(reply, it));
}

fn describe_keys(reply: &mut Reply, command: &Command) {
    let search = |reply: &mut Reply, name, kind, spec: &[(&str, isize)]| {
        reply.field(name).map(2);
        reply.field("type").bulk(kind);
        reply.field("spec").map(spec.len());
        spec.iter()
            .for_each(|(name, value)| reply.field(name).integer(*value));
    };
    if matches!(command.keys, Keys::None) {
        return reply.set(0);
    }
    reply.set(1);
    reply.map(3);
    status_set(reply.field("flags"), command.key_flags());
    if let Keys::Range { first, last, step } = command.keys {
        let (first, step) = (first as isize, step as isize);
        let last = if last < 0 { last } else { last - first };
        search(reply, "begin_search", "index", &[("index", first)]);
        search(
            reply,
            "find_keys",
            "range",
            &[("lastkey", last), ("keystep", step), ("limit", 0)],
        );
    } else {
        // This sends a client to COMMAND GETKEYS.
        search(reply, "begin_search", "unknown", &[]);
        search(reply, "find_keys", "unknown", &[]);
    }
}

command!("command|count", arity 2, NONE, keys none, count,
    "", "Counts the commands.");

fn count(cx: &mut Context, _: Args) -> Result {
    cx.reply.integer(top_level().len());
    Ok(())
}

command!("command|list", arity -2, NONE, keys none, list,
    "[FILTERBY (MODULE module-name | ACLCAT category | PATTERN pattern)]",
    "Names the commands and subcommands.");

fn list(cx: &mut Context, args: Args) -> Result {
    let mut commands: Vec<_> = Command::all().iter().collect();
    match &args[2..] {
        [] => {}
        [option, kind, value] if option.is("filterby") => match &*kind.keyword() {
            b"MODULE" => commands.clear(),
            b"ACLCAT" => commands.retain(|it| it.is_in_category(value)),
            b"PATTERN" => {
                let pattern = value.to_ascii_lowercase();
                commands.retain(|it| glob::matches(&pattern, it.name.as_bytes()));
            }
            _ => return Err(Error::Syntax),
        },
        _ => return Err(Error::Syntax),
    }
    cx.reply.bulks(commands.iter().map(|it| it.name));
    Ok(())
}

command!("command|docs", arity -2, NONE, keys none, docs,
    "[command-name...]", "Returns the summaries and arguments of commands.");

fn docs(cx: &mut Context, args: Args) -> Result {
    let commands = match &args[2..] {
        [] => top_level(),
        names => names.iter().filter_map(|name| find(name)).collect(),
    };
    document_all(cx.reply, &commands);
    Ok(())
}

fn document_all(reply: &mut Reply, commands: &[&Command]) {
    reply.map(commands.len());
    for command in commands {
        let arguments = syntax::parse(command.syntax).unwrap_or_default();
        let fields = 2 + usize::from(!arguments.is_empty()) + usize::from(command.has_subcommands);
        reply.field(command.name).map(fields);
        reply.field("summary").bulk(command.summary);
        reply.field("group").bulk(command.group());
        if !arguments.is_empty() {
            document_arguments(reply, &arguments);
        }
        if command.has_subcommands {
            let subcommands: Vec<_> = command.subcommands().collect();
            document_all(reply.field("subcommands"), &subcommands);
        }
    }
}

fn document_arguments(reply: &mut Reply, arguments: &[Argument]) {
    reply.field("arguments").array(arguments.len());
    for argument in arguments {
        let token = argument.token;
        let (name, kind, parts) = match &argument.shape {
            Shape::TokenOnly => (token.unwrap_or_default(), "pure-token", None),
            Shape::Value("key") => ("key", "key", None),
            Shape::Value(name) => (*name, "string", None),
            Shape::OneOf(parts) => (token.unwrap_or("choice"), "oneof", Some(parts)),
            Shape::Block(parts) => (token.unwrap_or("group"), "block", Some(parts)),
        };
        let flags = [
            ("optional", argument.is_optional),
            ("multiple", argument.is_repeated),
            ("multiple_token", argument.repeats_token),
        ];
        let flags: Vec<_> = flags.iter().filter(|it| it.1).map(|it| it.0).collect();
        reply.map(3 + usize::from(token.is_some()) + usize::from(!flags.is_empty()));
        reply.field("name").bulk(name.to_lowercase());
        reply.field("type").bulk(kind);
        if let Some(token) = token {
            reply.field("token").bulk(token);
        }
        if !flags.is_empty() {
            status_set(reply.field("flags"), &flags);
        }
        match parts {
            Some(parts) => document_arguments(reply, parts),
            None => reply.field("display_text").bulk(name.to_lowercase()),
        }
    }
}

command!("command|getkeys", arity -3, NONE, keys none, get_keys,
    "command [arg...]", "Picks the keys out of a request.");

fn get_keys(cx: &mut Context, args: Args) -> Result {
    cx.reply.bulks(keys_of(&args[2..])?.1);
    Ok(())
}

command!("command|getkeysandflags", arity -3, NONE, keys none, get_keys_and_flags,
    "command [arg...]", "Picks the keys out of a request, and says whether it may write them.");

fn get_keys_and_flags(cx: &mut Context, args: Args) -> Result {
    let (command, keys) = keys_of(&args[2..])?;
    cx.reply.array(keys.len());
    for key in keys {
        cx.reply.array(2);
        cx.reply.bulk(key);
        status_set(cx.reply, command.key_flags());
    }
    Ok(())
}

fn keys_of(request: Args<'_>) -> Result<(&'static Command, Vec<&[u8]>)> {
    let command = Command::of(request).ok_or(Error::other("Invalid command specified"))?;
    if matches!(command.keys, Keys::None) {
        return Err(Error::other("The command has no key arguments"));
    }
    let complaint = Error::other("Invalid number of arguments specified for command");
    command.check_arity(request).or(Err(complaint))?;
    let keys: Vec<_> = command.keys(request).collect();
    if keys.is_empty() && command.family() != "scripting" {
        return Err(Error::other("Invalid arguments specified for command"));
    }
    Ok((command, keys))
}
