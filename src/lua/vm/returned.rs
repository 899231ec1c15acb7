//! What a script returns, as a reply.

use mlua::{LuaString, Table, Value};

use super::errors::{Failure, is_counted, until_zero, without_final_line_breaks};
use super::params::as_number;
use super::{HOST, Host, MAX_DEPTH, spend};
use crate::error::{Error, Result};
use crate::resp::{Protocol, Reply};

pub struct Returned(pub(super) Value);

impl Returned {
    /// A small table can name another many times, so the reply's size has a limit of its own, and
    /// the host can still end the script.
    /// Returns whether the reply is an error, or has one in it.
    pub fn write(&self, host: &mut dyn Host, reply: &mut Reply, limit: usize) -> Result<bool> {
        let mut writer = Writer {
            end: reply.bytes.len().saturating_add(limit),
            reply,
            script_protocol: host.locals().protocol,
            has_error: false,
        };
        let written = HOST.set(host, || writer.value(&self.0, 0));
        written.map_err(|error| Error::coded(Failure::from(error).to_string()))?;
        Ok(writer.has_error)
    }
}

struct Writer<'a> {
    reply: &'a mut Reply,
    /// What `redis.setresp` chose.
    script_protocol: Protocol,
    /// The length that the reply's buffer may reach.
    end: usize,
    has_error: bool,
}

/// Tables are read raw throughout: no Lua code may run once the script has ended.
impl Writer<'_> {
    fn value(&mut self, value: &Value, depth: usize) -> mlua::Result<()> {
        if self.reply.bytes.len() > self.end || self.reply.has_overflowed() {
            return Err(mlua::Error::runtime(
                "the script's reply is larger than script-memory-limit",
            ));
        }
        let text = value.as_string().map(LuaString::as_bytes);
        spend(text.as_ref().map_or(0, |text| text.len()))?;
        match value {
            _ if let Some(text) = text => self.reply.bulk(text),
            Value::Integer(integer) => self.reply.integer(*integer),
            Value::Number(number) => self.reply.integer(*number as i64),
            Value::Boolean(truth) if self.script_protocol == Protocol::Resp3 => {
                self.reply.boolean(*truth);
            }
            Value::Boolean(true) => self.reply.integer(1),
            Value::Table(_) if depth == MAX_DEPTH => {
                return Err(mlua::Error::runtime(format!(
                    "reached lua stack limit: a reply may nest {MAX_DEPTH} tables"
                )));
            }
            Value::Table(table) if self.scalar(table)? => {}
            Value::Table(table) => self.aggregate(table, depth + 1)?,
            _ => self.reply.null(),
        }
        Ok(())
    }

    /// Writes a table such as `{ok = "FINE"}`, and returns whether it is one.
    fn scalar(&mut self, table: &Table) -> mlua::Result<bool> {
        if let Value::String(message) = table.raw_get("err")? {
            let message = message.as_bytes();
            let message = without_final_line_breaks(until_zero(&message));
            self.reply.error(message);
            self.has_error = true;
            if !is_counted(table) {
                HOST.with(|host| host.count_error(&String::from_utf8_lossy(message)));
            }
        } else if let Value::String(status) = table.raw_get("ok")? {
            self.reply.status(until_zero(&status.as_bytes()));
        } else if let Some(number) = as_number(&table.raw_get("double")?) {
            self.reply.double(number);
        } else if let Value::String(digits) = table.raw_get("big_number")? {
            let spaced = |byte: &u8| if b"\r\n".contains(byte) { b' ' } else { *byte };
            (self.reply).big_number(&Vec::from_iter(digits.as_bytes().iter().map(spaced)));
        } else if let Value::Table(fields) = table.raw_get("verbatim_string")?
            && let Value::String(format) = fields.raw_get("format")?
            && let Value::String(text) = fields.raw_get("string")?
        {
            let format = format.as_bytes();
            let format = std::array::from_fn(|index| *format.get(index).unwrap_or(&b' '));
            self.reply.verbatim_as(format, &text.as_bytes());
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn aggregate(&mut self, table: &Table, depth: usize) -> mlua::Result<()> {
        let count = |entries: &Table| {
            (entries.pairs::<Value, Value>()).try_fold(0, |len, _| spend(0).map(|()| len + 1))
        };
        if let Value::Table(map) = table.raw_get("map")? {
            self.reply.map(count(&map)?);
            // `for_each` would spend one of Lua's 200 nested C calls on each level.
            map.pairs().try_for_each(|entry| {
                let (key, value) = entry?;
                self.value(&key, depth)?;
                self.value(&value, depth)
            })
        } else if let Value::Table(set) = table.raw_get("set")? {
            self.reply.set(count(&set)?);
            (set.pairs::<Value, Value>()).try_for_each(|entry| self.value(&entry?.0, depth))
        } else {
            let (array, mut len) = (self.reply.open_array(), 0);
            for item in table.sequence_values() {
                self.value(&item?, depth)?;
                len += 1;
            }
            self.reply.close_array(array, len);
            Ok(())
        }
    }
}
