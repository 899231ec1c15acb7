//! `redis.register_function`, which a library calls as it loads.

use mlua::{Function, Lua, Result, Table, Value};

use super::super::shebang::{ScriptFlags, checked_name};
use super::errors::{raise, refuse};
use super::params::{Params, define};
use super::{Body, redis, with_locals};
use crate::args::Arg;
use crate::error::Error;

pub struct Registration {
    pub name: String,
    pub callback: Body,
    pub flags: ScriptFlags,
    pub description: Option<Vec<u8>>,
}

/// The `redis` table of a library that is loading.
pub fn library(lua: &Lua) -> Result<Table> {
    let redis = redis::common(lua)?;
    define(lua, &redis, "register_function", register_function)?;
    Ok(redis)
}

fn register_function(params: Params) -> Result<()> {
    if with_locals(|locals| locals.registered.is_none()) {
        return refuse("redis.register_function can only be called on FUNCTION LOAD command");
    }
    let new = match (params.len(), params.get(1)) {
        (1, Some(Value::Table(fields))) => from_fields(params.lua, fields)?,
        (1, _) => {
            return refuse(
                "calling redis.register_function with a single argument is only applicable to \
                 Lua table (representing named arguments).",
            );
        }
        (2, _) => from_pair(&params)?,
        _ => return refuse("wrong number of arguments to redis.register_function"),
    };
    with_locals(|locals| {
        let registered = locals.registered.get_or_insert_default();
        if registered.iter().any(|it| it.name == new.name) {
            return refuse("Function already exists in the library");
        }
        registered.push(new);
        Ok(())
    })
}

impl Registration {
    fn new(lua: &Lua, name: &[u8], callback: &Function) -> Result<Self> {
        Ok(Self {
            name: checked_name(name).map_err(raise)?,
            callback: Body(lua.create_registry_value(callback)?),
            flags: ScriptFlags::empty(),
            description: None,
        })
    }
}

fn from_pair(params: &Params) -> Result<Registration> {
    match (params.bytes(1), params.get(2)) {
        (Err(_), _) => refuse("first argument to redis.register_function must be a string"),
        (Ok(name), Some(Value::Function(callback))) => {
            Registration::new(params.lua, &name, callback)
        }
        _ => refuse("second argument to redis.register_function must be a function"),
    }
}

fn from_fields(lua: &Lua, fields: &Table) -> Result<Registration> {
    let (mut name, mut callback, mut description) = (None, None, None);
    let mut flags = ScriptFlags::empty();
    let must_be = |field: &str, kind: &str| {
        raise(Error::other(format!(
            "{field} argument given to redis.register_function must be a {kind}"
        )))
    };
    let text = |field: &str, value: Value| -> Result<Vec<u8>> {
        let text = lua.coerce_string(value)?;
        let text = text.ok_or_else(|| must_be(field, "string"))?;
        Ok(text.as_bytes().to_vec())
    };
    for field in fields.pairs() {
        let (key, value): (Value, Value) = field?;
        match (&*text("named", key)?.keyword(), value) {
            (b"FUNCTION_NAME", value) => name = Some(text("function_name", value)?),
            (b"DESCRIPTION", value) => description = Some(text("description", value)?),
            (b"CALLBACK", Value::Function(function)) => callback = Some(function),
            (b"CALLBACK", _) => return Err(must_be("callback", "function")),
            (b"FLAGS", value) => flags = read_flags(&value)?,
            _ => return refuse("unknown argument given to redis.register_function"),
        }
    }
    match (name, callback) {
        (None, _) => refuse("redis.register_function must get a function name argument"),
        (_, None) => refuse("redis.register_function must get a callback argument"),
        (Some(name), Some(callback)) => Ok(Registration {
            flags,
            description,
            ..Registration::new(lua, &name, &callback)?
        }),
    }
}

fn read_flags(names: &Value) -> Result<ScriptFlags> {
    let Value::Table(names) = names else {
        return refuse(
            "flags argument to redis.register_function must be a table representing function flags",
        );
    };
    let flag = |name: Result<Value>| {
        let name = name?
            .as_string()
            .map(|it| it.as_bytes().to_ascii_lowercase());
        let flag = name.and_then(|name| ScriptFlags::named(&name));
        flag.map_or_else(|| refuse("unknown flag given"), Ok)
    };
    names.sequence_values().map(flag).collect()
}
