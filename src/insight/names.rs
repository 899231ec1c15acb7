//! Guesses from a key's name: whether it is a lock, a session or a limiter, and where its id is.

use super::prefixes;

/// What stands before and after the id, which runs from the first word with a digit to the last.
pub fn around_id(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric();
    let first = name.iter().position(u8::is_ascii_digit)?;
    let past_last = name.iter().rposition(u8::is_ascii_digit)? + 1;
    let start = first - name[..first].iter().rev().take_while(is_in_word).count();
    let end = past_last + name[past_last..].iter().take_while(is_in_word).count();
    Some((&name[..start], &name[end..]))
}

/// The same for a whole key, where the digits of a leading `:1:` or `v2:` are no id.
pub fn split_at_id(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let family = prefixes::split(name).0.len();
    let (before, after) = around_id(&name[family..])?;
    Some((&name[..family + before.len()], after))
}

pub fn is_lock(name: &[u8]) -> bool {
    has_word(name, &["lock", "locks", "redlock", "mutex"])
}

/// For a limiter that has not yet been seen to rewrite a key, such as one that allows one request.
pub fn is_limiter(name: &[u8]) -> bool {
    has_word(name, &["throttle", "ratelimit", "limiter"])
}

/// Whether the key denies something by existing, so that a miss is the usual answer.
pub fn is_denial(name: &[u8]) -> bool {
    has_word(name, &["blacklist", "blocklist", "denylist", "jti"])
        || has_word(name, &["revoked", "blocked", "ban", "banned", "lockout"])
}

/// Whether it would be unsafe for a rule to answer nil while the key exists.
pub fn is_state(name: &[u8]) -> bool {
    is_lock(name) || is_limiter(name) || has_word(name, &["sess", "session", "sessions"])
}

/// Words end at anything but a letter, and before a capital that follows a small letter.
fn has_word(name: &[u8], wanted: &[&str]) -> bool {
    let go_together = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic()
            && (b.is_ascii_lowercase() || a.is_ascii_uppercase() && b.is_ascii_uppercase())
    };
    name.chunk_by(go_together).any(|word| {
        wanted
            .iter()
            .any(|it| word.eq_ignore_ascii_case(it.as_bytes()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_word_makes_a_lock() {
        for name in [
            "lock:1",
            "blocklist:lock",
            "orderLock7",
            "JOB_LOCK",
            "a.mutex",
        ] {
            assert!(is_lock(name.as_bytes()), "{name}");
        }
        for name in [
            "user:7:unlocked",
            "author:sherlock",
            "account:9:locked",
            "CLOCK",
        ] {
            assert!(!is_lock(name.as_bytes()), "{name}");
        }
    }
}
