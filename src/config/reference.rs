//! Writes the tables of docs/configuration.md from the rows, and checks that they are current.

use std::{env, fs};

use indexmap::IndexMap;

use super::{Change, Config, Setting, Support};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/configuration.md");
const MARKER: &str = "<!-- The rest is generated from src/config/rows: UPDATE_DOCS=1 cargo test --lib reference -->\n";

fn code_list<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    let code = |item: &str| match item {
        "" => "`\"\"`".into(),
        item => format!("`{}`", item.replace('|', "\\|")),
    };
    items.into_iter().map(code).collect::<Vec<_>>().join(", ")
}

fn tables() -> String {
    let defaults = Config::default();
    let (mut implemented, mut refused) = (String::new(), String::new());
    let mut inert = IndexMap::<_, Vec<_>>::new();
    for setting in Setting::all() {
        let (names, help) = (code_list(setting.names()), setting.help);
        match setting.support {
            Support::Implemented { print, .. } => {
                let values = match setting.syntax.names() {
                    names if names.is_empty() => code_list([setting.syntax.placeholder()]),
                    names => code_list(names),
                };
                let default = code_list([&*String::from_utf8_lossy(&print(&defaults))]);
                let live = match setting.change {
                    Change::Live => "yes",
                    Change::StartOnly | Change::Directive => "no",
                    Change::Protected => "if enabled",
                };
                implemented += &format!("| {names} | {values} | {default} | {live} | {help} |\n");
            }
            Support::Refused { except } => {
                let accepted = match except {
                    [] => "never".into(),
                    values => code_list(values.iter().copied()),
                };
                refused += &format!("| {names} | {accepted} | {help} |\n");
            }
            Support::Inert { .. } => inert.entry(help).or_default().push(names),
        }
    }
    let inert_row = |(why, names): (_, &Vec<_>)| format!("| {why} | {} |\n", names.join(", "));
    let inert: String = inert.iter().map(inert_row).collect();
    format!(
        "\n### Implemented\n\n| Setting | Value | Default | CONFIG SET | Meaning |\n\
         | --- | --- | --- | --- | --- |\n{implemented}\
         \n### Refused\n\n| Setting | Accepted only as | Why |\n| --- | --- | --- |\n{refused}\
         \n### Inert\n\n| Why | Settings |\n| --- | --- |\n{inert}"
    )
}

#[test]
fn the_docs_match_the_rows() {
    let page = fs::read_to_string(PAGE).unwrap();
    let (prose, _) = page.split_once(MARKER).expect("the page has the marker");
    let current = format!("{prose}{MARKER}{}", tables());
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, current).unwrap();
    } else {
        let advice = "docs/configuration.md is stale: UPDATE_DOCS=1 cargo test --lib reference";
        assert!(page == current, "{advice}");
    }
}
