//! Which commands a selector allows: `+@read -keys +config|get`. The last rule that fits decides.

use super::{Categories, Fault, Vocabulary};
use crate::args::Arg;

#[derive(Clone, Default, PartialEq)]
pub struct CommandRules {
    /// Whether they start from `+@all`, rather than `-@all`.
    starts_with_all: bool,
    rules: Vec<Rule>,
}

#[derive(Clone, PartialEq)]
struct Rule {
    is_allowed: bool,
    /// In lower case, with the `@` of a category.
    name: Box<str>,
    category: Option<Categories>,
}

impl CommandRules {
    pub(super) fn reset(&mut self, is_allowed: bool) {
        (self.starts_with_all, self.rules) = (is_allowed, Vec::new());
    }

    /// Takes a rule without its sign. It replaces the earlier ones about that name and what is in it.
    pub(super) fn add(
        &mut self,
        is_allowed: bool,
        name: &[u8],
        vocabulary: Vocabulary,
    ) -> Result<(), Fault> {
        let name = str::from_utf8(name).or(Err(Fault::UnknownName))?;
        let name = name.to_ascii_lowercase();
        let category = match name.strip_prefix('@') {
            Some("all") => {
                self.reset(is_allowed);
                return Ok(());
            }
            Some(category) => Some(Vocabulary::category(category)?),
            None => vocabulary.check_command(&name, is_allowed).map(|()| None)?,
        };
        self.rules.retain(|it| !is_within(&it.name, &name));
        self.rules.push(Rule {
            is_allowed,
            name: name.into(),
            category,
        });
        Ok(())
    }

    pub fn allow(&self, name: &str, categories: Categories, argument: Option<&[u8]>) -> bool {
        let names_argument = |rule: &Rule| {
            let wanted = rule
                .name
                .strip_prefix(name)
                .and_then(|it| it.strip_prefix('|'));
            wanted.zip(argument).is_some_and(|(it, given)| given.is(it))
        };
        let last = self.rules.iter().rfind(|rule| match rule.category {
            Some(category) => categories.intersects(category),
            None => is_within(name, &rule.name) || names_argument(rule),
        });
        last.map_or(self.starts_with_all, |rule| rule.is_allowed)
    }

    pub(super) fn allow_all(&self) -> bool {
        self.starts_with_all && self.rules.iter().all(|rule| rule.is_allowed)
    }

    pub fn words(&self) -> Vec<Vec<u8>> {
        let rules = self.rules.iter().map(|it| (it.is_allowed, &*it.name));
        let all = [(self.starts_with_all, "@all")].into_iter().chain(rules);
        all.map(|(is_allowed, name)| format!("{}{name}", if is_allowed { '+' } else { '-' }).into())
            .collect()
    }
}

/// Whether `name` is `outer`, or one of its subcommands.
fn is_within(name: &str, outer: &str) -> bool {
    (name.strip_prefix(outer)).is_some_and(|rest| rest.is_empty() || rest.starts_with('|'))
}
