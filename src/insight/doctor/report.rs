//! What the doctor says, as `cachesrv doctor --json` prints it.

use serde::{Deserialize, Serialize};

use crate::config::{Protection, Rule};
use crate::insight::RuleUse;

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub keys: u64,
    pub used_memory: usize,
    /// Without `doctor-tracking`, only what a scan shows is found.
    pub is_tracking: bool,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// In the order in which they are tried.
    #[serde(default)]
    pub rules: Vec<RuleReport>,
}

#[derive(Serialize, Deserialize)]
pub struct RuleReport {
    pub rule: String,
    pub matches: u64,
    pub loads_saved: u64,
}

impl From<&RuleUse> for RuleReport {
    fn from(it: &RuleUse) -> Self {
        Self {
            rule: it.rule.to_string(),
            matches: it.counts.matches,
            loads_saved: it.counts.loads_saved,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub kind: Problem,
    pub severity: Severity,
    pub summary: String,
    pub evidence: String,
    pub advice: String,
    /// The line for the config file, or the command for the app, that `advice` introduces.
    #[serde(rename = "cure")]
    pub fix: Fix,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Fix {
    Line(String),
    /// A `cache-rule`, and the key that it is suggested for.
    Rule {
        key: Box<[u8]>,
        rule: Rule,
    },
}

impl Fix {
    pub fn rule(key: &[u8], pattern: Vec<u8>, protection: Protection) -> Self {
        let (key, pattern) = (key.into(), pattern.into());
        let rule = Rule {
            pattern,
            protection,
        };
        Self::Rule { key, rule }
    }
}

impl From<String> for Fix {
    fn from(line: String) -> Self {
        Self::Line(line)
    }
}

impl From<Fix> for String {
    fn from(fix: Fix) -> Self {
        match fix {
            Fix::Line(line) => line,
            Fix::Rule { rule, .. } => format!("cache-rule {rule}"),
        }
    }
}

/// What a finding is about. Findings of equal severity are listed in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Problem {
    NoevictionNearLimit,
    NothingToEvict,
    Stampede,
    SlowLoad,
    MissingRow,
    UnusedRule,
    LockWithoutTtl,
    ExpiryWave,
    GrowthWithoutTtl,
    HotKeyShortTtl,
    LargeKey,
    CompressionOff,
    IgnoredLog,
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
