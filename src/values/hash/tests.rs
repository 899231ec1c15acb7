use std::collections::BTreeMap;

use super::*;
use crate::packing::{Packing, RowLimit};
use crate::values::testing::Source;

const LIMIT: RowLimit = Packing::DEFAULT.hash;

type Model = BTreeMap<Vec<u8>, (Vec<u8>, Option<i64>)>;

fn assert_same(hash: &Hash, model: &Model) {
    let entries = hash.iter();
    let found: Model = entries
        .map(|(field, value)| (field.to_vec(), (value.to_vec(), hash.deadline(&field))))
        .collect();
    assert_eq!(&found, model);
    let earliest = model.values().filter_map(|entry| entry.1).min();
    assert_eq!(hash.next_deadline(), earliest);
}

#[test]
fn behaves_like_a_map() {
    for mut source in Source::all() {
        let (mut hash, mut model) = (Hash::default(), Model::new());
        for (step, growing) in source.steps() {
            let (field, value, now) = (source.string(), source.string(), step as i64);
            match source.below(10) {
                0 => {
                    let added = hash.insert_keeping_deadline(&field, &value, LIMIT);
                    assert_eq!(added, !model.contains_key(&field));
                    model.entry(field.clone()).or_default().0 = value;
                }
                1 | 2 => {
                    let deadline = (source.below(5) > 0).then(|| now + source.below(3000) as i64);
                    hash.set_deadline(&field, deadline);
                    model.entry(field.clone()).and_modify(|e| e.1 = deadline);
                }
                3.. if growing => {
                    let added = hash.insert(&field, &value, LIMIT);
                    assert_eq!(added, model.insert(field.clone(), (value, None)).is_none());
                }
                _ => assert_eq!(hash.remove(&field), model.remove(&field).is_some()),
            }
            let value = model.get(&field).map(|entry| &entry.0[..]);
            assert_eq!(hash.get(&field).as_deref(), value);
            assert_eq!(hash.len(), model.len());
            if step % (model.len() / 4 + 7) == 0 {
                let before = model.len();
                model.retain(|_, entry| entry.1.is_none_or(|deadline| deadline >= now));
                let expired = before - model.len();
                assert_eq!(hash.count_expired(now), expired);
                let first = hash.remove_expired(now, 2);
                assert_eq!(first, expired.min(2));
                assert_eq!(first + hash.remove_expired(now, usize::MAX), expired);
                hash = hash.clone();
                assert_same(&hash, &model);
            }
        }
        model.keys().for_each(|field| assert!(hash.remove(field)));
        assert!(hash.is_empty());
        assert!(hash.heap_size() < 2500, "{} bytes", hash.heap_size());
    }
}

#[test]
fn changes_encoding_where_redis_does() {
    let mut hash = Hash::default();
    (0..512).for_each(|n| _ = hash.insert(n.to_string().as_bytes(), &[b'v'; 64], LIMIT));
    assert_eq!(hash.encoding(), "listpack");
    hash.set_deadline(b"7", Some(5));
    assert_eq!(hash.encoding(), "listpackex");
    hash.insert(b"one more", b"", LIMIT);
    assert_eq!(
        (hash.encoding(), hash.deadline(b"7")),
        ("hashtable", Some(5))
    );

    let mut hash = Hash::default();
    hash.insert(b"field", &[b'v'; 65], LIMIT);
    assert_eq!(hash.encoding(), "hashtable");
}

#[test]
fn hashes_with_the_same_fields_come_to_share_their_names() {
    let record = |_| {
        let mut hash = Hash::default();
        (0..10).for_each(|n| _ = hash.insert(format!("field{n}").as_bytes(), b"1700000000", LIMIT));
        hash
    };
    let hashes: Vec<_> = (0..2000).map(record).collect();
    for (index, bytes) in [(0, 160), (1999, 96)] {
        let mut hash = hashes[index].clone();
        assert_eq!((size_of::<Hash>(), hash.heap_size()), (16, bytes));
        hash.set_deadline(b"field7", Some(5));
        assert!(!hash.insert(b"field3", b"new", LIMIT) && hash.remove(b"field4"));
        assert_eq!(hash.iter().next().unwrap().0[..], *b"field7");
        assert_eq!(hash.get(b"field3").as_deref(), Some(&b"new"[..]));
    }
}
