//! `cjson.encode`.

use mlua::{Error, Result, Table, Value};

use super::super::memory::Cap;
use super::super::params::{as_number, type_name};
use super::super::{MAX_DEPTH, WORK_PER_CHECK, spend};
use super::{ANY, ARRAY_MARK, Settings, Switch};

const SHALLOW: usize = 8;
const USUAL_LEN: usize = 256;

pub(super) fn to_json(cap: &Cap, settings: Settings, value: &Value) -> Result<Vec<u8>> {
    let json = Vec::with_capacity(USUAL_LEN);
    let mut encoder = Encoder {
        cap,
        settings,
        least_rounded: 10u64.pow(settings.digits as u32),
        json,
    };
    encoder.value(value, 1)?;
    Ok(encoder.json)
}

struct Encoder<'a> {
    cap: &'a Cap<'a>,
    settings: Settings,
    /// Integers below this keep all their digits.
    least_rounded: u64,
    json: Vec<u8>,
}

impl Encoder<'_> {
    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        spend(0)?;
        match value {
            _ if value.is_nil() || value.is_null() => self.json.extend(b"null"),
            Value::Boolean(true) => self.json.extend(b"true"),
            Value::Boolean(false) => self.json.extend(b"false"),
            Value::Integer(integer) => self.number(*integer as f64)?,
            Value::Number(number) => self.number(*number)?,
            Value::String(text) => self.string(&text.as_bytes())?,
            Value::Table(_) if depth > self.settings.encode_depth.min(MAX_DEPTH) => {
                return Err(Error::runtime(format!(
                    "Cannot serialise, excessive nesting ({depth})"
                )));
            }
            Value::Table(table) if is_marked_as_array(table)? => {
                self.array(table, table.raw_len(), depth + 1)?
            }
            Value::Table(table) => match self.array_len(table)? {
                0 => self.object(table, depth + 1)?,
                len => self.array(table, len, depth + 1)?,
            },
            other => return Err(cannot(type_name(other), "type not supported")),
        }
        self.cap.check(self.json.len())
    }

    /// 0 for a table that is to be an object, as an empty one is.
    fn array_len(&self, table: &Table) -> Result<usize> {
        let (mut items, mut len) = (0usize, 0);
        for pair in table.pairs::<Value, bool>() {
            spend(0)?;
            // A key past C's int, such as a time in milliseconds, makes an object.
            let Some(index @ 1..=ANY) = pair?.0.as_usize() else {
                return Ok(0);
            };
            (items, len) = (items + 1, len.max(index));
        }
        let (ratio, safe_len) = (self.settings.sparse_ratio, self.settings.sparse_safe_len);
        let is_sparse = ratio > 0 && len > items.saturating_mul(ratio) && len > safe_len;
        match self.settings.encodes_sparse_as_object {
            _ if !is_sparse => Ok(len),
            Switch::Off => Err(cannot("table", "excessively sparse array")),
            _ => Ok(0),
        }
    }

    fn array(&mut self, table: &Table, len: usize, depth: usize) -> Result<()> {
        self.json.push(b'[');
        for index in 1..=len {
            self.json.extend((index > 1).then_some(b','));
            self.value(&table.raw_get(index)?, depth)?;
        }
        self.json.push(b']');
        Ok(())
    }

    fn object(&mut self, table: &Table, depth: usize) -> Result<()> {
        self.json.push(b'{');
        let start = self.json.len();
        let mut field = |key: Value, value: Value| {
            if self.json.len() > start {
                self.json.push(b',');
            }
            self.key(&key)?;
            self.json.push(b':');
            self.value(&value, depth)
        };
        // `for_each` is the faster, but spends one of Lua's 200 nested C calls.
        if depth <= SHALLOW {
            table.for_each(field)?;
        } else {
            (table.pairs()).try_for_each(|it| it.and_then(|(key, value)| field(key, value)))?;
        }
        self.json.push(b'}');
        Ok(())
    }

    fn key(&mut self, key: &Value) -> Result<()> {
        if let Value::String(text) = key {
            return self.string(&text.as_bytes());
        }
        let wrong_type = || cannot(type_name(key), "table key must be a number or string");
        self.json.push(b'"');
        self.number(as_number(key).ok_or_else(wrong_type)?)?;
        self.json.push(b'"');
        Ok(())
    }

    fn number(&mut self, number: f64) -> Result<()> {
        let integer = number as i64;
        let is_integer = (integer as f64).to_bits() == number.to_bits();
        if is_integer && integer.unsigned_abs() < self.least_rounded {
            (self.json).extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
            return Ok(());
        }
        let text = match self.settings.encodes_invalid_numbers {
            _ if number.is_finite() => significant(number, self.settings.digits),
            Switch::Off => return Err(cannot("number", "must not be NaN or Inf")),
            Switch::On => number.to_string().to_lowercase(),
            Switch::Null => "null".into(),
        };
        self.json.extend(text.as_bytes());
        Ok(())
    }

    fn string(&mut self, text: &[u8]) -> Result<()> {
        self.json.reserve(text.len() + 2);
        self.json.push(b'"');
        for piece in text.chunks(WORK_PER_CHECK) {
            spend(piece.len())?;
            self.cap.check(self.json.len())?;
            self.escape(piece);
        }
        self.json.push(b'"');
        Ok(())
    }

    fn escape(&mut self, text: &[u8]) {
        for &byte in text {
            match byte {
                b'"' | b'\\' | b'/' => self.json.extend([b'\\', byte]),
                0x08 => self.json.extend(b"\\b"),
                0x0c => self.json.extend(b"\\f"),
                b'\t' => self.json.extend(b"\\t"),
                b'\n' => self.json.extend(b"\\n"),
                b'\r' => self.json.extend(b"\\r"),
                ..0x20 | 0x7f => self.json.extend(format!("\\u{byte:04x}").as_bytes()),
                _ => self.json.push(byte),
            }
        }
    }
}

/// What C prints for `%.<digits>g`.
fn significant(number: f64, digits: usize) -> String {
    let scientific = format!("{number:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').expect("it has an exponent");
    let exponent: i32 = exponent.parse().expect("which is an integer");
    let trimmed = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    match usize::try_from(digits as i32 - 1 - exponent) {
        Ok(decimals) if exponent >= -4 => trimmed(&format!("{number:.decimals$}")),
        _ => format!("{}e{exponent:+03}", trimmed(mantissa)),
    }
}

fn is_marked_as_array(table: &Table) -> Result<bool> {
    (table.metatable()).map_or(Ok(false), |it| it.raw_get(ARRAY_MARK))
}

fn cannot(kind: &str, why: &str) -> Error {
    Error::runtime(format!("Cannot serialise {kind}: {why}"))
}
