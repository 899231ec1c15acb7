//! TTLs that are too alike, missing or too short.

use std::cmp::Reverse;

use super::rules::starting_with;
use super::{Evidence, Finding, Fix, Problem, Severity, named, note_on_others};
use crate::clock::Millis;
use crate::config::{Policy, Protection};
use crate::insight::HotKey;
use crate::insight::rewrites::HITS_PER_REWRITE;
use crate::insight::sampler::TRAFFIC_PERIOD;
use crate::insight::survey::{Prefix, Wave};
use crate::insight::text::{self, count, roughly, size, span};
use crate::words;

const SMALLEST_WAVE: u64 = 500;
/// So many hits show that keys are read again, however many keys there are.
const MANY_HITS: u64 = 100_000;
const MANY_KEYS_WITHOUT_TTL: u64 = 1000;
const LEAST_GROWTH: u64 = 100;
const HOT_READS: u64 = 100;
const HOT_READS_PER_SECOND: f64 = 20.0;
const SHORT_TTL: Millis = 5000;

fn keys_of(prefix: &[u8]) -> String {
    match prefix {
        [] => "keys with no common prefix".into(),
        _ => format!("{}* keys", text::name(prefix)),
    }
}

/// Whether so many keys of a prefix are used as a cache, and will be missed when they expire.
///
/// A job's result is looked for before it exists, and then read once or never. A job's record or a
/// counter is changed about as often as it is read.
fn are_read_again(prefix: &Prefix, keys: u64) -> bool {
    let traffic = prefix.traffic;
    traffic.hits >= (2 * keys).min(MANY_HITS)
        && traffic.hits >= 3 * traffic.misses
        && traffic.hits >= HITS_PER_REWRITE * traffic.changed
}

pub fn waves(evidence: &Evidence) -> Vec<Finding> {
    let mut waves: Vec<(Vec<u8>, &Prefix, &Wave)> = Vec::new();
    for (name, prefix) in evidence.survey.prefixes.iter() {
        if let Some(wave) = prefix.waves.iter().max_by_key(|it| it.keys) {
            // The fix must be enough to clear the finding.
            let least_share = (1.5 * wave.share_despite_jitter()).clamp(0.1, 0.5);
            let share = wave.keys as f64 / (prefix.keys - prefix.keys_without_ttl) as f64;
            if wave.keys >= SMALLEST_WAVE
                && share >= least_share
                && are_read_again(prefix, wave.keys)
            {
                waves.push((name, prefix, wave));
            }
        }
    }
    waves.sort_by_key(|it| Reverse(it.2.keys));
    let describe = |(name, prefix, wave): (Vec<u8>, &Prefix, &Wave)| {
        let has_jitter = evidence.protection(&prefix.example).jitter >= Some(10);
        let (advice, fix) = if has_jitter {
            (
                "Their rule has jitter, so they are older than it or were given a fixed time, as \
                 EXPIREAT gives. Write them again with a relative TTL:",
                format!("EXPIRE <key> {}", (wave.last - evidence.now) / 1000 + 1).into(),
            )
        } else {
            let protection = Protection {
                jitter: Some(10),
                ..Protection::default()
            };
            (
                "Spread the TTLs of keys written from now on.",
                Fix::rule(
                    &prefix.example,
                    evidence.pattern_for_prefix(&name, &prefix.example),
                    protection,
                ),
            )
        };
        Finding {
            kind: Problem::ExpiryWave,
            severity: Severity::Warning,
            summary: format!(
                "{} {} will expire together, in {}",
                count(wave.keys),
                keys_of(&name),
                span(wave.first - evidence.now)
            ),
            evidence: format!(
                "Their deadlines lie within {}, and they are {}% of the {} such keys. All will \
                 have to be loaded again at once.",
                span(wave.last - wave.first),
                100 * wave.keys / prefix.keys,
                count(prefix.keys)
            ),
            advice: advice.into(),
            fix,
        }
    };
    waves.into_iter().map(describe).collect()
}

pub fn growth(evidence: &Evidence) -> Vec<Finding> {
    let config = &evidence.config;
    if matches!(config.maxmemory_policy, Policy::AllKeys(_)) && evidence.fullness() >= 0.9 {
        // Eviction makes room for each new key, so nothing grows.
        return Vec::new();
    }
    let gain = |it: &Prefix| it.traffic.created.saturating_sub(it.traffic.retired);
    let are_strings = |it: &Prefix| 2 * it.strings_without_ttl > it.keys_without_ttl;
    let is_growing = |it: &Prefix| {
        it.keys_without_ttl >= MANY_KEYS_WITHOUT_TTL.max(it.keys / 2)
            && gain(it) >= LEAST_GROWTH.max(it.traffic.created / 4)
            && !(are_strings(it) && evidence.protection(&it.example).default_ttl.is_some())
    };
    let prefixes = evidence.survey.prefixes.iter();
    let mut growing: Vec<_> = prefixes.filter(|it| is_growing(it.1)).collect();
    growing.sort_by_key(|it| Reverse(it.1.bytes_without_ttl));
    let describe = |(name, prefix): (Vec<u8>, &Prefix)| {
        // A rule for `*` would give a TTL to keys that are meant to last.
        let takes_rule = are_strings(prefix)
            && !name.is_empty()
            && !evidence
                .survey
                .rewrites
                .examples()
                .any(|it| it.starts_with(&name));
        let (advice, fix) = if takes_rule {
            let protection = Protection {
                default_ttl: Some(86_400_000),
                jitter: (are_read_again(prefix, prefix.keys) && prefix.not_reloadable.is_empty())
                    .then_some(10),
                ..Protection::default()
            };
            (
                "If they can be loaded again, give new ones a TTL.",
                Fix::rule(&prefix.example, starting_with(&name), protection),
            )
        } else {
            (
                "If they can be loaded again, have the app follow each write with:",
                Fix::Line("EXPIRE <key> 86400 NX".into()),
            )
        };
        Finding {
            kind: Problem::GrowthWithoutTtl,
            severity: Severity::Warning,
            summary: format!(
                "{} {} have no TTL, and their number is growing",
                count(prefix.keys_without_ttl),
                keys_of(&name)
            ),
            evidence: format!(
                "They take {}. About {} were added within the last {}.",
                size(prefix.bytes_without_ttl),
                count(roughly(gain(prefix).min(prefix.keys_without_ttl))),
                span(2 * TRAFFIC_PERIOD)
            ),
            advice: advice.into(),
            fix,
        }
    };
    growing.into_iter().map(describe).collect()
}

pub fn hot_and_short(evidence: &Evidence) -> Vec<Finding> {
    let is_at_risk = |it: &&HotKey| {
        let rule = evidence.protection(&it.key.name);
        it.reads >= HOT_READS
            && it.per_second >= HOT_READS_PER_SECOND
            && it.lifetime.is_some_and(|lifetime| lifetime <= SHORT_TTL)
            && !(it.is_string && rule.stale.or(rule.coalesce).is_some())
            // Rate limits, locks and sessions are meant to be short, and nobody loads them.
            && !it.is_counter
            && !evidence.survey.is_state(&it.key.name)
    };
    let describe = |(it, pattern, others): (&HotKey, Vec<u8>, usize)| {
        // The TTL that an entry records is rounded down by up to an eighth.
        let lifetime = it.lifetime.unwrap_or(1).max(1);
        let step = 10_i64.pow(lifetime.ilog10()).max(2) / 2;
        let lifetime = (lifetime + step - 1) / step * step;
        let (advice, fix) = if it.is_string {
            let protection = Protection {
                stale: Some((lifetime / 2).max(1)),
                coalesce: Some(500),
                ..Protection::default()
            };
            (
                "Give it a longer TTL, or have one reader refresh it early.",
                Fix::rule(&it.key.name, pattern, protection),
            )
        } else {
            (
                "If it is loaded from elsewhere, have the app give it a longer TTL:",
                format!("EXPIRE {} 60", words::join(&[&it.key.name])).into(),
            )
        };
        Finding {
            kind: Problem::HotKeyShortTtl,
            severity: Severity::Warning,
            summary: format!(
                "{} is hot, but lives for only about {}",
                named(&it.key),
                span(lifetime)
            ),
            evidence: format!(
                "It is read about {} times a second, and each time it expires, every reader \
                 misses until it is loaded again.{}",
                count(roughly(it.per_second as u64)),
                note_on_others(others)
            ),
            advice: advice.into(),
            fix,
        }
    };
    let groups =
        evidence.one_per_pattern(evidence.hot_keys.iter().filter(is_at_risk), |it| &it.key);
    groups.into_iter().map(describe).collect()
}
