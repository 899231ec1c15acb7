//! Integers of any width at any bit offset.

use super::{SETBIT, bit_offset, grow};
use crate::commands::prelude::*;
use crate::dispatch::key_specs::Access;
use crate::keyspace::Effect;
use crate::values::bits::{Field, Overflow};

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Get,
    Set(i64),
    Add(i64),
}

struct Operation {
    field: Field,
    action: Action,
    overflow: Overflow,
}

impl Operation {
    fn is_write(&self) -> bool {
        self.action != Action::Get
    }

    /// What to store and what to reply, unless the result overflows and must fail.
    fn apply(&self, old: i64) -> Option<(i64, i64)> {
        let fit = |value: i128| self.field.fit(value, self.overflow);
        match self.action {
            Action::Get => Some((old, old)),
            Action::Set(value) if self.field.signed => Some((fit(value.into())?, old)),
            // To an unsigned field, Redis passes a negative number as a very large one.
            Action::Set(value) => Some((fit(value.cast_unsigned().into())?, old)),
            Action::Add(step) => fit(i128::from(old) + i128::from(step)).map(|new| (new, new)),
        }
    }
}

fn parse(db: &Db, args: Args) -> Result<Vec<Operation>> {
    let (mut operations, mut overflow, mut options) = (Vec::new(), Overflow::Wrap, Options(args));
    while let Some(keyword) = options.next_keyword() {
        let (field, action) = match &*keyword {
            b"GET" => (field(db, options.value()?, options.value()?)?, Action::Get),
            b"SET" | b"INCRBY" => {
                let (kind, offset, value) = (options.value()?, options.value()?, options.value()?);
                let action = if *keyword == *b"SET" {
                    Action::Set
                } else {
                    Action::Add
                };
                (field(db, kind, offset)?, action(value.integer()?))
            }
            b"OVERFLOW" => {
                overflow = match &*options.value()?.keyword() {
                    b"WRAP" => Overflow::Wrap,
                    b"SAT" => Overflow::Saturate,
                    b"FAIL" => Overflow::Fail,
                    _ => return Err(Error::other("Invalid OVERFLOW type specified")),
                };
                continue;
            }
            _ => return Err(Error::Syntax),
        };
        operations.push(Operation {
            field,
            action,
            overflow,
        });
    }
    Ok(operations)
}

/// Reads a type such as `i16`, and an offset in bits or, after `#`, in fields of that type.
fn field(db: &Db, kind: &[u8], offset: &[u8]) -> Result<Field> {
    let (signed, width) = match kind {
        [b'i', width @ ..] => (true, width.integer_in(1..=64).ok()),
        [b'u', width @ ..] => (false, width.integer_in(1..=63).ok()),
        _ => (false, None),
    };
    let width = width.ok_or(Error::other(
        "Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.",
    ))? as u32;
    let offset = match offset {
        [b'#', index @ ..] => bit_offset(db, index, width)?,
        _ => bit_offset(db, offset, 1)?,
    };
    Ok(Field {
        offset,
        width,
        signed,
    })
}

command!("bitfield", arity -2, BITMAP, WRITE | DENYOOM, keys [at(1) READ | UPDATE], bitfield,
    "key [GET type offset | SET type offset value | INCRBY type offset increment | OVERFLOW (WRAP | SAT | FAIL)]...",
    "Reads, sets and adds to integers packed in a string.",
    access_by: access_of_bitfield);

fn access_of_bitfield(args: Args) -> Access {
    let mut rest = &args[2..];
    loop {
        rest = match rest {
            [] => return Access::READ,
            [word, _, _, later @ ..] if word.is("get") => later,
            [word, _, later @ ..] if word.is("overflow") => later,
            _ => return Access::READ | Access::UPDATE,
        };
    }
}

fn bitfield(cx: &mut Context, args: Args) -> Result {
    let operations = parse(&cx.db, &args[2..])?;
    let writes = operations.iter().filter(|operation| operation.is_write());
    let Some(len) = writes.map(|write| write.field.bytes().end).max() else {
        return read(cx, args[1], &operations);
    };
    let mut text = cx.db.edit_or_create::<Vec<u8>>(args[1])?;
    let (has_grown, mut has_written) = (text.len() < len, false);
    grow(&mut text, len);
    cx.reply.array(operations.len());
    for operation in &operations {
        let old = operation.field.get(&text);
        let Some((new, shown)) = operation.apply(old) else {
            cx.reply.null();
            continue;
        };
        if operation.is_write() && (has_grown || new != old) {
            operation.field.set(&mut text, new);
            has_written = true;
        }
        cx.reply.integer(shown);
    }
    if has_written {
        text.record(SETBIT);
    } else if has_grown {
        text.record(Event::silent(Effect::Written));
    }
    Ok(())
}

command!("bitfield_ro", arity -2, BITMAP, READONLY | FAST, keys [at(1) READ], bitfield_ro,
    "key [GET type offset]...", "Reads integers packed in a string.");

fn bitfield_ro(cx: &mut Context, args: Args) -> Result {
    let operations = parse(&cx.db, &args[2..])?;
    if operations.iter().any(Operation::is_write) {
        return Err(Error::other("BITFIELD_RO only supports the GET subcommand"));
    }
    read(cx, args[1], &operations)
}

fn read(cx: &mut Context, key: &[u8], operations: &[Operation]) -> Result {
    let text = cx.db.string(key)?.unwrap_or_default();
    cx.reply.array(operations.len());
    operations
        .iter()
        .for_each(|operation| cx.reply.integer(operation.field.get(text)));
    Ok(())
}
