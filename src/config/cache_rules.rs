//! Rules that protect keys from stampedes, as `cache-rule` and CACHE.RULE spell them.

use std::fmt;

use super::formats::{Format, Invalid, Result, Shape, integer, split};
use crate::clock::Millis;
use crate::glob;
use crate::words;

/// Each read and write of a string may try every pattern.
const MAX_RULES: usize = 256;
const HOUR: Millis = 3_600_000;
const DAY: Millis = 24 * HOUR;
/// The longest lease, and the longest that a rule may make a client wait for one.
pub const LONGEST_LEASE: Millis = HOUR;
const LONGEST_TTL: Millis = 3650 * DAY;

/// What a rule asks for. The default asks for nothing.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Protection {
    pub stale: Option<Millis>,
    pub lease: Option<Millis>,
    pub coalesce: Option<Millis>,
    pub grace: Option<Millis>,
    /// In per cent.
    pub jitter: Option<u8>,
    pub default_ttl: Option<Millis>,
}

impl Protection {
    pub fn lease_time(&self) -> Millis {
        self.lease.unwrap_or(5000)
    }

    /// Whether a deletion during a load cuts short the life of the fills that follow.
    pub fn fences(&self) -> bool {
        self.stale.or(self.coalesce).is_some()
    }

    /// How long after a nil its fill is expected.
    pub fn longest_load(&self) -> Millis {
        self.lease_time().max(self.coalesce.unwrap_or(0))
    }

    /// The larger of each option.
    pub fn with(self, other: Self) -> Self {
        Self {
            stale: self.stale.max(other.stale),
            lease: self.lease.max(other.lease),
            coalesce: self.coalesce.max(other.coalesce),
            grace: self.grace.max(other.grace),
            jitter: self.jitter.max(other.jitter),
            default_ttl: self.default_ttl.max(other.default_ttl),
        }
    }

    /// Returns whether the option had been given before.
    fn set(&mut self, option: &str, value: Option<&[u8]>) -> Result<bool> {
        let value = value.ok_or("needs a value");
        let (field, longest) = match option {
            "stale" => (&mut self.stale, LONGEST_TTL),
            "lease" => (&mut self.lease, LONGEST_LEASE),
            "coalesce" => (&mut self.coalesce, LONGEST_LEASE),
            "grace" => (&mut self.grace, LONGEST_TTL),
            "default-ttl" => (&mut self.default_ttl, LONGEST_TTL),
            "jitter" => {
                let percent = percentage(value?).ok_or("must be a whole 0% to 100%")?;
                return Ok(self.jitter.replace(percent).is_some());
            }
            _ => return Err(format!("is not one of {OPTIONS}").into()),
        };
        Ok(field.replace(duration(value?, longest)?).is_some())
    }
}

const OPTIONS: &str = "stale, lease, coalesce, grace, jitter and default-ttl";

/// Reads 0 to 100, with or without the sign.
pub fn percentage(text: &[u8]) -> Option<u8> {
    integer(text.strip_suffix(b"%").unwrap_or(text)).filter(|percent| *percent <= 100)
}

fn duration(text: &[u8], longest: Millis) -> Result<Millis> {
    let duration = humantime::parse_duration(&String::from_utf8_lossy(text))
        .or(Err("must be a time with a unit, such as 500ms, 60s or 2h"))?;
    let millis = duration.as_millis().try_into().ok();
    millis
        .filter(|it| (1..=longest).contains(it))
        .ok_or_else(|| match longest / DAY {
            0 => format!("must be between 1ms and {}h", longest / HOUR).into(),
            days => format!("must be between 1ms and {days}d").into(),
        })
}

#[derive(Clone, PartialEq)]
pub struct Rule {
    pub pattern: Box<[u8]>,
    pub protection: Protection,
}

impl Rule {
    /// Whether this rule's pattern is the other's, or a wider one of the same form.
    pub fn covers(&self, other: &Self) -> bool {
        self.pattern == other.pattern || glob::matches(&self.pattern, &other.pattern)
    }

    /// Reads a pattern, followed by options and their values.
    pub fn parse(words: &[impl AsRef<[u8]>]) -> Result<Self> {
        let [pattern, options @ ..] = words else {
            return Err("a rule needs a key pattern".into());
        };
        if options.is_empty() {
            return Err(format!("a rule needs a key pattern, then any of {OPTIONS}").into());
        }
        let mut protection = Protection::default();
        for pair in options.chunks(2) {
            let option = String::from_utf8_lossy(pair[0].as_ref()).to_lowercase();
            let blame = |cause: &str| Invalid::from(format!("option '{option:.32}' {cause}"));
            let is_repeated = protection
                .set(&option.replace('_', "-"), pair.get(1).map(AsRef::as_ref))
                .map_err(|cause| blame(&cause))?;
            if is_repeated {
                return Err(blame("is given twice"));
            }
        }
        Ok(Self {
            pattern: pattern.as_ref().into(),
            protection,
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let it = self.protection;
        f.write_str(&words::join(&[&self.pattern]))?;
        for (option, millis) in [
            ("stale", it.stale),
            ("lease", it.lease),
            ("coalesce", it.coalesce),
            ("grace", it.grace),
            ("default-ttl", it.default_ttl),
        ] {
            match millis {
                Some(millis) if millis % 1000 == 0 => write!(f, " {option} {}s", millis / 1000)?,
                Some(millis) => write!(f, " {option} {millis}ms")?,
                None => {}
            }
        }
        it.jitter
            .map_or(Ok(()), |percent| write!(f, " jitter {percent}%"))
    }
}

/// In the order in which they are tried.
#[derive(Clone, Default)]
pub struct Rules(Vec<Rule>);

impl Rules {
    #[inline]
    pub fn all(&self) -> &[Rule] {
        &self.0
    }

    /// The one rule that applies to a key.
    pub fn first_for(&self, name: &[u8]) -> Option<&Rule> {
        self.place_for(name).map(|place| &self.0[place])
    }

    /// That rule's place in [`Self::all`].
    pub fn place_for(&self, name: &[u8]) -> Option<usize> {
        (self.0.iter()).position(|it| glob::matches(&it.pattern, name))
    }

    pub fn protection(&self, name: &[u8]) -> Protection {
        let rule = self.first_for(name);
        rule.map(|rule| rule.protection).unwrap_or_default()
    }

    /// Whether any rule acts on changes to keys that nobody has read.
    pub fn follow_changes(&self) -> bool {
        (self.0.iter()).any(|it| it.protection.default_ttl.or(it.protection.grace).is_some())
    }

    /// Replaces the rule with the same pattern where it stands, or adds one at the end.
    pub fn set(&mut self, rule: Rule) -> Result<()> {
        match self.0.iter().position(|it| it.pattern == rule.pattern) {
            Some(place) => self.0[place] = rule,
            None if self.0.len() < MAX_RULES => self.0.push(rule),
            None => return Err(format!("there can be at most {MAX_RULES} rules").into()),
        }
        Ok(())
    }

    /// Returns whether there was a rule with this very pattern.
    pub fn remove(&mut self, pattern: &[u8]) -> bool {
        let place = self.0.iter().position(|it| *it.pattern == *pattern);
        place.map(|place| self.0.remove(place)).is_some()
    }
}

/// One rule on each line.
pub struct RuleLines;

impl Format for RuleLines {
    type Value = Rules;
    const SHAPE: Shape = Shape::Lines;
    const PLACEHOLDER: &str = "PATTERN OPTION VALUE...";
    const EXAMPLE: Option<&str> = Some("product:* stale 60s coalesce 500ms jitter 10%");

    fn set(&self, value: &mut Rules, text: &[u8]) -> Result<()> {
        value.0.clear();
        self.add(value, text)
    }

    fn add(&self, value: &mut Rules, text: &[u8]) -> Result<()> {
        if text.is_empty() {
            value.0.clear();
        }
        text.split(|byte| *byte == b'\n')
            .filter(|line| !line.trim_ascii().is_empty())
            .try_for_each(|line| value.set(Rule::parse(&split(line)?)?))
    }

    fn print(&self, value: &Rules) -> Vec<u8> {
        let lines: Vec<_> = value.0.iter().map(Rule::to_string).collect();
        lines.join("\n").into()
    }
}
