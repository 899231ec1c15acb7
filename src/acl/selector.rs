//! One set of permissions: commands, and the keys and channels that they may be used on.

use super::commands::CommandRules;
use super::{Fault, Syntax, is_one_word};
use crate::args::Arg;
use crate::glob;

bitflags::bitflags! {
    /// To ask for neither is to ask about the key only, which any pattern that matches allows.
    #[derive(Clone, Copy, PartialEq)]
    pub struct Rights: u8 {
        const READ = 1 << 0;
        const WRITE = 1 << 1;
    }
}

/// The keys that a right is asked for.
#[derive(Clone, Copy)]
pub enum Keys<'a> {
    One(&'a [u8]),
    /// Any that there may be, as for a command that finds its keys by a pattern.
    All,
}

#[derive(Clone, Default, PartialEq)]
pub struct Selector {
    pub commands: CommandRules,
    has_all_keys: bool,
    keys: Vec<(Box<[u8]>, Rights)>,
    has_all_channels: bool,
    channels: Vec<Box<[u8]>>,
}

impl Selector {
    pub(super) fn new(has_all_channels: bool) -> Self {
        Self {
            has_all_channels,
            ..Self::default()
        }
    }

    pub(super) fn unrestricted() -> Self {
        let mut selector = Self::new(true);
        selector.has_all_keys = true;
        selector.commands.reset(true);
        selector
    }

    pub(super) fn is_unrestricted(&self) -> bool {
        self.has_all_keys && self.has_all_channels && self.commands.allow_all()
    }

    pub fn allows_keys(&self, keys: Keys, needed: Rights) -> bool {
        let covers = |pattern: &[u8]| match keys {
            // As in Redis, no wildcard stands for the empty name.
            Keys::One(b"") => pattern.is_empty(),
            Keys::One(name) => glob::matches(pattern, name),
            Keys::All => pattern == b"*",
        };
        let mut patterns = self.keys.iter();
        self.has_all_keys || patterns.any(|it| it.1.contains(needed) && covers(&it.0))
    }

    /// A pattern to subscribe to must be one of the selector's own, to the letter.
    pub fn allows_channel(&self, name: &[u8], is_pattern: bool) -> bool {
        self.has_all_channels
            || self.channels.iter().any(|pattern| match is_pattern {
                true => **pattern == *name,
                false => glob::matches(pattern, name),
            })
    }

    pub(super) fn apply(&mut self, rule: &[u8], syntax: Syntax) -> Result<(), Fault> {
        match (&*rule.keyword(), rule) {
            (b"ALLKEYS" | b"~*", _) => (self.has_all_keys, self.keys) = (true, Vec::new()),
            (b"RESETKEYS", _) => (self.has_all_keys, self.keys) = (false, Vec::new()),
            (b"ALLCHANNELS" | b"&*", _) => self.reset_channels(true),
            (b"RESETCHANNELS", _) => self.reset_channels(false),
            (b"ALLCOMMANDS", _) => self.commands.reset(true),
            (b"NOCOMMANDS", _) => self.commands.reset(false),
            // Valkey writes this for every user who is not held to some databases.
            (b"ALLDBS", _) => {}
            (b"RESETDBS", _) | (_, [b'd', b'b', b'=', ..]) => return Err(Fault::Databases),
            (_, [b'~' | b'%', ..]) => self.add_keys(rule)?,
            (_, [b'&', pattern @ ..]) => self.add_channels(pattern)?,
            (_, [sign @ (b'+' | b'-'), name @ ..]) => {
                self.commands.add(*sign == b'+', name, syntax.vocabulary)?;
            }
            _ => return Err(Fault::Syntax),
        }
        Ok(())
    }

    fn add_keys(&mut self, rule: &[u8]) -> Result<(), Fault> {
        if self.has_all_keys {
            return Err(Fault::AfterAllKeys);
        }
        let mut parts = rule.splitn(2, |byte| *byte == b'~');
        let rights = match &*parts.next().unwrap_or_default().to_ascii_uppercase() {
            b"" | b"%RW" | b"%WR" => Rights::all(),
            b"%R" => Rights::READ,
            b"%W" => Rights::WRITE,
            _ => return Err(Fault::Syntax),
        };
        let pattern = parts.next().unwrap_or_default();
        match self.keys.iter_mut().find(|it| *it.0 == *pattern) {
            Some(known) => known.1 |= rights,
            None if is_one_word(pattern) => self.keys.push((pattern.into(), rights)),
            None => return Err(Fault::Syntax),
        }
        Ok(())
    }

    fn reset_channels(&mut self, has_all: bool) {
        (self.has_all_channels, self.channels) = (has_all, Vec::new());
    }

    fn add_channels(&mut self, pattern: &[u8]) -> Result<(), Fault> {
        if self.has_all_channels {
            return Err(Fault::AfterAllChannels);
        } else if !is_one_word(pattern) {
            return Err(Fault::Syntax);
        } else if !self.allows_channel(pattern, true) {
            self.channels.push(pattern.into());
        }
        Ok(())
    }

    pub fn key_words(&self) -> Vec<Vec<u8>> {
        let word = |(pattern, rights): &(Box<[u8]>, Rights)| {
            let sign = match *rights {
                Rights::READ => "%R~",
                Rights::WRITE => "%W~",
                _ => "~",
            };
            [sign.as_bytes(), pattern].concat()
        };
        let all = self.has_all_keys.then(|| b"~*".into());
        all.into_iter().chain(self.keys.iter().map(word)).collect()
    }

    pub fn channel_words(&self) -> Vec<Vec<u8>> {
        let patterns = self.channels.iter().map(|it| [b"&", &**it].concat());
        let all = self.has_all_channels.then(|| b"&*".into());
        all.into_iter().chain(patterns).collect()
    }

    /// The rules that make it, whatever `acl-pubsub-default` says.
    pub(super) fn words(&self) -> Vec<Vec<u8>> {
        let reset = Vec::from_iter((!self.has_all_channels).then(|| b"resetchannels".into()));
        let (keys, channels) = (self.key_words(), self.channel_words());
        [keys, reset, channels, self.commands.words()].concat()
    }

    /// A copy that reads back from its words. `%RW~* ~a` prints as `~* ~a`, which is an error.
    pub(super) fn simplified(&self) -> Self {
        let mut selector = self.clone();
        if self.allows_keys(Keys::All, Rights::all()) {
            (selector.has_all_keys, selector.keys) = (true, Vec::new());
        }
        selector
    }
}
