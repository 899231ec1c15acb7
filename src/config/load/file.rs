//! Finds and reads config files, and tells their two syntaxes apart.

use std::{
    error::Error,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::{
    directive::{Directive, LoadError, Origin, Value, leading_name},
    redis_conf, toml,
};
use crate::config::MB;

const MAX_FILE_SIZE: usize = 4 * MB;
pub const QUOTES: [char; 2] = ['"', '\''];

pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(MAX_FILE_SIZE as u64 + 1);
    if file.read_to_end(&mut bytes)? > MAX_FILE_SIZE {
        let cause = format!("a config file may be {} MB at most", MAX_FILE_SIZE / MB);
        return Err(io::Error::other(cause));
    }
    Ok(decode(&bytes))
}

/// Reads UTF-8, or UTF-16 with a byte order mark, with any line ends.
pub fn decode(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.split_inclusive('\n').map(with_plain_spaces).collect()
}

/// Text from a web page has no-break spaces. From a quote on, one may be part of a value.
fn with_plain_spaces(line: &str) -> String {
    let (bare, quoted) = line.split_at(line.find(QUOTES).unwrap_or(line.len()));
    bare.replace('\u{a0}', " ") + quoted
}

pub fn parse(path: &Path, text: &str) -> Result<Vec<Directive>, LoadError> {
    match content_lines(text).next() {
        Some((_, first)) if is_toml(first) => toml::parse(path.into(), text),
        _ => redis_conf::parse(path.into(), text),
    }
}

/// The lines that are neither blank nor comments, trimmed and with their numbers.
pub fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(text.lines().map(str::trim));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

fn is_toml(line: &str) -> bool {
    let key = line.trim_start_matches(QUOTES);
    let after_key = key[leading_name(key).len()..].trim_start_matches(QUOTES);
    line.starts_with('[') || after_key.trim_start().starts_with('=')
}

/// Refuses a value with bytes that did not decode. In a comment they do no harm, but here they
/// would silently change a password or a path.
pub fn check_encoding(origin: &Origin, value: &Value) -> Result<(), LoadError> {
    let (Value::Words(words) | Value::List(words)) = value else {
        return Ok(());
    };
    let mut texts = words.iter().filter_map(|word| str::from_utf8(word).ok());
    if texts.any(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
        return Err(origin.error("this line is not valid UTF-8; save the file as UTF-8"));
    }
    Ok(())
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
