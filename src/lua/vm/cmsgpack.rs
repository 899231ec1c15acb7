//! The `cmsgpack` library: Lua values to and from MessagePack.

use mlua::Either::Right;
use mlua::{Error, IntoLua, Lua, LuaString, MultiValue, Result, Table, Value};
use rmp::Marker;
use rmp::encode::{self, ByteBuf};

use super::items::{Item, index_item, table_of, text_item};
use super::memory::{Cap, uncapped};
use super::params::{Params, define};
use super::{MAX_DEPTH, spend};

/// A table deeper than this is packed as nil, which also ends a cycle.
const MAX_PACKED_DEPTH: usize = 16;
/// Lua 5.1's limit on a function's arguments and results together.
const MAX_RESULTS: usize = 8000;

pub fn library(lua: &Lua) -> Result<Table> {
    let library =
        lua.create_table_from([("_NAME", "cmsgpack"), ("_VERSION", "lua-cmsgpack 0.4.0")])?;
    define(lua, &library, "pack", pack)?;
    define(lua, &library, "unpack", |it| unpack(&it, 0, 0))?;
    define(lua, &library, "unpack_one", |it| {
        unpack(&it, 1, it.optional_integer(2)?.unwrap_or(0))
    })?;
    define(lua, &library, "unpack_limit", |it| {
        unpack(&it, it.integer(2)?, it.optional_integer(3)?.unwrap_or(0))
    })?;
    Ok(library)
}

fn pack(params: Params) -> Result<LuaString> {
    if params.len() == 0 {
        return Err(params.bad(0, "MessagePack pack needs input."));
    }
    uncapped(params.lua, |cap| {
        let mut packed = ByteBuf::new();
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
fn unpack(params: &Params, limit: i64, offset: i64) -> Result<MultiValue> {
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
    uncapped(params.lua, |cap| {
        let (mut reader, mut values) = (Reader { cap, rest }, MultiValue::new());
        while !reader.rest.is_empty() && (wants_all || values.len() < limit) {
            if params.len() + values.len() >= MAX_RESULTS {
                return Err(Error::runtime(
                    "stack overflow (too many return values at once; use unpack_one or unpack_limit \
                     instead.)",
                ));
            }
            values.push_back(reader.value(0)?.into_lua(cap.lua)?);
        }
        if !wants_all {
            values.push_front(Value::Number(match reader.rest.len() {
                0 => -1.0,
                left => (len - left) as f64,
            }));
        }
        Ok(values)
    })
}

struct Reader<'a> {
    cap: &'a Cap<'a>,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn value(&mut self, depth: usize) -> Result<Item<'a>> {
        spend(0)?;
        self.cap.check(0)?;
        let marker = Marker::from_u8(self.unsigned(1)? as u8);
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
        self.interpret(marker, size, depth)
    }

    /// `bits` is the number or the length that came with the marker.
    fn interpret(&mut self, marker: Marker, bits: u64, depth: usize) -> Result<Item<'a>> {
        Ok(Right(match marker {
            Marker::Null => Value::Nil,
            Marker::True | Marker::False => Value::Boolean(marker == Marker::True),
            Marker::FixPos(number) => Value::Number(number.into()),
            Marker::FixNeg(number) => Value::Number(number.into()),
            Marker::U8 | Marker::U16 | Marker::U32 | Marker::U64 => Value::Number(bits as f64),
            Marker::I8 => Value::Number((bits as i8).into()),
            Marker::I16 => Value::Number((bits as i16).into()),
            Marker::I32 => Value::Number((bits as i32).into()),
            Marker::I64 => Value::Number(bits as i64 as f64),
            Marker::F32 => Value::Number(f32::from_bits(bits as u32).into()),
            Marker::F64 => Value::Number(f64::from_bits(bits)),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                return text_item(self.cap.lua, self.take(bits as usize)?);
            }
            Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
                self.table(bits, depth + 1, |_, index| Ok(index_item(index)))?
            }
            Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
                self.table(bits, depth + 1, |reader, _| reader.key(depth + 1))?
            }
            _ => return Err(Error::runtime("Bad data format in input.")),
        }))
    }

    fn table(
        &mut self,
        len: u64,
        depth: usize,
        key: impl Fn(&mut Self, u64) -> Result<Item<'a>>,
    ) -> Result<Value> {
        if depth > MAX_DEPTH {
            return Err(Error::runtime(format!(
                "Found too many nested data structures ({depth})"
            )));
        }
        let mut indices = 1..=len;
        let table = table_of(self.cap.lua, || {
            let entry = |index| Ok((key(self, index)?, self.value(depth)?));
            indices.next().map(entry).transpose()
        })?;
        Ok(Value::Table(table))
    }

    fn key(&mut self, depth: usize) -> Result<Item<'a>> {
        // These are Lua's own errors, which name no line.
        match self.value(depth)? {
            Right(Value::Nil) => Err(Error::external("table index is nil")),
            Right(Value::Number(key)) if key.is_nan() => Err(Error::external("table index is NaN")),
            key => Ok(key),
        }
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
