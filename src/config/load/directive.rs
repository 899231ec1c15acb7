//! One setting as somebody wrote it, and the errors that point at it.

use std::{fmt::Display, ops::Range, path::Path, rc::Rc};

use crate::config::{Setting, Shape, Support};
use crate::words;

/// The one directive that is not a setting.
pub const INCLUDE: &str = "include";

/// A file with more than this is hardly a config file.
const MOST_PROBLEMS: usize = 50;

/// Why the settings could not be loaded: a line for each problem, with its place and its cause.
/// Values are left out, since a mistyped line may hold a password.
#[derive(Debug, Default, thiserror::Error)]
#[error("{}", .0.join("\n"))]
pub struct LoadError(Vec<String>);

impl LoadError {
    pub(super) fn add(&mut self, other: Self) {
        for problem in other.0 {
            if self.0.len() == MOST_PROBLEMS {
                self.0.push("there are more problems than these".into());
            } else if !self.is_full() && !self.0.contains(&problem) {
                self.0.push(problem);
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.0.len() > MOST_PROBLEMS
    }
}

#[derive(Clone)]
pub enum Origin {
    CommandLine,
    Line(Rc<Path>, usize),
}

impl Origin {
    pub fn error(&self, cause: impl Display) -> LoadError {
        LoadError(vec![match self {
            Self::CommandLine => cause.to_string(),
            Self::Line(file, line) => format!("{}:{line}: {cause}", file.display()),
        }])
    }

    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::CommandLine => None,
            Self::Line(file, _) => file.parent(),
        }
    }
}

pub enum Value {
    /// What follows a name in redis.conf or a flag, or one TOML string or number.
    Words(Vec<Vec<u8>>),
    /// A TOML array of strings.
    List(Vec<Vec<u8>>),
    /// A TOML boolean.
    Switch(bool),
}

pub struct Directive {
    pub(super) origin: Origin,
    /// In lower case, with `-` for `_`.
    pub(super) name: String,
    pub(super) value: Value,
    /// The lines of its file that it takes up, counted from 0, and the comments on them.
    pub(super) lines: Range<usize>,
    pub(super) comments: Vec<String>,
}

impl Directive {
    pub(super) fn new(origin: Origin, name: &str, value: Value) -> Self {
        Self {
            origin,
            name: normalize(name),
            value,
            lines: 0..0,
            comments: Vec::new(),
        }
    }

    pub(super) fn setting(&self) -> Option<&'static Setting> {
        Setting::find(self.name.as_bytes())
    }

    /// Gives the value as the texts that `setting` takes, one for each time that it is set.
    pub(super) fn texts(&self, setting: &Setting) -> Result<Vec<Vec<u8>>, LoadError> {
        let is_refused = matches!(setting.support, Support::Refused { .. });
        let words = match (&self.value, setting.syntax.shape()) {
            (Value::Switch(on), _) if is_refused || setting.syntax.names().contains(&"no") => {
                return Ok(vec![if *on { "yes" } else { "no" }.into()]);
            }
            (Value::Switch(_), _) => return Err(self.invalid(setting, "can't be true or false")),
            (Value::List(lines), Shape::Lines) if !lines.is_empty() => return Ok(lines.clone()),
            (Value::Words(words) | Value::List(words), _) => words,
        };
        let line = match (words.as_slice(), setting.syntax.shape()) {
            ([whole], _) => whole.clone(),
            ([], Shape::Word) => return Err(self.invalid(setting, "needs a value")),
            (_, Shape::Word) => {
                let cause = format!("takes one value, not {}", words.len());
                return Err(self.invalid(setting, &cause));
            }
            _ => words::join(words).into(),
        };
        Ok(vec![line])
    }

    pub(super) fn error(&self, cause: impl Display) -> LoadError {
        let name = self.spell(&self.name);
        self.origin.error(format!("{name}: {cause}"))
    }

    pub(super) fn invalid(&self, setting: &Setting, cause: &str) -> LoadError {
        match setting.syntax.example() {
            Some(example) => self.error(format!("{cause} (for example: {example})")),
            None => self.error(cause),
        }
    }

    pub(super) fn unknown(&self) -> LoadError {
        let name = leading_name(&self.name);
        let advice = nearest(name).map(|near| format!("; did you mean '{}'?", self.spell(near)));
        let cut = if name == self.name { "" } else { "…" };
        let (name, advice) = (self.spell(name), advice.unwrap_or_default());
        self.origin
            .error(format!("unknown setting '{name}{cut}'{advice}"))
    }

    fn spell(&self, name: &str) -> String {
        match self.origin {
            Origin::CommandLine => format!("--{name}"),
            Origin::Line(..) => name.into(),
        }
    }
}

pub fn normalize(name: &str) -> String {
    name.to_ascii_lowercase().replace('_', "-")
}

/// The start of `text` that could be a setting's name.
pub fn leading_name(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
    &text[..end.unwrap_or(text.len())]
}

fn nearest(typo: &str) -> Option<&'static str> {
    let names = Setting::all().flat_map(Setting::names).chain([INCLUDE]);
    let tolerance = (typo.len() / 4).clamp(1, 4);
    names
        .filter(|name| name.len().abs_diff(typo.len()) <= tolerance)
        .map(|name| (strsim::damerau_levenshtein(typo, name), name))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}
