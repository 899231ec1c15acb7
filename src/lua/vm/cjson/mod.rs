//! The `cjson` library: Lua values to and from JSON.
//!
//! Scripts rely on ways in which it is not JSON, and which serde_json refuses: strings are any
//! bytes, and numbers have 14 digits and may be `nan` or hexadecimal.

mod decode;
mod encode;

use std::ops::RangeInclusive;
use std::sync::Arc;

use mlua::{IntoLuaMulti, Lua, LuaString, Result, Table, Value};
use parking_lot::Mutex;

use super::memory::uncapped;
use super::params::{Params, define};
use super::recipe::{Recipe, build_results};
use super::{MAX_DEPTH, spend};

#[derive(Clone, Copy)]
struct Settings {
    encode_depth: usize,
    decode_depth: usize,
    digits: usize,
    encodes_invalid_numbers: Switch,
    decodes_invalid_numbers: Switch,
    keeps_buffer: Switch,
    /// Whether decoded arrays get a metatable, so that an empty one is encoded as `[]` again.
    marks_arrays: Switch,
    /// An array is sparse when it is longer than `safe_len` and than `ratio` times its items.
    encodes_sparse_as_object: Switch,
    sparse_ratio: usize,
    sparse_safe_len: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Switch {
    Off,
    On,
    /// Infinities and NaN are written as `null`.
    Null,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            encode_depth: MAX_DEPTH,
            decode_depth: MAX_DEPTH,
            digits: 14,
            encodes_invalid_numbers: Switch::Off,
            decodes_invalid_numbers: Switch::On,
            keeps_buffer: Switch::On,
            marks_arrays: Switch::Off,
            encodes_sparse_as_object: Switch::Off,
            sparse_ratio: 2,
            sparse_safe_len: 10,
        }
    }
}

/// The field of a metatable that makes its table an array.
const ARRAY_MARK: &str = "__is_cjson_array";
const ANY: usize = i32::MAX as usize;
const WORK_PER_LIBRARY: usize = 4096;

/// A library's settings. Each from `cjson.new` has its own.
#[derive(Clone, Default)]
struct Home(Arc<Mutex<Settings>>);

impl Home {
    /// Adds a function that takes at most `most` arguments.
    fn define<R: IntoLuaMulti + 'static>(
        &self,
        lua: &Lua,
        cjson: &Table,
        name: &str,
        most: usize,
        function: fn(Params, &Home) -> Result<R>,
    ) -> Result<()> {
        let home = self.clone();
        define(lua, cjson, name, move |params| {
            if params.len() > most {
                return Err(params.bad(most + 1, "found too many arguments"));
            }
            function(params, &home)
        })
    }
}

pub fn library(lua: &Lua) -> Result<Table> {
    let home = Home::default();
    let cjson = lua.create_table_from([("_NAME", "cjson"), ("_VERSION", "2.1.0")])?;
    cjson.set("null", Value::NULL)?;
    home.define(lua, &cjson, "encode", ANY, encode)?;
    home.define(lua, &cjson, "decode", ANY, decode)?;
    build_results(lua, &cjson, "decode")?;
    home.define(lua, &cjson, "encode_sparse_array", 3, |it, home| {
        Ok((
            switch(&it, home, |json| &mut json.encodes_sparse_as_object)?,
            number(&it, home, 2, 0..=ANY, |json| &mut json.sparse_ratio)?,
            number(&it, home, 3, 0..=ANY, |json| &mut json.sparse_safe_len)?,
        ))
    })?;
    home.define(lua, &cjson, "encode_max_depth", 1, |it, home| {
        number(&it, home, 1, 1..=ANY, |json| &mut json.encode_depth)
    })?;
    home.define(lua, &cjson, "decode_max_depth", 1, |it, home| {
        number(&it, home, 1, 1..=ANY, |json| &mut json.decode_depth)
    })?;
    home.define(lua, &cjson, "encode_number_precision", 1, |it, home| {
        number(&it, home, 1, 1..=14, |json| &mut json.digits)
    })?;
    home.define(lua, &cjson, "encode_keep_buffer", 1, |it, home| {
        switch(&it, home, |json| &mut json.keeps_buffer)
    })?;
    home.define(lua, &cjson, "encode_invalid_numbers", 1, |mut it, home| {
        if it.bytes(1).is_ok_and(|option| *option == *b"null") {
            home.0.lock().encodes_invalid_numbers = Switch::Null;
            it.values.clear();
        }
        switch(&it, home, |json| &mut json.encodes_invalid_numbers)
    })?;
    home.define(lua, &cjson, "decode_invalid_numbers", 1, |it, home| {
        switch(&it, home, |json| &mut json.decodes_invalid_numbers)
    })?;
    home.define(lua, &cjson, "decode_array_with_array_mt", 1, |it, home| {
        switch(&it, home, |json| &mut json.marks_arrays)
    })?;
    define(lua, &cjson, "new", |it| {
        spend(WORK_PER_LIBRARY)?;
        library(it.lua)
    })?;
    Ok(cjson)
}

fn encode(params: Params, home: &Home) -> Result<LuaString> {
    let settings = settings(&params, home)?;
    uncapped(params.lua, |cap| {
        (cap.lua).create_string(encode::to_json(cap, settings, &params.values[0])?)
    })
}

fn decode(params: Params, home: &Home) -> Result<LuaString> {
    let (settings, text) = (settings(&params, home)?, params.bytes(1)?);
    spend(text.len())?;
    Recipe::write(params.lua, |recipe| {
        decode::from_json(recipe, settings, &text)
    })
}

fn settings(params: &Params, home: &Home) -> Result<Settings> {
    match params.len() {
        1 => Ok(*home.0.lock()),
        _ => Err(params.bad(1, "expected 1 argument")),
    }
}

/// Changes a setting if there is a new value, and returns it.
fn update<T: Copy>(home: &Home, new: Option<T>, field: fn(&mut Settings) -> &mut T) -> T {
    let mut settings = home.0.lock();
    let setting = field(&mut settings);
    *setting = new.unwrap_or(*setting);
    *setting
}

fn number(
    params: &Params,
    home: &Home,
    place: usize,
    range: RangeInclusive<usize>,
    field: fn(&mut Settings) -> &mut usize,
) -> Result<usize> {
    let new = params.optional_integer(place)?.map(|new| new as usize);
    if new.is_some_and(|new| !range.contains(&new)) {
        let (least, most) = range.into_inner();
        return Err(params.bad(1, &format!("expected integer between {least} and {most}")));
    }
    Ok(update(home, new, field))
}

fn switch(params: &Params, home: &Home, field: fn(&mut Settings) -> &mut Switch) -> Result<Value> {
    let new = match params.get(1) {
        None => None,
        Some(Value::Boolean(true)) => Some(Switch::On),
        Some(Value::Boolean(false)) => Some(Switch::Off),
        Some(_) => Some(match &*String::from_utf8_lossy(&params.bytes(1)?) {
            "on" => Switch::On,
            "off" => Switch::Off,
            other => return Err(params.bad(1, &format!("invalid option '{other}'"))),
        }),
    };
    Ok(match update(home, new, field) {
        Switch::Null => Value::String(params.lua.create_string("null")?),
        switch => Value::Boolean(switch == Switch::On),
    })
}
