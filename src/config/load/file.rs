//! Finds and reads config files, and tells their two syntaxes apart.

use std::{
    error::Error,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::{
    STANDARD_INPUT,
    directive::{Directive, LoadError, leading_name},
    redis_conf,
    text::{QUOTES, content_lines},
    toml,
};
use crate::config::{MB, Setting};

const MAX_FILE_SIZE: usize = 4 * MB;

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // Opening it by name would fail for a socket, or for another user's pipe.
    let source: Box<dyn Read> = match path == STANDARD_INPUT {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path)?),
    };
    let mut file = source.take(MAX_FILE_SIZE as u64 + 1);
    if file.read_to_end(&mut bytes)? > MAX_FILE_SIZE {
        let cause = format!("a config file may be {} MB at most", MAX_FILE_SIZE / MB);
        return Err(io::Error::other(cause));
    }
    Ok(bytes)
}

pub fn parse(path: &Path, text: &str) -> Vec<Result<Directive, LoadError>> {
    match Dialect::of(path, text) {
        Dialect::RedisConf => redis_conf::parse(path.into(), text),
        Dialect::Toml => toml::parse(path.into(), text),
    }
}

#[derive(Clone, Copy)]
pub enum Dialect {
    RedisConf,
    Toml,
}

impl Dialect {
    /// The first setting decides. The file's name does only where that can't.
    pub fn of(path: &Path, text: &str) -> Self {
        let is_named_toml = path.extension().is_some_and(|it| it == "toml");
        let mut lines = content_lines(text).map(|(_, line)| line);
        let is_toml = lines.next().map_or(is_named_toml, |first| {
            let key = first.trim_start_matches(QUOTES);
            let name = leading_name(key);
            let after_key = key[name.len()..].trim_start_matches(QUOTES);
            let value = after_key.trim_start();
            match value.strip_prefix('=') {
                None => first.starts_with('['),
                Some(rest) if value == after_key || rest.starts_with([' ', '\t']) => true,
                // `requirepass =1` is a line in both syntaxes.
                Some(_) if is_named_toml => true,
                Some(_) if lines.next().is_some() => toml::is_valid(text),
                Some(_) => Setting::find(name.as_bytes())
                    .is_none_or(|it| it.syntax.normalize(value.as_bytes()).is_err()),
            }
        });
        if is_toml { Self::Toml } else { Self::RedisConf }
    }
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
