use std::collections::HashMap;

use super::*;
use crate::packing::{Packing, RowLimit};
use crate::values::testing::Source;

const LIMIT: RowLimit = Packing::DEFAULT.sorted_set;

fn owned((member, score): (Element, f64)) -> (f64, Vec<u8>) {
    (score, member.to_vec())
}

#[test]
fn behaves_like_a_sorted_vector() {
    for mut source in Source::all() {
        let mut set = SortedSet::default();
        let (mut order, mut scores) = (Vec::<(f64, Vec<u8>)>::new(), HashMap::new());
        for (step, growing) in source.steps() {
            let member = source.string();
            let score = match source.below(20) {
                0 => [f64::NEG_INFINITY, f64::INFINITY, 2f64.powi(63), 1e300][source.below(4)],
                1..8 => 0.0,
                _ => source.below(4000) as f64 / 4.0 - 500.0,
            };
            let rank_in = |order: &[(f64, Vec<u8>)], score| {
                order.partition_point(|other| (other.0, &other.1) < (score, &member))
            };
            let previous = scores.remove(&member);
            let ranked = previous.map(|score| (rank_in(&order, score), score));
            assert_eq!((set.score(&member), set.rank(&member)), (previous, ranked));
            if let Some((rank, _)) = ranked {
                order.remove(rank);
            }
            if (source.below(8) > 0) == growing {
                assert_eq!(set.insert(&member, score, LIMIT), previous);
                order.insert(rank_in(&order, score), (score, member.clone()));
                scores.insert(member, score);
            } else {
                assert_eq!(set.remove(&member), previous.is_some());
            }

            let start = source.below(order.len() + 1);
            let ranks = start..(start + source.below(4)).min(order.len());
            assert_eq!(
                set.range(ranks.clone()).map(owned).collect::<Vec<_>>(),
                order[ranks.clone()]
            );
            if source.below(if growing { 50 } else { 4 }) == 0 {
                set.remove_range(ranks.clone());
                order
                    .drain(ranks)
                    .for_each(|entry| _ = scores.remove(&entry.1));
            }
            assert_eq!(set.len(), order.len());
            assert_eq!(set.lowest_score(), order.first().map(|entry| entry.0));
            let below = order.partition_point(|entry| entry.0 < score);
            assert_eq!(set.count_scores_while(|other| other < score), below);
            if step % (order.len() / 4 + 7) == 0 {
                set = set.clone();
                assert!(set.iter().map(owned).eq(order.iter().cloned()));
                assert!(set.iter().rev().map(owned).eq(order.iter().rev().cloned()));
            }
        }
        set.remove_range(0..set.len());
        assert!(set.is_empty());
        assert!(set.heap_size() < 2500, "{} bytes", set.heap_size());
    }
}

#[test]
fn finds_members_among_equal_scores_in_both_encodings() {
    assert_eq!(size_of::<SortedSet>(), 16);
    for (len, encoding) in [(128, "listpack"), (129, "skiplist"), (9000, "skiplist")] {
        let set = SortedSet::from_members((0..len).rev().map(|n| (format!("{n:04}"), 0.0)), LIMIT);
        assert_eq!(set.encoding(), encoding);
        assert_eq!(
            set.count_members_while(|member| member < b"0100".as_slice()),
            100
        );
    }
}

#[test]
fn removing_a_long_range_keeps_the_rest_and_moves_no_member_up() {
    for ranks in [0..2500, 1000..1100, 700..4990, 4000..5000, 0..5000] {
        let members = (0..5000).map(|n| (format!("m{n}"), f64::from(n * 7919 % 1000)));
        let mut set = SortedSet::from_members(members, LIMIT);
        let mut order = Vec::from_iter(set.iter().map(owned));
        let places = set.slice(0..set.len()).map(|it| owned(it).1).zip(0..);
        let places: HashMap<_, usize> = places.collect();

        set.remove_range(ranks.clone());
        assert!(order.drain(ranks).all(|it| set.score(&it.1).is_none()));
        assert!(set.iter().map(owned).eq(order.iter().cloned()));
        for (rank, (score, member)) in order.iter().enumerate() {
            assert_eq!(set.rank(member), Some((rank, *score)));
        }
        // A scan walks downwards, and would miss one that did.
        for (place, (member, _)) in set.slice(0..set.len()).enumerate() {
            assert!(place <= places[&*member]);
        }
    }
}
