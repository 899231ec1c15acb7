//! Redis's glob patterns: `*`, `?`, `[a-z]`, `[^a]` and `\` to escape.

/// Plain retrying is quickest for everyday patterns, but can cost the pattern's length times the
/// text's. It is given up after this many steps.
const PLAIN_STEPS: usize = 1 << 14;

/// Whether all of `text` matches `pattern`.
pub fn matches(pattern: &[u8], text: &[u8]) -> bool {
    match_by_retrying(pattern, text).unwrap_or_else(|| match_by_pieces(pattern, text))
}

/// Only the last `*` is ever retried.
fn match_by_retrying(mut pattern: &[u8], mut text: &[u8]) -> Option<bool> {
    let (mut retry, mut steps) = (None, 0);
    while steps < PLAIN_STEPS {
        steps += 1;
        match (pattern, text) {
            ([b'*'], _) | ([], []) => return Some(true),
            ([b'*', rest @ ..], _) => {
                pattern = rest;
                retry = Some((pattern, text));
                continue;
            }
            (_, []) => return Some(false),
            (_, [byte, rest @ ..]) => {
                let (is_match, after) = match_one(pattern, *byte);
                steps += pattern.len() - after.len();
                if is_match {
                    (pattern, text) = (after, rest);
                    continue;
                }
            }
        }
        let Some((after_star, [_, rest @ ..])) = retry else {
            return Some(false);
        };
        (pattern, text) = (after_star, rest);
        retry = Some((pattern, text));
    }
    None
}

/// Cuts the pattern at its stars. The first and last pieces have fixed places, and each of the
/// others is taken where it first occurs.
#[cold]
fn match_by_pieces(pattern: &[u8], text: &[u8]) -> bool {
    let (first, len, mut pattern) = take_piece(pattern, usize::MAX);
    let Some((_, mut text)) = text.split_at_checked(len).filter(|it| fits(first, it.0)) else {
        return false;
    };
    while let [b'*', rest @ ..] = pattern {
        let (piece, len, rest) = take_piece(rest, usize::MAX);
        if len > text.len() {
            return false;
        } else if rest.is_empty() {
            return fits(piece, &text[text.len() - len..]);
        }
        let Some(end) = find_end(piece, text) else {
            return false;
        };
        (pattern, text) = (rest, &text[end..]);
    }
    text.is_empty()
}

/// Splits off up to `most` elements before the next star, and says how many they are.
fn take_piece(pattern: &[u8], most: usize) -> (&[u8], usize, &[u8]) {
    let (mut len, mut rest) = (0, pattern);
    while len < most && !matches!(rest, [] | [b'*', ..]) {
        (len, rest) = (len + 1, match_one(rest, 0).1);
    }
    (&pattern[..pattern.len() - rest.len()], len, rest)
}

/// For each byte in turn, whether the piece's next element matches it.
fn compare(mut piece: &[u8], bytes: impl Iterator<Item = u8>) -> impl Iterator<Item = bool> {
    bytes.map(move |byte| {
        let is_match;
        (is_match, piece) = match_one(piece, byte);
        is_match
    })
}

fn fits(piece: &[u8], text: &[u8]) -> bool {
    compare(piece, text.iter().copied()).all(|is_match| is_match)
}

/// Where a piece first ends in `text`. That takes linear time if the piece is plain, and else one
/// pass for every 64 of its elements, with a bit for each match under way.
fn find_end(mut piece: &[u8], text: &[u8]) -> Option<usize> {
    if !piece.iter().any(|byte| b"?[\\".contains(byte)) {
        return memchr::memmem::find(text, piece).map(|start| start + piece.len());
    }
    // Whether the blocks so far end with each byte of the text.
    let mut ends: Option<Vec<bool>> = None;
    loop {
        let (block, len, rest) = take_piece(piece, u64::BITS as usize);
        let (mut masks, mut under_way) = ([None; 256], 0u64);
        let mut block_ends = text.iter().enumerate().map(|(place, &byte)| {
            let mask = *masks[usize::from(byte)].get_or_insert_with(|| {
                let bits = compare(block, std::iter::repeat_n(byte, len)).enumerate();
                bits.fold(0, |mask, (bit, is_match)| mask | u64::from(is_match) << bit)
            });
            let may_start = ends.as_ref().is_none_or(|it| place > 0 && it[place - 1]);
            under_way = (under_way << 1 | u64::from(may_start)) & mask;
            under_way >> (len - 1) != 0
        });
        if rest.is_empty() {
            return block_ends.position(|is_end| is_end).map(|last| last + 1);
        }
        (ends, piece) = (Some(block_ends.collect()), rest);
    }
}

/// Whether the first element of `pattern` matches `byte`, and what follows that element.
#[inline(always)]
fn match_one(pattern: &[u8], byte: u8) -> (bool, &[u8]) {
    match pattern {
        [] => (false, pattern),
        [b'?', rest @ ..] => (true, rest),
        [b'[', b'^', class @ ..] => {
            let (found, rest) = search_class(class, byte);
            (!found, rest)
        }
        [b'[', class @ ..] => search_class(class, byte),
        [b'\\', literal, rest @ ..] | [literal, rest @ ..] => (*literal == byte, rest),
    }
}

/// Whether a class holds `byte`, and what follows it. An unclosed class ends with the pattern.
fn search_class(mut class: &[u8], byte: u8) -> (bool, &[u8]) {
    let mut found = false;
    loop {
        let (one_end, other_end, rest) = match class {
            [] => return (found, class),
            [b']', rest @ ..] => return (found, rest),
            [b'\\', literal, rest @ ..] => (literal, literal, rest),
            [from, b'-', to, rest @ ..] => (from, to, rest),
            [literal, rest @ ..] => (literal, literal, rest),
        };
        found |= (one_end.min(other_end)..=one_end.max(other_end)).contains(&&byte);
        class = rest;
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn patterns_match_as_in_redis() {
        for (pattern, text, expected) in [
            ("*", "", true),
            ("", "a", false),
            ("*the*", "hello there", true),
            ("h?", "hi", true),
            ("h?", "h", false),
            ("a*b*c", "abcbcb", false),
            ("a*b*c", "abcbc", true),
            ("h[ae]llo", "hallo", true),
            ("h[^e]llo", "hello", false),
            ("[z-a]", "m", true),
            (r"[\]]", "]", true),
            ("[ab", "b", true),
            (r"a\*", "a*", true),
            (r"a\*", "ab", false),
            (r"a\", r"a\", true),
        ] {
            assert_eq!(
                matches(pattern.as_bytes(), text.as_bytes()),
                expected,
                "{pattern} {text}"
            );
        }
    }

    #[test]
    fn many_stars_do_not_explode() {
        let pattern = "a*".repeat(200) + "b";
        assert!(!matches(pattern.as_bytes(), &[b'a'; 10_000]));
    }

    #[test]
    fn long_near_misses_do_not_take_pattern_times_text() {
        let (run, text) = ("a".repeat(1 << 19), vec![b'a'; 1 << 20]);
        for pattern in [
            format!("*{run}b"),
            format!("*{run}b*"),
            format!("*[{run}]b*"),
        ] {
            assert!(!matches(pattern.as_bytes(), &text));
        }
    }

    #[test]
    fn both_ways_of_matching_agree() {
        let mut rng = SmallRng::seed_from_u64(7);
        let mut outcomes = [0; 2];
        for _ in 0..5000 {
            let len = *[0, 1, 3, 8, 70, 200].choose(&mut rng).unwrap();
            let mut text: Vec<u8> = (0..len)
                .map(|_| *b"ab*".choose(&mut rng).unwrap())
                .collect();
            let mut pattern = Vec::new();
            for &byte in &text {
                match rng.random_range(0..len.max(12)) {
                    0 | 1 => pattern.push(b'*'),
                    2 | 3 => pattern.push(b'?'),
                    4 => pattern.extend(b"[^c*]"),
                    5 => pattern.extend(b"[*-b]"),
                    _ => pattern.extend([b'\\', byte].iter().skip(usize::from(byte != b'*'))),
                }
            }
            pattern.extend(["", "", "*", "[a", "\\"].choose(&mut rng).unwrap().bytes());
            if rng.random() {
                text.insert(rng.random_range(0..=len), b'a');
            }
            if let Some(expected) = match_by_retrying(&pattern, &text) {
                let shown = (pattern.escape_ascii(), text.escape_ascii());
                assert_eq!(
                    match_by_pieces(&pattern, &text),
                    expected,
                    "{} {}",
                    shown.0,
                    shown.1
                );
                outcomes[usize::from(expected)] += 1;
            }
        }
        assert!(outcomes.iter().all(|count| *count > 1000), "{outcomes:?}");
    }
}
