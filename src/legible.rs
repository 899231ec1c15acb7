//! Users' bytes as text that people can read, and that a terminal or a browser won't act on.

use std::fmt::Write;

/// Escapes bytes that are not UTF-8, and the characters that [`is_disruptive`] but not `spared`.
pub fn escaped(bytes: &[u8], spared: &[char]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter {
                _ if !is_disruptive(letter) || spared.contains(&letter) => text.push(letter),
                _ if letter.is_ascii() => _ = write!(text, "{}", (letter as u8).escape_ascii()),
                _ => text.extend(letter.escape_unicode()),
            }
        }
        _ = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    text
}

/// Whether it is a control character, or overrides the direction of the text after it. Joiners and
/// direction marks are neither: Persian, Hebrew and emoji are written with them.
pub fn is_disruptive(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// At most the first `len` bytes. If it takes that many, half a character at their end is left out.
pub fn start_of(bytes: &[u8], len: usize) -> &[u8] {
    let Some(start) = bytes.get(..len) else {
        return bytes;
    };
    let rest = start
        .utf8_chunks()
        .last()
        .map_or(&[][..], |it| it.invalid());
    match str::from_utf8(rest) {
        Err(error) if error.error_len().is_none() => &start[..len - rest.len()],
        _ => start,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_leaves_whole_characters_and_invalid_bytes() {
        let text = "aéन💻z";
        for len in 0..=text.len() + 1 {
            let whole = &text[..text.floor_char_boundary(len)];
            assert_eq!(start_of(text.as_bytes(), len), whole.as_bytes());
        }
        assert_eq!(start_of(b"a\xff\xffb", 3), b"a\xff\xff");
    }
}
