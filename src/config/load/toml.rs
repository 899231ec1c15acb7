//! The TOML syntax: one flat table, with the same names and values as redis.conf.

use std::{ops::Range, path::Path, rc::Rc};

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{
    directive::{Directive, LoadError, Origin, Value},
    text::check_encoding,
};
use crate::config::{Setting, Shape};

pub fn is_valid(text: &str) -> bool {
    DeTable::parse(text).is_ok()
}

pub fn parse(path: Rc<Path>, text: &str) -> Vec<Result<Directive, LoadError>> {
    let line_ends: Vec<_> = text.match_indices('\n').map(|(end, _)| end).collect();
    let line_at = |offset| line_ends.partition_point(|&end| end < offset);
    let origin_at = |offset| Origin::Line(path.clone(), line_at(offset) + 1);

    let (table, errors) = DeTable::parse_recoverable(text);
    let mut errors: Vec<_> = (errors.iter())
        .map(|error| (error.span().unwrap_or_default().start, error.message()))
        .collect();
    errors.sort_by_key(|(offset, _)| line_at(*offset));
    errors.dedup_by_key(|(offset, _)| line_at(*offset));
    // An error's own `Display` quotes the line, which may hold a password.
    let malformed = errors.iter().map(|(offset, message)| {
        Err(origin_at(*offset).error(format!(
            "{message}; this file is TOML, where settings look like maxmemory = \"512mb\""
        )))
    });

    // What follows a syntax error may have been misread.
    let sound_lines = errors.first().map_or(usize::MAX, |it| line_at(it.0));
    let mut entries: Vec<_> = table.get_ref().iter().collect();
    entries.retain(|(_, value)| line_at(value.span().end) < sound_lines);
    entries.sort_by_key(|(name, _)| name.span().start);
    let directives = entries.into_iter().map(|(name, written)| {
        let origin = origin_at(name.span().start);
        let value = read_value(written, text).ok_or_else(|| {
            origin.error("settings stand at the top level, without [sections] or nested values")
        })?;
        check_encoding(&origin, &value)?;
        Ok(Directive {
            lines: line_at(name.span().start)..line_at(written.span().end) + 1,
            comments: comments(written, text),
            ..Directive::new(origin, name.get_ref(), value)
        })
    });
    directives.chain(malformed).collect()
}

/// Those between an array's items, and after the value.
fn comments(value: &Spanned<DeValue>, text: &str) -> Vec<String> {
    let (mut gaps, Range { mut start, end }) = (Vec::new(), value.span());
    if let DeValue::Array(items) = value.get_ref() {
        for item in items.iter() {
            gaps.push(&text[start..item.span().start]);
            start = item.span().end;
        }
        gaps.push(&text[start..end]);
    }
    gaps.extend(text[end..].lines().next());
    let lines = gaps.into_iter().flat_map(str::lines);
    lines
        .filter_map(|line| Some(line[line.find('#')?..].into()))
        .collect()
}

/// Writes the line that gives a setting its values, as its row prints them.
pub fn spell(setting: &Setting, values: &[Vec<u8>]) -> Option<String> {
    let texts = values.iter().map(|value| str::from_utf8(value).ok());
    let texts: Vec<_> = texts.collect::<Option<_>>()?;
    let value: toml::Value = match texts[..] {
        [word] if setting.syntax.shape() != Shape::Lines => match word.parse::<i64>() {
            Ok(number) if number.to_string() == word => number.into(),
            _ if setting.syntax.names() == ["yes", "no"] => (word == "yes").into(),
            _ => word.into(),
        },
        _ => texts.into(),
    };
    Some(format!("{} = {value}", setting.name))
}

fn read_value(value: &Spanned<DeValue>, text: &str) -> Option<Value> {
    Some(match value.get_ref() {
        DeValue::Boolean(on) => Value::Switch(*on),
        DeValue::Array(items) => {
            let words = items.iter().map(|item| read_word(item, text));
            let words = words.collect::<Option<_>>()?;
            if items.iter().all(|item| item.get_ref().is_str()) {
                Value::List(words)
            } else {
                Value::Words(words)
            }
        }
        _ => Value::Words(vec![read_word(value, text)?]),
    })
}

fn read_word(value: &Spanned<DeValue>, text: &str) -> Option<Vec<u8>> {
    let word = match value.get_ref() {
        DeValue::String(string) => string,
        DeValue::Integer(integer) if integer.radix() == 10 => integer.as_str(),
        DeValue::Array(_) | DeValue::Table(_) => return None,
        // As written, so that the mode 0o770 does not turn into 504.
        _ => &text[value.span()],
    };
    Some(word.into())
}
