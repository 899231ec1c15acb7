//! The settings that make the ACL users: `user`, `aclfile` and `requirepass`.

use std::path::PathBuf;

use super::Config;
use super::formats::{Format, Optional, Result, Shape, Text, split};
use super::setting::Support;
use crate::acl::{Syntax, Users, Vocabulary, read_file};
use crate::args::Arg;

/// Lines always add up: a `--user` flag must not undo a file's `user default off`.
pub const USER: Support = Support::Implemented {
    set: declare_users,
    add: declare_users,
    print: |config| match config.aclfile {
        Some(_) => Vec::new(),
        None => (config
            .users
            .declarations(config.requirepass.as_deref())
            .join("\n"))
        .into(),
    },
};

pub const REQUIREPASS: Support = Support::Implemented {
    set: require_password,
    add: require_password,
    print: |config| config.requirepass.clone().unwrap_or_default(),
};

fn declare_users(config: &mut Config, text: &[u8]) -> Result<()> {
    let mut lines = Vec::new();
    UserLines.set(&mut lines, text)?;
    let syntax = config.acl_syntax(config.vocabulary);
    for words in lines {
        config.users.declare(&words, syntax)?;
        config.user_lines.push(words);
    }
    Ok(())
}

fn require_password(config: &mut Config, text: &[u8]) -> Result<()> {
    Optional(Text).set(&mut config.requirepass, text)?;
    (config.users).set_default_password(config.requirepass.as_deref());
    Ok(())
}

/// One user on each line.
pub struct UserLines;

impl Format for UserLines {
    type Value = Vec<Vec<Vec<u8>>>;
    const SHAPE: Shape = Shape::Lines;
    const PLACEHOLDER: &str = "NAME RULE...";
    const EXAMPLE: Option<&str> = Some("app on >password ~app:* +@all -@dangerous");

    fn set(&self, value: &mut Self::Value, text: &[u8]) -> Result<()> {
        let lines = text.split(|byte| *byte == b'\n').map(split);
        *value = lines.collect::<Result<_>>()?;
        value.retain(|words| !words.is_empty());
        Ok(())
    }

    fn print(&self, value: &Self::Value) -> Vec<u8> {
        let lines: Vec<_> = value.iter().map(|it| crate::words::join(it)).collect();
        lines.join("\n").into()
    }
}

impl Config {
    pub fn acl_syntax(&self, vocabulary: Vocabulary) -> Syntax {
        Syntax {
            vocabulary,
            grants_channels: self.acl_grants_channels,
        }
    }

    pub fn acl_path(&self) -> Option<PathBuf> {
        Some(self.dir.join(self.aclfile.as_ref()?))
    }

    /// Makes the users anew, from the ACL file or the `user` lines. Only once all settings are read
    /// is it known what these mean, whatever their order.
    pub fn read_users(&self, vocabulary: Vocabulary) -> std::result::Result<Users, String> {
        let mut users = Users::new(self.requirepass.as_deref());
        let syntax = self.acl_syntax(vocabulary);
        match self.acl_path() {
            Some(path) if self.user_lines.is_empty() => return read_file(&path, users, syntax),
            Some(_) => return Err("declare users in 'user' lines or in 'aclfile', not both".into()),
            None => {}
        }
        let declare = |words: &Vec<Vec<u8>>| {
            let cause = users.declare(words, syntax).err()?;
            Some(format!("user {}: {cause}.", words[0].shown()))
        };
        let faults: Vec<_> = self.user_lines.iter().filter_map(declare).collect();
        faults.is_empty().then_some(users).ok_or(faults.join(" "))
    }

    /// [`Self::read_users`], for a start.
    pub fn load_users(&mut self, vocabulary: Vocabulary) -> std::result::Result<(), String> {
        self.users = self.read_users(vocabulary)?;
        let default = self.users.default_user();
        let is_overridden = |it: &Vec<u8>| default.needs_no_password || !default.accepts(it);
        if self.requirepass.as_ref().is_some_and(is_overridden) {
            tracing::warn!("'requirepass' has no effect: the line 'user default' overrides it");
        }
        Ok(())
    }
}
