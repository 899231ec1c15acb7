//! A command's reply as a Lua value.
//!
//! The bytes are our own handlers', whole and shallow. They become values directly, which spares
//! each `redis.call` a tree of frames and a copy of every string.

use mlua::{Either, Error, IntoLua, Lua, Result, Value};

use super::items::{array_of, string};
use super::memory::{Cap, uncapped};
use crate::number::parse_integer;

pub fn to_lua(lua: &Lua, reply: &[u8]) -> Result<Value> {
    match reply {
        // These are most replies, and take no memory.
        b"$-1\r\n" => Ok(Value::Boolean(false)),
        [b':', digits @ .., b'\r', b'\n'] => integer(digits),
        _ => uncapped(lua, |cap| {
            Reader { cap, rest: reply }.value()?.into_lua(lua)
        }),
    }
}

struct Reader<'a> {
    cap: &'a Cap<'a>,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn value(&mut self) -> Result<impl IntoLua + use<'a>> {
        let end = memchr::memchr(b'\r', self.rest).ok_or_else(malformed)?;
        let (kind, line) = self.take(end)?.split_first().ok_or_else(malformed)?;
        let len = || parse_integer(line).and_then(|len| usize::try_from(len).ok());
        let len = || len().ok_or_else(malformed);
        Ok(Either::Right(match kind {
            b'$' | b'*' if line == b"-1" => Value::Boolean(false),
            b'$' => return Ok(Either::Left(string(self.blob(len()?)?))),
            b'_' => Value::Nil,
            b'#' => Value::Boolean(line == b"t"),
            b':' => integer(line)?,
            b'+' => self.tagged("ok", string(line))?,
            b'-' => self.tagged("err", string(line))?,
            b'(' => self.tagged("big_number", string(line))?,
            b',' => {
                let number = str::from_utf8(line).ok().and_then(|it| it.parse().ok());
                self.tagged("double", Value::Number(number.ok_or_else(malformed)?))?
            }
            b'=' => self.verbatim(len()?)?,
            b'*' => self.array(len()?)?,
            b'%' => self.map(len()?)?,
            b'~' => self.set(len()?)?,
            _ => return Err(malformed()),
        }))
    }

    /// This many bytes, and the line break after them.
    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let taken = self.rest.split_off(..len + 2).ok_or_else(malformed)?;
        Ok(&taken[..len])
    }

    fn blob(&mut self, len: usize) -> Result<&'a [u8]> {
        self.cap.check(len)?;
        self.take(len)
    }

    fn tagged(&self, tag: &str, value: impl IntoLua) -> Result<Value> {
        self.cap
            .lua
            .create_table_from([(tag, value)])
            .map(Value::Table)
    }

    fn verbatim(&mut self, len: usize) -> Result<Value> {
        let parts = self.blob(len)?.split_at_checked("txt:".len());
        let (format, text) = parts.ok_or_else(malformed)?;
        let fields = [("format", string(&format[..3])), ("string", string(text))];
        self.tagged("verbatim_string", self.cap.lua.create_table_from(fields)?)
    }

    fn array(&mut self, len: usize) -> Result<Value> {
        array_of(self.cap.lua, len, || self.value()).map(Value::Table)
    }

    fn map(&mut self, len: usize) -> Result<Value> {
        let table = self.cap.lua.create_table()?;
        for _ in 0..len {
            table.raw_set(self.value()?, self.value()?)?;
        }
        self.tagged("map", table)
    }

    fn set(&mut self, len: usize) -> Result<Value> {
        let table = self.cap.lua.create_table()?;
        for _ in 0..len {
            table.raw_set(self.value()?, true)?;
        }
        self.tagged("set", table)
    }
}

fn integer(digits: &[u8]) -> Result<Value> {
    Ok(Value::Number(
        parse_integer(digits).ok_or_else(malformed)? as f64
    ))
}

fn malformed() -> Error {
    Error::runtime("the command's reply cannot be given to a script")
}
