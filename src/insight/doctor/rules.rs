//! Fixes that are rules: the keys that each covers, and how they fit with the others.

use super::{Evidence, Finding, Fix};
use crate::config::Rule;
use crate::glob;
use crate::insight::names;
use crate::insight::text::{self, LONGEST_NAME};

impl Evidence {
    /// The pattern for a key and those that differ from it only by an id. It matches the key alone
    /// if that has no id, or if the wider pattern would match a key that holds state.
    pub(super) fn pattern_for(&self, key: &[u8]) -> Vec<u8> {
        let prefix = self.survey.prefixes.prefix_of(key);
        any_id(key, prefix.len())
            .filter(|pattern| !self.matches_state(pattern))
            .unwrap_or_else(|| exact_pattern(key))
    }

    /// The pattern for all keys of a prefix or, if some hold state, for those like its example.
    pub(super) fn pattern_for_prefix(&self, prefix: &[u8], example: &[u8]) -> Vec<u8> {
        Some(starting_with(prefix))
            .filter(|pattern| !self.matches_state(pattern))
            .unwrap_or_else(|| self.pattern_for(example))
    }

    pub(super) fn matches_state(&self, pattern: &[u8]) -> bool {
        let prefixes = self.survey.prefixes.iter();
        let named = prefixes.flat_map(|it| &it.1.not_reloadable).map(|it| &**it);
        (named.chain(self.survey.rewrites.examples())).any(|key| glob::matches(pattern, key))
    }

    /// Only the first rule that matches a key counts. So each fix has to keep what its key has
    /// now and what the other fixes ask for it, and must say where it goes.
    pub(super) fn fit_rules(&self, findings: &mut [Finding]) {
        let mut asked = Vec::new();
        for finding in &mut *findings {
            if let Fix::Rule { key, rule } = &mut finding.fix {
                self.keep_within_present_rule(key, rule);
                asked.push(rule.clone());
            }
        }
        for Finding { advice, fix, .. } in findings {
            let Fix::Rule { key, rule } = fix else {
                continue;
            };
            let present = self.config.cache_rules.first_for(key);
            let wider = asked.iter().filter(|it| it.covers(rule));
            let others: Vec<_> = present.into_iter().chain(wider).collect();
            for other in &others {
                rule.protection = rule.protection.with(other.protection);
            }
            if rule.protection.stale.or(rule.protection.coalesce).is_some() {
                *advice += " The rule must match only values that the app can load again, not \
                            locks, sessions or rate limits.";
            }
            *advice += " In the config file";
            if let Some(other) = others.iter().find(|it| it.pattern != rule.pattern) {
                *advice += &format!(", above the rule for {}", text::name(&other.pattern));
            }
            *advice += ":";
        }
    }

    /// What the fix takes over from the key's present rule must not spread to other keys.
    fn keep_within_present_rule(&self, key: &[u8], fix: &mut Rule) {
        let Some(present) = self.config.cache_rules.first_for(key) else {
            return;
        };
        if fix.covers(present) {
            fix.pattern = present.pattern.clone();
        }
        for narrower in [self.pattern_for(key), exact_pattern(key)] {
            if !present.covers(fix) {
                fix.pattern = narrower.into();
            }
        }
    }
}

pub fn starting_with(prefix: &[u8]) -> Vec<u8> {
    // The prefix of `user123:` and its like must not take in `users:`.
    let is_numbered = prefix.last().is_some_and(u8::is_ascii_alphabetic);
    let rest: &[u8] = if is_numbered { b"[0-9]*" } else { b"*" };
    [&literal(prefix), rest].concat()
}

/// `user:*:cart` for `user:42:cart`. Digits in the prefix are no id.
fn any_id(key: &[u8], prefix_len: usize) -> Option<Vec<u8>> {
    let (before, tail) = names::around_id(&key[prefix_len..])?;
    let head = &key[..prefix_len + before.len()];
    (!head.is_empty()).then(|| ending_as(key, [starting_with(head), literal(tail)].concat()))
}

fn exact_pattern(key: &[u8]) -> Vec<u8> {
    ending_as(key, literal(key))
}

/// A name may have been clipped, and then anything can follow.
fn ending_as(key: &[u8], mut pattern: Vec<u8>) -> Vec<u8> {
    pattern.extend((key.len() >= LONGEST_NAME).then_some(b'*'));
    pattern
}

pub fn literal(text: &[u8]) -> Vec<u8> {
    let escape = |byte: &u8| b"*?[]\\".contains(byte).then_some(b'\\');
    text.iter()
        .flat_map(|byte| escape(byte).into_iter().chain([*byte]))
        .collect()
}
