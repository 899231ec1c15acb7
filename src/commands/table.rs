//! The command table. Each row stands beside its handler, written with [`command!`].

use std::sync::LazyLock;

use hashbrown::HashTable;

use super::{Arg, Args, Context, Error, Result};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// May change data.
        const WRITE = 1 << 0;
        /// Reads data and changes none.
        const READONLY = 1 << 1;
        /// May add memory, so it is refused when there is no room.
        const DENYOOM = 1 << 2;
        /// Takes no longer than its request and reply are large.
        const FAST = 1 << 3;
        const ADMIN = 1 << 4;
        const PUBSUB = 1 << 5;
        const BLOCKING = 1 << 6;
        const NOSCRIPT = 1 << 7;
        /// Works before login.
        const NO_AUTH = 1 << 8;
        /// Refused inside MULTI.
        const NO_MULTI = 1 << 9;
        /// Works while a script is running past its threshold.
        const ALLOW_BUSY = 1 << 10;
        /// Runs at once inside MULTI, where others are queued.
        const UNQUEUED = 1 << 11;
        /// Works on a RESP2 connection that has subscriptions.
        const SUBSCRIBED = 1 << 12;
        /// Its arguments may hold a password, so MONITOR and SLOWLOG leave them out.
        const SECRET = 1 << 13;
        /// Cannot name its keys beforehand, so nothing else runs meanwhile.
        const ALONE = 1 << 14;
        /// Runs the commands of a transaction.
        const RUNS_QUEUE = 1 << 15;
        /// Runs the commands that a script asks for.
        const RUNS_SCRIPT = 1 << 16;
    }
}

/// Which arguments are keys.
#[derive(Clone, Copy)]
pub enum Keys {
    None,
    /// A negative `last` counts from the end.
    Range {
        first: usize,
        last: isize,
        step: usize,
    },
    /// The arguments decide. The function sees unchecked ones, so it must not panic; positions
    /// past the end are ignored.
    Found(fn(Args) -> Vec<usize>),
}

pub type Handler = fn(&mut Context, Args) -> Result;

#[derive(Clone)]
pub struct Command {
    /// In lower case; `parent|child` for a subcommand.
    pub name: &'static str,
    /// How many words a request has, the name included. A negative arity is a minimum.
    pub arity: isize,
    pub flags: Flags,
    pub keys: Keys,
    /// For a command that runs alone only with certain arguments.
    pub is_alone: Option<fn(Args) -> bool>,
    pub handler: Handler,
    /// The arguments, as redis-cli hints them: `key [NX | XX] [COUNT count] member...`.
    pub syntax: &'static str,
    pub summary: &'static str,
    /// The module that holds the row.
    pub module: &'static str,
    /// The row's place in [`Command::all`].
    pub id: usize,
    pub has_subcommands: bool,
}

inventory::collect!(Command);

/// Adds a row to the table:
///
/// ```text
/// command!("getdel", arity 2, WRITE | FAST, keys 1..=1, getdel,
///     "key", "Returns a string and deletes its key.");
/// ```
///
/// Keys are `none`, `1..=-1`, `1..=-1 step 2` or `by function`, and `alone if function` may follow
/// as its own item. Use `NONE` for no flags. The handler may be a closure that captures nothing.
/// A `parent|child` row needs no row for its parent or for `parent|help`.
macro_rules! command {
    ($name:literal, arity $arity:literal, $($flag:ident)|+, keys none, $($rest:tt)+) => {
        command!(@keys $name, $arity, $($flag)|+, $crate::commands::table::Keys::None, $($rest)+);
    };
    ($name:literal, arity $arity:literal, $($flag:ident)|+, keys by $find:expr, $($rest:tt)+) => {
        command!(@keys $name, $arity, $($flag)|+, $crate::commands::table::Keys::Found($find), $($rest)+);
    };
    ($name:literal, arity $arity:literal, $($flag:ident)|+,
     keys $first:literal..=$last:literal $(step $step:literal)?, $($rest:tt)+) => {
        command!(@keys $name, $arity, $($flag)|+,
            $crate::commands::table::Keys::Range { first: $first, last: $last, step: [1, $($step)?][[1, $($step)?].len() - 1] },
            $($rest)+);
    };
    (@keys $name:literal, $arity:literal, $($flag:ident)|+, $keys:expr, alone if $test:expr, $($rest:tt)+) => {
        command!(@row $name, $arity, $($flag)|+, $keys, Some($test), $($rest)+);
    };
    (@keys $name:literal, $arity:literal, $($flag:ident)|+, $keys:expr, $($rest:tt)+) => {
        command!(@row $name, $arity, $($flag)|+, $keys, None, $($rest)+);
    };
    (@row $name:literal, $arity:literal, $($flag:ident)|+, $keys:expr, $is_alone:expr,
     $handler:expr, $syntax:expr, $summary:literal $(,)?) => {
        inventory::submit! {
            $crate::commands::table::Command {
                name: $name,
                arity: $arity,
                flags: $crate::commands::table::Flags::NONE$(.union($crate::commands::table::Flags::$flag))+,
                keys: $keys,
                is_alone: $is_alone,
                handler: $handler,
                syntax: $syntax,
                summary: $summary,
                module: module_path!(),
                id: 0,
                has_subcommands: false,
            }
        }
    };
}
pub(crate) use command;

impl Flags {
    pub const NONE: Self = Self::empty();
}

/// The positions of the keys of a command whose argument at `count_at` says how many follow it.
/// There are none if the count is wrong, so the handler must refuse it before it reads a key.
pub fn counted_keys(args: Args, count_at: usize) -> Vec<usize> {
    let count = args
        .get(count_at)
        .and_then(|count| count.count().ok())
        .filter(|count| *count < args.len() - count_at);
    (count_at + 1..).take(count.unwrap_or(0)).collect()
}

struct Table {
    /// Sorted by name.
    commands: Vec<Command>,
    by_name: HashTable<usize>,
}

static TABLE: LazyLock<Table> = LazyLock::new(Table::new);

impl Table {
    fn new() -> Self {
        let mut commands: Vec<Command> = inventory::iter::<Command>().cloned().collect();
        for child in inventory::iter::<Command>() {
            let Some((name, _)) = child.name.split_once('|') else {
                continue;
            };
            let place = commands
                .iter()
                .position(|it| it.name == name)
                .unwrap_or_else(|| {
                    commands.push(child.implied(name, -2, "Groups subcommands."));
                    commands.len() - 1
                });
            if !std::mem::replace(&mut commands[place].has_subcommands, true) {
                let help = format!("{name}|help").leak();
                commands.push(child.implied(help, 2, "Lists the subcommands."));
            }
        }
        commands.sort_unstable_by_key(|command| command.name);
        commands
            .iter_mut()
            .enumerate()
            .for_each(|(id, command)| command.id = id);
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
fn hash_ignoring_case(name: &[u8]) -> u64 {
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

    /// A top-level command, by its name in any letter case.
    #[inline]
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        let Table { commands, by_name } = &*TABLE;
        let id = by_name.find(hash_ignoring_case(name), |id| name.is(commands[*id].name))?;
        Some(&commands[*id])
    }

    /// The row for a request, which may be a subcommand's. Its arity is not checked.
    #[inline]
    pub fn of(args: Args) -> Option<&'static Self> {
        let command = Self::named(args[0])?;
        match args.get(1) {
            Some(child) if command.has_subcommands => command
                .subcommands()
                .find(|it| child.is(&it.name[command.name.len() + 1..])),
            _ => Some(command),
        }
    }

    /// The error for a request that has no row.
    #[cold]
    pub fn unknown(args: Args) -> Error {
        const MOST_SHOWN: usize = 128;
        if let (Some(parent), Some(child)) = (Self::named(args[0]), args.get(1)) {
            let (child, parent) = (child.shown(), parent.name.to_uppercase());
            return Error::other(format!("unknown subcommand '{child}'. Try {parent} HELP."));
        }
        let mut shown = String::new();
        for arg in &args[1..] {
            let Some(room @ 1..) = MOST_SHOWN.checked_sub(shown.len()) else {
                break;
            };
            shown += &format!("'{}' ", arg[..arg.len().min(room)].shown());
        }
        if !shown.is_empty() {
            shown.insert_str(0, ", with args beginning with: ");
        }
        Error::other(format!("unknown command '{}'{shown}", args[0].shown()))
    }

    pub fn parent_name(&self) -> Option<&'static str> {
        Some(self.name.split_once('|')?.0)
    }

    pub fn subcommands(&self) -> impl Iterator<Item = &'static Self> {
        let later = Self::all()[self.id + 1..].iter();
        let relatives = later.take_while(|it| it.name.starts_with(self.name));
        relatives.filter(|it| it.parent_name() == Some(self.name))
    }

    /// The family that the row belongs to: the file or folder of `commands/` that holds it.
    pub fn family(&self) -> &'static str {
        self.module.split("::").nth(2).unwrap_or_default()
    }

    #[inline]
    pub fn is(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    #[inline]
    pub fn check_arity(&self, args: Args) -> Result {
        let len = args.len() as isize;
        let fits = len == self.arity || (self.arity < 0 && len >= -self.arity);
        if fits {
            Ok(())
        } else {
            Err(Error::Arity(self.name))
        }
    }

    #[inline]
    pub fn runs_alone(&self, args: Args) -> bool {
        self.is(Flags::ALONE) || self.is_alone.is_some_and(|is_alone| is_alone(args))
    }

    /// The key of a command that always has just one: a short way to what [`Self::keys`] gives.
    #[inline]
    pub fn only_key<'a>(&self, args: Args<'a>) -> Option<&'a [u8]> {
        match self.keys {
            Keys::Range { first, last, .. } if first as isize == last => args.get(first).copied(),
            _ => None,
        }
    }

    #[inline]
    pub fn keys<'a>(&self, args: Args<'a>) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let (mut next, mut end, mut step, mut found) = (0, 0, 1, Vec::new().into_iter());
        match self.keys {
            Keys::None => {}
            Keys::Found(find) => found = find(args).into_iter(),
            Keys::Range {
                first,
                last,
                step: stride,
            } => {
                let past_last = if last < 0 {
                    args.len() as isize + last
                } else {
                    last
                } + 1;
                (next, end, step) = (first, past_last.max(0) as usize, stride);
            }
        }
        std::iter::from_fn(move || {
            next += step;
            if next - step < end {
                args.get(next - step).copied()
            } else {
                found.find_map(|position| args.get(position).copied())
            }
        })
    }

    /// A row that this subcommand's existence implies.
    fn implied(&self, name: &'static str, arity: isize, summary: &'static str) -> Self {
        let (flags, keys, syntax) = (Flags::NONE, Keys::None, "");
        Self {
            name,
            arity,
            flags,
            keys,
            is_alone: None,
            handler: help,
            syntax,
            summary,
            ..*self
        }
    }
}

fn help(cx: &mut Context, args: Args) -> Result {
    let parent = Command::named(args[0]).ok_or(Error::Syntax)?;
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
    fn only_writes_are_refused_for_memory_and_none_is_read_only() {
        for command in Command::all() {
            assert!(
                !command.flags.contains(Flags::WRITE | Flags::READONLY),
                "{}",
                command.name
            );
            assert!(
                !command.is(Flags::DENYOOM) || command.is(Flags::WRITE),
                "{}",
                command.name
            );
        }
    }
}
