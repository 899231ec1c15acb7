//! Library functions written in Rust, which take and refuse arguments as Lua's own do.

use mlua::{BorrowedBytes, Error, IntoLuaMulti, Lua, MultiValue, Result, Table, Value};

use super::errors::{called_name, calling_line};

/// Adds a function to a library. Its runtime errors get the caller's line in front.
pub fn define<R: IntoLuaMulti>(
    lua: &Lua,
    library: &Table,
    name: &str,
    function: impl Fn(Params) -> Result<R> + Send + 'static,
) -> Result<()> {
    let function = lua.create_function(move |lua, values| {
        function(Params { lua, values }).map_err(|error| match (error, calling_line(lua)) {
            (Error::RuntimeError(cause), Some(line)) => Error::runtime(format!("{line}: {cause}")),
            (error, _) => error,
        })
    })?;
    library.raw_set(name, function)
}

/// A call's arguments, counted from 1.
pub struct Params<'a> {
    pub lua: &'a Lua,
    pub values: MultiValue,
}

impl Params<'_> {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// An argument that is there and is not nil.
    pub fn get(&self, place: usize) -> Option<&Value> {
        self.values.get(place - 1).filter(|value| !value.is_nil())
    }

    pub fn number(&self, place: usize) -> Result<f64> {
        let number = match self.get(place) {
            Some(text @ Value::String(_)) => self.lua.coerce_number(text.clone())?,
            other => other.and_then(as_number),
        };
        number.ok_or_else(|| self.expected(place, "number"))
    }

    pub fn integer(&self, place: usize) -> Result<i64> {
        Ok(self.number(place)? as i64)
    }

    pub fn optional_integer(&self, place: usize) -> Result<Option<i64>> {
        self.get(place).map(|_| self.integer(place)).transpose()
    }

    pub fn bytes(&self, place: usize) -> Result<BorrowedBytes> {
        let value = match self.get(place) {
            Some(Value::String(text)) => return Ok(text.as_bytes()),
            other => other.cloned().unwrap_or_default(),
        };
        let text = self.lua.coerce_string(value)?;
        Ok(text
            .ok_or_else(|| self.expected(place, "string"))?
            .as_bytes())
    }

    pub fn bad(&self, place: usize, why: &str) -> Error {
        let (name, is_method) = called_name(self.lua).unwrap_or_else(|| ("?".into(), false));
        Error::runtime(match place as isize - isize::from(is_method) {
            0 if is_method => format!("calling '{name}' on bad self ({why})"),
            place => format!("bad argument #{place} to '{name}' ({why})"),
        })
    }

    fn expected(&self, place: usize, wanted: &str) -> Error {
        let given = self.values.get(place - 1).map_or("no value", type_name);
        self.bad(place, &format!("{wanted} expected, got {given}"))
    }
}

/// Lua 5.1 has one type of number, which mlua shows as two.
pub fn as_number(value: &Value) -> Option<f64> {
    match *value {
        Value::Integer(integer) => Some(integer as f64),
        Value::Number(number) => Some(number),
        _ => None,
    }
}

/// As Lua's `type` gives it.
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Integer(_) => "number",
        Value::LightUserData(_) => "userdata",
        other => other.type_name(),
    }
}
