//! Writes the lists of docs/commands.md from the table, and checks that they are current.

use std::collections::BTreeMap;
use std::{env, fs};

use crate::dispatch::Command;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
const DIFFERENCES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/scripts/differential/differences.toml"
);
const MARKER: &str = "<!-- The rest is generated from src/commands and scripts/differential/differences.toml: UPDATE_DOCS=1 cargo test --lib reference -->\n";
/// As COMMAND LIST spells them, without the HELP subcommands.
const REDIS_COMMANDS: &str = include_str!("../acl/redis-7.4.txt");

fn as_typed(name: &str) -> String {
    name.replace('|', " ").to_uppercase()
}

fn differences() -> String {
    let list: toml::Table = fs::read_to_string(DIFFERENCES).unwrap().parse().unwrap();
    let entries = list.values().filter_map(toml::Value::as_array).flatten();
    let line = |entry: &toml::Value| format!("- {}\n", entry["reason"].as_str().unwrap());
    let mut lines: Vec<_> = entries.map(line).collect();
    lines.dedup();
    lines.concat()
}

fn missing() -> String {
    let has = |name: &str| Command::all().iter().any(|it| it.name == name);
    let is_missing = |name: &&str| match name.split_once('|') {
        // A missing parent stands for all its subcommands.
        Some((parent, _)) => {
            !has(name) && Command::named(parent.as_bytes()).is_some_and(|it| it.has_subcommands)
        }
        None => !has(name),
    };
    let names = REDIS_COMMANDS.split_whitespace().filter(is_missing);
    names
        .map(|name| format!("`{}`", as_typed(name)))
        .collect::<Vec<_>>()
        .join(", ")
}

fn tables() -> String {
    let mut groups = BTreeMap::<_, String>::new();
    for command in Command::all() {
        let only_groups = command.has_subcommands && command.arity == -2;
        if !only_groups && !command.name.ends_with("|help") {
            let usage = format!("{} {}", as_typed(command.name), command.syntax);
            let [usage, summary] =
                [usage.trim_end(), command.summary].map(|it| it.replace('|', "\\|"));
            *groups.entry(command.group.name).or_default() +=
                &format!("| `{usage}` | {summary} |\n");
        }
    }
    let table = |(group, rows)| {
        format!("\n### {group}\n\n| Command | What it does |\n| --- | --- |\n{rows}")
    };
    groups.into_iter().map(table).collect()
}

#[test]
fn the_docs_match_the_rows() {
    let page = fs::read_to_string(PAGE).unwrap();
    let (prose, _) = page.split_once(MARKER).expect("the page has the marker");
    let (missing, differences, tables) = (missing(), differences(), tables());
    let current = format!(
        "{prose}{MARKER}\n## Missing from Redis 7.4\n\n{missing}\n\n\
         ## Deliberate differences\n\n{differences}\n## All commands\n{tables}"
    );
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, current).unwrap();
    } else {
        let advice = "docs/commands.md is stale: UPDATE_DOCS=1 cargo test --lib reference";
        assert!(page == current, "{advice}");
    }
}
