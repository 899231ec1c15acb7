//! Errors on their way between Rust, Lua and the client.
//!
//! A script knows two kinds: a string, and a table whose `err` is a reply such as `WRONGTYPE …`.
//! Rust raises the first as a `RuntimeError` and the second as the command's own error. mlua
//! wraps both in a userdata, which the sandbox makes [`plain`] before a script can see it.

use std::fmt;

use mlua::{Lua, Table, Value};

use super::memory;
use crate::error::Error;

/// The chunk name of `sandbox.lua`.
pub const SANDBOX: &str = "=sandbox";
/// Past this many frames of libraries and tail calls, the script's own line is not looked for.
const DEEPEST_CALLER: usize = 16;

pub fn raise(error: Error) -> mlua::Error {
    mlua::Error::external(error)
}

/// Raises `ERR` and this text.
pub fn refuse<T>(text: &'static str) -> mlua::Result<T> {
    Err(raise(Error::other(text)))
}

pub fn error_table(lua: &Lua, message: impl AsRef<[u8]>) -> mlua::Result<Table> {
    lua.create_table_from([("err", lua.create_string(message)?)])
}

/// The message alone, without mlua's labels and traceback.
pub fn describe(error: &mlua::Error) -> String {
    match error {
        mlua::Error::CallbackError { cause, .. } => describe(cause),
        mlua::Error::RuntimeError(message)
        | mlua::Error::MemoryError(message)
        | mlua::Error::SyntaxError { message, .. } => message.clone(),
        other => other.to_string(),
    }
}

fn is_reply(error: &mlua::Error) -> bool {
    match error {
        mlua::Error::CallbackError { cause, .. } => is_reply(cause),
        other => other.downcast_ref::<Error>().is_some(),
    }
}

pub fn plain(lua: &Lua, error: Value) -> mlua::Result<Value> {
    Ok(match error {
        Value::Error(error) if is_reply(&error) => {
            Value::Table(error_table(lua, describe(&error))?)
        }
        Value::Error(error) => Value::String(lua.create_string(describe(&error))?),
        other => other,
    })
}

/// What the caller of the running library function calls it. `pcall` has no name for it.
pub fn called_name(lua: &Lua) -> Option<String> {
    lua.inspect_stack(0, |frame| Some(frame.names().name?.into_owned()))?
}

/// The line that has called the running library function, unless `pcall` or the like has.
pub fn calling_line(lua: &Lua) -> Option<String> {
    lua.inspect_stack(1, |frame| {
        Some(format!(
            "{}:{}",
            frame.source().short_src?,
            frame.current_line()?
        ))
    })?
}

/// The script's innermost line that is running, such as `user_script:3`.
fn position(lua: &Lua) -> Option<String> {
    (1..DEEPEST_CALLER).find_map(|level| {
        lua.inspect_stack(level, |frame| {
            let source = frame.source().source?;
            let name = source.strip_prefix('@')?;
            Some(format!("{name}:{}", frame.current_line()?))
        })?
    })
}

/// Handles an error that ends the script, while its stack is still there to look at.
pub fn locate(lua: &Lua, error: Value) -> mlua::Result<Value> {
    let position = position(lua);
    let mut message = reply_text(error);
    // A standard function that the sandbox wraps blames the wrapper's line.
    if let Some((_, cause)) =
        (message.strip_prefix("ERR sandbox:")).and_then(|it| it.split_once(' '))
    {
        message = match &position {
            Some(position) => format!("ERR {position}: {cause}"),
            None => format!("ERR {cause}"),
        };
    }
    Ok(Value::Error(Box::new(mlua::Error::external(Failure {
        message,
        position,
    }))))
}

fn reply_text(error: Value) -> String {
    let text = match error {
        Value::Error(error) if is_reply(&error) => return describe(&error),
        Value::Table(table) => match table.raw_get("err") {
            Ok(Value::String(message)) => return message.to_string_lossy(),
            _ => "unknown error".into(),
        },
        Value::Error(error) => describe(&error),
        Value::String(text) => text.to_string_lossy(),
        other => other.to_string().unwrap_or_default(),
    };
    match &*text {
        memory::EXHAUSTED => format!("ERR {text}: Lua has reached script-memory-limit"),
        _ => format!("ERR {text}"),
    }
}

/// Why a run ended early.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Failure {
    /// Starts with its code.
    message: String,
    position: Option<String>,
}

impl Failure {
    /// From what `xpcall` returned. Lua calls no handler when it is out of memory.
    pub fn caught(error: Value) -> Self {
        let located = error.as_error().and_then(|it| it.downcast_ref::<Self>());
        located.cloned().unwrap_or_else(|| Self {
            message: reply_text(error),
            position: None,
        })
    }

    pub fn in_script(self, name: &str) -> Error {
        Error::coded(match &self.position {
            Some(position) => format!("{self} script: {name}, on @{position}."),
            None => format!("{self} script: {name}"),
        })
    }
}

impl From<mlua::Error> for Failure {
    fn from(error: mlua::Error) -> Self {
        Self::caught(Value::Error(Box::new(error)))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}
