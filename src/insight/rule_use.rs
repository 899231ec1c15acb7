//! What each rule has done and, for one that has done nothing, what a scan shows about why.

use super::RuleCounts;
use super::text::clipped;
use crate::config::{Protection, Rule, Rules};
use crate::glob;

/// Each is tried on every key, while the key's shard is locked.
const MAX_SEARCHES: usize = 16;
/// How many of a key's first colons may end a prefix that a framework added.
const PREFIX_COLONS: usize = 3;

pub struct RuleUse {
    pub rule: Rule,
    pub counts: RuleCounts,
    /// Present until a key is found to which the rule applies.
    pub search: Option<Search>,
}

#[derive(Default)]
pub struct Search {
    /// An earlier rule that takes keys which this one matches.
    pub hidden_by: Option<Box<[u8]>>,
    /// A key that would match without a prefix, and that prefix's length.
    near_miss: Option<(Box<[u8]>, usize)>,
    do_prefixes_differ: bool,
}

impl RuleUse {
    pub fn list(rules: Vec<(Rule, RuleCounts)>) -> Vec<Self> {
        // Such a rule only exempts keys from later ones, and may rightly have none.
        let exemption = Protection {
            jitter: Some(0),
            ..Protection::default()
        };
        let mut searches = std::iter::repeat_with(Search::default).take(MAX_SEARCHES);
        let describe = |(rule, counts): (Rule, RuleCounts)| {
            let is_idle = counts.matches == 0 && rule.protection != exemption;
            Self {
                rule,
                counts,
                search: is_idle.then(|| searches.next()).flatten(),
            }
        };
        rules.into_iter().map(describe).collect()
    }

    pub fn try_key(&mut self, name: &[u8], rules: &Rules) {
        let (Some(search), pattern) = (&mut self.search, &self.rule.pattern) else {
            return;
        };
        if !glob::matches(pattern, name) {
            return search.try_without_prefix(pattern, clipped(name));
        }
        match rules.first_for(name).filter(|it| it.pattern != *pattern) {
            Some(earlier) => _ = (search.hidden_by).get_or_insert_with(|| earlier.pattern.clone()),
            None => self.search = None,
        }
    }
}

impl Search {
    fn try_without_prefix(&mut self, pattern: &[u8], name: &[u8]) {
        let mut ends = (1..=name.len())
            .filter(|end| name[end - 1] == b':')
            .take(PREFIX_COLONS);
        if let Some(end) = ends.find(|end| glob::matches(pattern, &name[*end..])) {
            let (first, length) = self.near_miss.get_or_insert_with(|| (name.into(), end));
            self.do_prefixes_differ |= first[..*length] != name[..end];
        }
    }

    /// A key that the pattern was meant for, and the prefix that all such keys have before it.
    pub fn overlooked_prefix(&self) -> Option<(&[u8], &[u8])> {
        let (key, length) = self.near_miss.as_ref()?;
        (!self.do_prefixes_differ).then(|| (&**key, &key[..*length]))
    }
}
