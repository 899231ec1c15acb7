//! The requests that are run together, with their rows and keys found beforehand.

use std::iter::once;

use arrayvec::ArrayVec;

use super::Command;
use crate::args::Args;
use crate::engine::Db;
use crate::keyspace::{KeyHash, PrefetchHint, ShardSet};

pub const WINDOW: usize = 32;
const MAX_PREFETCHED_KEYS: usize = 128;

pub struct Request<'a> {
    /// Its row, if it has one.
    pub command: Option<&'static Command>,
    pub args: Args<'a>,
    /// Those of the keys that the row names.
    pub shards: ShardSet,
    first_key: usize,
}

impl<'a> Request<'a> {
    fn key_and_element(&self) -> Option<(&'a [u8], &'a [u8])> {
        let command = self.command?;
        let element = self.args.get(command.element_at?)?;
        Some((command.only_key(self.args)?, element))
    }
}

pub struct Window<'w, 'a> {
    pub requests: &'w mut ArrayVec<Request<'a>, WINDOW>,
    /// Without repeats in a row.
    pub keys: &'w mut ArrayVec<PrefetchHint, MAX_PREFETCHED_KEYS>,
}

impl<'a> Window<'_, 'a> {
    /// Cuts `words` into requests, and finds their commands with `named`.
    #[inline(never)]
    pub fn fill(
        &mut self,
        named: impl Fn(&[u8]) -> Option<&'static Command>,
        mut words: Args<'a>,
        word_counts: impl Iterator<Item = usize>,
    ) {
        // Pipelines mostly repeat one command, which spares a lookup unless it is a subcommand.
        let mut repeated: Option<(&[u8], &Command)> = None;
        for count in word_counts {
            let args = words.split_off(..count).expect("the words were counted");
            let command = match repeated {
                Some((name, command)) if is_same_word(name, args[0]) => Some(command),
                _ => named(args[0]).and_then(|command| {
                    if !command.has_subcommands {
                        repeated = Some((args[0], command));
                    }
                    command.row_for(args)
                }),
            };
            let (mut shards, first_key) = (ShardSet::default(), self.keys.len());
            if let Some(key) = command.and_then(|it| it.only_key(args)) {
                self.add_key(key, &mut shards);
            } else if let Some(command) = command {
                command
                    .keys(args)
                    .for_each(|key| self.add_key(key, &mut shards));
            }
            self.requests.push(Request {
                command,
                args,
                shards,
                first_key,
            });
        }
    }

    /// Or some other key, if the request's was left out.
    #[inline]
    pub fn first_key(&self, request: &Request) -> Option<&PrefetchHint> {
        self.keys.get(request.first_key)
    }

    /// For a window whose requests all have one key, as when a pipeline fills a hash.
    #[inline(never)]
    pub fn prefetch_elements(&self, db: &Db) {
        let mut lookups = self.requests.iter().filter_map(Request::key_and_element);
        if let Some((key, first)) = lookups.next() {
            db.prefetch_elements(key, once(first).chain(lookups.map(|it| it.1)));
        }
    }

    #[inline(always)]
    fn add_key(&mut self, name: &[u8], shards: &mut ShardSet) {
        let hash = KeyHash::of(name);
        shards.add(hash.shard());
        if self.keys.last().is_none_or(|last| last.hash != hash) {
            _ = self.keys.try_push(PrefetchHint::of(hash));
        }
    }
}

/// Two loads that may overlap cover a short name, where `==` would call `memcmp`.
#[inline(always)]
fn is_same_word(a: &[u8], b: &[u8]) -> bool {
    fn has_same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    match a.len() {
        len if len != b.len() => false,
        2..4 => has_same_ends::<2>(a, b),
        4..=8 => has_same_ends::<4>(a, b),
        _ => a == b,
    }
}

#[cfg(test)]
mod tests {
    use super::is_same_word;

    #[test]
    fn words_differ_by_any_byte_or_by_their_length() {
        for len in 0..12 {
            let word = vec![b'a'; len];
            assert!(is_same_word(&word, &word) && !is_same_word(&word, &vec![b'a'; len + 1]));
            for at in 0..len {
                let mut other = word.clone();
                other[at] = b'b';
                assert!(!is_same_word(&word, &other));
            }
        }
    }
}
