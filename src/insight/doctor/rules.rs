//! Cures that are rules: the keys that each covers, and how they fit with the others.

use super::{Cure, Evidence, Finding};
use crate::glob;
use crate::insight::text::{self, LONGEST_NAME};

/// Goes with a rule that can answer nil for a key that exists.
pub const RELOADABLE_ONLY: &str = "The rule must match only values that the app can load again, not \
    locks or sessions.";

impl Evidence {
    /// The pattern for a key and its like. It is for the key alone if that has no id, or if the
    /// like would take in a lock or a session.
    pub(super) fn pattern_for(&self, key: &[u8]) -> Vec<u8> {
        let prefix = self.survey.prefixes.prefix_of(key);
        let mut not_reloadable = self
            .survey
            .prefixes
            .iter()
            .flat_map(|it| &it.1.not_reloadable);
        any_id(key, prefix.len())
            .filter(|pattern| !not_reloadable.any(|other| glob::matches(pattern, other)))
            .unwrap_or_else(|| ending_as(key, literal(key)))
    }

    /// Only the first rule that matches a key counts. So each cure has to keep what its key has
    /// now and what the other cures ask for it, and must say where it goes.
    pub(super) fn fit_rules(&self, findings: &mut [Finding]) {
        let rule_of = |finding: &Finding| match &finding.cure {
            Cure::Rule { rule, .. } => Some(rule.clone()),
            Cure::Line(_) => None,
        };
        let asked: Vec<_> = findings.iter().filter_map(rule_of).collect();
        for finding in findings {
            let Cure::Rule { key, rule } = &mut finding.cure else {
                continue;
            };
            let present = self.config.cache_rules.first_for(key);
            if let Some(narrower) = present.filter(|it| rule.covers(it)) {
                rule.pattern = narrower.pattern.clone();
            }
            let wider = asked.iter().filter(|it| it.covers(rule));
            let others: Vec<_> = present.into_iter().chain(wider).collect();
            for other in &others {
                rule.protection = rule.protection.with(other.protection);
            }
            finding.advice += " In the config file";
            if let Some(other) = others.iter().find(|it| it.pattern != rule.pattern) {
                finding.advice += &format!(", above the rule for {}", text::name(&other.pattern));
            }
            finding.advice += ":";
        }
    }
}

pub fn starting_with(prefix: &[u8]) -> Vec<u8> {
    [&literal(prefix)[..], b"*"].concat()
}

/// `user:*:cart` for `user:42:cart`. The id runs from the first word with a digit to the last.
fn any_id(key: &[u8], prefix_len: usize) -> Option<Vec<u8>> {
    let rest = &key[prefix_len..];
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric();
    let first = rest.iter().position(u8::is_ascii_digit)?;
    let past_last = rest.iter().rposition(u8::is_ascii_digit)? + 1;
    let start = first - rest[..first].iter().rev().take_while(is_in_word).count();
    let end = past_last + rest[past_last..].iter().take_while(is_in_word).count();
    let (head, tail) = (&key[..prefix_len + start], &rest[end..]);
    (!head.is_empty()).then(|| ending_as(key, [starting_with(head), literal(tail)].concat()))
}

/// A name may have been clipped, and then anything can follow.
fn ending_as(key: &[u8], mut pattern: Vec<u8>) -> Vec<u8> {
    pattern.extend((key.len() >= LONGEST_NAME).then_some(b'*'));
    pattern
}

fn literal(text: &[u8]) -> Vec<u8> {
    let escape = |byte: &u8| b"*?[]\\".contains(byte).then_some(b'\\');
    text.iter()
        .flat_map(|byte| escape(byte).into_iter().chain([*byte]))
        .collect()
}
