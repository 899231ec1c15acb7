//! A request's words, for the tail and the slow log.

use serde_json::{Value, json};

use crate::insight::text::LONGEST_NAME;
use crate::insight::{Excerpt, Word};
use crate::legible::{escaped, start_of};

/// Enough for a binary UUID, or a key that Java has serialized. More would only bury the options.
const MOST_ESCAPED_BYTES: usize = 16;

/// Each word is its text, or if it is cut, its start and its whole size.
pub fn words(request: &Excerpt) -> Value {
    request.words.iter().map(describe).collect()
}

fn describe(word: &Word) -> Value {
    let kept = word.start.len().min(LONGEST_NAME);
    let is_cut = kept < word.len;
    let shown = match is_cut {
        true => start_of(&word.start, kept),
        false => &word.start,
    };
    let text = escaped(shown, &[]);
    match text.match_indices("\\x").nth(MOST_ESCAPED_BYTES) {
        Some((end, _)) => json!({ "start": text[..end], "bytes": word.len }),
        None if is_cut => json!({ "start": text, "bytes": word.len }),
        None => text.into(),
    }
}
