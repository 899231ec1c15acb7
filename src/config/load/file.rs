//! Finds and reads config files, and tells their two syntaxes apart.

use std::{
    error::Error,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::{
    directive::{Directive, LoadError, leading_name},
    redis_conf,
    text::{QUOTES, content_lines, decode},
    toml,
};
use crate::config::MB;

const MAX_FILE_SIZE: usize = 4 * MB;

pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(MAX_FILE_SIZE as u64 + 1);
    if file.read_to_end(&mut bytes)? > MAX_FILE_SIZE {
        let cause = format!("a config file may be {} MB at most", MAX_FILE_SIZE / MB);
        return Err(io::Error::other(cause));
    }
    Ok(decode(&bytes))
}

pub fn parse(path: &Path, text: &str) -> Result<Vec<Directive>, LoadError> {
    match content_lines(text).next() {
        Some((_, first)) if is_toml(first) => toml::parse(path.into(), text),
        _ => redis_conf::parse(path.into(), text),
    }
}

fn is_toml(line: &str) -> bool {
    let key = line.trim_start_matches(QUOTES);
    let after_key = key[leading_name(key).len()..].trim_start_matches(QUOTES);
    line.starts_with('[') || after_key.trim_start().starts_with('=')
}

/// Gives the files that `include` names, from the first of `folders` that has any.
/// As in Redis, a pattern may match nothing, but a plain path must exist.
pub fn find<'a>(
    pattern: &Path,
    folders: impl Iterator<Item = &'a Path>,
) -> Result<Vec<PathBuf>, Box<dyn Error>> {
    let has_wildcards = pattern.to_string_lossy().contains(['*', '?', '[']);
    for folder in folders {
        let literal = folder.join(pattern);
        if literal.exists() {
            return Ok(vec![literal]);
        }
        let folder = glob::Pattern::escape(&folder.to_string_lossy());
        let options = glob::MatchOptions {
            require_literal_leading_dot: true,
            ..glob::MatchOptions::new()
        };
        let paths = glob::glob_with(&Path::new(&folder).join(pattern).to_string_lossy(), options)?;
        let paths: Vec<_> = paths.collect::<Result<_, _>>()?;
        if !paths.is_empty() {
            return Ok(paths);
        }
    }
    Ok(Vec::from_iter((!has_wildcards).then(|| pattern.into())))
}
