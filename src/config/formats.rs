//! How values are read from text and printed. The errors carry Redis's wording.

use std::{
    borrow::Cow,
    ffi::OsStr,
    fmt::Display,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crate::number::parse_integer;
use crate::words;

/// Why a value was not taken. It never repeats a value that could be a password.
pub type Invalid = Cow<'static, str>;
pub type Result<T> = std::result::Result<T, Invalid>;

/// How much text a setting takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// One value, which may hold spaces.
    Word,
    /// A line of words, which the format splits with [`split`].
    Words,
    /// Such lines, which add up when the setting is repeated. In TOML they are an array.
    Lines,
}

/// The spelling of one type of value.
pub trait Format: Sync {
    type Value;
    const SHAPE: Shape = Shape::Word;
    /// Stands for the value in `--help` and the docs.
    const PLACEHOLDER: &str;
    /// Shown beside an error at start-up, where the error alone does not say what to write.
    const EXAMPLE: Option<&str> = None;

    fn set(&self, value: &mut Self::Value, text: &[u8]) -> Result<()>;

    /// Takes a later line for the same setting. Formats of [`Shape::Lines`] append here.
    fn add(&self, value: &mut Self::Value, text: &[u8]) -> Result<()> {
        self.set(value, text)
    }

    fn print(&self, value: &Self::Value) -> Vec<u8>;

    /// The values to offer in `--help` and completions, where they are few.
    fn choices(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

/// Splits the text of a setting that takes several words.
pub fn split(text: &[u8]) -> Result<Vec<Vec<u8>>> {
    words::split(text).ok_or("unbalanced quotes".into())
}

/// Reads an integer that must fit `T`.
pub fn integer<T: TryFrom<i64>>(text: &[u8]) -> Option<T> {
    parse_integer(text)?.try_into().ok()
}

/// Reads a size such as `512mb`. As in Redis, `k` is 1000 and `kb` is 1024.
pub fn size(text: &[u8]) -> Option<usize> {
    let text = str::from_utf8(text).ok()?.to_ascii_lowercase();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let count: usize = text.strip_suffix(unit)?.parse().ok()?;
    count.checked_mul(match unit {
        "" | "b" => 1,
        "k" => 1_000,
        "m" => 1_000_000,
        "g" => 1_000_000_000,
        "kb" => 1 << 10,
        "mb" => 1 << 20,
        "gb" => 1 << 30,
        _ => return None,
    })
}

fn out_of_range(min: impl Display, max: impl Display) -> Invalid {
    format!("argument must be between {min} and {max} inclusive").into()
}

fn none_of(choices: &[&str]) -> Invalid {
    let choices = choices.join(", ");
    format!("argument(s) must be one of the following: {choices}").into()
}

pub struct YesNo;

impl Format for YesNo {
    type Value = bool;
    const PLACEHOLDER: &str = "yes|no";

    fn set(&self, value: &mut bool, text: &[u8]) -> Result<()> {
        *value = match text.to_ascii_lowercase().as_slice() {
            b"yes" => true,
            b"no" => false,
            _ => return Err("argument must be 'yes' or 'no'".into()),
        };
        Ok(())
    }

    fn print(&self, value: &bool) -> Vec<u8> {
        if *value { "yes" } else { "no" }.into()
    }

    fn choices(&self) -> Vec<&'static str> {
        vec!["yes", "no"]
    }
}

/// An integer between two bounds, both included.
pub struct Integer(pub i64, pub i64);

/// The largest value of the settings that Redis keeps in a C `int`.
pub const INT_MAX: i64 = i32::MAX as i64;

impl Format for Integer {
    type Value = i64;
    const PLACEHOLDER: &str = "N";

    fn set(&self, value: &mut i64, text: &[u8]) -> Result<()> {
        let number = parse_integer(text).ok_or("argument couldn't be parsed into an integer")?;
        if !(self.0..=self.1).contains(&number) {
            return Err(out_of_range(self.0, self.1));
        }
        *value = number;
        Ok(())
    }

    fn print(&self, value: &i64) -> Vec<u8> {
        value.to_string().into()
    }
}

/// An [`Integer`] that is kept in an unsigned field.
pub struct Count<T>(pub T, pub T);

impl<T: Copy + Sync + Display + TryFrom<i64> + TryInto<i64>> Format for Count<T> {
    type Value = T;
    const PLACEHOLDER: &str = "N";

    fn set(&self, value: &mut T, text: &[u8]) -> Result<()> {
        let widen = |bound: T| bound.try_into().unwrap_or(i64::MAX);
        let mut number = 0;
        Integer(widen(self.0), widen(self.1)).set(&mut number, text)?;
        *value = T::try_from(number).map_err(|_| out_of_range(self.0, self.1))?;
        Ok(())
    }

    fn print(&self, value: &T) -> Vec<u8> {
        value.to_string().into()
    }
}

/// A number of bytes, no less than the one given.
pub struct SizeFrom(pub usize);

impl Format for SizeFrom {
    type Value = usize;
    const PLACEHOLDER: &str = "SIZE";
    const EXAMPLE: Option<&str> = Some("512mb");

    fn set(&self, value: &mut usize, text: &[u8]) -> Result<()> {
        let bytes = size(text).ok_or("argument must be a memory value")?;
        if !(self.0..=isize::MAX as usize).contains(&bytes) {
            return Err(out_of_range(self.0, isize::MAX));
        }
        *value = bytes;
        Ok(())
    }

    fn print(&self, value: &usize) -> Vec<u8> {
        value.to_string().into()
    }
}

/// File permissions, in octal.
pub struct Mode;

impl Format for Mode {
    type Value = u32;
    const PLACEHOLDER: &str = "MODE";

    fn set(&self, value: &mut u32, text: &[u8]) -> Result<()> {
        let digits = text.strip_prefix(b"0o").unwrap_or(text);
        *value = u32::from_str_radix(&String::from_utf8_lossy(digits), 8)
            .ok()
            .filter(|mode| *mode <= 0o777)
            .ok_or("argument must be an octal number between 0 and 777")?;
        Ok(())
    }

    fn print(&self, value: &u32) -> Vec<u8> {
        format!("{value:o}").into()
    }
}

/// One of a few names, each standing for a value.
pub struct Named<T: 'static>(pub &'static [(&'static str, T)]);

impl<T: Copy + PartialEq + Sync> Named<T> {
    pub fn name(&self, value: T) -> Option<&'static str> {
        let (name, _) = self.0.iter().find(|(_, named)| *named == value)?;
        Some(name)
    }
}

impl<T: Copy + PartialEq + Sync> Format for Named<T> {
    type Value = T;
    const PLACEHOLDER: &str = "NAME";

    fn set(&self, value: &mut T, text: &[u8]) -> Result<()> {
        let mut options = self.0.iter();
        let found = options.find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(text));
        *value = found.ok_or_else(|| none_of(&self.choices()))?.1;
        Ok(())
    }

    fn print(&self, value: &T) -> Vec<u8> {
        self.name(*value).unwrap_or_default().into()
    }

    fn choices(&self) -> Vec<&'static str> {
        self.0.iter().map(|(name, _)| *name).collect()
    }
}

/// One of a few names, kept as it is.
pub struct OneOf(pub &'static [&'static str]);

impl Format for OneOf {
    type Value = &'static str;
    const PLACEHOLDER: &str = "NAME";

    fn set(&self, value: &mut &'static str, text: &[u8]) -> Result<()> {
        let mut names = self.0.iter();
        let found = names.find(|name| name.as_bytes().eq_ignore_ascii_case(text));
        *value = found.ok_or_else(|| none_of(self.0))?;
        Ok(())
    }

    fn print(&self, value: &&'static str) -> Vec<u8> {
        (*value).into()
    }

    fn choices(&self) -> Vec<&'static str> {
        self.0.into()
    }
}

/// Any bytes.
pub struct Text;

impl Format for Text {
    type Value = Vec<u8>;
    const PLACEHOLDER: &str = "TEXT";

    fn set(&self, value: &mut Vec<u8>, text: &[u8]) -> Result<()> {
        *value = text.into();
        Ok(())
    }

    fn print(&self, value: &Vec<u8>) -> Vec<u8> {
        value.clone()
    }
}

/// Any number of words.
pub struct AnyWords;

impl Format for AnyWords {
    type Value = Vec<Vec<u8>>;
    const SHAPE: Shape = Shape::Words;
    const PLACEHOLDER: &str = "WORDS";

    fn set(&self, value: &mut Self::Value, text: &[u8]) -> Result<()> {
        *value = split(text)?;
        Ok(())
    }

    fn print(&self, value: &Self::Value) -> Vec<u8> {
        words::join(value).into()
    }
}

/// A path to a file or a folder.
pub struct AnyPath;

impl Format for AnyPath {
    type Value = PathBuf;
    const PLACEHOLDER: &str = "PATH";

    fn set(&self, value: &mut PathBuf, text: &[u8]) -> Result<()> {
        if text.is_empty() {
            return Err("argument can't be empty".into());
        }
        *value = OsStr::from_bytes(text).into();
        Ok(())
    }

    fn print(&self, value: &PathBuf) -> Vec<u8> {
        value.as_os_str().as_bytes().into()
    }
}

/// The name of a file, without a folder.
pub struct FileName;

impl Format for FileName {
    type Value = PathBuf;
    const PLACEHOLDER: &str = "FILE";

    fn set(&self, value: &mut PathBuf, text: &[u8]) -> Result<()> {
        let name = OsStr::from_bytes(text);
        if Path::new(name).file_name() != Some(name) {
            return Err("argument must be a file name, not a path; 'dir' sets the folder".into());
        }
        AnyPath.set(value, text)
    }

    fn print(&self, value: &PathBuf) -> Vec<u8> {
        AnyPath.print(value)
    }
}

/// A value that the empty string turns off.
pub struct Optional<F>(pub F);

impl<F: Format<Value: Default>> Format for Optional<F> {
    type Value = Option<F::Value>;
    const SHAPE: Shape = F::SHAPE;
    const PLACEHOLDER: &str = F::PLACEHOLDER;

    fn set(&self, value: &mut Self::Value, text: &[u8]) -> Result<()> {
        if text.is_empty() {
            *value = None;
            return Ok(());
        }
        self.0.set(value.get_or_insert_default(), text)
    }

    fn print(&self, value: &Self::Value) -> Vec<u8> {
        let printed = value.as_ref().map(|value| self.0.print(value));
        printed.unwrap_or_default()
    }
}
