//! What clients were seen to do: stampedes, and locks without a TTL.

use std::cmp::Reverse;

use super::{Evidence, Finding, Fix, Problem, Severity, named, note_on_others};
use crate::clock::Millis;
use crate::config::{LONGEST_LEASE, Protection};
use crate::insight::text::{count, span};
use crate::insight::{Claim, Stampede, names};
use crate::words;

const SERIOUS_REBUILDS: u32 = 10;

pub fn stampedes(evidence: &Evidence) -> Vec<Finding> {
    let is_cured = |it: &Stampede| {
        !it.happened_despite_rule() && evidence.protection(&it.key.name).coalesce > it.coalesce
    };
    // A crowd at a limiter or a lock looks the same, but loads nothing.
    let is_load = |name: &[u8]| {
        !(evidence.survey.rewrites.is_usual_for(name)
            || names::is_limiter(name)
            || names::is_lock(name))
    };
    let mut stampedes: Vec<_> = evidence
        .stampedes
        .iter()
        .filter(|it| is_load(&it.key.name) && !is_cured(it))
        .collect();
    stampedes.sort_by_key(|it| Reverse(it.rebuilds));
    let describe = |(it, pattern, others): (&Stampede, Vec<u8>, usize)| {
        let length = it.ended - it.started;
        let wait = round_up(2 * length, 500).min(LONGEST_LEASE);
        let key = words::join(&[&it.key.name]);
        let lease = format!("CACHE.GET {key} STALE 60000 WAIT {wait}").into();
        let (advice, fix) = if it.happened_despite_rule() {
            (
                "Its rule could not make them wait, as happens with GETEX, in a transaction, \
                 through a full pool, and after a deletion during a load. In the app, \
                 fill with CACHE.SET, and read with:",
                lease,
            )
        } else if evidence.survey.is_state(&it.key.name) {
            (
                "A rule is not safe for a session, or for keys that are rewritten after a hit. In \
                 the app, fill with CACHE.SET, and read with:",
                lease,
            )
        } else if it.outlasted_wait().is_some() {
            let protection = Protection {
                coalesce: Some(round_up(2 * it.load_time, 500).min(LONGEST_LEASE)),
                ..Protection::default()
            };
            let present = evidence.config.cache_rules.first_for(&it.key.name);
            let pattern = present.map_or(pattern, |rule| rule.pattern.to_vec());
            (
                "Wait longer than a load takes, but less than the clients' timeout.",
                Fix::rule(&it.key.name, pattern, protection),
            )
        } else {
            let protection = Protection {
                stale: evidence.protection(&it.key.name).stale.or(Some(60_000)),
                coalesce: Some(wait),
                ..Protection::default()
            };
            (
                "Have one client load the key while the others wait.",
                Fix::rule(&it.key.name, pattern, protection),
            )
        };
        let (kind, cause) = match it.outlasted_wait() {
            Some(wait) => (
                Problem::SlowLoad,
                format!(
                    "the load took {}, and its rule's coalesce is {}. So the clients waited, and \
                     then each loaded it too",
                    span(it.load_time),
                    span(wait)
                ),
            ),
            None => (
                Problem::Stampede,
                "the clients that found the key missing each loaded it, where one load would \
                 have done"
                    .into(),
            ),
        };
        Finding {
            kind,
            severity: Severity::serious_if(it.rebuilds >= SERIOUS_REBUILDS),
            summary: format!(
                "{} was missed {} times and rebuilt {} times within {}",
                named(&it.key),
                count(it.misses.into()),
                count(it.rebuilds.into()),
                span(length)
            ),
            evidence: format!(
                "A stampede, {} ago: {cause}.{}",
                span(evidence.now - it.ended),
                note_on_others(others)
            ),
            advice: advice.into(),
            fix,
        }
    };
    let groups = evidence.one_per_pattern(stampedes, |it| &it.key);
    groups.into_iter().map(describe).collect()
}

fn round_up(millis: Millis, step: Millis) -> Millis {
    ((millis + step - 1) / step).max(1) * step
}

pub fn locks(evidence: &Evidence) -> Vec<Finding> {
    let severity = |it: &Claim| Severity::serious_if(it.is_held && it.is_named_as_lock);
    // Django's get_or_set fills with SET NX.
    let is_fill = |it: &Claim| {
        !it.is_named_as_lock && evidence.stampedes.iter().any(|other| other.key == it.key)
    };
    let mut claims: Vec<_> = evidence.claims.iter().filter(|it| !is_fill(it)).collect();
    claims.sort_by_key(|it| (severity(it), Reverse(it.refusals), it.taken_at));
    let describe = |(it, _, others): (&Claim, _, usize)| {
        let (key, age) = (named(&it.key), span(evidence.now - it.taken_at));
        let fate = match (it.is_held, it.refusals) {
            (false, _) => "was released".into(),
            (true, 0) => "is still held".into(),
            (true, 1) => "is still held, and has been refused once".into(),
            (true, refusals) => format!("is still held, and has been refused {refusals} times"),
        };
        let (summary, risk) = if it.is_named_as_lock {
            let summary = format!("The lock {key} was taken with no TTL");
            (summary, "If its holder dies")
        } else {
            let summary = format!("{key} was taken like a lock, with no TTL");
            (summary, "If it is a lock and its holder dies")
        };
        Finding {
            kind: Problem::LockWithoutTtl,
            severity: severity(it),
            summary,
            evidence: format!(
                "It was set with SET NX or SETNX {age} ago, and {fate}. {risk}, nobody can take \
                 it again.{}",
                note_on_others(others)
            ),
            advice: "In the app, take the lock and give it a TTL in one command:".into(),
            fix: format!("SET {} <token> NX PX 30000", words::join(&[&it.key.name])).into(),
        }
    };
    let groups = evidence.one_per_pattern(claims, |it| &it.key);
    groups.into_iter().map(describe).collect()
}
