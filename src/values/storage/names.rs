//! Field names that many hashes have, kept once for the whole process.
//!
//! Applications store records as hashes, so the same few names can be half of their data. A name
//! that keeps coming back gets a permanent number. The table is small and fixed: once a name's
//! slots are taken, that name is simply stored in full.

use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::quality::FixedState;

pub const SLOTS: usize = 4096;
/// How many neighbouring slots a name may take.
const WAYS: usize = 4;
/// Only one use in this many is counted. That keeps writes to shared memory rare, and lets two
/// names that compete for a counter each get a streak in time.
const SAMPLING: u32 = 8;
/// How many counted uses in a row give a name a slot.
const STREAK: u32 = 6;

static NAMES: [OnceLock<Box<[u8]>>; SLOTS] = [const { OnceLock::new() }; SLOTS];
/// Part of a name's hash, with the length of its streak in the low byte.
static STREAKS: [AtomicU32; SLOTS] = [const { AtomicU32::new(0) }; SLOTS];

#[inline]
pub fn get(number: u16) -> &'static [u8] {
    NAMES[usize::from(number)]
        .get()
        .expect("a number is given out after its name is stored")
}

/// Notes one more use of `name`, and returns its number if it has one.
pub fn number(name: &[u8]) -> Option<u16> {
    let hash = FixedState::default().hash_one(name);
    let home = hash as usize % SLOTS;
    for slot in (0..WAYS).map(|way| home ^ way) {
        let stored = match NAMES[slot].get() {
            Some(stored) => stored,
            None if completes_streak(home, hash) => NAMES[slot].get_or_init(|| name.into()),
            None => return None,
        };
        if **stored == *name {
            return Some(slot as u16);
        }
    }
    None
}

/// Threads may overwrite each other's counts, which only delays a name.
fn completes_streak(home: usize, hash: u64) -> bool {
    if !rand::random_ratio(1, SAMPLING) {
        return false;
    }
    let mark = (hash >> 32) as u32 & !0xFF;
    let last = STREAKS[home].load(Relaxed);
    let streak = if last & !0xFF == mark {
        STREAK.min((last & 0xFF) + 1)
    } else {
        1
    };
    STREAKS[home].store(mark | streak, Relaxed);
    streak == STREAK
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_keeps_coming_back_gets_a_number() {
        for rare in (0..10_000).map(|n| format!("rare-{}", n / 5)) {
            assert_eq!(number(rare.as_bytes()), None);
        }
        let given = (0..10_000).find_map(|_| number(b"common")).unwrap();
        assert_eq!(
            (get(given), number(b"common")),
            (&b"common"[..], Some(given))
        );
    }
}
