//! Figures by key prefix, in bounded memory.
//!
//! `shop:product:42` is of the family `shop:` and its branch `product:`. A family with too many
//! branches, such as `user:alice:`, `user:bob:`…, counts as one. The empty prefix takes the keys
//! that have none, and those of families for which there is no room.

use hashbrown::HashMap;

const LONGEST_SEGMENT: usize = 48;
const MAX_BRANCHES: usize = 16;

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

    /// The prefix under which a key is counted.
    pub fn prefix_of<'k>(&self, key: &'k [u8]) -> &'k [u8] {
        let (family, branch) = split(key);
        match self.0.get(family) {
            Some(it) if !it.is_folded => &key[..family.len() + branch.len()],
            _ => family,
        }
    }

    /// Adds each of another table's tallies to the one that has its prefix here.
    pub fn absorb<U, const N: usize>(&mut self, other: &ByPrefix<U, N>, add: impl Fn(&mut T, &U)) {
        for (name, theirs) in &other.0 {
            let ours = self.family(name);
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

    fn family(&mut self, name: &[u8]) -> &mut Family<T> {
        let has_room = self.0.len() < FAMILIES || self.0.contains_key(name);
        let name = if has_room { name } else { b"" };
        self.0.entry_ref(name).or_insert_with(|| Family {
            is_folded: name.is_empty(),
            ..Family::default()
        })
    }
}

impl<T: Tally> Family<T> {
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
pub(super) fn split(key: &[u8]) -> (&[u8], &[u8]) {
    let head = &key[..key.len().min(LONGEST_SEGMENT)];
    let separator = match head.iter().find(|byte| b"_-./|#".contains(byte)) {
        Some(other) if !head.contains(&b':') => *other,
        _ => b':',
    };
    let family = segment(key, separator, 2);
    match family {
        [] => (family, family),
        _ => (family, segment(&key[family.len()..], separator, 0)),
    }
}

/// The first word with the separators around it, or nothing if it has too many digits.
fn segment(text: &[u8], separator: u8, most_digits: usize) -> &[u8] {
    let text = &text[..text.len().min(LONGEST_SEGMENT)];
    let skip = |from: usize, is_separator: bool| {
        let run = text[from..].iter();
        from + run
            .take_while(|it| (**it == separator) == is_separator)
            .count()
    };
    let word_end = skip(skip(0, true), false);
    let end = skip(word_end, true);
    let digits = text[..end].iter().filter(|it| it.is_ascii_digit()).count();
    if end > word_end && digits <= most_digits {
        &text[..end]
    } else {
        &[]
    }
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
