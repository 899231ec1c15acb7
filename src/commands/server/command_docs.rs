//! COMMAND DOCS: the summaries and arguments of the command table, in Redis's shapes.

use std::sync::LazyLock;

use super::command::{find, memo_for_each_row, status_set, top_level};
use super::syntax::{self, Argument, Shape};
use crate::commands::prelude::*;
use crate::dispatch::Command;
use crate::resp::Memo;

command!("command|docs", arity -2, SERVER, ANYTIME | UNORDERED, keys [], docs,
    "[command-name...]", "Returns the summaries and arguments of commands.",
    categories: categories!(CONNECTION));

fn docs(cx: &mut Context, args: Args) -> Result {
    let commands = match &args[2..] {
        [] => top_level(cx),
        names => names.iter().filter_map(|name| find(cx, name)).collect(),
    };
    document_all(cx.reply, &commands);
    Ok(())
}

fn document_all(reply: &mut Reply, commands: &[&Command]) {
    // redis-cli asks for them all whenever it starts a prompt.
    static DOCUMENTS: LazyLock<Vec<Memo>> = LazyLock::new(memo_for_each_row);
    reply.map(commands.len());
    for command in commands {
        DOCUMENTS[command.id].write(reply, |reply| document(reply, command));
    }
}

fn document(reply: &mut Reply, command: &Command) {
    let arguments = syntax::parse(command.syntax).unwrap_or_default();
    let fields = 2 + usize::from(!arguments.is_empty()) + usize::from(command.has_subcommands);
    reply.field(command.name).map(fields);
    reply.field("summary").bulk(command.summary);
    reply.field("group").bulk(command.group.name);
    if !arguments.is_empty() {
        document_arguments(reply, &arguments);
    }
    if command.has_subcommands {
        let subcommands: Vec<_> = command.subcommands().collect();
        document_all(reply.field("subcommands"), &subcommands);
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
