//! The table of all rows, and finding a request's.

use std::sync::LazyLock;

use hashbrown::HashTable;

use super::{Categories, Command, CommandNames, Context, Flags};
use crate::args::{Arg, Args};
use crate::error::{Error, Result};
use crate::{legible, missing};

struct Table {
    /// Sorted by name.
    commands: Vec<Command>,
    by_name: HashTable<usize>,
}

static TABLE: LazyLock<Table> = LazyLock::new(Table::new);

impl Table {
    fn new() -> Self {
        let mut commands: Vec<Command> = inventory::iter::<Command>().copied().collect();
        for child in inventory::iter::<Command>() {
            let Some((name, _)) = child.name.split_once('|') else {
                continue;
            };
            let place = commands
                .iter()
                .position(|it| it.name == name)
                .unwrap_or_else(|| {
                    commands.push(child.implied_parent(name));
                    commands.len() - 1
                });
            if !std::mem::replace(&mut commands[place].has_subcommands, true) {
                commands.push(child.implied_help(name));
            }
        }
        commands.sort_unstable_by_key(|command| command.name);
        commands
            .iter_mut()
            .enumerate()
            .for_each(|(id, command)| command.complete(id));
        for id in 0..commands.len() {
            let prefix = format!("{}|", commands[id].name);
            let start = commands.partition_point(|it| *it.name < *prefix);
            let count = commands[start..].partition_point(|it| it.name.starts_with(&prefix));
            commands[id].subcommand_ids = (start, start + count);
        }
        let mut by_name = HashTable::with_capacity(commands.len());
        let hash = |id: &usize| hash_ignoring_case(commands[*id].name.as_bytes());
        for command in commands
            .iter()
            .filter(|command| command.parent_name().is_none())
        {
            by_name.insert_unique(hash(&command.id), command.id, hash);
        }
        Self { commands, by_name }
    }
}

#[inline]
pub(super) fn hash_ignoring_case(name: &[u8]) -> u64 {
    const LONGER_THAN_ANY_NAME: usize = 24;
    let bytes = name.iter().take(LONGER_THAN_ANY_NAME);
    let sum = bytes.fold(0u64, |sum, byte| {
        sum.rotate_left(5) ^ u64::from(byte | 0x20)
    });
    sum.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26)
}

impl Command {
    /// Every row, subcommands included, sorted by name.
    pub fn all() -> &'static [Self] {
        &TABLE.commands
    }

    /// A top-level command, by its own name in any letter case. Clients go by [`CommandNames`].
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        let Table { commands, by_name } = &*TABLE;
        let id = by_name.find(hash_ignoring_case(name), |id| name.is(commands[*id].name))?;
        Some(&commands[*id])
    }

    /// The row for a request that uses the command's own name, as ACL rules do.
    pub fn of(args: Args) -> Option<&'static Self> {
        Self::named(args[0])?.row_for(args)
    }

    /// This row, or that of the subcommand that a request for it names.
    #[inline]
    pub(super) fn row_for(&'static self, args: Args) -> Option<&'static Self> {
        match args.get(1) {
            Some(child) if self.has_subcommands => self
                .subcommands()
                .find(|it| child.is(&it.name[self.name.len() + 1..])),
            _ => Some(self),
        }
    }

    /// The error for a request that has no row.
    #[cold]
    pub fn unknown(args: Args, names: &CommandNames) -> Error {
        const MOST_SHOWN: usize = 128;
        let why = |name: &str| {
            missing::reason(&name.to_lowercase()).map_or(String::new(), |it| format!(" ({it})"))
        };
        if let (Some(parent), Some(child)) = (names.named(args[0]), args.get(1)) {
            let (child, parent) = (child.shown(), parent.name.to_uppercase());
            let why = why(&format!("{parent}|{child}"));
            return Error::other(format!(
                "unknown subcommand '{child}'. Try {parent} HELP.{why}"
            ));
        }
        let mut shown = String::new();
        for arg in &args[1..] {
            let Some(room @ 1..) = MOST_SHOWN.checked_sub(shown.len()) else {
                break;
            };
            shown += &format!("'{}' ", legible::start_of(arg, room).shown());
        }
        if !shown.is_empty() {
            shown.insert_str(0, ", with args beginning with: ");
        }
        let (name, why) = (args[0].shown(), why(&args[0].shown()));
        let shown = if why.is_empty() {
            &shown
        } else {
            shown.trim_end()
        };
        Error::other(format!("unknown command '{name}'{shown}{why}"))
    }

    pub fn subcommands(&self) -> impl Iterator<Item = &'static Self> {
        let (start, end) = self.subcommand_ids;
        Self::all()[start..end].iter()
    }

    fn implied_parent(&self, name: &'static str) -> Self {
        Self {
            name,
            arity: -2,
            group: self.group,
            categories: Some(Categories::empty()),
            handler: help,
            summary: "Groups subcommands.",
            ..Self::BLANK
        }
    }

    fn implied_help(&self, parent: &str) -> Self {
        Self {
            name: format!("{parent}|help").leak(),
            arity: 2,
            group: self.group,
            flags: Flags::ANYTIME | (self.flags & Flags::KEEPS_CACHING),
            categories: self.categories.map(|it| it & Categories::CONNECTION),
            handler: help,
            summary: "Lists the subcommands.",
            ..Self::BLANK
        }
    }
}

fn help(cx: &mut Context, _: Args) -> Result {
    let parent = Command::named(cx.command.top_name().as_bytes()).ok_or(Error::Syntax)?;
    cx.reply.array(1 + 2 * parent.subcommands().count());
    cx.reply.status(format!(
        "{} has these subcommands:",
        parent.name.to_uppercase()
    ));
    for Command {
        name,
        syntax,
        summary,
        ..
    } in parent.subcommands()
    {
        cx.reply.status(
            format!("{} {syntax}", name[parent.name.len() + 1..].to_uppercase()).trim_end(),
        );
        cx.reply.status(format!("    {summary}"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_distinct_and_in_lower_case() {
        for pair in Command::all().windows(2) {
            assert_ne!(pair[0].name, pair[1].name);
            assert_eq!(pair[0].name, pair[0].name.to_lowercase());
        }
    }

    #[test]
    fn only_writes_and_subscriptions_are_refused_for_memory_and_none_is_read_only() {
        for command in Command::all() {
            assert!(
                !command.flags.contains(Flags::WRITE | Flags::READONLY),
                "{}",
                command.name
            );
            assert!(
                !command.is(Flags::DENYOOM) || command.is(Flags::WRITE | Flags::PUBSUB),
                "{}",
                command.name
            );
        }
    }
}
