//! The text of a config file, as both syntaxes read it.

use super::directive::{LoadError, Origin, Value};

pub const QUOTES: [char; 2] = ['"', '\''];

/// Reads UTF-8, or UTF-16 with a byte order mark, with any line ends.
pub fn decode(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.split_inclusive('\n').map(with_plain_spaces).collect()
}

/// The same lines as [`decode`] finds, each with its end, and as they were written. Only UTF-16
/// becomes UTF-8.
pub fn raw_lines(bytes: &[u8]) -> Vec<Vec<u8>> {
    let (text, encoding, _) = encoding_rs::UTF_8.decode(bytes);
    let is_utf8 = encoding == encoding_rs::UTF_8;
    let bytes = if is_utf8 { bytes } else { text.as_bytes() };
    let is_same_line = |byte: &u8, next: &u8| *byte != b'\n' && (*byte != b'\r' || *next == b'\n');
    bytes.chunk_by(is_same_line).map(Vec::from).collect()
}

/// Text from a web page has no-break spaces. From a quote on, one may be part of a value.
fn with_plain_spaces(line: &str) -> String {
    let (bare, quoted) = line.split_at(line.find(QUOTES).unwrap_or(line.len()));
    bare.replace('\u{a0}', " ") + quoted
}

/// The lines that are neither blank nor comments, trimmed and with their numbers.
pub fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(text.lines().map(str::trim));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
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
