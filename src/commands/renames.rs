//! Checks `rename-command` against the commands.

use crate::acl::Vocabulary;
use crate::args::Arg;
use crate::config::Rename;
use crate::dispatch::{BadRename, CommandNames};

/// A typing mistake would leave a command open, so it is an error. Renaming one of Redis's commands
/// that we lack is not.
pub fn check_renames(renames: &[Rename]) -> Result<(), String> {
    let mut problems = Vec::new();
    CommandNames::new(renames, |Rename { from, .. }, fault| {
        let cause = match fault {
            BadRename::NameTaken => "another command has the new name",
            BadRename::NoSuchCommand
                if Vocabulary::is_known_elsewhere(&from.shown().to_lowercase()) =>
            {
                return;
            }
            BadRename::NoSuchCommand => "there is no such command",
        };
        problems.push(format!("rename-command {}: {cause}", from.shown()));
    });
    problems.is_empty().then_some(()).ok_or(problems.join("\n"))
}
