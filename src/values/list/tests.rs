use std::collections::VecDeque;

use super::*;
use crate::packing::{ListLimit, Packing};
use crate::values::testing::Source;

const LIMIT: ListLimit = Packing::DEFAULT.list;

#[test]
fn behaves_like_a_deque() {
    for mut source in Source::all() {
        let (mut list, mut model) = (List::default(), VecDeque::<Vec<u8>>::new());
        for (step, growing) in source.steps() {
            let (element, index) = (source.string(), source.below(model.len() + 1));
            let end = [End::Front, End::Back][source.below(2)];
            // The index that is `n` places from that end.
            let from_end = |n, len| if end == End::Front { n } else { len - 1 - n };
            match source.below(40) {
                0..4 => {
                    list.insert(index, &element, LIMIT);
                    model.insert(index, element);
                }
                4..8 if index < model.len() => {
                    list.set(index, &element, LIMIT);
                    model[index] = element;
                }
                8 if step % 4 == 0 || model.len() < 1000 => {
                    let limit = [1, 2, usize::MAX][source.below(3)];
                    let indexes = (0..model.len()).map(|n| from_end(n, model.len()));
                    let mut found: Vec<_> = indexes
                        .filter(|&i| model[i] == element)
                        .take(limit)
                        .collect();
                    assert_eq!(list.remove(end, &element, limit, LIMIT), found.len());
                    found.sort_unstable();
                    found.into_iter().rev().for_each(|i| _ = model.remove(i));
                }
                choice if (choice > 12) == growing => {
                    list.push(end, &element, LIMIT);
                    model.insert(from_end(0, model.len() + 1), element);
                }
                _ => {
                    let count = source.below(3);
                    list.discard(end, count, LIMIT);
                    for _ in 0..count.min(model.len()) {
                        model.remove(from_end(0, model.len()));
                    }
                }
            }
            assert_eq!(list.len(), model.len());
            assert_eq!(
                list.peek(End::Front).as_deref(),
                model.front().map(|e| &e[..])
            );
            assert_eq!(
                list.peek(End::Back).as_deref(),
                model.back().map(|e| &e[..])
            );
            let range = index.min(model.len())..(index + 3).min(model.len());
            assert!(
                list.range(range.clone())
                    .map(|e| e.to_vec())
                    .eq(model.range(range).cloned())
            );
            if step % (model.len() / 4 + 7) == 0 {
                list = list.clone();
                assert!(list.iter().map(|e| e.to_vec()).eq(model.iter().cloned()));
                assert!(
                    list.iter()
                        .rev()
                        .map(|e| e.to_vec())
                        .eq(model.iter().rev().cloned())
                );
            }
        }
        list.discard(End::Back, usize::MAX, LIMIT);
        assert!(list.is_empty());
        assert!(list.heap_size() <= 32, "{} bytes", list.heap_size());
    }
}

#[test]
fn packs_again_once_it_has_shrunk() {
    assert_eq!(size_of::<List>(), 16);
    let mut list = List::default();
    for n in 0..100_000 {
        list.push(
            End::Back,
            if n % 1000 == 0 { b"keep" } else { b"drop" },
            LIMIT,
        );
    }
    assert_eq!(list.encoding(), "quicklist");
    assert!((600_000..620_000).contains(&list.heap_size()));
    assert_eq!(list.remove(End::Back, b"drop", usize::MAX, LIMIT), 99_900);
    assert_eq!((list.encoding(), list.heap_size()), ("listpack", 640));
}

#[test]
fn finds_copies_across_chunks_from_either_end_within_a_reach() {
    let (mut list, limit) = (List::default(), crate::packing::Packing::DEFAULT.list);
    let elements = Vec::from_iter((0..9000).map(|n| match n % 700 {
        0 => "7".to_string(),
        1 => "x".repeat(300),
        other => format!("element {other}"),
    }));
    (elements.iter()).for_each(|it| list.push(End::Back, it.as_bytes(), limit));
    for wanted in [&elements[0], &elements[1], &elements[699], "missing"] {
        for reach in [1, 700, 701, 5000, usize::MAX] {
            let is_copy = |index: &usize| elements[*index] == *wanted;
            let found = |end| list.find(end, wanted.as_bytes(), reach);
            assert!(found(End::Front).eq((0..9000).take(reach).filter(is_copy)));
            assert!(found(End::Back).eq((0..9000).rev().take(reach).filter(is_copy)));
        }
    }
}

#[test]
fn a_built_list_is_the_same_as_one_that_was_pushed_to() {
    for mut source in Source::all() {
        for (size, len) in [(-2, 0), (-2, 9), (-2, 900), (-5, 4000), (4, 4), (4, 5)] {
            let limit = ListLimit { size };
            let (mut builder, mut pushed) = (ListBuilder::new(limit), List::default());
            for element in (0..len).map(|_| source.string()) {
                builder.push(&element);
                pushed.push(End::Back, &element, limit);
            }
            let built = builder.finish();
            assert_eq!((built.len(), built.encoding()), (len, pushed.encoding()));
            assert!(built.iter().rev().eq(pushed.iter().rev()));
            let mut walked = Vec::new();
            while walked.len() < len {
                walked.extend(built.run_from(walked.len()));
            }
            assert!(walked.into_iter().eq(pushed.iter()));
        }
    }
}
