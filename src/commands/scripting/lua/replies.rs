//! A command's reply as a Lua value.
//!
//! The bytes are our own handlers', whole and shallow. They become values directly, which spares
//! each `redis.call` a tree of frames and a copy of every string.

use mlua::{Error, IntoLua, Lua, Result, Value};

use super::memory::{Cap, uncapped};
use crate::number::parse_integer;

pub fn to_lua(lua: &Lua, reply: &[u8]) -> Result<Value> {
    uncapped(lua, |cap| Reader { cap, rest: reply }.value())
}

struct Reader<'a> {
    cap: &'a Cap<'a>,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn value(&mut self) -> Result<Value> {
        let end = memchr::memchr(b'\r', self.rest).ok_or_else(malformed)?;
        let (kind, line) = self.take(end)?.split_first().ok_or_else(malformed)?;
        let len = || parse_integer(line).and_then(|len| usize::try_from(len).ok());
        let len = || len().ok_or_else(malformed);
        match kind {
            b'$' | b'*' if line == b"-1" => Ok(Value::Boolean(false)),
            b'_' => Ok(Value::Nil),
            b'#' => Ok(Value::Boolean(line == b"t")),
            b':' => Ok(Value::Number(
                parse_integer(line).ok_or_else(malformed)? as f64
            )),
            b'$' => self.take(len()?).and_then(|bytes| self.string(bytes)),
            b'+' => self.tagged("ok", self.string(line)?),
            b'-' => self.tagged("err", self.string(line)?),
            b'(' => self.tagged("big_number", self.string(line)?),
            b',' => {
                let number = str::from_utf8(line).ok().and_then(|it| it.parse().ok());
                self.tagged("double", Value::Number(number.ok_or_else(malformed)?))
            }
            b'=' => self.verbatim(len()?),
            b'*' => self.array(len()?),
            b'%' => self.entries("map", len()?, Self::value),
            b'~' => self.entries("set", len()?, |_| Ok(Value::Boolean(true))),
            _ => Err(malformed()),
        }
    }

    /// This many bytes, and the line break after them.
    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let taken = self.rest.split_off(..len + 2).ok_or_else(malformed)?;
        Ok(&taken[..len])
    }

    fn string(&self, bytes: &[u8]) -> Result<Value> {
        self.cap.check(bytes.len())?;
        self.cap.lua.create_string(bytes).map(Value::String)
    }

    fn tagged(&self, tag: &str, value: impl IntoLua) -> Result<Value> {
        self.cap
            .lua
            .create_table_from([(tag, value)])
            .map(Value::Table)
    }

    fn verbatim(&mut self, len: usize) -> Result<Value> {
        let parts = self.take(len)?.split_at_checked("txt:".len());
        let (format, text) = parts.ok_or_else(malformed)?;
        let fields = [
            ("format", self.string(&format[..3])?),
            ("string", self.string(text)?),
        ];
        self.tagged("verbatim_string", self.cap.lua.create_table_from(fields)?)
    }

    fn array(&mut self, len: usize) -> Result<Value> {
        let table = self.cap.lua.create_table_with_capacity(len, 0)?;
        for index in 1..=len {
            table.raw_seti(index, self.value()?)?;
        }
        Ok(Value::Table(table))
    }

    fn entries(
        &mut self,
        tag: &str,
        len: usize,
        value: fn(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let table = self.cap.lua.create_table()?;
        for _ in 0..len {
            table.raw_set(self.value()?, value(self)?)?;
        }
        self.tagged(tag, table)
    }
}

fn malformed() -> Error {
    Error::runtime("the command's reply cannot be given to a script")
}
