//! `cjson.decode`.

use mlua::Either::Right;
use mlua::{Error, IntoLua, Result, Table, Value};

use super::super::items::{Item, index_item, table_of, text_item};
use super::super::memory::Cap;
use super::super::{MAX_DEPTH, frozen, spend};
use super::{ARRAY_MARK, Settings, Switch};

pub(super) fn from_json(cap: &Cap, settings: Settings, json: &[u8]) -> Result<Value> {
    if let [0, _, ..] | [_, 0, ..] = json {
        return Err(Error::runtime(
            "JSON parser does not support UTF-16 or UTF-32",
        ));
    }
    let mut decoder = Decoder {
        cap,
        settings,
        json,
        next: 0,
        token_start: 0,
    };
    let first = decoder.token()?;
    let value = decoder.value(first, 1)?;
    match decoder.token()? {
        Token::End => value.into_lua(cap.lua),
        other => Err(decoder.expected("the end", &other)),
    }
}

enum Token<'a> {
    Punctuation(u8),
    Text(Item<'a>),
    Scalar(Value),
    End,
    Invalid(&'static str),
}

impl Token<'_> {
    /// As cjson's errors have it.
    fn name(&self) -> &'static str {
        match self {
            Self::Punctuation(b'{') => "T_OBJ_BEGIN",
            Self::Punctuation(b'}') => "T_OBJ_END",
            Self::Punctuation(b'[') => "T_ARR_BEGIN",
            Self::Punctuation(b']') => "T_ARR_END",
            Self::Punctuation(b':') => "T_COLON",
            Self::Punctuation(_) => "T_COMMA",
            Self::Text(_) => "T_STRING",
            Self::Scalar(Value::Number(_)) => "T_NUMBER",
            Self::Scalar(Value::Boolean(_)) => "T_BOOLEAN",
            Self::Scalar(_) => "T_NULL",
            Self::End => "T_END",
            Self::Invalid(what) => what,
        }
    }
}

struct Decoder<'a> {
    cap: &'a Cap<'a>,
    settings: Settings,
    json: &'a [u8],
    next: usize,
    /// Where an error points.
    token_start: usize,
}

impl<'a> Decoder<'a> {
    fn value(&mut self, first: Token<'a>, depth: usize) -> Result<Item<'a>> {
        spend(0)?;
        self.cap.check(0)?;
        match first {
            Token::Text(text) => Ok(text),
            Token::Scalar(value) => Ok(Right(value)),
            Token::Punctuation(b'[' | b'{')
                if depth > self.settings.decode_depth.min(MAX_DEPTH) =>
            {
                Err(Error::runtime(format!(
                    "Found too many nested data structures ({depth}) at character {}",
                    self.next
                )))
            }
            Token::Punctuation(b'[') => Ok(Right(Value::Table(self.table(b']', depth + 1)?))),
            Token::Punctuation(b'{') => Ok(Right(Value::Table(self.table(b'}', depth + 1)?))),
            other => Err(self.expected("value", &other)),
        }
    }

    fn table(&mut self, closer: u8, depth: usize) -> Result<Table> {
        let (lua, mut index) = (self.cap.lua, 0);
        let table = table_of(lua, || {
            index += 1;
            self.entry(closer, index, depth)
        })?;
        if closer == b']' && self.settings.marks_arrays == Switch::On {
            let mark = lua.create_table_from([(ARRAY_MARK, true)])?;
            table.set_metatable(Some(frozen(lua, mark)?))?;
        }
        Ok(table)
    }

    /// The next key and value of an array or object, or none at its end.
    fn entry(
        &mut self,
        closer: u8,
        index: u64,
        depth: usize,
    ) -> Result<Option<(Item<'a>, Item<'a>)>> {
        let token = match self.token()? {
            Token::Punctuation(it) if it == closer => return Ok(None),
            first if index == 1 => first,
            Token::Punctuation(b',') => self.token()?,
            other if closer == b']' => return Err(self.expected("comma or array end", &other)),
            other => return Err(self.expected("comma or object end", &other)),
        };
        let (key, first) = match closer {
            b']' => (index_item(index), token),
            _ => (self.key(token)?, self.token()?),
        };
        Ok(Some((key, self.value(first, depth)?)))
    }

    /// A key and its colon.
    fn key(&mut self, token: Token<'a>) -> Result<Item<'a>> {
        let Token::Text(key) = token else {
            return Err(self.expected("object key string", &token));
        };
        match self.token()? {
            Token::Punctuation(b':') => Ok(key),
            other => Err(self.expected("colon", &other)),
        }
    }

    fn expected(&self, wanted: &str, found: &Token) -> Error {
        let (found, place) = (found.name(), self.token_start + 1);
        Error::runtime(format!(
            "Expected {wanted} but found {found} at character {place}"
        ))
    }

    fn token(&mut self) -> Result<Token<'a>> {
        let blanks = self.json[self.next..].iter();
        self.next += blanks.take_while(|it| b" \t\r\n".contains(it)).count();
        self.token_start = self.next;
        let (token, len) = match &self.json[self.next..] {
            [] | [0, ..] => (Token::End, 0),
            [b'"', ..] => return self.string(),
            [mark @ (b'{' | b'}' | b'[' | b']' | b':' | b','), ..] => {
                (Token::Punctuation(*mark), 1)
            }
            [b't', b'r', b'u', b'e', ..] => (Token::Scalar(Value::Boolean(true)), 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Token::Scalar(Value::Boolean(false)), 5),
            [b'n', b'u', b'l', b'l', ..] => (Token::Scalar(Value::NULL), 4),
            rest => {
                let is_lenient = self.settings.decodes_invalid_numbers != Switch::Off;
                match (number(rest, is_lenient), rest[0]) {
                    (Some((number, len)), _) => (Token::Scalar(Value::Number(number)), len),
                    (None, b'-' | b'0'..=b'9') => (Token::Invalid("invalid number"), 0),
                    (None, b'+') if is_lenient => (Token::Invalid("invalid number"), 0),
                    (None, _) => (Token::Invalid("invalid token"), 0),
                }
            }
        };
        self.next += len;
        Ok(token)
    }

    fn string(&mut self) -> Result<Token<'a>> {
        let mut text = Vec::new();
        self.next += 1;
        let fault = loop {
            let rest = &self.json[self.next..];
            let plain = memchr::memchr3(b'"', b'\\', 0, rest).unwrap_or(rest.len());
            spend(plain)?;
            self.next += plain;
            if text.is_empty() && rest.get(plain) == Some(&b'"') {
                self.next += 1;
                return text_item(self.cap.lua, &rest[..plain]).map(Token::Text);
            }
            text.extend_from_slice(&rest[..plain]);
            let (character, len) = match &rest[plain..] {
                [b'"', ..] => {
                    self.next += 1;
                    let text = self.cap.lua.create_string(text)?;
                    return Ok(Token::Text(Right(Value::String(text))));
                }
                escape @ [b'\\', b'u', ..] => match unicode_escape(escape) {
                    Some(decoded) => decoded,
                    None => break "invalid unicode escape code",
                },
                [b'\\', same @ (b'"' | b'\\' | b'/'), ..] => (char::from(*same), 2),
                [b'\\', b'b', ..] => ('\x08', 2),
                [b'\\', b'f', ..] => ('\x0c', 2),
                [b'\\', b'n', ..] => ('\n', 2),
                [b'\\', b'r', ..] => ('\r', 2),
                [b'\\', b't', ..] => ('\t', 2),
                [b'\\', ..] => break "invalid escape code",
                _ => break "unexpected end of string",
            };
            text.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
            self.next += len;
        };
        self.token_start = self.next;
        Ok(Token::Invalid(fault))
    }
}

/// The character of one `\uXXXX`, or of two that make a surrogate pair, and the bytes taken.
fn unicode_escape(text: &[u8]) -> Option<(char, usize)> {
    const LEN: usize = r"\uXXXX".len();
    let units = text.chunks_exact(LEN).map_while(|escape| {
        let mut digits = escape.strip_prefix(br"\u")?.iter();
        digits.try_fold(0, |unit, digit| {
            Some(unit << 4 | char::from(*digit).to_digit(16)? as u16)
        })
    });
    let character = char::decode_utf16(units).next()?.ok()?;
    Some((character, character.len_utf16() * LEN))
}

/// The number that `text` starts with, and its length. Leniency allows what C's `strtod` does.
fn number(text: &[u8], is_lenient: bool) -> Option<(f64, usize)> {
    let count = |from: usize, is_digit: fn(&u8) -> bool| {
        text[from..].iter().take_while(|it| is_digit(it)).count()
    };
    let parse = |len: usize| Some((str::from_utf8(&text[..len]).ok()?.parse().ok()?, len));
    let sign_at = |at: usize| usize::from(matches!(text.get(at), Some(b'+' | b'-')));
    let exponent_end = |at: usize, letter: u8| {
        let is_there = text.get(at)?.eq_ignore_ascii_case(&letter);
        let digits = at + 1 + sign_at(at + 1);
        is_there.then(|| digits + count(digits, u8::is_ascii_digit))
    };
    let sign = sign_at(0);
    match &text[sign..] {
        _ if text[0] == b'.' || (text[0] == b'+' && !is_lenient) => None,
        [b'0', b'x' | b'X' | b'0'..=b'9', ..] | [b'A'..=b'z', ..] if !is_lenient => None,
        [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => {
            let (start, mut exponent) = (sign + 2, 0.0);
            let mut end = start + count(start, u8::is_ascii_hexdigit);
            if text.get(end) == Some(&b'.') {
                let fraction = count(end + 1, u8::is_ascii_hexdigit);
                (end, exponent) = (end + 1 + fraction, -4.0 * fraction as f64);
            }
            let digits = text[start..end].iter();
            let digits = digits.filter_map(|digit| char::from(*digit).to_digit(16));
            let size = digits.fold(0.0, |size, digit| size * 16.0 + f64::from(digit));
            if let Some(power_end) = exponent_end(end, b'p')
                && let Ok(power) = String::from_utf8_lossy(&text[end + 1..power_end]).parse::<f64>()
            {
                (end, exponent) = (power_end, exponent + power);
            }
            let size = size * exponent.exp2();
            Some((if text[0] == b'-' { -size } else { size }, end))
        }
        [b'A'..=b'z', ..] => (["infinity", "inf", "nan"].iter().map(|it| sign + it.len()))
            .filter(|len| *len <= text.len())
            .find_map(parse),
        _ => {
            let mut end = sign + count(sign, u8::is_ascii_digit);
            if text.get(end) == Some(&b'.') {
                end += 1 + count(end + 1, u8::is_ascii_digit);
            }
            exponent_end(end, b'e')
                .and_then(parse)
                .or_else(|| parse(end))
        }
    }
}
