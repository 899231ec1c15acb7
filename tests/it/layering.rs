//! A folder of `src/` imports only from the layers below its own, as docs/architecture.md says.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// From the top down. Every single file that is not named here is in the last.
const LAYERS: &[&[&str]] = &[
    &["main", "cli"],
    &["lib", "server"],
    &["http", "replication"],
    &["commands"],
    &["dispatch"],
    &["persistence", "lua"],
    &["engine"],
    &["stampede", "pubsub", "rdb", "insight"],
    &["clients", "keyspace"],
    &["values", "resp", "config", "compression"],
    &["acl"],
    &[],
];

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn layer_of(module: &str) -> usize {
    let named = LAYERS.iter().position(|layer| layer.contains(&module));
    named.unwrap_or_else(|| {
        let is_single_file = source().join(module).with_extension("rs").is_file();
        assert!(is_single_file, "src/{module}/ has no layer");
        LAYERS.len() - 1
    })
}

/// The modules that the code under `path` names after `crate::`.
fn imports(path: &Path) -> BTreeSet<String> {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        return entries
            .flat_map(|it| imports(&it.unwrap().path()))
            .collect();
    }
    if path.extension().is_none_or(|it| it != "rs") {
        return BTreeSet::new();
    }
    let code = fs::read_to_string(path).unwrap();
    code.split("crate::")
        .skip(1)
        .flat_map(first_names)
        .collect()
}

/// The start of a path, or of each path in a pair of braces.
fn first_names(path: &str) -> Vec<String> {
    let (mut starts, mut depth) = (vec![0], 0);
    for (at, sign) in path.char_indices() {
        depth += i32::from(sign == '{') - i32::from(sign == '}');
        match (depth, sign) {
            (0, _) => break,
            (1, '{' | ',') => starts.push(at + 1),
            _ => {}
        }
    }
    let name = |start: usize| {
        let rest = path[start..].trim_start().chars();
        String::from_iter(rest.take_while(|it| it.is_alphanumeric() || *it == '_'))
    };
    // What starts with a capital is the public API, which lib.rs takes from server/.
    let module = |name: String| match name.starts_with(char::is_uppercase) {
        true => "server".into(),
        false => name,
    };
    starts
        .into_iter()
        .map(name)
        .filter(|it| !it.is_empty())
        .map(module)
        .collect()
}

#[test]
fn imports_go_only_downwards() {
    let mut upwards = Vec::new();
    for entry in fs::read_dir(source()).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        let layer = layer_of(module);
        for imported in imports(&path).into_iter().filter(|it| it != module) {
            let are_single_files = layer == LAYERS.len() - 1 && layer_of(&imported) == layer;
            if layer_of(&imported) <= layer && !are_single_files {
                upwards.push(format!("{module} imports {imported}"));
            }
        }
    }
    assert_eq!(upwards, [""; 0]);
}
