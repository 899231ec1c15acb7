//! A command's row: all that the server knows about it, beside its handler.

use super::key_specs::{Access, Channels, KeySpec, Place};
use super::{Categories, Context, Flags, Group};
use crate::args::Args;
use crate::engine::{Db, Exclusive};
use crate::error::{Error, Result};
use crate::lua::{ScriptFlags, Scripts};

pub type Handler = fn(&mut Context, Args) -> Result;
pub type ExclusiveHandler = fn(&mut Context, Args, Exclusive) -> Result;
type FindScriptFlags = fn(&Scripts, &[u8]) -> Option<ScriptFlags>;

#[derive(Clone, Copy)]
pub struct Command {
    /// In lower case; `parent|child` for a subcommand.
    pub name: &'static str,
    /// How many words a request has, the name included. A negative arity is a minimum.
    pub arity: isize,
    pub group: Group,
    pub flags: Flags,
    pub key_specs: &'static [KeySpec],
    pub handler: Handler,
    /// The arguments, as redis-cli hints them: `key [NX | XX] [COUNT count] member...`.
    pub syntax: &'static str,
    pub summary: &'static str,

    // A row may leave these out.
    /// The ACL categories that stand in place of the group's. The flags imply more.
    pub categories: Option<Categories>,
    pub channels: Option<Channels>,
    /// Where a field or member of its only key usually stands, for a pipeline to prefetch.
    pub element_at: Option<usize>,
    /// For cluster clients: where to send it, and perhaps how to merge the replies.
    pub routing: Option<&'static [&'static str]>,
    /// For a command that needs exclusive access only with certain arguments.
    pub exclusive_if: Option<fn(Args) -> bool>,
    /// For a command whose arguments can narrow what it does to its key.
    pub access_by: Option<fn(Args) -> Access>,
    /// Whether the word at an index may be a password, which MONITOR and SLOWLOG leave out.
    pub secret_if: Option<fn(Args, usize) -> bool>,
    /// Runs under the locks of its keys when it is refused for lack of memory.
    pub on_oom: Option<fn(&mut Db, Args)>,
    /// Given the first argument, the flags that the script which it names has declared.
    pub script_flags_by: Option<FindScriptFlags>,

    // The table works these out.
    /// The row's place in [`Command::all`].
    pub id: usize,
    pub has_subcommands: bool,
    /// Where those start and end in [`Command::all`].
    pub subcommand_ids: (usize, usize),
    /// The index of the key of a command that always has just one.
    pub only_key_at: Option<usize>,
}

/// Adds a row to the table:
///
/// ```text
/// command!("getdel", arity 2, STRING, WRITE | FAST, keys [at(1) READ | DELETE], getdel,
///     "key", "Returns a string and deletes its key.");
/// ```
///
/// After the arity come a [`Group`], [`Flags`] (or `NONE`), and for each run of keys a place from
/// `key_specs` with its [`Access`]. The handler may be a closure that captures nothing. With
/// `exclusive` before it, it runs with every other worker stopped, and is given the proof.
/// Any optional field of [`Command`] may follow the summary, as `field: value`.
///
/// A `parent|child` row needs no row for its parent or for `parent|help`.
macro_rules! command {
    ($name:literal, arity $arity:literal, $group:ident, $($flag:ident)|+, keys $keys:tt,
     exclusive $handler:expr, $($rest:tt)+) => {
        command!($name, arity $arity, $group, $($flag)|+ | EXCLUSIVE, keys $keys,
            |cx, args| {
                let handler: $crate::dispatch::ExclusiveHandler = $handler;
                let exclusive = cx.exclusive();
                handler(cx, args, exclusive)
            },
            $($rest)+);
    };
    ($name:literal, arity $arity:literal, $group:ident, $($flag:ident)|+,
     keys [$($place:ident $at:tt $($access:ident)|+),*], $handler:expr,
     $syntax:expr, $summary:literal $(, $field:ident: $value:expr)* $(,)?) => {
        inventory::submit! {
            $crate::dispatch::Command {
                $($field: Some($value),)*
                name: $name,
                arity: $arity,
                group: $crate::dispatch::Group::$group,
                flags: $crate::dispatch::Flags::NONE$(.union($crate::dispatch::Flags::$flag))+,
                key_specs: &[$($crate::dispatch::key_specs::KeySpec {
                    place: $crate::dispatch::key_specs::$place $at,
                    access: $crate::dispatch::key_specs::Access::INSPECT
                        $(.union($crate::dispatch::key_specs::Access::$access))+,
                }),*],
                handler: $handler,
                syntax: $syntax,
                summary: $summary,
                ..$crate::dispatch::Command::BLANK
            }
        }
    };
}
pub(crate) use command;

inventory::collect!(Command);

impl Command {
    pub const BLANK: Self = Self {
        name: "",
        arity: 0,
        group: Group::SERVER,
        flags: Flags::NONE,
        key_specs: &[],
        handler: |_, _| Err(Error::Syntax),
        syntax: "",
        summary: "",
        categories: None,
        channels: None,
        element_at: None,
        routing: None,
        exclusive_if: None,
        access_by: None,
        secret_if: None,
        on_oom: None,
        script_flags_by: None,
        id: 0,
        has_subcommands: false,
        subcommand_ids: (0, 0),
        only_key_at: None,
    };

    /// Fills in what follows from the rest.
    pub(super) fn complete(&mut self, id: usize) {
        (self.id, self.flags) = (id, self.flags.with_implied());
        if let [spec] = self.key_specs
            && let Place::Range { first, last, .. } = spec.place
            && first as isize == last
        {
            self.only_key_at = Some(first);
        }
    }

    pub fn parent_name(&self) -> Option<&'static str> {
        Some(self.name.split_once('|')?.0)
    }

    /// The word that a request for it starts with.
    pub fn top_name(&self) -> &'static str {
        self.parent_name().unwrap_or(self.name)
    }

    /// Whether it has any of these flags.
    #[inline]
    pub fn is(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn all_categories(&self) -> Categories {
        self.categories.unwrap_or(self.group.category) | Categories::implied_by(self.flags)
    }

    #[inline]
    pub fn check_arity(&self, args: Args) -> Result {
        let len = args.len() as isize;
        let fits = len == self.arity || (self.arity < 0 && len >= -self.arity);
        fits.then_some(()).ok_or(Error::Arity(self.name))
    }

    #[inline]
    pub fn needs_exclusive(&self, args: Args) -> bool {
        self.is(Flags::EXCLUSIVE) || self.exclusive_if.is_some_and(|needs| needs(args))
    }

    /// A short way to what [`Self::keys`] gives, for a command that always has one key.
    #[inline]
    pub fn only_key<'a>(&self, args: Args<'a>) -> Option<&'a [u8]> {
        args.get(self.only_key_at?).copied()
    }

    #[inline]
    pub fn keys<'a>(&self, args: Args<'a>) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.key_specs
            .iter()
            .flat_map(|spec| spec.place.words(args))
    }

    /// The keys of a request of the right arity, with what it does to each.
    pub fn accesses<'a>(
        &self,
        args: Args<'a>,
    ) -> impl Iterator<Item = (&'a [u8], Access)> + use<'a> {
        let narrowed = self.access_by.map(|access_by| access_by(args));
        self.key_specs.iter().flat_map(move |spec| {
            let access = narrowed.unwrap_or(spec.access);
            spec.place.words(args).map(move |key| (key, access))
        })
    }
}
