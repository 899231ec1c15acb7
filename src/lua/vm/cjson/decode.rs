//! `cjson.decode`.

use mlua::{Error, Result};

use super::super::recipe::Recipe;
use super::super::{MAX_DEPTH, spend};
use super::{ARRAY_MARK, Settings, Switch};

pub(super) fn from_json(recipe: &mut Recipe, settings: Settings, json: &[u8]) -> Result<()> {
    if let [0, _, ..] | [_, 0, ..] = json {
        return Err(Error::runtime(
            "JSON parser does not support UTF-16 or UTF-32",
        ));
    }
    let mut decoder = Decoder {
        recipe,
        settings,
        json,
        next: 0,
        token_start: 0,
    };
    let first = decoder.token()?;
    decoder.value(first, 1)?;
    match decoder.token()? {
        Token::End => Ok(()),
        other => Err(decoder.expected("the end", other)),
    }
}

/// Reading a string or another scalar has also added it to the recipe.
#[derive(Clone, Copy)]
enum Token {
    Punctuation(u8),
    Text,
    Number,
    Boolean,
    Null,
    End,
    Invalid(&'static str),
}

impl Token {
    /// As cjson's errors have it.
    fn name(self) -> &'static str {
        match self {
            Self::Punctuation(b'{') => "T_OBJ_BEGIN",
            Self::Punctuation(b'}') => "T_OBJ_END",
            Self::Punctuation(b'[') => "T_ARR_BEGIN",
            Self::Punctuation(b']') => "T_ARR_END",
            Self::Punctuation(b':') => "T_COLON",
            Self::Punctuation(_) => "T_COMMA",
            Self::Text => "T_STRING",
            Self::Number => "T_NUMBER",
            Self::Boolean => "T_BOOLEAN",
            Self::Null => "T_NULL",
            Self::End => "T_END",
            Self::Invalid(what) => what,
        }
    }
}

struct Decoder<'a, 'lua> {
    recipe: &'a mut Recipe<'lua>,
    settings: Settings,
    json: &'a [u8],
    next: usize,
    /// Where an error points.
    token_start: usize,
}

impl Decoder<'_, '_> {
    fn value(&mut self, first: Token, depth: usize) -> Result<()> {
        self.recipe.check()?;
        match first {
            Token::Text | Token::Number | Token::Boolean | Token::Null => Ok(()),
            Token::Punctuation(b'[' | b'{')
                if depth > self.settings.decode_depth.min(MAX_DEPTH) =>
            {
                Err(Error::runtime(format!(
                    "Found too many nested data structures ({depth}) at character {}",
                    self.next
                )))
            }
            Token::Punctuation(b'[') => self.array(depth + 1),
            Token::Punctuation(b'{') => self.object(depth + 1),
            other => Err(self.expected("value", other)),
        }
    }

    fn array(&mut self, depth: usize) -> Result<()> {
        let mut index = 0;
        self.table(b']', "comma or array end", |decoder, first| {
            decoder.value(first, depth)?;
            index += 1;
            decoder.recipe.set_item(index);
            Ok(())
        })?;
        if self.settings.marks_arrays == Switch::On {
            self.recipe.table();
            self.recipe.text(ARRAY_MARK.as_bytes());
            self.recipe.boolean(true);
            self.recipe.set_field();
            self.recipe.set_metatable();
        }
        Ok(())
    }

    fn object(&mut self, depth: usize) -> Result<()> {
        self.table(b'}', "comma or object end", |decoder, key| {
            let Token::Text = key else {
                return Err(decoder.expected("object key string", key));
            };
            let first = match decoder.token()? {
                Token::Punctuation(b':') => decoder.token()?,
                other => return Err(decoder.expected("colon", other)),
            };
            decoder.value(first, depth)?;
            decoder.recipe.set_field();
            Ok(())
        })
    }

    /// Gives `entry` the first token of each entry, up to the closing bracket.
    fn table(
        &mut self,
        closer: u8,
        after_entry: &str,
        mut entry: impl FnMut(&mut Self, Token) -> Result<()>,
    ) -> Result<()> {
        self.recipe.table();
        let mut first = match self.token()? {
            Token::Punctuation(it) if it == closer => return Ok(()),
            first => first,
        };
        loop {
            entry(self, first)?;
            first = match self.token()? {
                Token::Punctuation(b',') => self.token()?,
                Token::Punctuation(it) if it == closer => return Ok(()),
                other => return Err(self.expected(after_entry, other)),
            };
        }
    }

    fn expected(&self, wanted: &str, found: Token) -> Error {
        let (found, place) = (found.name(), self.token_start + 1);
        Error::runtime(format!(
            "Expected {wanted} but found {found} at character {place}"
        ))
    }

    #[inline(always)]
    fn token(&mut self) -> Result<Token> {
        while let Some(b' ' | b'\t' | b'\r' | b'\n') = self.json.get(self.next) {
            self.next += 1;
        }
        self.token_start = self.next;
        match self.json.get(self.next) {
            None | Some(0) => Ok(Token::End),
            Some(b'"') => self.string(),
            Some(&mark @ (b'{' | b'}' | b'[' | b']' | b':' | b',')) => {
                self.next += 1;
                Ok(Token::Punctuation(mark))
            }
            Some(_) => Ok(self.literal()),
        }
    }

    fn literal(&mut self) -> Token {
        let rest = &self.json[self.next..];
        let is_lenient = self.settings.decodes_invalid_numbers != Switch::Off;
        let (token, len) = match rest {
            [b't', b'r', b'u', b'e', ..] => {
                self.recipe.boolean(true);
                (Token::Boolean, 4)
            }
            [b'f', b'a', b'l', b's', b'e', ..] => {
                self.recipe.boolean(false);
                (Token::Boolean, 5)
            }
            [b'n', b'u', b'l', b'l', ..] => {
                self.recipe.null();
                (Token::Null, 4)
            }
            _ if let Some((number, len)) = number(rest, is_lenient) => {
                self.recipe.number(number);
                (Token::Number, len)
            }
            [b'-' | b'0'..=b'9', ..] => (Token::Invalid("invalid number"), 0),
            [b'+', ..] if is_lenient => (Token::Invalid("invalid number"), 0),
            _ => (Token::Invalid("invalid token"), 0),
        };
        self.next += len;
        token
    }

    fn string(&mut self) -> Result<Token> {
        let mut text = Vec::new();
        self.next += 1;
        let fault = loop {
            let rest = &self.json[self.next..];
            let plain = memchr::memchr3(b'"', b'\\', 0, rest).unwrap_or(rest.len());
            self.next += plain;
            if text.is_empty() && rest.get(plain) == Some(&b'"') {
                self.next += 1;
                self.recipe.text(&rest[..plain]);
                return Ok(Token::Text);
            }
            spend(plain)?;
            text.extend_from_slice(&rest[..plain]);
            let (character, len) = match &rest[plain..] {
                [b'"', ..] => {
                    self.next += 1;
                    self.recipe.text(&text);
                    return Ok(Token::Text);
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
