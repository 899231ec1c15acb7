//! Data on the disk that the server has not loaded.

use super::{Evidence, Finding, Fix, Problem, Severity};

pub fn ignored_log(evidence: &Evidence) -> Vec<Finding> {
    let log = &evidence.config.log;
    let finding = |path: &std::path::PathBuf| Finding {
        kind: Problem::IgnoredLog,
        severity: Severity::Warning,
        summary: "An append-only log was not loaded".into(),
        evidence: format!(
            "{} was newer than the snapshot at the start, but appendonly was off. The writes that \
             only it has are missing.",
            path.display()
        ),
        advice:
            "If you don't need them, delete it. CONFIG SET would write over it, so to load it, \
                 restart with:"
                .into(),
        fix: Fix::Line("appendonly yes".into()),
    };
    log.ignored
        .iter()
        .filter(|_| !log.is_on)
        .map(finding)
        .collect()
}
