use std::collections::BTreeSet;

use super::*;
use crate::packing::{Packing, SetLimit};
use crate::values::testing::Source;

const LIMIT: SetLimit = Packing::DEFAULT.set;

fn numbers(range: Range<i32>) -> Set {
    Set::from_members(range.map(|n| n.to_string()), LIMIT)
}

#[test]
fn behaves_like_a_set() {
    for mut source in Source::all() {
        let (mut set, mut model) = (Set::default(), BTreeSet::new());
        for (step, growing) in source.steps() {
            let member = source.string();
            assert_eq!(set.contains(&member), model.contains(&member));
            if (source.below(8) > 0) == growing {
                assert_eq!(set.insert(&member, LIMIT), model.insert(member));
            } else {
                assert_eq!(set.remove(&member), model.remove(&member));
            }
            assert_eq!(set.len(), model.len());
            if step % (model.len() / 4 + 7) == 0 {
                set = set.clone();
                assert_eq!(
                    set.iter().map(|m| m.to_vec()).collect::<BTreeSet<_>>(),
                    model
                );
            }
        }
        model.iter().for_each(|member| assert!(set.remove(member)));
        assert!(set.is_empty());
        assert!(set.heap_size() < 500, "{} bytes", set.heap_size());
    }
}

#[test]
fn integers_are_sorted_until_a_string_joins_them() {
    let members = |set: &Set| {
        set.iter()
            .map(|m| m.to_vec())
            .collect::<Vec<_>>()
            .join(&b' ')
    };
    let mut set = Set::from_members(["5", "-9223372036854775808", "70000", "-1"], LIMIT);
    assert_eq!(members(&set), b"-9223372036854775808 -1 5 70000");
    set.insert(b"05", LIMIT);
    set.insert(b"0", LIMIT);
    assert_eq!(members(&set), b"-9223372036854775808 -1 5 70000 05 0");
}

#[test]
fn changes_encoding_where_redis_does() {
    assert_eq!(size_of::<Set>(), 16);
    assert_eq!(numbers(0..512).encoding(), "intset");
    assert_eq!(numbers(0..513).encoding(), "hashtable");
    for (len, encoding) in [(127, "listpack"), (128, "hashtable")] {
        let mut set = numbers(0..len);
        set.insert(b"word", LIMIT);
        assert_eq!(set.encoding(), encoding);
    }
}

#[test]
fn a_scan_returns_every_member_that_stays() {
    for mut source in Source::all() {
        let mut set = numbers(0..6000);
        let stays = |n: &usize| n.is_multiple_of(3);
        let (mut seen, mut cursor) = (BTreeSet::new(), 0);
        loop {
            let positions = set.scan(cursor, 50);
            cursor = positions.start as u64;
            seen.extend(set.slice(positions).map(|member| member.to_vec()));
            if cursor == 0 {
                break;
            }
            for _ in 0..source.below(100) {
                set.insert(&source.string(), LIMIT);
            }
            for n in (0..100).map(|_| source.below(6000)).filter(|n| !stays(n)) {
                set.remove(n.to_string().as_bytes());
            }
        }
        for n in (0..6000).filter(stays) {
            assert!(seen.contains(n.to_string().as_bytes()), "missed {n}");
        }
    }
}
