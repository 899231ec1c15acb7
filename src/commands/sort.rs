//! SORT, over a list, a set or a sorted set.

use std::ops::Range;

use memchr::{memchr, memmem};

use super::prelude::*;
use crate::keyspace::Entry;
use crate::number::parse_float;
use crate::values::Kind;
use crate::values::hash::Hash;
use crate::values::list::List;
use crate::values::set::Set;
use crate::values::sorted_set::SortedSet;

command!("sort", arity -2, WRITE | DENYOOM, keys by source_and_destination,
    alone if reads_other_keys, |cx, args| sort(cx, args, true),
    "key [BY pattern] [LIMIT offset count] [GET pattern]... [ASC | DESC] [ALPHA] \
     [STORE destination]",
    "Sorts the elements of a list, set or sorted set, and returns or stores them.");
command!("sort_ro", arity -2, READONLY, keys 1..=1,
    alone if reads_other_keys, |cx, args| sort(cx, args, false),
    "key [BY pattern] [LIMIT offset count] [GET pattern]... [ASC | DESC] [ALPHA]",
    "Sorts the elements of a list, set or sorted set.");

fn source_and_destination(args: Args) -> Vec<usize> {
    let destination = Query::parse(args, true)
        .ok()
        .and_then(|query| query.destination_at);
    [1].into_iter().chain(destination).collect()
}

fn reads_other_keys(args: Args) -> bool {
    Query::parse(args, true).is_ok_and(|query| {
        query
            .by
            .iter()
            .chain(&query.gets)
            .any(|pattern| pattern.contains(&b'*'))
    })
}

#[derive(Default)]
struct Query<'a> {
    by: Option<&'a [u8]>,
    /// A BY pattern that is the same for every element asks for no sorting.
    is_unsorted: bool,
    gets: Vec<&'a [u8]>,
    limit: Option<(i64, i64)>,
    is_descending: bool,
    is_alphabetic: bool,
    destination_at: Option<usize>,
}

impl<'a> Query<'a> {
    fn parse(args: Args<'a>, may_store: bool) -> Result<Self> {
        let (mut query, mut options) = (Self::default(), Options(args.get(2..).unwrap_or(&[])));
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"ASC" => query.is_descending = false,
                b"DESC" => query.is_descending = true,
                b"ALPHA" => query.is_alphabetic = true,
                b"GET" => query.gets.push(options.value()?),
                b"BY" => query.is_unsorted |= !query.by.insert(options.value()?).contains(&b'*'),
                b"LIMIT" => {
                    let (offset, count) = (options.value()?, options.value()?);
                    query.limit = Some((offset.integer()?, count.integer()?));
                }
                b"STORE" if may_store => {
                    query.destination_at = Some(args.len() - options.0.len());
                    options.value()?;
                }
                _ => return Err(Error::Syntax),
            }
        }
        Ok(query)
    }

    /// The places that LIMIT keeps, of `len` elements.
    fn window(&self, len: usize) -> Range<usize> {
        let (offset, count) = self.limit.unwrap_or((0, -1));
        let start = usize::try_from(offset).unwrap_or(0).min(len);
        start..usize::try_from(count).map_or(len, |count| start.saturating_add(count).min(len))
    }
}

fn sort(cx: &mut Context, args: Args, may_store: bool) -> Result {
    let mut query = Query::parse(args, may_store)?;
    let mut elements = match cx.db.entry(args[1]) {
        Some(entry) => elements_of(entry, &mut query)?,
        None => Vec::new(),
    };
    if !query.is_unsorted {
        elements = sorted(&mut cx.db, elements, &query)?;
    }
    let mut output = Vec::new();
    for element in elements {
        output.extend(
            query
                .gets
                .iter()
                .map(|pattern| look_up(&mut cx.db, pattern, &element)),
        );
        if query.gets.is_empty() {
            output.push(Some(element));
        }
    }
    if let Some(at) = query.destination_at {
        let list: List = output.into_iter().map(Option::unwrap_or_default).collect();
        cx.reply.integer(list.len());
        cx.db.store(args[at], list, Event::list("sortstore"));
    } else {
        cx.reply.array(output.len());
        output
            .into_iter()
            .for_each(|value| cx.reply.optional_bulk(value));
    }
    Ok(())
}

/// All the elements if they are to be sorted, or else just those wanted, in their final order.
fn elements_of(entry: &Entry, query: &mut Query) -> Result<Vec<Vec<u8>>> {
    let value = entry.value().ok_or(Error::WrongType)?;
    if Set::of(value).is_some() && query.is_unsorted {
        // A set has no order of its own to reverse, or to store.
        if query.destination_at.is_some() {
            (query.is_unsorted, query.is_alphabetic, query.by) = (false, true, None);
        } else {
            query.is_descending = false;
        }
    }
    let wanted = |len: usize| match (query.is_unsorted, query.window(len)) {
        (false, _) => 0..len,
        (true, window) if query.is_descending => len - window.end..len - window.start,
        (true, window) => window,
    };
    let mut elements: Vec<_> = if let Some(list) = List::of(value) {
        list.range(wanted(list.len()))
            .map(|element| element.to_vec())
            .collect()
    } else if let Some(set) = Set::of(value) {
        set.slice(wanted(set.len()))
            .map(|member| member.to_vec())
            .collect()
    } else {
        let set = SortedSet::of(value).ok_or(Error::WrongType)?;
        set.range(wanted(set.len()))
            .map(|(member, _)| member.to_vec())
            .collect()
    };
    if query.is_unsorted && query.is_descending {
        elements.reverse();
    }
    Ok(elements)
}

/// What an element is sorted by. Equal weights leave it to the elements' own bytes.
#[derive(PartialEq, PartialOrd)]
enum Weight {
    Number(f64),
    Text(Option<Vec<u8>>),
}

/// Returns the elements that LIMIT keeps, in order.
fn sorted(db: &mut Db, elements: Vec<Vec<u8>>, query: &Query) -> Result<Vec<Vec<u8>>> {
    let weigh = |element: &Vec<u8>| {
        let found = query.by.and_then(|pattern| look_up(db, pattern, element));
        match (query.is_alphabetic, query.by) {
            (true, _) => Some(Weight::Text(found)),
            (false, None) => number(element).map(Weight::Number),
            (false, Some(_)) => number(&found.unwrap_or_default()).map(Weight::Number),
        }
    };
    let weights: Vec<_> = elements.iter().map(weigh).collect();
    let weighted = weights
        .into_iter()
        .zip(elements)
        .map(|(weight, it)| Some((weight?, it)));
    let complaint = Error::other("One or more scores can't be converted into double");
    let mut weighted: Vec<_> = weighted.collect::<Option<_>>().ok_or(complaint)?;
    let compare = |a: &(Weight, Vec<u8>), b: &(Weight, Vec<u8>)| {
        let order = a.partial_cmp(b).expect("no weight is NaN");
        if query.is_descending {
            order.reverse()
        } else {
            order
        }
    };
    let window = query.window(weighted.len());
    if window.end < weighted.len() {
        weighted.select_nth_unstable_by(window.end, compare);
        weighted.truncate(window.end);
    }
    weighted.sort_unstable_by(compare);
    Ok(weighted.drain(window).map(|(_, element)| element).collect())
}

fn number(text: &[u8]) -> Option<f64> {
    if text.is_empty() {
        Some(0.0)
    } else {
        parse_float(text.trim_ascii_start())
    }
}

/// Follows a pattern: `#` for the element, `key*` for a string, or `key*->field` for a field.
fn look_up(db: &mut Db, pattern: &[u8], element: &[u8]) -> Option<Vec<u8>> {
    if pattern == b"#" {
        return Some(element.to_vec());
    }
    let star = memchr(b'*', pattern)?;
    let (prefix, rest) = (&pattern[..star], &pattern[star + 1..]);
    match memmem::find(rest, b"->").filter(|arrow| arrow + 2 < rest.len()) {
        Some(arrow) => {
            let hash = db
                .read::<Hash>(&[prefix, element, &rest[..arrow]].concat())
                .ok()??;
            Some(hash.get(&rest[arrow + 2..])?.to_vec())
        }
        None => Some(db.string(&[prefix, element, rest].concat()).ok()??.to_vec()),
    }
}
