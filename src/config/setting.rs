//! What a row of the settings table holds, and what can be done with one.

use super::{
    Config,
    formats::{Format, Result, Shape},
};

/// One row of the table.
pub struct Setting {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// What it does or, if it is not implemented, why not.
    pub help: &'static str,
    pub syntax: &'static dyn Syntax,
    pub support: Support,
    pub change: Change,
}

/// How far a setting is supported.
pub enum Support {
    /// Kept in a field of [`Config`].
    Implemented {
        set: fn(&mut Config, &[u8]) -> Result<()>,
        add: fn(&mut Config, &[u8]) -> Result<()>,
        print: fn(&Config) -> Vec<u8>,
    },
    /// Checked and remembered, but without effect.
    Inert { default: &'static str },
    /// The feature is missing, so only these values, which leave it off, are accepted.
    /// The first is the default.
    Refused { except: &'static [&'static str] },
}

/// Whether CONFIG SET may change a setting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Live,
    StartOnly,
    /// Only with `enable-protected-configs`, as a client could then write files wherever it likes.
    Protected,
    /// CONFIG GET and SET do not know it: it has commands of its own, or is a secret.
    Directive,
}

/// A [`Format`] with the type of its value erased, so that rows of any type form one table.
pub trait Syntax: Sync {
    fn shape(&self) -> Shape;
    fn placeholder(&self) -> &'static str;
    fn example(&self) -> Option<&'static str>;
    fn names(&self) -> Vec<&'static str>;
    /// Checks a value, and spells it as CONFIG GET would.
    fn normalize(&self, text: &[u8]) -> Result<Vec<u8>>;
}

impl<F: Format<Value: Default>> Syntax for F {
    fn shape(&self) -> Shape {
        F::SHAPE
    }

    fn placeholder(&self) -> &'static str {
        F::PLACEHOLDER
    }

    fn example(&self) -> Option<&'static str> {
        F::EXAMPLE
    }

    fn names(&self) -> Vec<&'static str> {
        self.choices()
    }

    fn normalize(&self, text: &[u8]) -> Result<Vec<u8>> {
        let mut value = F::Value::default();
        self.set(&mut value, text)?;
        Ok(self.print(&value))
    }
}

impl Setting {
    /// Its name, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }

    /// Replaces the value. After an error, `config` may hold part of it and must be dropped.
    pub fn set(&self, config: &mut Config, text: &[u8]) -> Result<()> {
        let value = match self.support {
            Support::Implemented { set, .. } => return set(config, text),
            Support::Inert { .. } => self.syntax.normalize(text)?,
            Support::Refused { except } => {
                let mut harmless = except.iter().map(|value| value.as_bytes());
                let found = harmless.find(|value| value.eq_ignore_ascii_case(text));
                found.ok_or_else(|| self.refusal(except))?.into()
            }
        };
        config.inert.insert(self.name, value);
        Ok(())
    }

    /// Applies a repeated line. For most settings it replaces the value; for some, such as `save`,
    /// it adds to it.
    pub fn add(&self, config: &mut Config, text: &[u8]) -> Result<()> {
        match self.support {
            Support::Implemented { add, .. } => add(config, text),
            _ => self.set(config, text),
        }
    }

    /// Gives the value as CONFIG GET does. A directive such as `loadmodule` has none.
    pub fn get(&self, config: &Config) -> Option<Vec<u8>> {
        let default = match self.support {
            Support::Implemented { print, .. } => return Some(print(config)),
            Support::Inert { default } => default,
            Support::Refused { except } => except.first()?,
        };
        let stored = config.inert.get(self.name).cloned();
        Some(stored.unwrap_or_else(|| default.into()))
    }

    fn refusal(&self, except: &[&str]) -> String {
        match except.first() {
            None | Some(&"") => format!("not supported. {}", self.help),
            Some(default) => format!("only '{default}' is supported. {}", self.help),
        }
    }
}

impl Config {
    /// Checks a setting that CONFIG SET has changed against the system's limits, and reads the files
    /// that it names.
    pub fn apply_change(&mut self, changed: &Setting) -> Result<()> {
        match changed.name {
            "maxclients" if self.maxclients > self.room_for_clients => Err(format!(
                "The operating system is not able to handle the specified number of clients, \
                 try with {}",
                self.room_for_clients
            )
            .into()),
            "dir" => {
                // The dot makes anything but a folder fail.
                let folder = self.dir.join(".").canonicalize();
                self.dir = folder.map_err(|cause| cause.to_string())?;
                Ok(())
            }
            name if name.starts_with("tls-") => Ok(self.tls.load()?),
            _ => Ok(()),
        }
    }
}

/// The ways to write a row.
impl Setting {
    pub(super) const fn new(
        name: &'static str,
        syntax: &'static dyn Syntax,
        support: Support,
        help: &'static str,
    ) -> Self {
        Self {
            name,
            aliases: &[],
            help,
            syntax,
            support,
            change: Change::Live,
        }
    }

    pub(super) const fn alias(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub(super) const fn start_only(mut self) -> Self {
        self.change = Change::StartOnly;
        self
    }

    pub(super) const fn directive(mut self) -> Self {
        self.change = Change::Directive;
        self
    }

    pub(super) const fn protected(mut self) -> Self {
        self.change = Change::Protected;
        self
    }
}
