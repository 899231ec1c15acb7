//! Reading a command's arguments.

use std::borrow::Cow;
use std::ops::{Deref, RangeInclusive};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::legible;
use crate::number::{parse_float, parse_integer};

/// A request: the command's name, then its arguments. The row's arity has been checked.
pub type Args<'a> = &'a [&'a [u8]];

/// What one argument can be read as.
pub trait Arg: AsRef<[u8]> {
    /// Whether this is `keyword`, in any letter case.
    #[inline]
    fn is(&self, keyword: &str) -> bool {
        self.as_ref().eq_ignore_ascii_case(keyword.as_bytes())
    }

    /// In upper case, to match on.
    #[inline]
    fn keyword(&self) -> Keyword {
        Keyword::new(self.as_ref())
    }

    #[inline]
    fn integer(&self) -> Result<i64> {
        parse_integer(self.as_ref()).ok_or(Error::NotInteger)
    }

    fn integer_in(&self, range: RangeInclusive<i64>) -> Result<i64> {
        let value = self.integer()?;
        let error = Error::NotBetween(*range.start(), *range.end());
        range.contains(&value).then_some(value).ok_or(error)
    }

    /// An integer of at least `least`. Anything else gets `complaint`.
    fn at_least(&self, least: usize, complaint: &'static str) -> Result<usize> {
        let value = parse_integer(self.as_ref()).and_then(|value| value.try_into().ok());
        value
            .filter(|value| *value >= least)
            .ok_or(Error::other(complaint))
    }

    /// Zero or more.
    fn count(&self) -> Result<usize> {
        self.at_least(0, "").or(Err(Error::NotPositive))
    }

    fn float(&self) -> Result<f64> {
        parse_float(self.as_ref()).ok_or(Error::NotFloat)
    }

    /// A blocking command's timeout in seconds, which may have a fraction. Zero is none.
    fn timeout(&self) -> Result<Option<Duration>> {
        let seconds = self
            .float()
            .or(Err(Error::other("timeout is not a float or out of range")))?;
        timeout_from_millis((seconds * 1000.0).ceil() as i64)
    }

    /// A timeout in whole milliseconds. Zero is none.
    fn timeout_in_millis(&self) -> Result<Option<Duration>> {
        let complaint = Error::other("timeout is not an integer or out of range");
        timeout_from_millis(self.integer().or(Err(complaint))?)
    }

    /// For quoting in an error: text, and not too much of it.
    fn shown(&self) -> Cow<'_, str> {
        const LONGEST: usize = 128;
        String::from_utf8_lossy(legible::start_of(self.as_ref(), LONGEST))
    }
}

impl Arg for [u8] {}

impl Error {
    /// For a subcommand whose arguments are wrong in a way that its arity cannot express.
    pub fn subcommand_syntax(args: Args) -> Self {
        let (parent, child) = (args[0].shown().to_uppercase(), args[1].shown());
        Self::other(format!(
            "unknown subcommand or wrong number of arguments for '{child}'. Try {parent} HELP."
        ))
    }
}

fn timeout_from_millis(millis: i64) -> Result<Option<Duration>> {
    // Added to any date in the next century, this still fits.
    const LONGEST: i64 = i64::MAX - (1 << 42);
    match millis {
        ..0 => Err(Error::other("timeout is negative")),
        0 => Ok(None),
        1..LONGEST => Ok(Some(Duration::from_millis(millis.unsigned_abs()))),
        LONGEST.. => Err(Error::other("timeout is out of range")),
    }
}

/// An argument in upper case, as bytes. One that is longer than any keyword is empty.
pub struct Keyword {
    bytes: [u8; 24],
    len: usize,
}

impl Keyword {
    #[inline]
    fn new(word: &[u8]) -> Self {
        let mut bytes = [0; 24];
        let len = if word.len() <= bytes.len() {
            word.len()
        } else {
            0
        };
        bytes
            .iter_mut()
            .zip(&word[..len])
            .for_each(|(to, from)| *to = from.to_ascii_uppercase());
        Self { bytes, len }
    }
}

impl Deref for Keyword {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

/// Walks a command's trailing options: `while let Some(option) = options.next_keyword()`, then
/// `match &*option { b"COUNT" => count = options.value()?.integer()?, … }`.
pub struct Options<'a>(pub Args<'a>);

impl<'a> Options<'a> {
    #[inline]
    pub fn next_keyword(&mut self) -> Option<Keyword> {
        self.0.split_off_first().map(|word| word.keyword())
    }

    /// The argument that the last option takes.
    #[inline]
    pub fn value(&mut self) -> Result<&'a [u8]> {
        self.0.split_off_first().copied().ok_or(Error::Syntax)
    }
}

/// The options that SCAN and its relatives share.
pub struct ScanOptions<'a> {
    pub pattern: Option<&'a [u8]>,
    pub count: usize,
}

impl<'a> ScanOptions<'a> {
    pub fn cursor(arg: &[u8]) -> Result<u64> {
        let cursor = str::from_utf8(arg).ok().and_then(|text| text.parse().ok());
        cursor.ok_or(Error::other("invalid cursor"))
    }

    /// Reads MATCH and COUNT, and leaves any other option to `other`.
    pub fn parse(
        args: Args<'a>,
        mut other: impl FnMut(&[u8], &mut Options<'a>) -> Result,
    ) -> Result<Self> {
        let (mut scan, mut options) = (
            Self {
                pattern: None,
                count: 10,
            },
            Options(args),
        );
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"MATCH" => scan.pattern = Some(options.value()?),
                b"COUNT" => match options.value()?.integer()? {
                    count @ 1.. => scan.count = count as usize,
                    _ => return Err(Error::Syntax),
                },
                option => other(option, &mut options)?,
            }
        }
        Ok(scan)
    }

    pub fn matches(&self, name: &[u8]) -> bool {
        self.pattern
            .is_none_or(|pattern| crate::glob::matches(pattern, name))
    }
}
