//! Deleting entries by ID, with or without regard to the groups that need them.

use std::collections::BTreeMap;

use super::{GROUP_CHANGED, ids, read_group};
use crate::commands::prelude::*;
use crate::values::stream::{Stream, StreamId};

const MISSING: i64 = -1;
const DELETED: i64 = 1;
const STILL_NEEDED: i64 = 2;

/// What deleting an entry means for the groups that refer to it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum References {
    /// It stays pending in them.
    #[default]
    Keep,
    Delete,
    /// It is deleted only once all groups have read and acknowledged it.
    Respect,
}

impl References {
    pub fn named(word: &[u8]) -> Option<Self> {
        [Self::Keep, Self::Delete, Self::Respect]
            .into_iter()
            .find(|it| word.is(it.name()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Keep => "KEEPREF",
            Self::Delete => "DELREF",
            Self::Respect => "ACKED",
        }
    }
}

command!("xdel", arity -3, STREAM, WRITE | FAST, keys [at(1) DELETE], xdel,
    "key id...", "Deletes entries from a stream.");

fn xdel(cx: &mut Context, args: Args) -> Result {
    let Some(mut stream) = cx.db.edit::<Stream>(args[1])? else {
        cx.reply.integer(0);
        return Ok(());
    };
    let ids = ids::all_exact(&args[2..])?;
    let deleted = ids
        .into_iter()
        .filter(|id| stream.log_mut().remove(*id))
        .count();
    if deleted > 0 {
        stream.record(Event::stream("xdel"));
    }
    cx.reply.integer(deleted);
    Ok(())
}

command!("xdelex", arity -5, STREAM, WRITE | FAST, keys [at(1) DELETE], xdelex,
    "key [KEEPREF | DELREF | ACKED] IDS numids id...",
    "Deletes entries, perhaps from the groups' pending ones too, or only if no group needs them.");

fn xdelex(cx: &mut Context, args: Args) -> Result {
    let exists = cx.db.peek_as::<Stream>(args[1])?.is_some();
    delete(cx, args[1], exists, None, &args[2..])
}

command!("xackdel", arity -6, STREAM, WRITE | FAST, keys [at(1) UPDATE | DELETE], xackdel,
    "key group [KEEPREF | DELREF | ACKED] IDS numids id...",
    "Acknowledges a group's pending entries, and deletes them as XDELEX does.");

fn xackdel(cx: &mut Context, args: Args) -> Result {
    let exists = read_group(&mut cx.db, args[1], args[2])?.is_some();
    delete(cx, args[1], exists, Some(args[2]), &args[3..])
}

fn parse(args: Args<'_>) -> Result<(References, Args<'_>)> {
    let (mut references, mut listed, mut options) = (None, None, Options(args));
    while let Ok(option) = options.value() {
        if option.is("ids") {
            let count = options
                .value()?
                .at_least(1, "Number of IDs must be a positive integer")?;
            let too_few = Error::other("The `numids` parameter must match the number of arguments");
            listed = Some(options.0.split_off(..count).ok_or(too_few)?);
        } else if references
            .replace(References::named(option).ok_or(Error::Syntax)?)
            .is_some()
        {
            return Err(Error::Syntax);
        }
    }
    let listed = listed.ok_or(Error::other("IDS option is required"))?;
    Ok((references.unwrap_or_default(), listed))
}

/// With a `group`, only what is pending there counts, and is first acknowledged.
fn delete(cx: &mut Context, key: &[u8], exists: bool, group: Option<&[u8]>, args: Args) -> Result {
    let (references, listed) = parse(args)?;
    cx.reply.array(listed.len());
    let Some(mut stream) = cx.db.edit::<Stream>(key)?.filter(|_| exists) else {
        listed.iter().for_each(|_| cx.reply.integer(MISSING));
        return Ok(());
    };
    let mut changes = Changes::default();
    for (word, id) in listed.iter().zip(ids::all_exact(listed)?) {
        cx.reply
            .integer(changes.delete(&mut stream, group, references, (*word, id)));
    }
    if !changes.deleted.is_empty() {
        stream.record(Event::stream("xdel"));
    } else if !changes.acknowledged.is_empty() {
        stream.record(GROUP_CHANGED);
    }
    drop(stream);
    for (group, ids) in &changes.acknowledged {
        cx.db.feed_with(&[b"XACK", key, group], ids);
    }
    if !changes.deleted.is_empty() {
        cx.db.feed_with(&[b"XDEL", key], &changes.deleted);
    }
    Ok(())
}

/// What one command has done, with the IDs as it spelled them.
#[derive(Default)]
struct Changes<'a> {
    acknowledged: BTreeMap<Box<[u8]>, Vec<&'a [u8]>>,
    deleted: Vec<&'a [u8]>,
}

impl<'a> Changes<'a> {
    /// Returns the code that says what became of the entry.
    fn delete(
        &mut self,
        stream: &mut Stream,
        group: Option<&[u8]>,
        references: References,
        (word, id): (&'a [u8], StreamId),
    ) -> i64 {
        let mut note = |group| self.acknowledged.entry(group).or_default().push(word);
        if let Some(name) = group {
            if stream.edit_group(name, |it, _| it.acknowledge(id)) != Some(true) {
                return MISSING;
            }
            note(name.into());
        }
        match references {
            References::Respect if stream.is_needed(id) => return STILL_NEEDED,
            References::Delete => stream.acknowledge_in_all(id).into_iter().for_each(note),
            _ => {}
        }
        let existed = stream.log_mut().remove(id);
        self.deleted.extend(existed.then_some(word));
        if existed || group.is_some() {
            DELETED
        } else {
            MISSING
        }
    }
}
