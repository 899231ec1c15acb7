//! All users, by name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Syntax, User};
use crate::args::Arg;
use crate::words;

/// Whom a connection is until it logs in. It always exists.
pub const DEFAULT_USER: &[u8] = b"default";

/// A copy shares the users.
#[derive(Clone)]
pub struct Users {
    by_name: Arc<BTreeMap<Box<[u8]>, Arc<User>>>,
    /// Those that a line of a file has declared, which no later line may declare again.
    declared: Arc<BTreeSet<Box<[u8]>>>,
    version: u64,
}

impl Default for Users {
    fn default() -> Self {
        Self::new(None)
    }
}

impl Users {
    /// Only the default user, who may do everything.
    pub fn new(requirepass: Option<&[u8]>) -> Self {
        let mut users = Self {
            by_name: Arc::default(),
            declared: Arc::default(),
            version: 0,
        };
        users.insert(User::default_with(requirepass));
        users
    }

    /// Differs after every change, which is how a session learns that it must look again.
    #[inline]
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn get(&self, name: &[u8]) -> Option<&Arc<User>> {
        self.by_name.get(name)
    }

    pub fn default_user(&self) -> &Arc<User> {
        &self.by_name[DEFAULT_USER]
    }

    /// In the order of their names.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Arc<User>> {
        self.by_name.values()
    }

    pub fn insert(&mut self, user: User) {
        self.edit().insert(user.name.clone(), user.into());
    }

    /// Returns whether there was such a user, other than the default one.
    pub fn remove(&mut self, name: &[u8]) -> bool {
        name != DEFAULT_USER && self.edit().remove(name).is_some()
    }

    /// What `requirepass` does.
    pub fn set_default_password(&mut self, password: Option<&[u8]>) {
        let mut user = User::clone(self.default_user());
        user.set_only_password(password);
        self.insert(user);
    }

    fn edit(&mut self) -> &mut BTreeMap<Box<[u8]>, Arc<User>> {
        static VERSIONS: AtomicU64 = AtomicU64::new(1);
        self.version = VERSIONS.fetch_add(1, Relaxed);
        Arc::make_mut(&mut self.by_name)
    }

    /// Takes what follows `user` in a file: a name, and all of that user's rules.
    pub fn declare(&mut self, words: &[impl AsRef<[u8]>], syntax: Syntax) -> Result<(), String> {
        let (name, rules) = words.split_first().ok_or("needs a user's name")?;
        let mut user = User::new(name.as_ref(), syntax)?;
        if !Arc::make_mut(&mut self.declared).insert(user.name.clone()) {
            return Err(format!("Duplicate user '{}'", user.name.shown()));
        }
        (user.apply(rules, syntax)).map_err(|bad| bad.without_secrets())?;
        self.insert(user);
        Ok(())
    }

    /// What [`Self::declare`] needs to make them again, quoted for a config file. The default user
    /// has no line while `requirepass` says all, since a line would override that setting.
    pub fn declarations(&self, requirepass: Option<&[u8]>) -> Vec<String> {
        let implied = User::default_with(requirepass);
        let users = self.iter().filter(|user| ***user != implied);
        users
            .map(|it| words::join(&it.simplified().words()))
            .collect()
    }
}
