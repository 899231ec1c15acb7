//! What a script returns, as a reply.

use mlua::{Table, Value};

use super::errors::Failure;
use super::params::as_number;
use super::{HOST, Host, MAX_DEPTH, spend};
use crate::error::{Error, Result};
use crate::resp::{Protocol, Reply};

pub struct Returned(pub(super) Value);

impl Returned {
    /// A small table can name another many times, so the reply's size has a limit of its own, and
    /// the host can still end the script.
    pub fn write(&self, host: &mut dyn Host, reply: &mut Reply, limit: usize) -> Result {
        if let Value::Table(table) = &self.0
            && let Ok(Value::String(message)) = table.raw_get("err")
        {
            return Err(Error::coded(message.to_string_lossy()));
        }
        let mut writer = Writer {
            end: reply.bytes.len().saturating_add(limit),
            reply,
            script_protocol: host.locals().protocol,
        };
        let written = HOST.set(host, || writer.value(&self.0, 0));
        written.map_err(|error| Error::coded(Failure::from(error).to_string()))
    }
}

struct Writer<'a> {
    reply: &'a mut Reply,
    /// What `redis.setresp` chose.
    script_protocol: Protocol,
    /// The length that the reply's buffer may reach.
    end: usize,
}

/// Tables are read raw throughout: no Lua code may run once the script has ended.
impl Writer<'_> {
    fn value(&mut self, value: &Value, depth: usize) -> mlua::Result<()> {
        if self.reply.bytes.len() > self.end || self.reply.has_overflowed() {
            return Err(mlua::Error::runtime(
                "the script's reply is larger than script-memory-limit",
            ));
        }
        spend(value.as_string().map_or(0, |text| text.as_bytes().len()))?;
        match value {
            Value::String(text) => self.reply.bulk(text.as_bytes()),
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
            self.reply.error(message.as_bytes());
        } else if let Value::String(status) = table.raw_get("ok")? {
            self.reply.status(status.as_bytes());
        } else if let Some(number) = as_number(&table.raw_get("double")?) {
            self.reply.double(number);
        } else if let Value::String(digits) = table.raw_get("big_number")? {
            self.reply.big_number(&digits.as_bytes());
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
