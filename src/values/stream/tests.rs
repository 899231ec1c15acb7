use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::packing::{BlockLimit, Packing};

const LIMIT: BlockLimit = Packing::DEFAULT.stream;

type Fields = Vec<(Vec<u8>, Vec<u8>)>;

fn id(ms: u64) -> StreamId {
    StreamId::new(ms, 0)
}

fn numbered(count: u64) -> Stream {
    let mut stream = Stream::default();
    for ms in 1..=count {
        stream
            .log_mut()
            .append(id(ms), [(&b"n"[..], &b"v"[..])].into_iter(), LIMIT);
    }
    stream
}

fn owned(entry: Entry) -> (StreamId, Fields) {
    let fields = entry
        .fields()
        .map(|(name, value)| (name.to_vec(), value.to_vec()));
    (entry.id, fields.collect())
}

fn random_fields(rng: &mut StdRng) -> Fields {
    let longest = if rng.random_ratio(1, 100) { 6000 } else { 12 };
    (0..rng.random_range(1..3))
        .map(|_| {
            let name = vec![b'f'; rng.random_range(0..2)];
            (name, vec![rng.random(); rng.random_range(0..longest)])
        })
        .collect()
}

#[test]
fn the_log_matches_a_plain_map() {
    for seed in 0..4 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut log = Log::default();
        let mut model = BTreeMap::<StreamId, Fields>::new();
        for _ in 0..4000 {
            let last_id = log.history.last_id;
            let span = log.first_id().ms..=last_id.ms + 1;
            let [a, b] = [(); 2]
                .map(|()| StreamId::new(rng.random_range(span.clone()), rng.random_range(0..2)));
            match rng.random_range(0..1000) {
                0..650 => {
                    let new = last_id
                        .next()
                        .unwrap()
                        .max(id(last_id.ms + rng.random_range(0..2)));
                    let fields = random_fields(rng);
                    log.append(
                        new,
                        fields.iter().map(|(name, value)| (&name[..], &value[..])),
                        LIMIT,
                    );
                    model.insert(new, fields);
                }
                650..900 => assert_eq!(log.remove(a), model.remove(&a).is_some()),
                900..950 => {
                    log.remove(last_id);
                    model.remove(&last_id);
                    log.history.last_id = model.keys().next_back().copied().unwrap_or_default();
                }
                950 => {
                    let kept = model.split_off(&a);
                    assert_eq!(log.trim(Keep::From(a)), model.len());
                    model = kept;
                }
                951 => {
                    let excess = model.len().saturating_sub(150);
                    assert_eq!(log.trim(Keep::Newest(150)), excess);
                    model = model.into_iter().skip(excess).collect();
                }
                952 => log = log.clone(),
                _ => {
                    let mut expected = Vec::from_iter(model.clone());
                    expected.retain(|(id, _)| (a..=b).contains(id));
                    assert!(log.range(a, b).map(owned).eq(expected.clone()));
                    assert!(
                        log.range_rev(a, b)
                            .map(owned)
                            .eq(expected.into_iter().rev())
                    );
                }
            }
            assert_eq!(log.len(), model.len());
            assert_eq!(
                log.last().map(|entry| entry.id).as_ref(),
                model.keys().next_back()
            );
            assert_eq!(
                log.get(b).map(|entry| owned(entry).1).as_ref(),
                model.get(&b)
            );
        }
        assert!(log.iter().map(owned).eq(model));
        log.trim(Keep::Newest(0));
        assert!(log.heap_size() < 256, "{} bytes are left", log.heap_size());
    }
}

#[test]
fn approximate_trimming_drops_whole_blocks() {
    let mut stream = numbered(1050);
    let log = stream.log_mut();
    assert_eq!(log.trim_blocks(Keep::Newest(951), usize::MAX), 0);
    assert_eq!(log.trim_blocks(Keep::Newest(10), 299), 200);
    assert_eq!(log.trim_blocks(Keep::From(id(400)), usize::MAX), 100);
    assert_eq!(log.trim_blocks(Keep::Newest(10), usize::MAX), 700);
    assert_eq!(log.first_id(), id(1001));
}

#[test]
fn small_entries_take_few_bytes() {
    assert!(size_of::<Stream>() <= 16);
    assert!((60_000..80_000).contains(&numbered(10_000).heap_size()));
}

#[test]
fn full_blocks_keep_no_spare_room() {
    for size in (40..400).step_by(3).chain([2000, 4090, 9000]) {
        let (mut log, value) = (Log::default(), vec![0; size]);
        for ms in 1..=1000 {
            log.append(id(ms), [(&b"n"[..], &value[..])].into_iter(), LIMIT);
        }
        assert!(log.heap_size() < 1000 * (size + 16) * 4 / 3, "{size}");
    }
}

#[test]
fn pending_entries_match_a_plain_map() {
    let rng = &mut StdRng::seed_from_u64(1);
    let mut stream = Stream::default();
    let bare = stream.heap_size();
    stream.add_group(b"g", Group::new(StreamId::MIN, None));
    let with_group = stream.heap_size();
    let mut model = BTreeMap::<StreamId, u8>::new();
    for _ in 0..3000 {
        let (id, name) = (id(rng.random_range(0..100)), rng.random_range(0..4));
        stream.edit_group(b"g", |group, _| {
            match rng.random_range(0..50) {
                0 => {
                    let before = model.len();
                    model.retain(|_, owner| *owner != name);
                    assert_eq!(
                        group.remove_consumer(&[name]).unwrap_or(0),
                        before - model.len()
                    );
                }
                1..15 => assert_eq!(group.acknowledge(id), model.remove(&id).is_some()),
                _ => {
                    group.add_consumer(&[name], 0, None);
                    assert!(group.assign(id, &[name], 0, 1));
                    model.insert(id, name);
                }
            }
            let by_group = group
                .pending()
                .iter()
                .map(|(id, pending)| (*id, pending.consumer_name()[0]));
            assert!(by_group.eq(model.clone()));
            for consumer in group.consumers() {
                let ids = model.keys().filter(|id| model[id] == consumer.name()[0]);
                assert!(consumer.pending_from(StreamId::MIN).eq(ids.copied()));
            }
        });
        assert!(stream.heap_size() >= with_group + model.len() * size_of::<Pending>());
    }
    for name in 0..4 {
        stream.edit_group(b"g", |group, _| group.remove_consumer(&[name]));
    }
    assert_eq!(stream.heap_size(), with_group);
    assert!(stream.remove_group(b"g"));
    assert_eq!(stream.heap_size(), bare);
}

#[test]
fn lag_is_unknown_while_a_deletion_lies_ahead() {
    let mut stream = numbered(5);
    let log = stream.log_mut();
    let mut group = Group::new(StreamId::MIN, None);
    assert_eq!(group.lag(log), Some(5));
    group.advance(log, id(1));
    assert_eq!((group.entries_read, group.lag(log)), (Some(1), Some(4)));
    log.remove(id(3));
    assert_eq!(group.lag(log), None);
    for ms in [2, 4, 5] {
        group.advance(log, id(ms));
    }
    assert_eq!((group.entries_read, group.lag(log)), (Some(5), Some(0)));
}
