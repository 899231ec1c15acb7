//! The `struct` library: numbers and strings to and from binary records.

use mlua::{Error, Lua, LuaString, MultiValue, Result, Table, Value};

use super::errors::until_zero;
use super::memory::uncapped;
use super::params::{Params, define};
use super::spend;

const WIDEST_INTEGER: usize = 32;
/// Lua 5.1's limit on a function's arguments and results together.
const MAX_RESULTS: usize = 8000;

pub fn library(lua: &Lua) -> Result<Table> {
    let library = lua.create_table()?;
    define(lua, &library, "pack", pack)?;
    define(lua, &library, "unpack", unpack)?;
    define(lua, &library, "size", size)?;
    Ok(library)
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Signed,
    Unsigned,
    Float,
    Padding,
    /// With a size of 0, as long as the string is, or as the number before it says.
    Chars,
    ZeroTerminated,
}

struct Format<'a> {
    params: &'a Params<'a>,
    rest: &'a [u8],
    is_big_endian: bool,
    alignment: usize,
}

impl<'a> Format<'a> {
    fn new(params: &'a Params, text: &'a [u8]) -> Self {
        Self {
            params,
            rest: until_zero(text),
            is_big_endian: cfg!(target_endian = "big"),
            alignment: 1,
        }
    }

    /// The next field and its size. `offset` moves on to where the field starts.
    fn next(&mut self, offset: &mut usize) -> Result<Option<(Field, usize)>> {
        while let Some(&option) = self.rest.split_off_first() {
            spend(0)?;
            let integer = match option.is_ascii_lowercase() {
                true => Field::Signed,
                false => Field::Unsigned,
            };
            let (field, size) = match option {
                b'b' | b'B' => (integer, 1),
                b'h' | b'H' => (integer, 2),
                b'l' | b'L' | b'T' => (integer, 8),
                b'i' | b'I' => (integer, self.integer_size()?),
                b'f' => (Field::Float, 4),
                b'd' => (Field::Float, 8),
                b'x' => (Field::Padding, 1),
                b'c' => (Field::Chars, self.number(1)?),
                b's' => (Field::ZeroTerminated, 0),
                _ => {
                    self.set(option)?;
                    continue;
                }
            };
            if size > 0 && field != Field::Chars {
                // Odd for a size such as 3, but records written under Redis are laid out so.
                let unit = size.min(self.alignment);
                *offset += (unit - (*offset & (unit - 1))) & (unit - 1);
            }
            return Ok(Some((field, size)));
        }
        Ok(None)
    }

    fn set(&mut self, option: u8) -> Result<()> {
        match option {
            b' ' => {}
            b'<' | b'>' => self.is_big_endian = option == b'>',
            b'!' => match self.number(8)? {
                alignment if alignment.is_power_of_two() => self.alignment = alignment,
                other => return fail(format!("alignment {other} is not a power of 2")),
            },
            _ => {
                let why = format!("invalid format option '{}'", char::from(option));
                return Err(self.params.bad(1, &why));
            }
        }
        Ok(())
    }

    fn integer_size(&mut self) -> Result<usize> {
        match self.number(4)? {
            size @ ..=WIDEST_INTEGER => Ok(size),
            size => fail(format!(
                "integral size {size} is larger than limit of {WIDEST_INTEGER}"
            )),
        }
    }

    fn number(&mut self, default: usize) -> Result<usize> {
        let len = self
            .rest
            .iter()
            .take_while(|it| it.is_ascii_digit())
            .count();
        let Some(digits @ [_, ..]) = self.rest.split_off(..len) else {
            return Ok(default);
        };
        match String::from_utf8_lossy(digits).parse::<i32>() {
            Ok(number) => Ok(number as usize),
            Err(_) => fail("integral size overflow"),
        }
    }

    /// Turns a number's bytes from little-endian to the format's order, or back.
    fn order(&self, bytes: &mut [u8]) {
        if self.is_big_endian {
            bytes.reverse();
        }
    }
}

fn pack(mut params: Params) -> Result<LuaString> {
    let text = params.bytes(1)?;
    // Redis reports a missing value as nil.
    params.values.push_back(Value::Nil);
    let (mut format, mut packed) = (Format::new(&params, &text), Vec::new());
    let (mut start, mut place) = (0, 1);
    uncapped(params.lua, |cap| {
        while let Some((field, size)) = format.next(&mut start)? {
            packed.resize(start, 0);
            place += usize::from(field != Field::Padding);
            match field {
                Field::Padding => packed.push(0),
                Field::ZeroTerminated => packed.extend(params.bytes(place)?.iter().chain(&[0])),
                Field::Chars if size == 0 => packed.extend_from_slice(&params.bytes(place)?),
                Field::Chars => match params.bytes(place)?.get(..size) {
                    Some(chars) => packed.extend_from_slice(chars),
                    None => return Err(params.bad(place + 1, "string too short")),
                },
                Field::Signed | Field::Unsigned | Field::Float => {
                    let bits = match params.number(place)? {
                        number if field == Field::Float && size == 8 => number.to_bits(),
                        number if field == Field::Float => (number as f32).to_bits().into(),
                        number if number < 0.0 => number as i64 as u64,
                        number => number as u64,
                    };
                    packed.extend(bits.to_le_bytes());
                    packed.resize(start + size, 0);
                    format.order(&mut packed[start..]);
                }
            }
            spend(packed.len() - start)?;
            start = packed.len();
            cap.check(start)?;
        }
        cap.lua.create_string(&packed)
    })
}

/// Returns the values, and then the position after them.
fn unpack(params: Params) -> Result<MultiValue> {
    let (text, data) = (params.bytes(1)?, params.bytes(2)?);
    let mut start = match params.optional_integer(3)?.unwrap_or(1) {
        0 => return Err(params.bad(3, "offset must be 1 or greater")),
        position => usize::try_from(position).map_or(data.len() + 1, |position| position - 1),
    };
    let (mut format, mut values) = (Format::new(&params, &text), MultiValue::new());
    let too_short = || params.bad(2, "data string too short");
    while let Some((field, mut size)) = format.next(&mut start)? {
        let rest = data.get(start..).ok_or_else(too_short)?;
        if field == Field::ZeroTerminated {
            size = memchr::memchr(0, rest).map_or_else(|| fail("unfinished string in data"), Ok)?;
            start += 1;
        } else if field == Field::Chars && size == 0 {
            size = match (params.lua).coerce_number(values.pop_back().unwrap_or_default())? {
                Some(len) => usize::try_from(len as i64).map_err(|_| too_short())?,
                None => return fail("format 'c0' needs a previous size"),
            };
        }
        let bytes = rest.get(..size).ok_or_else(too_short)?;
        start += size;
        values.push_back(match field {
            Field::Padding => continue,
            Field::Chars | Field::ZeroTerminated => Value::String(params.lua.create_string(bytes)?),
            _ => Value::Number(read_number(&format, field, bytes)),
        });
        if params.len() + values.len() >= MAX_RESULTS {
            return fail("stack overflow (too many results)");
        }
    }
    values.push_back(Value::Number((start + 1) as f64));
    Ok(values)
}

fn read_number(format: &Format, field: Field, bytes: &[u8]) -> f64 {
    let (mut buffer, size) = ([0; WIDEST_INTEGER], bytes.len());
    buffer[..size].copy_from_slice(bytes);
    format.order(&mut buffer[..size]);
    let bits = u64::from_le_bytes(std::array::from_fn(|index| buffer[index]));
    let unused = 64 - 8 * size.clamp(1, 8);
    match field {
        Field::Float if size == 4 => f32::from_bits(bits as u32).into(),
        Field::Float => f64::from_bits(bits),
        Field::Signed => ((bits << unused) as i64 >> unused) as f64,
        _ => bits as f64,
    }
}

fn size(params: Params) -> Result<usize> {
    let text = params.bytes(1)?;
    let (mut format, mut total) = (Format::new(&params, &text), 0);
    while let Some(field) = format.next(&mut total)? {
        total += match field {
            (Field::ZeroTerminated, _) => return Err(params.bad(1, "option 's' has no fixed size")),
            (Field::Chars, 0) => return Err(params.bad(1, "option 'c0' has no fixed size")),
            (_, size) => size,
        };
    }
    Ok(total)
}

fn fail<T>(why: impl ToString) -> Result<T> {
    Err(Error::RuntimeError(why.to_string()))
}
