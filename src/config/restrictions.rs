//! Settings that keep dangerous commands from clients.

use super::formats::{Format, Named, Result, Shape, split};
use crate::words;

/// Which clients may do something.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Audience {
    #[default]
    Nobody,
    /// Those on loopback or the Unix socket.
    Local,
    Everybody,
}

pub const AUDIENCES: Named<Audience> = Named(&[
    ("no", Audience::Nobody),
    ("yes", Audience::Everybody),
    ("local", Audience::Local),
]);

impl Audience {
    pub fn admits(self, is_local: bool) -> bool {
        self == Self::Everybody || (self == Self::Local && is_local)
    }
}

/// One line of `rename-command`.
#[derive(Clone, PartialEq, Eq)]
pub struct Rename {
    pub from: Vec<u8>,
    /// Empty if the command is taken away.
    pub to: Vec<u8>,
}

/// These lines always add up, so that a flag never brings back a command that the file took away.
pub struct RenameLines;

impl Format for RenameLines {
    type Value = Vec<Rename>;
    const SHAPE: Shape = Shape::Lines;
    const PLACEHOLDER: &str = "COMMAND NAME";
    const EXAMPLE: Option<&str> = Some("FLUSHALL \"\"");

    fn set(&self, value: &mut Vec<Rename>, text: &[u8]) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        let [from, to] = split(text)?
            .try_into()
            .or(Err("takes a command and its new name"))?;
        let rename = Rename { from, to };
        // After CONFIG REWRITE, the file repeats the flags.
        if !value.contains(&rename) {
            value.push(rename);
        }
        Ok(())
    }

    fn print(&self, value: &Vec<Rename>) -> Vec<u8> {
        let line = |rename: &Rename| words::join(&[&rename.from, &rename.to]);
        Vec::from_iter(value.iter().map(line)).join("\n").into()
    }
}
