//! The TOML syntax: one flat table, with the same names and values as redis.conf.

use std::{path::Path, rc::Rc};

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{
    directive::{Directive, LoadError, Origin, Value},
    text::check_encoding,
};

pub fn parse(path: Rc<Path>, text: &str) -> Result<Vec<Directive>, LoadError> {
    let line_ends: Vec<_> = text.match_indices('\n').map(|(end, _)| end).collect();
    let origin_at = |offset| {
        let line = line_ends.partition_point(|&end| end < offset) + 1;
        Origin::Line(path.clone(), line)
    };
    // The error's own `Display` quotes the line, which may hold a password.
    let table = DeTable::parse(text).map_err(|error| {
        origin_at(error.span().unwrap_or_default().start).error(format!(
            "{}; this file is TOML, where settings look like maxmemory = \"512mb\"",
            error.message()
        ))
    })?;
    let mut entries: Vec<_> = table.get_ref().iter().collect();
    entries.sort_by_key(|(name, _)| name.span().start);

    let mut directives = Vec::new();
    for (name, value) in entries {
        let origin = origin_at(name.span().start);
        let value = read_value(value, text).ok_or_else(|| {
            origin.error("settings stand at the top level, without [sections] or nested values")
        })?;
        check_encoding(&origin, &value)?;
        directives.push(Directive::new(origin, name.get_ref(), value));
    }
    Ok(directives)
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
