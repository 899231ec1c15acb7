//! Loads that nothing saves: rules that fall short, and keys that are never filled.

use super::rules::literal;
use super::{Evidence, Finding, Fix, Problem, Severity, named, note_on_others};
use crate::config::{LONGEST_LEASE, Protection, Rule};
use crate::insight::text::{self, count, span};
use crate::insight::{HotKey, RuleUse, names};
use crate::{glob, words};

/// Fewer may be rows that were created just after a search for them.
const LEAST_SLOW_LOADS: u64 = 3;
/// In a smaller cache, a rule's keys may just not have been written yet.
const ENOUGH_KEYS: u64 = 100;
const LEAST_MISSES: u64 = 50;
const MISSES_PER_SECOND: f64 = 5.0;
/// One connection may be polling, for a job's result or a flag.
const MISSES_PER_SECOND_ALONE: f64 = 15.0;

pub fn missing_rows(evidence: &Evidence) -> Vec<Finding> {
    let is_hammered = |it: &&HotKey| {
        let name = &it.key.name;
        let is_known_to_be_loaded = evidence.protection(name).fences();
        let least_rate = match is_known_to_be_loaded || it.is_missed_by_many {
            true => MISSES_PER_SECOND,
            false => MISSES_PER_SECOND_ALONE,
        };
        it.unfilled_misses >= LEAST_MISSES
            && it.per_second >= least_rate
            // A key with no id is more likely a flag or an empty queue than a row.
            && (is_known_to_be_loaded || names::split_at_id(name).is_some())
            && !evidence.survey.is_state(name)
            && !names::is_denial(name)
    };
    let describe = |(it, _, others): (&HotKey, _, usize)| Finding {
        kind: Problem::MissingRow,
        severity: Severity::Warning,
        summary: format!(
            "{} is missed again and again, and never written",
            named(&it.key)
        ),
        evidence: format!(
            "It was missed about {} times in a row. If the app looks for a row that doesn't \
             exist, each miss is a query, and no rule can save it.{}",
            count(text::roughly(it.unfilled_misses)),
            note_on_others(others)
        ),
        advice: "If the miss is itself the answer, as for a flag or a revoked token, change \
                 nothing. Otherwise have the app briefly cache a value that stands for no row:"
            .into(),
        fix: format!("SET {} <placeholder> EX 30", words::join(&[&it.key.name])).into(),
    };
    let hammered = evidence.hot_keys.iter().filter(is_hammered);
    let groups = evidence.one_per_pattern(hammered, |it| &it.key);
    groups.into_iter().map(describe).collect()
}

/// Slow loads with too few readers each to show as a stampede, which would give their length.
pub fn slow_loads(evidence: &Evidence) -> Vec<Finding> {
    let describe = |RuleUse { rule, counts, .. }: &RuleUse| {
        let wait = rule.protection.coalesce?;
        let has_stampede = evidence.stampedes.iter().any(|it| {
            it.outlasted_wait() == Some(wait)
                && evidence.config.cache_rules.first_for(&it.key.name) == Some(rule)
        });
        if has_stampede || counts.slow_loads < LEAST_SLOW_LOADS.max(counts.loads_saved) {
            return None;
        }
        let protection = Protection {
            coalesce: Some((2 * wait).min(LONGEST_LEASE)),
            ..rule.protection
        };
        Some(Finding {
            kind: Problem::SlowLoad,
            severity: Severity::Warning,
            summary: format!(
                "Loads of {} outlast the rule's coalesce of {}",
                text::name(&rule.pattern),
                span(wait)
            ),
            evidence: format!(
                "A key was written only after the wait for it had ended {} times. Whoever waits \
                 for such a load then repeats it.",
                count(counts.slow_loads)
            ),
            advice: "Wait longer than a load takes, but less than the clients' timeout. In the \
                     config file, in place of the rule:"
                .into(),
            fix: line(&rule.pattern, protection),
        })
    };
    evidence.rules.iter().filter_map(describe).collect()
}

pub fn unused_rules(evidence: &Evidence) -> Vec<Finding> {
    let describe = |RuleUse { rule, search, .. }: &RuleUse| {
        let (search, pattern) = (search.as_ref()?, text::name(&rule.pattern));
        let corrected = search
            .overlooked_prefix()
            .map(|(key, prefix)| (key, prefix, [&literal(prefix), &*rule.pattern].concat()))
            .filter(|(key, _, pattern)| {
                !evidence.survey.is_state(key)
                    && !evidence.matches_state(pattern)
                    && evidence
                        .rules
                        .iter()
                        .all(|it| *it.rule.pattern != **pattern)
            });
        let (cause, advice, fix) = if let Some(earlier) = &search.hidden_by {
            let earlier = text::name(earlier);
            (
                format!("Only the first rule that matches applies, and that is {earlier}."),
                format!("In the config file, move it above the rule for {earlier}:"),
                line(&rule.pattern, rule.protection),
            )
        } else if let Some((key, prefix, pattern)) = corrected {
            let rules = evidence.rules.iter().map(|it| &it.rule.pattern);
            let mut earlier = rules.take_while(|it| **it != rule.pattern);
            let place = match earlier.find(|it| glob::matches(it, key)) {
                Some(earlier) => format!("above the rule for {}", text::name(earlier)),
                None => "in place of the rule".into(),
            };
            (
                format!(
                    "The app puts {} before its keys, as in {}.",
                    text::name(prefix),
                    text::name(key)
                ),
                format!("Match keys as the server sees them. In the config file, {place}:"),
                line(&pattern, rule.protection),
            )
        } else if evidence.survey.keys >= ENOUGH_KEYS {
            (
                format!(
                    "None of the {} keys fits its pattern.",
                    count(evidence.survey.keys)
                ),
                "Unless its keys are yet to come, see how the app spells them:".into(),
                Fix::Line("SCAN 0 COUNT 100".into()),
            )
        } else {
            return None;
        };
        Some(Finding {
            kind: Problem::UnusedRule,
            severity: Severity::Warning,
            summary: format!("The rule for {pattern} applies to no key"),
            evidence: format!("No request has used it. {cause}"),
            advice,
            fix,
        })
    };
    evidence.rules.iter().filter_map(describe).collect()
}

/// A present rule, amended. Unlike a new one, it need not be fitted among the others.
fn line(pattern: &[u8], protection: Protection) -> Fix {
    let rule = Rule {
        pattern: pattern.into(),
        protection,
    };
    format!("cache-rule {rule}").into()
}
