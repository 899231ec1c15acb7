//! Writes the lists of docs/commands.md from the table, and checks that they are current.

use std::collections::BTreeMap;
use std::{env, fs};

use crate::dispatch::Command;
use crate::missing::{GAPS, Gap, reason};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
const DIFFERENCES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/scripts/differential/differences.toml"
);
const MARKER: &str = "<!-- The rest is generated from src/commands and scripts/differential/differences.toml: UPDATE_DOCS=1 cargo test --lib reference -->\n";
/// As COMMAND LIST spells them, without the HELP subcommands.
const REDIS_COMMANDS: &str = include_str!("../acl/redis-7.4.txt");
const KINDS: [(&str, &str); 4] = [
    ("bug", "Where Redis has a bug:"),
    ("open", "Where Redis leaves the result open:"),
    ("better", "Where cachesrv is safer or more helpful:"),
    ("insides", "Where a reply describes the server itself:"),
];

fn as_typed(name: &str) -> String {
    name.replace('|', " ").to_uppercase()
}

fn differences() -> String {
    let list: toml::Table = fs::read_to_string(DIFFERENCES).unwrap().parse().unwrap();
    let entries = || list.values().filter_map(toml::Value::as_array).flatten();
    let has_heading = |kind: &toml::Value| KINDS.iter().any(|it| kind.as_str() == Some(it.0));
    let mut explained = entries().filter(|it| it.get("reason").is_some());
    assert!(explained.all(|it| has_heading(&it["kind"])));
    let section = |(kind, heading): &(&str, &str)| {
        let own = entries().filter(|it| it.get("kind").and_then(toml::Value::as_str) == Some(kind));
        let lines = own.map(|it| format!("- {}\n", it["reason"].as_str().unwrap()));
        format!("{heading}\n\n{}", String::from_iter(lines))
    };
    Vec::from_iter(KINDS.iter().map(section)).join("\n")
}

fn missing() -> String {
    let row = |gap: &Gap| {
        let names = gap
            .commands
            .split_whitespace()
            .map(|it| format!("`{}`", as_typed(it)));
        format!(
            "| {} | {} |\n",
            Vec::from_iter(names).join(", "),
            gap.reason
        )
    };
    format!(
        "| Commands | Why |\n| --- | --- |\n{}",
        String::from_iter(GAPS.iter().map(row))
    )
}

#[test]
fn just_the_missing_commands_have_a_reason() {
    for name in REDIS_COMMANDS.split_whitespace() {
        let is_missing = !Command::all().iter().any(|it| it.name == name);
        assert_eq!(
            reason(name).is_some(),
            is_missing,
            "{name}, in src/missing.rs"
        );
    }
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
        "{prose}{MARKER}\n## Missing commands\n\n{missing}\n\
         ## Deliberate differences\n\n{differences}\n## All commands\n{tables}"
    );
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, current).unwrap();
    } else {
        let advice = "docs/commands.md is stale: UPDATE_DOCS=1 cargo test --lib reference";
        assert!(page == current, "{advice}");
    }
}
