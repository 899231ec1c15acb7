//! Making Lua values by mlua's fast ways.
//!
//! mlua takes a lock for each step on a table, and counts each handle atomically, which costs more
//! than Lua's own work. So text goes in without a handle, and a table is filled in one step.

use mlua::{Either, IntoLua, Lua, LuaString, Result, Table};

/// A Lua string to be. mlua pushes a `str` as it is, and makes a handle for any other bytes.
pub fn string(bytes: &[u8]) -> impl IntoLua + use<'_> {
    str::from_utf8(bytes).map_or_else(|_| Either::Right(LuaString::wrap(bytes)), Either::Left)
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
