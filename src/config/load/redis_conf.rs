//! The syntax of redis.conf: on each line, a name and its words.

use std::{path::Path, rc::Rc};

use super::{
    directive::{Directive, LoadError, Origin, Value, leading_name},
    text::{QUOTES, check_encoding, content_lines},
};
use crate::config::{Setting, Shape};
use crate::words;

pub fn parse(path: Rc<Path>, text: &str) -> Vec<Result<Directive, LoadError>> {
    content_lines(text)
        .map(|(number, line)| {
            let directive = parse_line(Origin::Line(path.clone(), number), line)?;
            let lines = number - 1..number;
            Ok(Directive { lines, ..directive })
        })
        .collect()
}

fn parse_line(origin: Origin, line: &str) -> Result<Directive, LoadError> {
    let name = leading_name(line);
    if name.is_empty() && !line.starts_with(QUOTES) {
        return Err(
            origin.error("a line must start with a setting's name, or with # for a comment")
        );
    }
    let rest = &line[name.len()..];
    if rest.starts_with(['=', ':']) || rest.trim_start().starts_with("= ") {
        return Err(origin.error(format!(
            "write '{name} VALUE', with only a space between: the file's first setting is not \
             TOML, so all of it is read in redis.conf syntax"
        )));
    }
    let (name, words, comment) = split(line.as_bytes()).ok_or_else(|| {
        origin.error("unbalanced quotes; a closing quote must be followed by a space")
    })?;
    let value = Value::Words(words);
    check_encoding(&origin, &value)?;
    let mut directive = Directive::new(origin, &String::from_utf8_lossy(&name), value);
    if !comment.is_empty() {
        directive
            .comments
            .push(String::from_utf8_lossy(comment).into());
    }
    Ok(directive)
}

/// Writes the line that gives a setting a value, as its row prints it.
pub fn spell(setting: &Setting, value: &[u8]) -> Option<String> {
    let value = match setting.syntax.shape() {
        // Bare, it would look like TOML.
        Shape::Word if value.starts_with(b"=") => format!("\"{}\"", value.escape_ascii()),
        Shape::Words | Shape::Lines if !value.is_empty() => str::from_utf8(value).ok()?.into(),
        _ => words::join(&[value]),
    };
    Some(format!("{} {value}", setting.name))
}

type Word = Vec<u8>;

/// Splits a line into its name, its words and its comment.
fn split(line: &[u8]) -> Option<(Word, Vec<Word>, &[u8])> {
    let (name, mut rest) = words::split_first(line)?;
    let mut words = Vec::new();
    while !rest.is_empty() {
        // Only a `#` that stands alone after a value starts a comment: `#x` may be a password.
        if !words.is_empty() && matches!(rest, [b'#'] | [b'#', b' ' | b'\t', ..]) {
            break;
        }
        let (word, after) = words::split_first(rest)?;
        words.push(word);
        rest = after;
    }
    Some((name, words, rest))
}
