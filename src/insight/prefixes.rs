//! Figures by key prefix, in bounded memory.
//!
//! `shop:product:42` is of the family `shop:` and its branch `product:`. A family with too many
//! branches, such as `user:alice:`, `user:bob:`…, counts as one. The empty prefix takes the keys
//! that have none, and those of families for which there is no room.

use hashbrown::HashMap;

const LONGEST_SEGMENT: usize = 48;
const MAX_BRANCHES: usize = 16;
/// A family may have this many digits, as `v2:` has.
const DIGITS_OF_VERSION: usize = 2;

pub trait Tally: Default {
    fn add(&mut self, other: &Self);
}

#[derive(Default)]
pub struct ByPrefix<T, const FAMILIES: usize>(HashMap<Vec<u8>, Family<T>>);

#[derive(Default)]
struct Family<T> {
    /// The keys that are in no branch.
    trunk: T,
    branches: Vec<(Box<[u8]>, T)>,
    is_folded: bool,
}

impl<T: Tally, const FAMILIES: usize> ByPrefix<T, FAMILIES> {
    pub fn of_key(&mut self, key: &[u8]) -> &mut T {
        let (family, branch) = split(key);
        self.family(family).branch(branch)
    }

    /// Whether a key would be counted under its own family.
    pub fn has_room_for(&self, key: &[u8]) -> bool {
        self.0.len() < FAMILIES || self.has_room_for_family(split(key).0)
    }

    /// Gives a family a place, although the table may be full.
    pub fn admit(&mut self, family: &[u8]) {
        self.any_family(family);
    }

    /// Makes room, by counting the families of less weight as keys without a prefix.
    pub fn give_up_lighter_half(&mut self, weigh: impl Fn(&T) -> u64) {
        let mut families = Vec::from_iter(self.0.drain());
        families.sort_by_cached_key(|(_, it)| it.tallies().map(&weigh).sum::<u64>());
        self.0.extend(families.drain(families.len() / 2..));
        let rest = &mut self.any_family(b"").trunk;
        (families.iter().flat_map(|it| it.1.tallies())).for_each(|tally| rest.add(tally));
    }

    pub fn tallies_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut().flat_map(|family| {
            let branches = family.branches.iter_mut().map(|it| &mut it.1);
            branches.chain([&mut family.trunk])
        })
    }

    /// The prefix under which a key is counted.
    pub fn prefix_of<'k>(&self, key: &'k [u8]) -> &'k [u8] {
        let (family, branch) = split(key);
        match self.0.get(family) {
            Some(it) if !it.is_folded => &key[..family.len() + branch.len()],
            _ => family,
        }
    }

    /// Adds each of another table's tallies to the one that has its prefix here, full or not.
    pub fn absorb<U, const N: usize>(&mut self, other: &ByPrefix<U, N>, add: impl Fn(&mut T, &U)) {
        for (name, theirs) in &other.0 {
            let ours = self.any_family(name);
            if theirs.is_folded {
                ours.fold();
            }
            add(&mut ours.trunk, &theirs.trunk);
            for (branch, tally) in &theirs.branches {
                add(ours.branch(branch), tally);
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Vec<u8>, &T)> {
        self.0.iter().flat_map(|(name, family)| {
            let branches = family.branches.iter();
            branches
                .map(move |(branch, tally)| ([name, &**branch].concat(), tally))
                .chain([(name.clone(), &family.trunk)])
        })
    }

    fn has_room_for_family(&self, name: &[u8]) -> bool {
        self.0.len() < FAMILIES || name.is_empty() || self.0.contains_key(name)
    }

    fn family(&mut self, name: &[u8]) -> &mut Family<T> {
        let has_room = self.has_room_for_family(name);
        self.any_family(if has_room { name } else { b"" })
    }

    fn any_family(&mut self, name: &[u8]) -> &mut Family<T> {
        self.0.entry_ref(name).or_insert_with(|| Family {
            is_folded: name.is_empty(),
            ..Family::default()
        })
    }
}

impl<T: Tally> Family<T> {
    fn tallies(&self) -> impl Iterator<Item = &T> {
        self.branches.iter().map(|it| &it.1).chain([&self.trunk])
    }

    fn branch(&mut self, name: &[u8]) -> &mut T {
        if name.is_empty() || self.is_folded {
            return &mut self.trunk;
        }
        match self.branches.iter().position(|it| *it.0 == *name) {
            Some(place) => &mut self.branches[place].1,
            None if self.branches.len() < MAX_BRANCHES => {
                &mut self.branches.push_mut((name.into(), T::default())).1
            }
            None => {
                self.fold();
                &mut self.trunk
            }
        }
    }

    fn fold(&mut self) {
        self.is_folded = true;
        for (_, tally) in std::mem::take(&mut self.branches) {
            self.trunk.add(&tally);
        }
    }
}

/// A key's family and branch. A segment with digits is taken for an id, but `v2:` may lead.
///
/// Only their number tells `sha256:` from `user256:`. So the word is a family, and the rest of the
/// segment its branch.
pub(super) fn split(key: &[u8]) -> (&[u8], &[u8]) {
    let head = &key[..key.len().min(LONGEST_SEGMENT)];
    let separator = match head.iter().find(|byte| b"_-./|#".contains(byte)) {
        Some(other) if !head.contains(&b':') => *other,
        _ => b':',
    };
    let family = segment(key, separator);
    if digits(family) > DIGITS_OF_VERSION {
        let letters = family.iter().take_while(|it| !it.is_ascii_digit()).count();
        let (word, number) = family.split_at(letters);
        // Hexadecimal ids have letters too.
        let is_wordy = |byte: &u8| matches!(byte, b'g'..=b'z' | b'G'..=b'Z' | 0x80..);
        return match word.iter().any(is_wordy) {
            true => (word, number),
            false => (&[], &[]),
        };
    }
    let branch = segment(&key[family.len()..], separator);
    (family, if digits(branch) == 0 { branch } else { &[] })
}

fn digits(text: &[u8]) -> usize {
    text.iter().filter(|it| it.is_ascii_digit()).count()
}

/// The first word with the separators around it, or nothing if none follows it.
fn segment(text: &[u8], separator: u8) -> &[u8] {
    let text = &text[..text.len().min(LONGEST_SEGMENT)];
    let skip = |from: usize, is_separator: bool| {
        let run = text[from..].iter();
        from + run
            .take_while(|it| (**it == separator) == is_separator)
            .count()
    };
    let word_end = skip(skip(0, true), false);
    let end = skip(word_end, true);
    if end > word_end { &text[..end] } else { &[] }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Tally for u32 {
        fn add(&mut self, other: &Self) {
            *self += other;
        }
    }

    #[test]
    fn a_prefix_ends_before_the_id() {
        for (key, prefix) in [
            ("product:42", "product:"),
            ("user:42:cart", "user:"),
            ("shop:product:42:price", "shop:product:"),
            ("products::42", "products::"),
            (":1:views:home", ":1:views:"),
            ("sess_a81f", "sess_"),
            ("rate_limit:10.0.0.1", "rate_limit:"),
            ("sha256:9f86d081", "sha256:"),
            ("app2024:user:7", "app2024:"),
            ("12345:profile", ""),
            ("550e8400-e29b", ""),
            ("greeting", ""),
            (":::", ""),
        ] {
            let (family, branch) = split(key.as_bytes());
            assert_eq!([family, branch].concat(), prefix.as_bytes(), "{key}");
        }
    }

    #[test]
    fn many_prefixes_take_little_room_and_lose_no_count() {
        let mut table = ByPrefix::<u32, 8>::default();
        let letters = || ('a'..='z').flat_map(|a| ('a'..='z').map(move |b| format!("{a}{b}")));
        letters().for_each(|name| *table.of_key(format!("user:{name}:cart").as_bytes()) += 1);
        letters().for_each(|name| *table.of_key(format!("{name}:x:y").as_bytes()) += 1);
        assert_eq!(table.prefix_of(b"user:ab:cart"), b"user:");
        assert_eq!(*table.of_key(b"user:zz:cart"), 676);
        assert_eq!(table.iter().map(|it| it.1).sum::<u32>(), 2 * 676);
        assert!(table.iter().count() <= 2 * 9);
    }
}
