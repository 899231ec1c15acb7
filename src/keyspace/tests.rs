//! The keyspace, with its unsafe entries and segments, against a plain map.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::*;
use crate::config::Ranking;
use crate::values::hash::Hash;

type Model = BTreeMap<Vec<u8>, (Vec<u8>, Option<Millis>)>;

fn name(number: usize) -> Vec<u8> {
    // Some keys are too long to be inline.
    let padding = if number.is_multiple_of(50) {
        250 + number % 7
    } else {
        0
    };
    format!("{}{number}", "k".repeat(padding)).into_bytes()
}

fn set(keyspace: &mut Keyspace, number: usize, expiry: Expiry) {
    keyspace.set_string(
        Key::new(0, &name(number)),
        b"v",
        expiry,
        &mut OpContext::default(),
    );
}

fn remove(keyspace: &mut Keyspace, name: &[u8], op: &mut OpContext) -> Option<Entry> {
    let slot = keyspace.find(Key::new(0, name), op)?;
    Some(keyspace.remove(0, slot))
}

fn check(keyspace: &mut Keyspace, model: &mut Model, op: &mut OpContext) {
    while keyspace.due() < op.now {
        keyspace.sweep(op);
    }
    model.retain(|_, (_, deadline)| deadline.is_none_or(|deadline| deadline >= op.now));
    let table = keyspace.table(0).unwrap();
    let contents = table.iter().map(|it| {
        (
            it.key().to_vec(),
            (it.string().unwrap().to_vec(), it.deadline()),
        )
    });
    assert!(contents.collect::<Model>() == *model);
    let totals = table.totals();
    assert_eq!(totals.keys, model.len());
    assert_eq!(
        totals.volatile,
        model.values().filter(|it| it.1.is_some()).count()
    );
    assert_eq!(
        totals.entry_bytes,
        table.iter().map(Entry::size).sum::<usize>()
    );
    assert_eq!(keyspace.size(), table.size());
}

#[test]
fn it_behaves_like_a_map_with_deadlines() {
    let mut rng = SmallRng::seed_from_u64(7);
    let (mut keyspace, mut model) = (Keyspace::default(), Model::new());
    let mut op = OpContext {
        now: 1,
        ..OpContext::default()
    };
    let mut layout = TableLayout::default();
    for step in 0..80_000 {
        op.now += 1;
        let (now, name) = (op.now, name(rng.random_range(0..6000)));
        let key = Key::new(0, &name);
        if model
            .get(&name)
            .is_some_and(|it| it.1.is_some_and(|deadline| deadline < now))
        {
            model.remove(&name);
        }
        // A hint may be of another key, or out of date, and must mislead nothing.
        if rng.random() {
            let other = KeyHash::of(&self::name(step % 6000));
            op.hint = PrefetchHint::of(if rng.random() { key.hash } else { other });
            layout.locate_bucket(&mut op.hint);
            keyspace.locate_entry(0, &mut op.hint, &mut layout);
        }
        op.hint.hash = key.hash;
        if rng.random() {
            let value = keyspace.read(key, &mut op).and_then(Entry::plain_string);
            assert_eq!(value, model.get(&name).map(|it| &it.0[..]));
        }
        let deadline = rng
            .random_bool(0.3)
            .then(|| now + rng.random_range(0..9000));
        // The table grows and shrinks by turns.
        let is_shrinking = step / 20_000 % 2 == 1;
        match (rng.random_range(0..20), keyspace.find(key, &mut op)) {
            (0, Some(slot)) => {
                keyspace.set_deadline(0, slot, deadline, &op);
                model.get_mut(&name).unwrap().1 = deadline;
            }
            (1, Some(slot)) => {
                Edit::<Vec<u8>>::open(&mut keyspace, &mut op, key, slot).push(b'+');
                model.get_mut(&name).unwrap().0.push(b'+');
            }
            (2, Some(slot)) => {
                let other = self::name(rng.random_range(0..6000));
                let entry = keyspace.remove(0, slot).renamed(&other);
                keyspace.put(Key::new(0, &other), entry, &mut op);
                let moved = model.remove(&name).unwrap();
                model.insert(other, moved);
            }
            (choice, _) if (choice == 3) != is_shrinking => {
                let removed = remove(&mut keyspace, &name, &mut op);
                let value = removed.map(|entry| entry.string().unwrap().to_vec());
                assert_eq!(value, model.remove(&name).map(|it| it.0));
            }
            _ => {
                let len = if rng.random_ratio(1, 500) {
                    65_533..65_538
                } else {
                    0..40
                };
                let value = vec![step as u8; rng.random_range(len)];
                let expiry = deadline.map_or(Expiry::Never, Expiry::At);
                keyspace.set_string(key, &value, expiry, &mut op);
                model.insert(name, (value, deadline));
            }
        }
        if step % 2000 == 1999 {
            let mut position = Some(0);
            while let Some(from) = position {
                position = keyspace.relocate(0, from);
            }
            check(&mut keyspace, &mut model, &mut op);
        }
    }
    for name in model.keys() {
        remove(&mut keyspace, name, &mut op).unwrap();
    }
    assert_eq!(keyspace.size(), 0);
}

#[test]
fn a_scan_returns_each_lasting_key_once_while_the_table_grows_and_shrinks() {
    let mut keyspace = Keyspace::default();
    (0..1000).for_each(|number| set(&mut keyspace, number, Expiry::Never));
    let (mut seen, mut cursor, mut step) = (BTreeSet::new(), Some(0), 0);
    while let Some(position) = cursor {
        let visit = |entry: &Entry| assert!(seen.insert(entry.key().to_vec()));
        cursor = keyspace.table(0).unwrap().scan(position, 40, visit);
        for number in (0..500).map(|at| 1000 + step % 10 * 500 + at) {
            if step / 10 % 2 == 0 {
                set(&mut keyspace, number, Expiry::Never);
            } else {
                remove(&mut keyspace, &name(number), &mut OpContext::default());
            }
        }
        step += 1;
    }
    assert!((0..1000).all(|number| seen.contains(&name(number))));
}

#[test]
fn scans_that_share_an_order_each_see_the_keys_that_were_there_at_their_start() {
    let (rng, mut keyspace) = (&mut SmallRng::seed_from_u64(1), Keyspace::default());
    let (mut order, mut present) = (ScanOrder::default(), BTreeSet::from_iter(0..2000));
    (0..2000).for_each(|number| set(&mut keyspace, number, Expiry::Never));
    for _ in 0..20 {
        let (mut lasting, mut seen, mut cursor) = (present.clone(), BTreeSet::new(), Some(0));
        // Another scan leaves its order behind, and a key arrives after that.
        let table = keyspace.table(0).unwrap();
        table.scan_with(&mut order, rng.random_range(0..2) << 20, 1, |_| {});
        for number in [(); 5].map(|()| rng.random_range(2000..4000)) {
            set(&mut keyspace, number, Expiry::Never);
            present.insert(number);
            lasting.insert(number);
        }
        while let Some(position) = cursor {
            let visit = |entry: &Entry| assert!(seen.insert(entry.key().to_vec()));
            let table = keyspace.table(0).unwrap();
            cursor = table.scan_with(&mut order, position, rng.random_range(1..90), visit);
            let number = rng.random_range(0..4000);
            remove(&mut keyspace, &name(number), &mut OpContext::default());
            present.remove(&number);
            lasting.remove(&number);
        }
        assert!(lasting.iter().all(|number| seen.contains(&name(*number))));
    }
}

/// A hash of 5,000 fields, and a op whose time is past the deadline of `expired` of them.
fn hash_with_expired_fields(expired: usize) -> (Keyspace, Key<'static>, OpContext) {
    let mut hash = Hash::default();
    (0..5000).for_each(|number| {
        _ = hash.insert(&name(number), b"v", crate::packing::Packing::DEFAULT.hash)
    });
    (0..expired).for_each(|number| hash.set_deadline(&name(number), Some(10)));
    let (mut keyspace, key, mut op) =
        (Keyspace::default(), Key::new(0, b"h"), OpContext::default());
    keyspace.put(key, Entry::from_value(key.name, hash.into()), &mut op);
    op.now = 11;
    (keyspace, key, op)
}

#[test]
fn the_sweep_takes_fields_in_steps_and_an_access_takes_the_rest() {
    for ends_by_access in [false, true] {
        let (mut keyspace, key, mut op) = hash_with_expired_fields(4999);
        keyspace.sweep(&mut op);
        assert!((1..1000).contains(&op.counts.expired_fields));
        let slot = keyspace.find_as_is(key).unwrap();
        assert!(keyspace.get(0, slot).is_live(op.now));
        if ends_by_access {
            assert!(keyspace.find(key, &mut op).is_some());
        }
        while !ends_by_access && keyspace.due() < op.now {
            keyspace.sweep(&mut op);
        }
        assert_eq!(op.counts.expired_fields, 4999);
        let table = keyspace.table(0).unwrap();
        assert_eq!(
            table.totals().entry_bytes,
            table.iter().map(Entry::size).sum::<usize>()
        );
    }
}

#[test]
fn a_hash_whose_fields_have_all_expired_goes_in_one_step() {
    let (mut keyspace, key, mut op) = hash_with_expired_fields(5000);
    let entry = keyspace.get(0, keyspace.find_as_is(key).unwrap());
    assert!(entry.is_live(10) && !entry.is_live(11));
    keyspace.sweep(&mut op);
    assert!(keyspace.find_as_is(key).is_none());
    assert_eq!(op.counts.expired_fields, 5000);
}

#[test]
fn sampling_finds_the_only_volatile_key() {
    let mut keyspace = Keyspace::default();
    (0..5000).for_each(|number| set(&mut keyspace, number, Expiry::Never));
    set(&mut keyspace, 77, Expiry::At(1000));
    let victims = Victims {
        only_volatile: true,
        ranking: Ranking::Lru,
    };
    let mut candidates = Vec::new();
    keyspace.sample(victims, 64, &Meter::default(), &mut candidates);
    assert_eq!(
        candidates.iter().map(|it| it.hash).collect::<Vec<_>>(),
        [KeyHash::of(&name(77))]
    );
}

/// Lookups would stay right without this, but lose their speed.
#[test]
fn a_layout_follows_a_growing_table_to_its_keys() {
    let (mut keyspace, mut layout, mut located) = (Keyspace::default(), TableLayout::default(), 0);
    for number in 0..10_000 {
        set(&mut keyspace, number, Expiry::Never);
        let wanted = name(number / 2);
        let mut key = PrefetchHint::of(KeyHash::of(&wanted));
        layout.locate_bucket(&mut key);
        keyspace.locate_entry(0, &mut key, &mut layout);
        let entry = keyspace.table(0).unwrap().try_get(key.slot_of(key.hash));
        located += usize::from(entry.unwrap().key() == wanted);
    }
    // Now and then, another key with the same tag comes first.
    assert!(located > 9000, "{located}");
}

#[test]
fn sampling_stops_looking_where_keys_with_a_ttl_have_gone() {
    let mut keyspace = Keyspace::default();
    (0..5000).for_each(|number| set(&mut keyspace, number, Expiry::At(1000)));
    (3..5000).for_each(|number| set(&mut keyspace, number, Expiry::Never));
    let (table, mut seen) = (&mut keyspace.tables[0], Vec::new());
    for _ in 0..2 {
        table.sample(3, true, |entry| seen.push(entry.key().to_vec()));
    }
    assert_eq!(seen[..3], seen[3..]);
    assert_eq!(BTreeSet::from_iter(seen), (0..3).map(name).collect());
    let stripes = |segment: &segment::Segment| {
        let next = |stripe: &std::ops::Range<usize>| segment.next_volatile_stripe(stripe.end);
        std::iter::successors(segment.next_volatile_stripe(0), next).count()
    };
    assert!(table.segments().iter().map(stripes).sum::<usize>() <= 3);
}

/// In tests, the keys that start with this all have one position.
pub const COLLIDING: &[u8] = b"colliding:";

#[test]
fn more_keys_at_one_position_than_a_segment_holds_are_all_kept() {
    let names: Vec<_> = (0..12_000)
        .map(|number| [if number % 2 == 0 { COLLIDING } else { b"" }, &name(number)].concat())
        .collect();
    let (mut keyspace, mut op) = (Keyspace::default(), OpContext::default());
    for name in &names {
        keyspace.set_string(Key::new(0, name), b"v", Expiry::At(9), &mut op);
    }
    let (table, mut cursor) = (&mut keyspace.tables[0], Some(0));
    let (mut scanned, mut sampled) = (BTreeSet::new(), BTreeSet::new());
    while let Some(position) = cursor {
        cursor = table.scan(position, 500, |it| {
            assert!(scanned.insert(it.key().to_vec()))
        });
    }
    table.sample(names.len(), true, |it| {
        _ = sampled.insert(it.key().to_vec())
    });
    assert!(scanned == names.iter().cloned().collect() && sampled == scanned);
    for name in names.iter().step_by(2) {
        remove(&mut keyspace, name, &mut op).unwrap();
    }
    op.now = 10;
    check(&mut keyspace, &mut Model::new(), &mut op);
    assert_eq!(keyspace.size(), 0);
}
