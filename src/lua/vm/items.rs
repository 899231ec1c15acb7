//! Making Lua values by mlua's fast ways.
//!
//! mlua takes a lock for each step on a table, and counts each handle atomically, which costs more
//! than Lua's own work. So text goes in without a handle, and a table is filled in one step.

use std::iter;

use mlua::{Either, IntoLua, Lua, LuaString, Result, Table, Value};

/// A Lua string to be. mlua pushes a `str` as it is, and makes a handle for any other bytes.
pub fn string(bytes: &[u8]) -> impl IntoLua + use<'_> {
    str::from_utf8(bytes).map_or_else(|_| Either::Right(LuaString::wrap(bytes)), Either::Left)
}

/// Any value to be.
pub type Item<'a> = Either<&'a str, Value>;

pub fn text_item<'a>(lua: &Lua, bytes: &'a [u8]) -> Result<Item<'a>> {
    Ok(match str::from_utf8(bytes) {
        Ok(text) => Either::Left(text),
        Err(_) => Either::Right(Value::String(lua.create_string(bytes)?)),
    })
}

/// A table of the entries that `next` gives. It grows as if a script had set them one by one, and
/// so has the order that it has in Redis.
pub fn table_of<'a>(
    lua: &Lua,
    mut next: impl FnMut() -> Result<Option<(Item<'a>, Item<'a>)>>,
) -> Result<Table> {
    let mut failure = None;
    let entries = iter::from_fn(|| next().map_err(|it| failure = Some(it)).ok()?);
    let table = lua.create_table_from(entries)?;
    failure.map_or(Ok(table), Err)
}

/// An array that is made with room for all of its items.
pub fn array_of<T: IntoLua>(
    lua: &Lua,
    len: usize,
    mut next: impl FnMut() -> Result<T>,
) -> Result<Table> {
    let mut failure = None;
    let items = (0..len).map(|_| match failure {
        None => next().map_err(|it| failure = Some(it)).ok(),
        Some(_) => None,
    });
    let table = lua.create_sequence_from(items)?;
    failure.map_or(Ok(table), Err)
}

pub fn index_item(index: u64) -> Item<'static> {
    Either::Right(Value::Number(index as f64))
}
