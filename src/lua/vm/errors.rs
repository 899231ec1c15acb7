//! Errors on their way between Rust, Lua and the client.
//!
//! A script knows two kinds: a string, and a table whose `err` is a reply such as `WRONGTYPE …`.
//! Rust raises the first as a `RuntimeError` and the second as the command's own error. mlua
//! wraps both in a userdata, which the sandbox makes [`plain`] before a script can see it.

use std::fmt;

use mlua::{BString, Lua, Table, Value};

use super::memory;
use crate::error::Error;

/// The chunk name of `sandbox.lua`.
pub const SANDBOX: &str = "=sandbox";
/// Past this many frames of libraries and tail calls, the script's own line is not looked for.
const DEEPEST_CALLER: usize = 16;

/// The field of an error's table which says that INFO has counted it already.
const COUNTED: &str = "ignore_error_stats_update";

/// The error of a command that a script has called. INFO counts it then, and not again if it
/// ends the script.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct CommandError(pub String);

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

pub fn is_counted(table: &Table) -> bool {
    table.raw_get(COUNTED).unwrap_or(false)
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

fn is<E: std::error::Error + 'static>(error: &mlua::Error) -> bool {
    match error {
        mlua::Error::CallbackError { cause, .. } => is::<E>(cause),
        other => other.downcast_ref::<E>().is_some(),
    }
}

/// A `Failure` is one too: `load` returns what [`locate`] has made of its reader's error.
fn is_reply(error: &mlua::Error) -> bool {
    is::<Error>(error) || is::<CommandError>(error) || is::<Failure>(error)
}

pub fn plain(lua: &Lua, error: Value) -> mlua::Result<Value> {
    Ok(match error {
        Value::Error(error) if is_reply(&error) => {
            let table = error_table(lua, describe(&error))?;
            if is::<CommandError>(&error) {
                table.raw_set(COUNTED, true)?;
            }
            Value::Table(table)
        }
        Value::Error(error) => Value::String(lua.create_string(describe(&error))?),
        other => other,
    })
}

/// Text as C reads it. Redis cuts errors, statuses and formats there.
pub fn until_zero(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(0, text).unwrap_or(text.len())]
}

pub fn without_final_line_breaks(text: &[u8]) -> &[u8] {
    let line_breaks = text.iter().rev().take_while(|it| b"\r\n".contains(it));
    &text[..text.len() - line_breaks.count()]
}

/// What the caller of the running library function calls it, and whether it does so as a method.
/// `pcall` has no name for it.
pub fn called_name(lua: &Lua) -> Option<(String, bool)> {
    lua.inspect_stack(0, |frame| {
        let names = frame.names();
        Some((names.name?.into_owned(), names.name_what == Some("method")))
    })?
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

/// The innermost line that is running, such as `@user_script:3`.
fn position(lua: &Lua) -> Option<String> {
    (1..DEEPEST_CALLER).find_map(|level| {
        lua.inspect_stack(level, |frame| {
            let source = frame.source().source.filter(|it| it != SANDBOX)?;
            Some(format!("{source}:{}", frame.current_line()?))
        })?
    })
}

/// Handles an error that ends the script, while its stack is still there to look at.
pub fn locate(lua: &Lua, error: Value) -> mlua::Result<Value> {
    Ok(Value::Error(Box::new(mlua::Error::external(Failure {
        position: position(lua),
        ..Failure::caught(error)
    }))))
}

fn reply_text(error: &Value) -> Vec<u8> {
    let text = match error {
        Value::Error(error) if is_reply(error) => return describe(error).into(),
        Value::Table(table) => match table.raw_get::<BString>("err") {
            Ok(message) => return until_zero(&message).into(),
            Err(_) => "unknown error".into(),
        },
        Value::Error(error) => describe(error).into(),
        Value::String(text) => until_zero(&text.as_bytes()).to_vec(),
        other => other.to_string().unwrap_or_default().into(),
    };
    // `error` may be told to blame the script's caller, which is no line of the user's.
    let text = match text.strip_prefix(b"sandbox:") {
        Some(rest) => rest.splitn(2, |it| *it == b' ').nth(1).unwrap_or(&text),
        None => &text,
    };
    if text == memory::EXHAUSTED.as_bytes() {
        return [b"ERR ", text, b": Lua has reached script-memory-limit"].concat();
    }
    [b"ERR ", text].concat()
}

/// Why a run ended early.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Failure {
    /// Starts with its code.
    message: Vec<u8>,
    position: Option<String>,
    pub is_counted: bool,
}

impl Failure {
    /// From what `xpcall` returned. Lua calls no handler when it is out of memory.
    pub fn caught(error: Value) -> Self {
        let located = error.as_error().and_then(|it| it.downcast_ref::<Self>());
        located.cloned().unwrap_or_else(|| Self {
            message: reply_text(&error),
            position: None,
            is_counted: error.as_table().is_some_and(is_counted)
                || error.as_error().is_some_and(is::<CommandError>),
        })
    }

    /// The text of the error reply.
    pub fn in_script(&self, name: &str) -> Vec<u8> {
        let place = match &self.position {
            Some(position) => format!(" script: {name}, on {position}."),
            None => format!(" script: {name}"),
        };
        [&self.message, place.as_bytes()].concat()
    }
}

impl From<mlua::Error> for Failure {
    fn from(error: mlua::Error) -> Self {
        Self::caught(Value::Error(Box::new(error)))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&String::from_utf8_lossy(&self.message))
    }
}
