//! Turns tracked traffic and a scan of the keys into findings, each with evidence and a fix.

mod incidents;
mod loads;
mod memory;
mod persistence;
mod report;
mod rules;
mod ttls;

use std::sync::Arc;

pub use report::{Finding, Fix, Problem, Report, RuleReport, Severity};

use super::text;
use super::{Claim, Compressibility, HotKey, RuleUse, Stampede, Survey};
use crate::clock::Millis;
use crate::config::{Config, Protection};
use crate::keyspace::OwnedKey;

/// More findings from one check would hide those of the others.
const MAX_FINDINGS_PER_CHECK: usize = 5;

/// What a checkup collected, which is the input of every check.
pub struct Evidence {
    pub now: Millis,
    pub config: Arc<Config>,
    pub used_memory: usize,
    pub stampedes: Vec<Stampede>,
    pub claims: Vec<Claim>,
    /// Most read first.
    pub hot_keys: Vec<HotKey>,
    /// Empty for a user who may not see them.
    pub rules: Vec<RuleUse>,
    pub survey: Survey,
    pub evicted_keys: u64,
    /// Sampled only in a cache that evicts without compression.
    pub compressibility: Option<Compressibility>,
}

/// Gives the findings of one kind, worst first.
type Check = fn(&Evidence) -> Vec<Finding>;

const CHECKS: &[Check] = &[
    memory::limit,
    incidents::stampedes,
    loads::slow_loads,
    loads::missing_rows,
    loads::unused_rules,
    incidents::locks,
    ttls::waves,
    ttls::growth,
    ttls::hot_and_short,
    memory::large_keys,
    memory::compression,
    persistence::ignored_log,
];

impl Evidence {
    pub fn report(&self) -> Report {
        let worst = |check: &Check| check(self).into_iter().take(MAX_FINDINGS_PER_CHECK);
        let mut findings: Vec<_> = CHECKS.iter().flat_map(worst).collect();
        findings.sort_by_key(|it| (it.severity, it.kind));
        self.fit_rules(&mut findings);
        Report {
            keys: self.survey.keys,
            used_memory: self.used_memory,
            is_tracking: self.config.doctor_tracking,
            findings,
            rules: self.rules.iter().map(RuleReport::from).collect(),
        }
    }

    fn protection(&self, key: &[u8]) -> Protection {
        self.config.cache_rules.protection(key)
    }

    /// Keeps the first of each run of items whose keys have one pattern, and counts the others.
    fn one_per_pattern<'e, T>(
        &self,
        items: impl IntoIterator<Item = &'e T>,
        key: fn(&T) -> &OwnedKey,
    ) -> Vec<(&'e T, Vec<u8>, usize)> {
        let mut groups: Vec<(&T, Vec<u8>, usize)> = Vec::new();
        for item in items {
            let pattern = self.pattern_for(&key(item).name);
            match groups.iter_mut().find(|group| group.1 == pattern) {
                Some(group) => group.2 += 1,
                None => groups.push((item, pattern, 0)),
            }
        }
        groups
    }
}

fn named(key: &OwnedKey) -> String {
    match key.db {
        0 => text::name(&key.name),
        db => format!("{} (database {db})", text::name(&key.name)),
    }
}

/// A sentence on the other keys of a group, if it has any.
fn note_on_others(others: usize) -> String {
    match others {
        0 => String::new(),
        1 => " The same goes for at least 1 more key like it.".into(),
        _ => format!(" The same goes for at least {others} more keys like it."),
    }
}
