//! The names that rules may use.
//!
//! A misspelt name is an error, as `-flushal` would deny nothing. What Redis, Valkey and their
//! modules have and we lack is not, so that their files load. Such a rule is kept and has no effect.

use super::{Categories, Fault, is_one_word};
use crate::missing;

/// As COMMAND LIST spells them, without the HELP subcommands.
const REDIS_COMMANDS: &str = include_str!("redis-7.4.txt");

/// Those that only Valkey 9 has.
const VALKEY_COMMANDS: &str = "client|capa client|import-source clusterscan \
    cluster|cancelslotmigrations cluster|flushslot cluster|getslotmigrations cluster|migrateslots \
    commandlog commandlog|get commandlog|len commandlog|reset script|show";

const OTHER_CATEGORIES: &str = "array bloom cms cuckoo json search tdigest timeseries topk";

#[derive(Clone, Copy)]
pub enum Vocabulary {
    /// Any command passes, for a reader that does not know the server's.
    Unchecked,
    /// The names of the server's commands and subcommands.
    Server(&'static [&'static str]),
}

impl Vocabulary {
    /// Whether Redis, Valkey or a common module has a command, in lower case.
    pub fn is_known_elsewhere(name: &str) -> bool {
        Self::Server(&[]).check_command(name, false).is_ok()
    }

    /// A category that we lack is an empty one.
    pub(super) fn category(name: &str) -> Result<Categories, Fault> {
        let other = || is_listed(OTHER_CATEGORIES, name).then(Categories::empty);
        (Categories::named(name.as_bytes()).or_else(other)).ok_or(Fault::UnknownName)
    }

    /// Checks `get`, `config|get` or, in a rule that allows, a first argument as in `select|0`.
    pub(super) fn check_command(self, name: &str, is_allowed: bool) -> Result<(), Fault> {
        let Self::Server(own) = self else {
            return Ok(());
        };
        let others = [REDIS_COMMANDS, VALKEY_COMMANDS].map(str::split_whitespace);
        let names = Vec::from_iter(own.iter().copied().chain(others.into_iter().flatten()));
        let has_subcommands = |parent| {
            let mut parents = names.iter().filter_map(|it| it.split_once('|'));
            parents.any(|it| it.0 == parent)
        };
        let is_known = |name: &str| names.contains(&name) || missing::reason(name).is_some();
        match name.rsplit_once('|') {
            _ if is_known(name) && is_one_word(name.as_bytes()) => Ok(()),
            Some((parent, "help")) if has_subcommands(parent) => Ok(()),
            Some((command, argument)) if is_allowed && is_known(command) => {
                if command.contains('|') {
                    Err(Fault::ArgumentOfSubcommand)
                } else if argument.is_empty() || !is_one_word(argument.as_bytes()) {
                    Err(Fault::Syntax)
                } else if has_subcommands(command) {
                    Err(Fault::UnknownName)
                } else {
                    Ok(())
                }
            }
            _ => Err(Fault::UnknownName),
        }
    }
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|it| it == name)
}
