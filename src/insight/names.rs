//! What a key's name says that it is for.

pub fn is_lock(name: &[u8]) -> bool {
    has_word(name, &["lock", "locks", "redlock", "mutex"])
}

/// Whether a nil that a rule made up would do harm.
pub fn is_lock_or_session(name: &[u8]) -> bool {
    is_lock(name) || has_word(name, &["sess", "session", "sessions"])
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
