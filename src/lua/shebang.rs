//! What a script or library declares about itself on its first line.

use crate::args::Arg;
use crate::error::{Error, Result};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct ScriptFlags: u8 {
        const NO_WRITES = 1 << 0;
        const ALLOW_OOM = 1 << 1;
        const ALLOW_STALE = 1 << 2;
        const NO_CLUSTER = 1 << 3;
        const ALLOW_CROSS_SLOT_KEYS = 1 << 4;
    }
}

impl ScriptFlags {
    const NAMES: [(&str, Self); 5] = [
        ("no-writes", Self::NO_WRITES),
        ("allow-oom", Self::ALLOW_OOM),
        ("allow-stale", Self::ALLOW_STALE),
        ("no-cluster", Self::NO_CLUSTER),
        ("allow-cross-slot-keys", Self::ALLOW_CROSS_SLOT_KEYS),
    ];

    pub fn named(name: &[u8]) -> Option<Self> {
        let (_, flag) = Self::NAMES.iter().find(|(it, _)| it.as_bytes() == name)?;
        Some(*flag)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let names = Self::NAMES.into_iter();
        names.filter_map(move |(name, flag)| self.contains(flag).then_some(name))
    }
}

/// A script's flags, if it has a shebang, and its code.
pub fn read_script(source: &[u8]) -> Result<(Option<ScriptFlags>, &[u8])> {
    if !source.starts_with(b"#!") {
        return Ok((None, source));
    }
    let (engine, options, code) = shebang(source).ok_or(Error::other("Invalid script shebang"))?;
    if engine != b"lua" {
        return Err(about("Unexpected engine in script shebang: #!", engine));
    }
    let mut flags = ScriptFlags::empty();
    for option in options {
        let names = option.strip_prefix(b"flags=");
        match names.ok_or_else(|| about("Unknown lua shebang option: ", option))? {
            [] => {}
            names => {
                for name in names.split(|byte| *byte == b',') {
                    flags |= ScriptFlags::named(name)
                        .ok_or_else(|| about("Unexpected flag in script shebang: ", name))?;
                }
            }
        }
    }
    Ok((Some(flags), code))
}

/// A library's name and its code.
pub fn read_library(source: &[u8]) -> Result<(String, &[u8])> {
    if !source.starts_with(b"#!") {
        return Err(Error::other("Missing library metadata"));
    }
    let (engine, options, code) =
        shebang(source).ok_or(Error::other("Invalid library metadata"))?;
    let mut name = None;
    for option in options {
        let (_, value) = (option.split_at_checked("name=".len()))
            .filter(|(key, _)| key.is("name="))
            .ok_or_else(|| about("Invalid metadata value given: ", option))?;
        if name.replace(value).is_some() {
            return Err(Error::other(
                "Invalid metadata value, name argument was given multiple times",
            ));
        }
    }
    let name = checked_name(name.ok_or(Error::other("Library name was not given"))?)?;
    if !engine.is("lua") {
        let engine = engine.shown();
        return Err(Error::other(format!("Engine '{engine}' not found")));
    }
    Ok((name, code))
}

/// The name of a library or a function.
pub fn checked_name(name: &[u8]) -> Result<String> {
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    if name.is_empty() || !name.iter().all(is_allowed) {
        return Err(Error::other(
            "Library names can only contain letters, numbers, or underscores(_) and must be at \
             least one character long",
        ));
    }
    Ok(String::from_utf8_lossy(name).into())
}

/// The engine, the options and the code. The code keeps the line break, and so its line numbers.
fn shebang(source: &[u8]) -> Option<(&[u8], impl Iterator<Item = &[u8]>, &[u8])> {
    let (line, code) = source.split_at(memchr::memchr(b'\n', source)?);
    let mut words = line["#!".len()..].split(u8::is_ascii_whitespace);
    Some((words.next()?, words.filter(|it| !it.is_empty()), code))
}

fn about(complaint: &str, word: &[u8]) -> Error {
    Error::other(format!("{complaint}{}", word.shown()))
}
