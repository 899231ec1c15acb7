//! SORT, over a list, a set or a sorted set.

use std::ops::Range;

use memchr::{memchr, memmem};

use super::prelude::*;
use crate::acl::Keys;
use crate::dispatch::key_specs::Access;
use crate::keyspace::{Entry, Strings};
use crate::number::parse_float;
use crate::slot::Slot;
use crate::values::hash::Hash;
use crate::values::list::{End, List};
use crate::values::set::Set;
use crate::values::sorted_set::SortedSet;
use crate::values::{Element, Variant};

command!("sort", arity -2, GENERIC, WRITE | DENYOOM,
    keys [at(1) READ, unnamed() READ, found(destination) UPDATE | WHOLE],
    |cx, args| sort(cx, args, true),
    "key [BY pattern] [LIMIT offset count] [GET pattern]... [ASC | DESC] [ALPHA] \
     [STORE destination]",
    "Sorts the elements of a list, set or sorted set, and returns or stores them.",
    categories: categories!(SET | SORTEDSET | LIST | DANGEROUS), exclusive_if: reads_other_keys);
command!("sort_ro", arity -2, GENERIC, READONLY, keys [at(1) READ, unnamed() READ],
    |cx, args| sort(cx, args, false),
    "key [BY pattern] [LIMIT offset count] [GET pattern]... [ASC | DESC] [ALPHA]",
    "Sorts the elements of a list, set or sorted set.",
    categories: categories!(SET | SORTEDSET | LIST | DANGEROUS), exclusive_if: reads_other_keys);

/// The last STORE's key, even among options that are wrong.
fn destination(args: Args) -> Vec<usize> {
    let (mut at, mut found) = (2, None);
    while at + 1 < args.len() {
        at += match &*args[at].keyword() {
            b"STORE" => {
                found = Some(at + 1);
                2
            }
            b"BY" | b"GET" => 2,
            b"LIMIT" => 3,
            _ => 1,
        };
    }
    Vec::from_iter(found)
}

fn reads_other_keys(args: Args) -> bool {
    Query::parse(args, true, Reach::default()).is_ok_and(|query| {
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
    fn parse(args: Args<'a>, may_store: bool, reach: Reach) -> Result<Self> {
        let (mut query, mut options) = (Self::default(), Options(args.get(2..).unwrap_or(&[])));
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"ASC" => query.is_descending = false,
                b"DESC" => query.is_descending = true,
                b"ALPHA" => query.is_alphabetic = true,
                b"GET" => query.gets.push(reach.check("GET", options.value()?)?),
                b"BY" => match *query.by.insert(options.value()?) {
                    pattern if pattern.contains(&b'*') => _ = reach.check("BY", pattern)?,
                    _ => query.is_unsorted = true,
                },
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

/// What limits the keys that patterns may name.
#[derive(Clone, Copy, Default)]
struct Reach {
    /// In cluster mode, only those of this slot.
    slot: Option<Slot>,
    /// None, for a user who may not read them all.
    is_denied_keys: bool,
}

impl Reach {
    fn check<'a>(self, option: &str, pattern: &'a [u8]) -> Result<&'a [u8]> {
        let cause =
            if self.slot.is_some() && pattern != b"#" && Slot::of_pattern(pattern) != self.slot {
                "in Cluster mode when keys formed by the pattern may be in different slots"
            } else if self.is_denied_keys {
                "due to insufficient ACL permissions"
            } else {
                return Ok(pattern);
            };
        Err(Error::other(format!(
            "{option} option of SORT denied {cause}."
        )))
    }
}

fn sort(cx: &mut Context, args: Args, may_store: bool) -> Result {
    let reach = Reach {
        slot: (cx.db.config().cluster.is_enabled).then(|| Slot::of(args[1])),
        is_denied_keys: !cx.may_touch(args, Keys::All, Access::READ),
    };
    let mut query = Query::parse(args, may_store, reach)?;
    let needs_order = query.destination_at.is_some() || cx.is_in_script();
    let mut elements = match cx.db.entry(args[1]) {
        Some(entry) => elements_of(entry, &mut query, needs_order)?,
        None => Vec::new(),
    };
    if !query.is_unsorted {
        elements = sorted(&mut cx.db, elements, &query)?;
    }
    let gets = match &*query.gets {
        [] => vec![Pattern::Element],
        gets => gets.iter().map(|text| Pattern::parse(text)).collect(),
    };
    if let Some(at) = query.destination_at {
        let list = gather(&mut cx.db, &elements, &gets)?;
        cx.reply.integer(list.len());
        cx.db.store(args[at], list, Event::list("sortstore"));
        return Ok(());
    }
    cx.reply.array(elements.len() * gets.len());
    for element in &elements {
        for get in &gets {
            cx.reply.optional_bulk(get.follow(&mut cx.db, element));
        }
        if cx.reply.has_overflowed() {
            break;
        }
    }
    Ok(())
}

/// The list to store. GET can repeat a value without end, so one that could never fit is given up.
fn gather(db: &mut Db, elements: &[Vec<u8>], gets: &[Pattern]) -> Result<List> {
    let packing = db.config().packing.list;
    let (mut list, mut size, limit) = (List::default(), 0, db.config().maxmemory);
    for element in elements {
        for get in gets {
            let value = get.follow(db, element);
            let value = value.as_deref().unwrap_or_default();
            size += value.len() + 1;
            if limit != 0 && size > limit {
                return Err(Error::OutOfMemory);
            }
            list.push(End::Back, value, packing);
        }
    }
    Ok(list)
}

/// All the elements if they are to be sorted, or else just those wanted, in their final order.
fn elements_of(entry: &Entry, query: &mut Query, needs_order: bool) -> Result<Vec<Vec<u8>>> {
    let value = entry.value().ok_or(Error::WrongType)?;
    if Set::of(value).is_some() && query.is_unsorted {
        // A set has no order of its own to reverse, to store, or for a script to rely on.
        if needs_order {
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

/// Returns the elements that LIMIT keeps, in order.
fn sorted(db: &mut Db, elements: Vec<Vec<u8>>, query: &Query) -> Result<Vec<Vec<u8>>> {
    let by = query.by.map(Pattern::parse);
    if !query.is_alphabetic {
        let by = by.unwrap_or(Pattern::Element);
        let weigh = |it: &Vec<u8>| by.follow(db, it).map_or(Some(0.0), |text| number(&text));
        // As in Redis, every weight is read, and counts as a hit or a miss, even after a bad one.
        let weights: Vec<_> = elements.iter().map(weigh).collect();
        let weights: Option<Vec<_>> = weights.into_iter().collect();
        let complaint = Error::other("One or more scores can't be converted into double");
        let weighted = weights.ok_or(complaint)?.into_iter().zip(elements);
        return Ok(in_order(weighted.collect(), query));
    }
    let Some(by) = by else {
        return Ok(in_order(
            elements.into_iter().map(|it| ((), it)).collect(),
            query,
        ));
    };
    // Many elements may share one large weight, so weights are compared where they lie.
    (elements.iter().filter_map(|it| by.key(it))).for_each(|key| _ = db.entry(&key));
    let entries = elements.iter().map(|it| db.entry_again(&by.key(it)?));
    let ordered = match by {
        Pattern::Element => in_order(elements.iter().map(|it| ((), it)).collect(), query),
        Pattern::Key { field: None, .. } => {
            let weights = Strings::of(entries.collect());
            in_order(weights.iter().zip(&elements).collect(), query)
        }
        _ => {
            let weights: Vec<_> = entries.map(|entry| by.field_of(entry?)).collect();
            let weighted = weights.iter().map(Option::as_deref).zip(&elements);
            in_order(weighted.collect(), query)
        }
    };
    Ok(ordered.into_iter().cloned().collect())
}

/// Equal weights leave it to the elements' own bytes.
fn in_order<W: PartialOrd, E: PartialOrd>(mut weighted: Vec<(W, E)>, query: &Query) -> Vec<E> {
    let compare = |a: &(W, E), b: &(W, E)| {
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
    weighted.drain(window).map(|(_, element)| element).collect()
}

fn number(text: &[u8]) -> Option<f64> {
    if text.is_empty() {
        Some(0.0)
    } else {
        parse_float(text.trim_ascii_start())
    }
}

/// What BY or GET takes for an element.
enum Pattern<'a> {
    /// `#`
    Element,
    /// `prefix*suffix` for a string, or `prefix*suffix->field` for a hash's field.
    Key {
        prefix: &'a [u8],
        suffix: &'a [u8],
        field: Option<&'a [u8]>,
    },
    Nothing,
}

impl<'a> Pattern<'a> {
    fn parse(text: &'a [u8]) -> Self {
        let Some(star) = memchr(b'*', text) else {
            return if text == b"#" {
                Self::Element
            } else {
                Self::Nothing
            };
        };
        let rest = &text[star + 1..];
        let arrow = memmem::find(rest, b"->").filter(|arrow| arrow + 2 < rest.len());
        Self::Key {
            prefix: &text[..star],
            suffix: &rest[..arrow.unwrap_or(rest.len())],
            field: arrow.map(|arrow| &rest[arrow + 2..]),
        }
    }

    fn follow<'d>(&self, db: &'d mut Db, element: &'d [u8]) -> Option<Element<'d>> {
        match *self {
            Self::Element => Some(element.into()),
            Self::Key { field: None, .. } => {
                db.string(&self.key(element)?).ok()?.map(Element::from)
            }
            Self::Key { .. } => self.field_of(db.entry(&self.key(element)?)?),
            Self::Nothing => None,
        }
    }

    fn key(&self, element: &[u8]) -> Option<Vec<u8>> {
        match *self {
            Self::Key { prefix, suffix, .. } => Some([prefix, element, suffix].concat()),
            _ => None,
        }
    }

    fn field_of<'d>(&self, entry: &'d Entry) -> Option<Element<'d>> {
        match *self {
            Self::Key { field, .. } => Hash::of(entry.value()?)?.get(field?),
            _ => None,
        }
    }
}
