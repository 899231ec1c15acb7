//! The names by which one server's clients call commands, after `rename-command`.

use std::borrow::Cow;

use hashbrown::HashTable;

use super::table::hash_ignoring_case;
use super::{Command, Context};
use crate::acl::User;
use crate::args::Args;
use crate::config::Rename;

/// Each server has a whole table of its own, so renaming adds nothing to a lookup.
pub struct CommandNames(HashTable<(Box<[u8]>, &'static Command)>);

/// Why a line of `rename-command` was passed over.
pub enum BadRename {
    NoSuchCommand,
    NameTaken,
}

impl CommandNames {
    pub fn new(renames: &[Rename], mut complain: impl FnMut(&Rename, BadRename)) -> Self {
        let mut names = Self(HashTable::with_capacity(Command::all().len()));
        for command in Command::all() {
            if command.parent_name().is_none() {
                names.insert(command.name.as_bytes(), command);
            }
        }
        for rename @ Rename { from, to } in renames {
            let is_named = |(name, _): &(Box<[u8]>, _)| name.eq_ignore_ascii_case(from);
            let Ok(entry) = names.0.find_entry(hash_ignoring_case(from), is_named) else {
                complain(rename, BadRename::NoSuchCommand);
                continue;
            };
            let ((_, command), _) = entry.remove();
            if names.named(to).is_some() {
                complain(rename, BadRename::NameTaken);
            } else if !to.is_empty() {
                names.insert(to, command);
            }
        }
        names
    }

    fn insert(&mut self, name: &[u8], command: &'static Command) {
        let (hash, entry) = (hash_ignoring_case(name), (name.into(), command));
        (self.0).insert_unique(hash, entry, |(name, _)| hash_ignoring_case(name));
    }

    /// A top-level command, by its name in any letter case.
    #[inline]
    pub fn named(&self, name: &[u8]) -> Option<&'static Command> {
        let is_named = |(known, _): &(Box<[u8]>, _)| name.eq_ignore_ascii_case(known);
        Some(self.0.find(hash_ignoring_case(name), is_named)?.1)
    }

    /// The row for a request, which may be a subcommand's. Its arity is not checked.
    #[inline]
    pub fn row_of(&self, args: Args) -> Option<&'static Command> {
        self.named(args[0])?.row_for(args)
    }

    /// How many top-level commands it [lists](Self::lists).
    pub fn count(&self, renames: &[Rename]) -> usize {
        match renames {
            [] => self.0.len(),
            _ => self.0.iter().filter(|(_, it)| self.lists(it)).count(),
        }
    }

    /// Whether a row still goes by its own name. Others are not listed, as the new name is a secret.
    pub fn lists(&self, command: &Command) -> bool {
        let name = command.top_name();
        (self.named(name.as_bytes())).is_some_and(|it| it.name == name)
    }

    /// Whether a user may make a request, and its command has been neither renamed nor taken away.
    pub fn is_open_to(&self, user: &User, args: Args) -> bool {
        Command::of(args).is_some_and(|it| self.lists(it)) && Command::is_open_to(user, args)
    }
}

impl Context<'_> {
    /// The running request with its command's own name, so that a log outlives a change of names.
    #[inline]
    pub fn unrenamed<'a>(&self, args: Args<'a>) -> Cow<'a, [&'a [u8]]> {
        let mut words = Cow::Borrowed(args);
        if !self.db.config().renames.is_empty() {
            words.to_mut()[0] = self.command.top_name().as_bytes();
        }
        words
    }
}
