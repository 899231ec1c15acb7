//! Which of a request's arguments are keys or channels, and what the command does to each.
//!
//! The functions that make a [`Place`] are the vocabulary of a row's `keys [...]`.

use std::iter::StepBy;
use std::ops::Range;

use either::Either;

use crate::args::{Arg, Args};
use crate::pubsub::Scope;

bitflags::bitflags! {
    /// What a command does to a key. ACL's read and write permissions follow from it.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Access: u8 {
        /// Returns some of the value, or copies it elsewhere.
        const READ = 1 << 0;
        /// Changes what is in the value.
        const UPDATE = 1 << 1;
        /// Only adds to the value.
        const INSERT = 1 << 2;
        /// Removes from the value.
        const DELETE = 1 << 3;
        /// Replaces or removes the whole key, whatever it held.
        const WHOLE = 1 << 4;
        /// May change how the value is stored, though not what it means.
        const REENCODE = 1 << 5;
    }
}

impl Access {
    /// Learns only about the key: its type, its length, whether it has a member.
    pub const INSPECT: Self = Self::empty();
    pub const WRITES: Self = Self::UPDATE.union(Self::INSERT).union(Self::DELETE);
}

#[derive(Clone, Copy)]
pub struct KeySpec {
    pub place: Place,
    pub access: Access,
}

/// Where some arguments stand in a request, whose command name is at 0.
#[derive(Clone, Copy)]
pub enum Place {
    /// A negative `last` counts from the end.
    Range {
        first: usize,
        last: isize,
        step: usize,
    },
    /// As many as the argument at `count_at` says, right after it and `step` apart.
    Counted { count_at: usize, step: usize },
    /// Whatever follows a keyword that stands at `from` or later.
    After { keyword: &'static str, from: usize },
    /// The first half of what follows STREAMS, which stands at `from` or later.
    Streams { from: usize },
    /// The function sees unchecked arguments, so it must not panic. Clients are told `usual`: the
    /// key's index, and the keyword after which the keys may be listed instead.
    Found {
        find: fn(Args) -> Vec<usize>,
        usual: Option<(usize, &'static str)>,
    },
}

pub const fn at(index: usize) -> Place {
    range(index, index as isize)
}

pub const fn range(first: usize, last: isize) -> Place {
    Place::Range {
        first,
        last,
        step: 1,
    }
}

/// The first of each pair, from `first` to the end.
pub const fn pairs(first: usize) -> Place {
    Place::Range {
        first,
        last: -1,
        step: 2,
    }
}

pub const fn counted(count_at: usize) -> Place {
    Place::Counted { count_at, step: 1 }
}

/// The first of each pair, where the argument at `count_at` counts the pairs.
pub const fn counted_pairs(count_at: usize) -> Place {
    Place::Counted { count_at, step: 2 }
}

pub const fn after(keyword: &'static str, from: usize) -> Place {
    Place::After { keyword, from }
}

pub const fn streams(from: usize) -> Place {
    Place::Streams { from }
}

pub const fn found(find: fn(Args) -> Vec<usize>) -> Place {
    Place::Found { find, usual: None }
}

/// The key at `index`, unless the request lists its keys after `keyword`.
pub const fn usually_at(
    index: usize,
    keyword: &'static str,
    find: fn(Args) -> Vec<usize>,
) -> Place {
    let usual = Some((index, keyword));
    Place::Found { find, usual }
}

/// Keys that only the data names, as with SORT's patterns. They need exclusive access.
pub const fn unnamed() -> Place {
    found(|_| Vec::new())
}

impl Place {
    /// The request's arity may be wrong. There are none where a count is, so the handler must
    /// refuse that before it reads a key.
    #[inline]
    pub fn words<'a>(self, args: Args<'a>) -> impl Iterator<Item = &'a [u8]> {
        self.indexes(args)
            .filter_map(|index| args.get(index).copied())
    }

    /// Whether a count names no key or more than there are, or streams and IDs don't pair up.
    pub fn is_miscounted(self, args: Args) -> bool {
        match self {
            Self::Counted { .. } => self.words(args).next().is_none(),
            Self::Streams { .. } => {
                let names = stream_names(args);
                names.end + names.len() != args.len()
            }
            _ => false,
        }
    }

    #[inline]
    fn indexes(self, args: Args) -> Either<StepBy<Range<usize>>, std::vec::IntoIter<usize>> {
        let (indexes, step) = match self {
            Self::Range { first, last, step } => {
                let last = if last < 0 {
                    args.len() as isize + last
                } else {
                    last
                };
                (first..(last + 1).max(0) as usize, step)
            }
            Self::Counted { count_at, step } => {
                let count = args.get(count_at).and_then(|count| count.count().ok());
                let words = count.map(|count| count.saturating_mul(step));
                let words = words.filter(|words| *words < args.len() - count_at);
                (count_at + 1..count_at + 1 + words.unwrap_or(0), step)
            }
            Self::Streams { .. } => (stream_names(args), 1),
            Self::After { keyword, from } => {
                let follow = (from + 1..args.len()).filter(|index| args[index - 1].is(keyword));
                return Either::Right(Vec::from_iter(follow).into_iter());
            }
            Self::Found { find, .. } => return Either::Right(find(args).into_iter()),
        };
        Either::Left(indexes.step_by(step))
    }
}

/// Steps over the options, as a group or consumer may itself be called STREAMS.
fn stream_names(args: Args) -> Range<usize> {
    let mut at = 1;
    while let Some(option) = args.get(at) {
        at += match &*option.keyword() {
            b"STREAMS" => return at + 1..at + 1 + (args.len() - at - 1) / 2,
            b"GROUP" => 3,
            b"COUNT" | b"BLOCK" | b"CLAIM" => 2,
            _ => 1,
        };
    }
    0..0
}

/// The channels that a command names, and what it does with them.
#[derive(Clone, Copy)]
pub enum Channels {
    Publish(Scope),
    Subscribe(Scope),
    Unsubscribe(Scope),
}

impl Channels {
    pub fn scope(self) -> Scope {
        let (Self::Publish(scope) | Self::Subscribe(scope) | Self::Unsubscribe(scope)) = self;
        scope
    }

    pub fn place(self) -> Place {
        match self {
            Self::Publish(_) => at(1),
            Self::Subscribe(_) | Self::Unsubscribe(_) => range(1, -1),
        }
    }
}
