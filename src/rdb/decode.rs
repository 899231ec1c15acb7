//! Reading a value in any of its layouts.

use either::Either::{Left, Right};

use super::format::{Version, layout};
use super::packed::{Item, Unpack, intset, listpack, ziplist};
use super::source::Source;
use super::{Fault, Result, ensure, modules, stream};
use crate::clock::Millis;
use crate::packing::Packing;
use crate::values::Value;
use crate::values::hash::Hash;
use crate::values::list::ListBuilder;
use crate::values::set::Set;
use crate::values::sorted_set::SortedSet;

/// The latest deadline that Redis lets a field have, in the year 4199. Valkey allows later ones.
const LATEST_FIELD_DEADLINE: Millis = (1 << 46) - 1;
/// A count may be damaged, so room is made for no more rows than this before they are read.
const MOST_ROWS_RESERVED: u64 = 1 << 16;

/// The value may be an empty collection, and may have fields that have expired.
pub fn value(
    source: &mut Source,
    layout: u8,
    version: Version,
    packing: &Packing,
) -> Result<Value> {
    let is_valkey = version == Version::VALKEY_9;
    let new_list = |_| ListBuilder::new(packing.list);
    let new_set = |len| Set::expecting(len, packing.set);
    let new_sorted_set = |len| SortedSet::expecting(len, packing.sorted_set);
    let new_hash = |len| Hash::expecting(len, packing.hash);

    let push_item = |list: &mut ListBuilder, [item]: [Item; 1]| {
        list.push(&item.text());
        Ok(())
    };
    let push_packed = |list: &mut ListBuilder, source: &mut Source, unpack: Unpack| {
        (unpack(&source.string()?)?.into_iter()).try_for_each(|item| push_item(list, [item]))
    };
    let add_member = |set: &mut Set, member: &[u8]| {
        ensure(set.insert(member, packing.set), "a set has a member twice")
    };
    let add_scored = |set: &mut SortedSet, member: &[u8], score: f64| {
        ensure(!score.is_nan(), "a score is not a number")?;
        let is_new = set.insert(member, score, packing.sorted_set).is_none();
        ensure(is_new, "a sorted set has a member twice")
    };
    let add_scored_items = |set: &mut SortedSet, [member, score]: [Item; 2]| {
        add_scored(set, &member.text(), parse_score(&score.text()))
    };
    let add_field = |hash: &mut Hash, field: &[u8], value: &[u8], deadline: Option<Millis>| {
        ensure(
            hash.insert(field, value, packing.hash),
            "a hash has a field twice",
        )?;
        if let Some(deadline) = deadline {
            hash.set_deadline(field, Some(deadline.clamp(1, LATEST_FIELD_DEADLINE)));
        }
        Ok(())
    };
    let add_field_items = |hash: &mut Hash, [field, value]: [Item; 2]| {
        add_field(hash, &field.text(), &value.text(), None)
    };
    Ok(match layout {
        layout::STRING => source.string()?.into(),

        layout::LIST => counted(source, new_list, push_plain)?,
        layout::LIST_ZIPLIST => packed(source, ziplist, new_list, push_item)?,
        layout::LIST_OF_ZIPLISTS => {
            counted(source, new_list, |list, it| push_packed(list, it, ziplist))?
        }
        layout::LIST_OF_LISTPACKS => {
            counted(source, new_list, |list, source| match source.number()? {
                1 => push_plain(list, source),
                2 => push_packed(list, source, listpack),
                _ => Err(Fault::Damaged("a list has an unknown kind of node")),
            })?
        }

        layout::SET => counted(source, new_set, |set, source| {
            add_member(set, &source.element()?)
        })?,
        layout::SET_INTSET => packed(source, intset, new_set, |set, [it]| {
            add_member(set, &it.text())
        })?,
        layout::SET_LISTPACK => packed(source, listpack, new_set, |set, [it]| {
            add_member(set, &it.text())
        })?,

        layout::SORTED_SET => counted(source, new_sorted_set, |set, source| {
            add_scored(set, &source.element()?, f64::from_le_bytes(source.array()?))
        })?,
        layout::SORTED_SET_TEXT_SCORES => counted(source, new_sorted_set, |set, source| {
            add_scored(set, &source.element()?, text_score(source)?)
        })?,
        layout::SORTED_SET_ZIPLIST => packed(source, ziplist, new_sorted_set, add_scored_items)?,
        layout::SORTED_SET_LISTPACK => packed(source, listpack, new_sorted_set, add_scored_items)?,

        layout::HASH => counted(source, new_hash, |hash, source| {
            add_field(hash, &source.element()?, &source.element()?, None)
        })?,
        layout::HASH_ZIPLIST => packed(source, ziplist, new_hash, add_field_items)?,
        layout::HASH_LISTPACK => packed(source, listpack, new_hash, add_field_items)?,
        layout::VALKEY_HASH_WITH_DEADLINES if is_valkey => {
            counted(source, new_hash, |hash, source| {
                let (field, value, time) = (source.element()?, source.element()?, source.time()?);
                add_field(hash, &field, &value, (time != -1).then_some(time))
            })?
        }
        layout::HASH_WITH_DEADLINES if !is_valkey => {
            let earliest = source.time()?;
            counted(source, new_hash, |hash, source| {
                let offset = source.number()?.checked_sub(1);
                let deadline = offset.map(|offset| earliest.saturating_add_unsigned(offset));
                add_field(hash, &source.element()?, &source.element()?, deadline)
            })?
        }
        layout::HASH_LISTPACK_WITH_DEADLINES if !is_valkey => {
            let _earliest = source.time()?;
            packed(source, listpack, new_hash, |hash, [field, value, time]| {
                let deadline = Some(time.integer()?).filter(|time| *time != 0);
                add_field(hash, &field.text(), &value.text(), deadline)
            })?
        }

        layout::STREAM | layout::STREAM_WITH_HISTORY | layout::STREAM_WITH_ACTIVITY => {
            stream::read(source, layout, packing)?.into()
        }
        layout::STREAM_WITH_PRODUCERS | layout::STREAM_WITH_RELEASES if !is_valkey => {
            stream::read(source, layout, packing)?.into()
        }

        layout::MODULE => {
            let module = modules::name(source.number()?);
            return Err(Fault::Unsupported(format!("the module type {module}")));
        }
        layout::ARRAY if !is_valkey => return Err(Fault::Unsupported("the array type".into())),
        _ => return Err(Fault::Unsupported(format!("type number {layout}"))),
    })
}

/// A count, and that many rows.
fn counted<T: Into<Value>>(
    source: &mut Source,
    new: impl FnOnce(usize) -> T,
    mut read_row: impl FnMut(&mut T, &mut Source) -> Result,
) -> Result<Value> {
    let count = source.number()?;
    let mut collection = new(count.min(MOST_ROWS_RESERVED) as usize);
    for _ in 0..count {
        read_row(&mut collection, source)?;
    }
    Ok(collection.into())
}

/// One string that packs rows of `N` items.
fn packed<T: Into<Value>, const N: usize>(
    source: &mut Source,
    unpack: Unpack,
    new: impl FnOnce(usize) -> T,
    mut add_row: impl FnMut(&mut T, [Item; N]) -> Result,
) -> Result<Value> {
    let bytes = source.string()?;
    let items = unpack(&bytes)?;
    let (rows, rest) = items.as_chunks();
    ensure(rest.is_empty(), "a collection ends in the middle of a row")?;
    let mut collection = new(rows.len());
    for row in rows {
        add_row(&mut collection, *row)?;
    }
    Ok(collection.into())
}

#[inline(always)]
fn push_plain(list: &mut ListBuilder, source: &mut Source) -> Result {
    // Apart, so that a borrowed element stays in registers.
    match source.element()? {
        Left(borrowed) => list.push(borrowed),
        Right(copied) => list.push(&copied),
    }
    Ok(())
}

fn text_score(source: &mut Source) -> Result<f64> {
    Ok(match source.byte()? {
        253 => f64::NAN,
        254 => f64::INFINITY,
        255 => f64::NEG_INFINITY,
        len => parse_score(&source.bytes(len.into())?),
    })
}

fn parse_score(text: &[u8]) -> f64 {
    let score = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
    score.unwrap_or(f64::NAN)
}
