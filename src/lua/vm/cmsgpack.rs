//! The `cmsgpack` library: Lua values to and from MessagePack.

use mlua::{Error, Lua, LuaString, Result, Table, Value};
use rmp::encode::{self, ByteBuf};
use rmp::{Marker, decode};
use smallvec::SmallVec;

use super::memory::{Cap, uncapped};
use super::params::{Params, define};
use super::recipe::{Recipe, build_results};
use super::spend;

/// A table deeper than this is packed as nil, which also ends a cycle.
const MAX_PACKED_DEPTH: usize = 16;
/// Lua 5.1's limit on what one function has on the stack: arguments, results, and in Redis each
/// unfinished table with the key that is being filled. So this is what limits nesting too.
const MAX_HEIGHT: usize = 8000;
const USUAL_LEN: usize = 256;

pub fn library(lua: &Lua) -> Result<Table> {
    let library =
        lua.create_table_from([("_NAME", "cmsgpack"), ("_VERSION", "lua-cmsgpack 0.4.0")])?;
    define(lua, &library, "pack", pack)?;
    define(lua, &library, "unpack", |it| unpack(&it, it.len(), 0, 0))?;
    define(lua, &library, "unpack_one", |it| {
        unpack(&it, 1, 1, it.optional_integer(2)?.unwrap_or(0))
    })?;
    define(lua, &library, "unpack_limit", |it| {
        unpack(&it, 1, it.integer(2)?, it.optional_integer(3)?.unwrap_or(0))
    })?;
    for name in ["unpack", "unpack_one", "unpack_limit"] {
        build_results(lua, &library, name)?;
    }
    Ok(library)
}

fn pack(params: Params) -> Result<LuaString> {
    if params.len() == 0 {
        return Err(params.bad(0, "MessagePack pack needs input."));
    }
    uncapped(params.lua, |cap| {
        let mut packed = ByteBuf::with_capacity(USUAL_LEN);
        for value in &params.values {
            write(cap, &mut packed, value, 0)?;
        }
        cap.lua.create_string(packed)
    })
}

/// Writing to memory cannot fail, so rmp's results are dropped.
fn write(cap: &Cap, out: &mut ByteBuf, value: &Value, depth: usize) -> Result<()> {
    spend(0)?;
    match *value {
        Value::Boolean(truth) => _ = encode::write_bool(out, truth),
        Value::Integer(integer) => _ = encode::write_sint(out, integer),
        Value::Number(0.0) => _ = encode::write_sint(out, 0),
        Value::Number(number) if f64::from(number as f32) == number => {
            _ = encode::write_f32(out, number as f32);
        }
        Value::Number(number) => _ = encode::write_f64(out, number),
        Value::String(ref text) => {
            let text = text.as_bytes();
            spend(text.len())?;
            _ = encode::write_str_len(out, text.len() as u32);
            out.as_mut_vec().extend_from_slice(&text);
        }
        Value::Table(ref table) if depth < MAX_PACKED_DEPTH => {
            write_table(cap, out, table, depth + 1)?;
        }
        _ => _ = encode::write_nil(out),
    }
    cap.check(out.as_slice().len())
}

fn write_table(cap: &Cap, out: &mut ByteBuf, table: &Table, depth: usize) -> Result<()> {
    let (mut len, mut last_index) = (0, 0);
    table.for_each(|key: Value, _: bool| {
        len += 1;
        last_index = last_index.max(key.as_u32().filter(|it| *it > 0).unwrap_or(u32::MAX));
        spend(0)
    })?;
    if last_index == len {
        _ = encode::write_array_len(out, len);
        (1..=len).try_for_each(|index| write(cap, out, &table.raw_get(index)?, depth))
    } else {
        _ = encode::write_map_len(out, len);
        table.for_each(|key: Value, value: Value| {
            write(cap, out, &key, depth)?;
            write(cap, out, &value, depth)
        })
    }
}

/// With a limit or an offset, the values come after the next offset, which is -1 at the end.
/// `base` is how many of the arguments Redis leaves on the stack.
fn unpack(params: &Params, base: usize, limit: i64, offset: i64) -> Result<LuaString> {
    let data = params.bytes(1)?;
    let len = data.len();
    let (Ok(limit), Ok(start)) = (usize::try_from(limit), usize::try_from(offset)) else {
        return Err(Error::runtime(format!(
            "Invalid request to unpack with offset of {offset} and limit of {len}."
        )));
    };
    let rest = data.get(start..).ok_or_else(|| {
        Error::runtime(format!(
            "Start offset {start} greater than input length {len}."
        ))
    })?;
    let wants_all = limit == 0 && start == 0;
    Recipe::write(params.lua, |recipe| {
        let mut reader = Reader {
            recipe,
            rest,
            tables: SmallVec::new(),
        };
        let mut values = 0;
        while !reader.rest.is_empty() && (wants_all || values < limit) {
            reader.value(base + values)?;
            values += 1;
        }
        if !wants_all {
            require_room(base + values, "in function mp_unpack_full")?;
            reader.recipe.leading_number(match reader.rest.len() {
                0 => -1.0,
                left => (len - left) as f64,
            });
        }
        Ok(())
    })
}

fn require_room(height: usize, complaint: &str) -> Result<()> {
    match height {
        ..MAX_HEIGHT => Ok(()),
        _ => Err(Error::runtime(format!("stack overflow ({complaint})"))),
    }
}

/// Lua would refuse a bad key itself, but only after any fault in the rest of the input.
fn check_key(mut packed: &[u8]) -> Result<()> {
    // These are Lua's own errors, which name no line.
    let is_nan = match Marker::from_u8(packed[0]) {
        Marker::Null => return Err(Error::external("table index is nil")),
        Marker::F32 => decode::read_f32(&mut packed).is_ok_and(f32::is_nan),
        Marker::F64 => decode::read_f64(&mut packed).is_ok_and(f64::is_nan),
        _ => false,
    };
    match is_nan {
        true => Err(Error::external("table index is NaN")),
        false => Ok(()),
    }
}

struct Reader<'a, 'lua> {
    recipe: &'a mut Recipe<'lua>,
    rest: &'a [u8],
    /// Those that are being filled, innermost last. They can be too many for recursion.
    tables: SmallVec<[OpenTable<'a>; 8]>,
}

struct OpenTable<'a> {
    is_map: bool,
    /// A map's keys count as values here.
    values: u64,
    begun: u64,
    /// The input from a map's latest key on.
    key: &'a [u8],
    /// That of Lua's stack, with this table on top.
    height: usize,
}

impl<'a> Reader<'a, '_> {
    /// Reads a value with all that is in it, onto a stack of this height.
    fn value(&mut self, height: usize) -> Result<()> {
        self.begin_value(height)?;
        while let Some(table) = self.tables.last_mut() {
            let wants_key = table.is_map && table.begun.is_multiple_of(2);
            if table.begun > 0 && wants_key {
                check_key(table.key)?;
                self.recipe.set_field();
            } else if table.begun > 0 && !table.is_map {
                self.recipe.set_item(table.begun as u32);
            }
            if table.begun == table.values {
                self.tables.pop();
                continue;
            }
            if wants_key {
                table.key = self.rest;
            }
            table.begun += 1;
            let height = table.height + usize::from(!wants_key);
            self.begin_value(height)?;
        }
        Ok(())
    }

    /// A table is only opened.
    fn begin_value(&mut self, height: usize) -> Result<()> {
        const TOO_MANY: &str =
            "too many return values at once; use unpack_one or unpack_limit instead.";
        self.recipe.check()?;
        let marker = Marker::from_u8(self.unsigned(1)? as u8);
        require_room(height, TOO_MANY)?;
        let size = match marker {
            Marker::FixStr(len) | Marker::FixArray(len) | Marker::FixMap(len) => len.into(),
            Marker::U8 | Marker::I8 | Marker::Str8 => self.unsigned(1)?,
            Marker::U16 | Marker::I16 | Marker::Str16 | Marker::Array16 | Marker::Map16 => {
                self.unsigned(2)?
            }
            Marker::U32 | Marker::I32 | Marker::F32 => self.unsigned(4)?,
            Marker::Str32 | Marker::Array32 | Marker::Map32 => self.unsigned(4)?,
            Marker::U64 | Marker::I64 | Marker::F64 => self.unsigned(8)?,
            _ => 0,
        };
        self.interpret(marker, size, height)
    }

    /// `bits` is the number or the length that came with the marker.
    fn interpret(&mut self, marker: Marker, bits: u64, height: usize) -> Result<()> {
        match marker {
            Marker::Null => self.recipe.nil(),
            Marker::True | Marker::False => self.recipe.boolean(marker == Marker::True),
            Marker::FixPos(number) => self.recipe.number(number.into()),
            Marker::FixNeg(number) => self.recipe.number(number.into()),
            Marker::U8 | Marker::U16 | Marker::U32 | Marker::U64 => self.recipe.number(bits as f64),
            Marker::I8 => self.recipe.number((bits as i8).into()),
            Marker::I16 => self.recipe.number((bits as i16).into()),
            Marker::I32 => self.recipe.number((bits as i32).into()),
            Marker::I64 => self.recipe.number(bits as i64 as f64),
            Marker::F32 => self.recipe.number(f32::from_bits(bits as u32).into()),
            Marker::F64 => self.recipe.number(f64::from_bits(bits)),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                let text = self.take(bits as usize)?;
                self.recipe.text(text);
            }
            Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
                require_room(height + 1, "in function mp_decode_to_lua_array")?;
                self.open_table(false, bits, height + 1);
            }
            Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
                self.open_table(true, 2 * bits, height + 1);
            }
            _ => return Err(Error::runtime("Bad data format in input.")),
        }
        Ok(())
    }

    fn open_table(&mut self, is_map: bool, values: u64, height: usize) {
        self.recipe.table();
        self.tables.push(OpenTable {
            is_map,
            values,
            begun: 0,
            key: self.rest,
            height,
        });
    }

    fn unsigned(&mut self, width: usize) -> Result<u64> {
        let bytes = self.take(width)?.iter();
        Ok(bytes.fold(0, |number, byte| number << 8 | u64::from(*byte)))
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let taken = self.rest.split_off(..len);
        taken.ok_or_else(|| Error::runtime("Missing bytes in input."))
    }
}
