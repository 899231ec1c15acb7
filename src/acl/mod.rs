//! ACL users: their passwords, what they may do, and the rules that say so.
//!
//! Users are settings, so each worker has them at hand and they change exclusively. Nothing here
//! knows the table of commands: `dispatch/permissions.rs` holds requests against these rules.

mod categories;
mod commands;
mod file;
mod log;
mod password;
mod selector;
mod user;
mod users;
mod vocabulary;

pub use categories::Categories;
pub use file::{read_file, write_file};
pub use log::{Incident, Log, Reason};
pub use selector::{Keys, Rights, Selector};
pub use user::{Syntax, User};
pub use users::{DEFAULT_USER, Users};
pub use vocabulary::Vocabulary;

use crate::args::Arg;

/// Why a rule was not taken, in Redis's words.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("Syntax error")]
    Syntax,
    #[error("Unknown command or category name in ACL")]
    UnknownName,
    #[error("Allowing first-arg of a subcommand is not supported")]
    ArgumentOfSubcommand,
    #[error(
        "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not \
         have any effect. Try 'resetkeys' to start with an empty list of patterns"
    )]
    AfterAllKeys,
    #[error(
        "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does \
         not have any effect. Try 'resetchannels' to start with an empty list of channels"
    )]
    AfterAllChannels,
    #[error("The password you are trying to remove from the user does not exist")]
    NoSuchPassword,
    #[error(
        "The password hash must be exactly 64 characters and contain only lowercase hexadecimal \
         characters"
    )]
    BadHash,
    #[error("Unmatched parenthesis in selector definition")]
    OpenSelector,
    #[error("Valkey's permissions by database are not supported")]
    Databases,
}

#[derive(Debug)]
pub struct BadRule {
    pub rule: Vec<u8>,
    pub fault: Fault,
}

impl BadRule {
    /// For errors about files. Any rule but one about commands could be a mistyped password.
    fn without_secrets(&self) -> String {
        match (self.fault, self.rule.first()) {
            (Fault::UnknownName, Some(b'+' | b'-')) => {
                let rule = self.rule.shown();
                format!("Error in applying operation '{rule}': {}", self.fault)
            }
            _ => self.fault.to_string(),
        }
    }
}

/// Names and patterns are written between spaces, so they can hold none.
fn is_one_word(text: &[u8]) -> bool {
    !text.iter().any(|byte| b"\0 \t\n\x0b\x0c\r".contains(byte))
}
