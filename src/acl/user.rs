//! A user: how it logs in, and its selectors.

use super::password::PasswordHash;
use super::{BadRule, DEFAULT_USER, Fault, Keys, Rights, Selector, Vocabulary, is_one_word};
use crate::args::Arg;

/// What the meaning of a rule depends on.
#[derive(Clone, Copy)]
pub struct Syntax {
    pub vocabulary: Vocabulary,
    /// `acl-pubsub-default`: whether a new selector starts with every channel.
    pub grants_channels: bool,
}

#[derive(Clone, PartialEq)]
pub struct User {
    pub name: Box<[u8]>,
    pub is_enabled: bool,
    /// `nopass`: any password will do.
    pub needs_no_password: bool,
    /// Only shown: RESTORE checks every payload.
    skips_sanitizing: bool,
    pub passwords: Vec<PasswordHash>,
    /// One of them must allow the whole of a request. The first is that of the rules outside
    /// parentheses.
    pub selectors: Vec<Selector>,
}

impl User {
    /// One that is off, and may do nothing.
    pub fn new(name: &[u8], syntax: Syntax) -> Result<Self, &'static str> {
        is_one_word(name)
            .then(|| Self::blank(name, Selector::new(syntax.grants_channels)))
            .ok_or("Usernames can't contain spaces or null characters")
    }

    /// The default user, where no rule says otherwise.
    pub(super) fn default_with(password: Option<&[u8]>) -> Self {
        let mut user = Self::blank(DEFAULT_USER, Selector::unrestricted());
        user.is_enabled = true;
        user.set_only_password(password);
        user
    }

    fn blank(name: &[u8], selector: Selector) -> Self {
        Self {
            name: name.into(),
            is_enabled: false,
            needs_no_password: false,
            skips_sanitizing: false,
            passwords: Vec::new(),
            selectors: vec![selector],
        }
    }

    pub(super) fn set_only_password(&mut self, password: Option<&[u8]>) {
        self.needs_no_password = password.is_none();
        self.passwords = Vec::from_iter(password.map(PasswordHash::of));
    }

    /// Whether a connection needs no AUTH to be this user.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_enabled && self.needs_no_password
    }

    pub fn accepts(&self, password: &[u8]) -> bool {
        self.is_open() || self.is_enabled && self.passwords.contains(&PasswordHash::of(password))
    }

    pub fn is_unrestricted(&self) -> bool {
        self.selectors.iter().any(Selector::is_unrestricted)
    }

    /// Whether any of its key patterns matches, so that it may be shown the name.
    pub fn may_know_of(&self, keys: Keys) -> bool {
        (self.selectors.iter()).any(|it| it.allows_keys(keys, Rights::empty()))
    }

    /// Applies rules in their order. A selector in parentheses may be spread over several words.
    /// After an error the user may hold some of them, and must be dropped.
    pub fn apply(&mut self, words: &[impl AsRef<[u8]>], syntax: Syntax) -> Result<(), BadRule> {
        for rule in join_selectors(words)? {
            let outcome = self.apply_rule(&rule, syntax);
            outcome.map_err(|fault| BadRule { rule, fault })?;
        }
        Ok(())
    }

    fn apply_rule(&mut self, rule: &[u8], syntax: Syntax) -> Result<(), Fault> {
        let new_selector = || Selector::new(syntax.grants_channels);
        match (&*rule.to_ascii_lowercase(), rule) {
            (b"", _) => {}
            (b"on" | b"off", _) => self.is_enabled = rule.is("on"),
            (b"nopass", _) => self.set_only_password(None),
            (b"resetpass", _) => (self.needs_no_password, self.passwords) = (false, Vec::new()),
            (b"sanitize-payload", _) => self.skips_sanitizing = false,
            (b"skip-sanitize-payload", _) => self.skips_sanitizing = true,
            // Valkey writes this for a user with every database, which here all users have.
            (b"alldbs", _) => {}
            (b"clearselectors", _) => self.selectors.truncate(1),
            (b"reset", _) => *self = Self::blank(&self.name, new_selector()),
            (_, [b'>', password @ ..]) => self.add_password(PasswordHash::of(password)),
            (_, [b'#', hash @ ..]) => self.add_password(PasswordHash::parse(hash)?),
            (_, [b'<', password @ ..]) => self.remove_password(PasswordHash::of(password))?,
            (_, [b'!', hash @ ..]) => self.remove_password(PasswordHash::parse(hash)?)?,
            (_, [b'(', rules @ .., b')']) => {
                let mut selector = new_selector();
                split(rules).try_for_each(|rule| selector.apply(rule, syntax))?;
                self.selectors.push(selector);
            }
            _ => self.selectors[0].apply(rule, syntax)?,
        }
        Ok(())
    }

    fn add_password(&mut self, hash: PasswordHash) {
        self.needs_no_password = false;
        if !self.passwords.contains(&hash) {
            self.passwords.push(hash);
        }
    }

    fn remove_password(&mut self, hash: PasswordHash) -> Result<(), Fault> {
        let place = self.passwords.iter().position(|it| *it == hash);
        self.passwords.remove(place.ok_or(Fault::NoSuchPassword)?);
        Ok(())
    }

    pub fn flags(&self) -> Vec<&'static str> {
        let mut flags = vec![if self.is_enabled { "on" } else { "off" }];
        flags.extend(self.needs_no_password.then_some("nopass"));
        flags.push(match self.skips_sanitizing {
            true => "skip-sanitize-payload",
            false => "sanitize-payload",
        });
        flags
    }

    /// Its name and the rules that make it. Each selector in parentheses is one word.
    pub(super) fn words(&self) -> Vec<Vec<u8>> {
        let in_parentheses = |it: &Selector| [b"(", &*it.words().join(&b' '), b")"].concat();
        let mut words = vec![self.name.to_vec()];
        words.extend(self.flags().into_iter().map(Vec::from));
        words.extend(self.passwords.iter().map(|it| format!("#{it}").into()));
        words.extend(self.selectors[0].words());
        words.extend(self.selectors[1..].iter().map(in_parentheses));
        words
    }

    /// As ACL LIST and an ACL file have it.
    pub fn line(&self) -> Vec<u8> {
        [b"user ", &*self.words().join(&b' ')].concat()
    }

    /// The same user, in the form that is saved.
    pub(super) fn simplified(&self) -> Self {
        Self {
            selectors: self.selectors.iter().map(Selector::simplified).collect(),
            ..self.clone()
        }
    }
}

pub(super) fn split(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    (text.split(u8::is_ascii_whitespace)).filter(|word| !word.is_empty())
}

fn join_selectors(words: &[impl AsRef<[u8]>]) -> Result<Vec<Vec<u8>>, BadRule> {
    let (mut rules, mut words) = (Vec::new(), words.iter().map(AsRef::as_ref));
    while let Some(first) = words.next() {
        let mut rule = first.to_vec();
        while rule.starts_with(b"(") && !rule.ends_with(b")") {
            rule.push(b' ');
            rule.extend(words.next().ok_or_else(|| BadRule {
                rule: first.into(),
                fault: Fault::OpenSelector,
            })?);
        }
        rules.push(rule);
    }
    Ok(rules)
}
