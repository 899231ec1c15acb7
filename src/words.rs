//! Lines of words, quoted as in redis.conf and inline requests.
//!
//! Double quotes take the escapes `\n \r \t \b \a \xHH`, and a backslash before any other byte
//! stands for that byte. Single quotes take only `\'`. A closing quote must end its word.

use std::fmt::Write;

use crate::legible::is_disruptive;

/// Splits a line into its words, or gives `None` if its quotes are unbalanced.
pub fn split(line: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut words = Vec::new();
    let mut rest = skip_spaces(line);
    while !rest.is_empty() {
        let (word, after) = split_first(rest)?;
        words.push(word);
        rest = after;
    }
    Some(words)
}

/// Reads the word at the start of `line`, and gives the rest from the next word on.
pub fn split_first(mut line: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut word = Vec::new();
    loop {
        match line {
            [] | [b' ' | b'\t' | b'\r' | b'\n', ..] => break,
            [quote @ (b'"' | b'\''), rest @ ..] => {
                line = read_quoted(*quote, rest, &mut word)?;
                if line.first().is_some_and(|&next| !is_space(next)) {
                    return None;
                }
                break;
            }
            [byte, rest @ ..] => {
                word.push(*byte);
                line = rest;
            }
        }
    }
    Some((word, skip_spaces(line)))
}

/// Writes words as one line of text that [`split`] reads back.
pub fn join(words: &[impl AsRef<[u8]>]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"'".contains(byte);
    let quoted = words.iter().map(|word| match word.as_ref() {
        word if !word.is_empty() && word.iter().all(is_plain) => {
            String::from_utf8_lossy(word).into_owned()
        }
        word => in_quotes(word),
    });
    quoted.collect::<Vec<_>>().join(" ")
}

fn in_quotes(word: &[u8]) -> String {
    let mut text = String::from('"');
    for chunk in word.utf8_chunks() {
        for letter in chunk.valid().chars() {
            // In a config file, the replacement character stands for bytes that did not decode.
            if letter.is_ascii() || is_disruptive(letter) || letter == char::REPLACEMENT_CHARACTER {
                _ = write!(text, "{}", letter.to_string().as_bytes().escape_ascii());
            } else {
                text.push(letter);
            }
        }
        _ = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    text + "\""
}

/// Appends the quoted text to `word`, and gives what follows the closing quote.
fn read_quoted<'a>(quote: u8, mut text: &'a [u8], word: &mut Vec<u8>) -> Option<&'a [u8]> {
    loop {
        let (byte, rest) = match (quote, text) {
            (_, []) => return None,
            (_, [byte, rest @ ..]) if *byte == quote => return Some(rest),
            (b'"', [b'\\', b'x', high, low, rest @ ..])
                if let (Some(high), Some(low)) = (hex_digit(*high), hex_digit(*low)) =>
            {
                (high << 4 | low, rest)
            }
            (b'"', [b'\\', escaped, rest @ ..]) => (unescape(*escaped), rest),
            (b'\'', [b'\\', b'\'', rest @ ..]) => (b'\'', rest),
            (_, [byte, rest @ ..]) => (*byte, rest),
        };
        word.push(byte);
        text = rest;
    }
}

fn unescape(byte: u8) -> u8 {
    match byte {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'b' => 0x08,
        b'a' => 0x07,
        other => other,
    }
}

fn hex_digit(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|digit| digit as u8)
}

/// C's `isspace`, which counts the vertical tab where Rust does not.
fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

fn skip_spaces(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| is_space(byte)).count()..]
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn reads_quotes_and_escapes() {
        let cases: &[(&str, &[&[u8]])] = &[
            (" \t\r\n", &[]),
            ("  set\tk  v\r\n", &[b"set", b"k", b"v"]),
            (r#"save """#, &[b"save", b""]),
            (r#""a b\n\x41\xzz\"" c"#, &[b"a b\nAxzz\"", b"c"]),
            (r"'it\'s \n'", &[br"it's \n"]),
            (
                r#"half"quoted word" C:\dir"#,
                &[b"halfquoted word", br"C:\dir"],
            ),
        ];
        for (line, words) in cases {
            assert_eq!(split(line.as_bytes()).unwrap(), *words, "{line}");
        }
    }

    #[test]
    fn refuses_unbalanced_quotes() {
        for line in [r#"a "b"#, "a 'b", r#""a"b"#, "'a'b", r#""a\""#, r#""a\"#] {
            assert_eq!(split(line.as_bytes()), None, "{line}");
        }
    }

    #[test]
    fn reads_back_what_it_joined() {
        let mut random = StdRng::seed_from_u64(1);
        let alphabet = b"ax4 \"'\\\n\0\x0b\xff\xc2\x85\xa0";
        for _ in 0..2000 {
            let mut words = vec![Vec::new(); random.random_range(0..4)];
            for word in &mut words {
                for _ in 0..random.random_range(0..5) {
                    word.push(alphabet[random.random_range(0..alphabet.len())]);
                }
            }
            assert_eq!(split(join(&words).as_bytes()), Some(words));
        }
    }
}
