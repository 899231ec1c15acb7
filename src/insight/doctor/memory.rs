//! A limit that will refuse writes, keys that are too large, and evictions that need not be.

use super::{Evidence, Finding, Fix, Problem, Severity, named};
use crate::config::Policy;
use crate::insight::survey::LargeKey;
use crate::insight::text::{count, size};
use crate::words;

const NEAR: f64 = 0.8;
const VERY_NEAR: f64 = 0.9;
/// What a collection is trimmed to, at most.
const TRIMMED_BYTES: usize = 1 << 20;
const TRIMMED_ELEMENTS: usize = 10_000;

impl Evidence {
    /// The share of the limit that is in use, or 0 if there is none.
    pub(super) fn fullness(&self) -> f64 {
        match self.config.maxmemory {
            0 => 0.0,
            limit => self.used_memory as f64 / limit as f64,
        }
    }
}

pub fn limit(evidence: &Evidence) -> Vec<Finding> {
    let (config, survey, fullness) = (&evidence.config, &evidence.survey, evidence.fullness());
    let policy = config.maxmemory_policy;
    // A few keys in a new cache are too small a sample.
    let has_none_to_evict = survey.volatile_bytes == 0 && survey.keys >= 100 && fullness > 0.0;
    let has_little_to_evict = survey.volatile_bytes <= survey.bytes / 20 && fullness >= NEAR;
    let (kind, summary, cause) = match policy {
        Policy::NoEviction if fullness >= NEAR => (
            Problem::NoevictionNearLimit,
            format!(
                "Memory is {:.0}% full, and noeviction frees none",
                100.0 * fullness
            ),
            String::new(),
        ),
        Policy::Volatile(_) if has_none_to_evict || has_little_to_evict => (
            Problem::NothingToEvict,
            match survey.volatile_bytes {
                0 => format!("{policy} has nothing to evict"),
                _ => format!("{policy} has almost nothing to evict"),
            },
            format!(
                "It evicts only keys with a TTL, and {} of {} keys have one. ",
                count(survey.expiries.iter().sum()),
                count(survey.keys)
            ),
        ),
        _ => return Vec::new(),
    };
    vec![Finding {
        kind,
        severity: Severity::serious_if(fullness >= VERY_NEAR),
        summary,
        evidence: format!(
            "{cause}{} of {} are in use. At the limit, writes fail with OOM.",
            size(evidence.used_memory),
            size(config.maxmemory)
        ),
        advice: "Raise maxmemory or, if any key can be loaded again, let the least useful go. \
                 In the config file:"
            .into(),
        fix: Fix::Line("maxmemory-policy allkeys-adaptive".into()),
    }]
}

pub fn compression(evidence: &Evidence) -> Vec<Finding> {
    const WORTHWHILE: f64 = 1.3;
    let gain = evidence.compressibility.as_ref().and_then(|it| it.gain());
    let finding = gain
        .filter(|it| it.factor >= WORTHWHILE)
        .map(|gain| Finding {
            kind: Problem::CompressionOff,
            severity: Severity::serious_if(false),
            summary: format!(
                "With compression, about {:.1} times as many keys would fit",
                gain.factor
            ),
            evidence: format!(
                "{} keys have been evicted. The gain was measured on a sample of {} values.",
                count(evidence.evicted_keys),
                count(gain.samples as u64)
            ),
            advice: "Let the server compress its colder strings before it evicts. Clients get the \
                 same replies. In the config file:"
                .into(),
            fix: Fix::Line("compression yes".into()),
        });
    finding.into_iter().collect()
}

pub fn large_keys(evidence: &Evidence) -> Vec<Finding> {
    let limit = evidence.config.maxmemory;
    let describe = |it: &LargeKey| {
        let key = words::join(&[&it.key.name]);
        let kept = (it.elements.unwrap_or(0) * TRIMMED_BYTES / it.bytes).clamp(1, TRIMMED_ELEMENTS);
        let (advice, fix) = match it.type_name {
            "string" => (
                match it.compressed_bytes {
                    Some(_) => "Store its parts apart and read only those that are needed:",
                    None => {
                        "Compress it, or store its parts apart and read only those that are needed:"
                    }
                },
                "HSET <new key> <part> <value>".into(),
            ),
            "list" => (
                "Split it or, if its oldest items can be lost, cap it after each push:",
                format!(
                    "LTRIM {key} -{kept} -1 after RPUSH, LTRIM {key} 0 {} after LPUSH",
                    kept - 1
                ),
            ),
            "stream" => (
                "If its oldest entries can be lost, cap it as it grows:",
                format!("XTRIM {key} MAXLEN {kept}"),
            ),
            "zset" => (
                "Split it or, if its lowest scores can be lost, cap it:",
                format!("ZREMRANGEBYRANK {key} 0 -{}", kept + 1),
            ),
            _ => (
                "Spread its elements over many keys, by a hash of each:",
                words::join(&[[&*it.key.name, b":<crc32(element)%256>"].concat()]),
            ),
        };
        let elements = it
            .elements
            .map(|it| format!("It has {} elements. ", count(it as u64)));
        let compressed =
            (it.compressed_bytes).map(|it| format!("It is compressed to {}. ", size(it)));
        let memory = it.compressed_bytes.unwrap_or(it.bytes);
        let share = (100 * memory).checked_div(limit).filter(|share| *share > 0);
        let share = share.map(|share| format!("It takes {share}% of maxmemory. "));
        Finding {
            kind: Problem::LargeKey,
            severity: Severity::serious_if(limit != 0 && memory >= limit / 4),
            summary: format!(
                "{} is a {} of {}",
                named(&it.key),
                it.type_name,
                size(it.bytes)
            ),
            evidence: format!(
                "{}{}Other clients wait while it is read or written whole.",
                elements.or(compressed).unwrap_or_default(),
                share.unwrap_or_default()
            ),
            advice: advice.into(),
            fix: fix.into(),
        }
    };
    evidence.survey.large_keys.iter().map(describe).collect()
}
