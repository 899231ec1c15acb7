//! From what was tracked and surveyed to findings, each with its evidence and its cure.

mod incidents;
mod memory;
mod report;
mod ttls;

use std::sync::Arc;

pub use report::{Finding, Kind, Report, Severity};

use super::text::{self, LONGEST_NAME};
use super::{Claim, HotKey, Stampede, Survey};
use crate::clock::Millis;
use crate::config::{Config, Protection};
use crate::keyspace::OwnedKey;

/// More findings of one kind would only bury the others.
const MOST_OF_A_KIND: usize = 5;

/// All that is known of a cache at one time.
pub struct Evidence {
    pub now: Millis,
    pub config: Arc<Config>,
    pub used_memory: usize,
    pub stampedes: Vec<Stampede>,
    pub claims: Vec<Claim>,
    /// Most read first.
    pub hot_keys: Vec<HotKey>,
    pub survey: Survey,
}

/// Gives the findings of one kind, worst first.
type Check = fn(&Evidence) -> Vec<Finding>;

const CHECKS: &[Check] = &[
    memory::limit,
    incidents::stampedes,
    incidents::locks,
    ttls::waves,
    ttls::growth,
    ttls::hot_and_short,
    memory::large_keys,
];

impl Evidence {
    pub fn report(&self) -> Report {
        let worst = |check: &Check| check(self).into_iter().take(MOST_OF_A_KIND);
        let mut findings: Vec<_> = CHECKS.iter().flat_map(worst).collect();
        findings.sort_by_key(|it| (it.severity, it.kind));
        Report {
            keys: self.survey.keys,
            used_memory: self.used_memory,
            findings,
        }
    }

    fn protection(&self, key: &[u8]) -> Protection {
        self.config.cache_rules.protection(key)
    }

    /// The pattern for a key and its like, or for the key alone if it has no prefix.
    fn pattern_for(&self, key: &[u8]) -> Vec<u8> {
        match self.survey.prefixes.prefix_of(key) {
            [] if key.len() < LONGEST_NAME => literal(key),
            [] => starting_with(key),
            prefix => starting_with(prefix),
        }
    }

    /// The config line that changes a key's protection. Only the first rule that matches a key
    /// counts, so if there is one, this is that rule again with the change.
    fn rule_line(&self, key: &[u8], pattern: &[u8], change: impl Fn(&mut Protection)) -> String {
        let rule = self.config.cache_rules.amended(key, pattern, change);
        format!("cache-rule {rule}")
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

fn literal(text: &[u8]) -> Vec<u8> {
    let escape = |byte: &u8| b"*?[]\\".contains(byte).then_some(b'\\');
    text.iter()
        .flat_map(|byte| escape(byte).into_iter().chain([*byte]))
        .collect()
}

fn starting_with(prefix: &[u8]) -> Vec<u8> {
    [&literal(prefix)[..], b"*"].concat()
}

fn named(key: &OwnedKey) -> String {
    match key.db {
        0 => text::name(&key.name),
        db => format!("{} (database {db})", text::name(&key.name)),
    }
}

/// A sentence on the other keys of a group, if it has any.
fn likewise(others: usize) -> String {
    match others {
        0 => String::new(),
        1 => " The same goes for at least 1 more key with its prefix.".into(),
        _ => format!(" The same goes for at least {others} more keys with its prefix."),
    }
}
