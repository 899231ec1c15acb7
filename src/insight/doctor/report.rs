//! What the doctor says, as `cachesrv doctor --json` prints it.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub keys: u64,
    pub used_memory: usize,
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
    pub cure: String,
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
