//! What the doctor says, as `cachesrv doctor --json` prints it.

use serde::{Deserialize, Serialize};

use crate::config::{Protection, Rule};

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub keys: u64,
    pub used_memory: usize,
    /// Without `doctor-tracking`, only what a scan shows is found.
    pub is_tracking: bool,
    /// Worst first.
    pub findings: Vec<Finding>,
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    pub summary: String,
    pub evidence: String,
    pub advice: String,
    /// The line for the config file, or the command for the app, that `advice` speaks of.
    pub cure: Cure,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Cure {
    Line(String),
    /// A rule, asked for on account of one key.
    Rule {
        key: Box<[u8]>,
        rule: Rule,
    },
}

impl Cure {
    pub fn rule(key: &[u8], pattern: Vec<u8>, protection: Protection) -> Self {
        let (key, pattern) = (key.into(), pattern.into());
        let rule = Rule {
            pattern,
            protection,
        };
        Self::Rule { key, rule }
    }
}

impl From<String> for Cure {
    fn from(line: String) -> Self {
        Self::Line(line)
    }
}

impl From<Cure> for String {
    fn from(cure: Cure) -> Self {
        match cure {
            Cure::Line(line) => line,
            Cure::Rule { rule, .. } => format!("cache-rule {rule}"),
        }
    }
}

/// From the most pressing to the least, where severities are equal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    NoevictionNearLimit,
    NothingToEvict,
    Stampede,
    LockWithoutTtl,
    ExpiryWave,
    GrowthWithoutTtl,
    HotKeyShortTtl,
    LargeKey,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// Harm is being done, or is about to be.
    Serious,
    Warning,
}

impl Severity {
    pub fn serious_if(is_serious: bool) -> Self {
        if is_serious {
            Self::Serious
        } else {
            Self::Warning
        }
    }
}
