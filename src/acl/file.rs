//! The `aclfile`: a `user` line for each user. It has no quoting, so a word means what it says.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::user::split;
use super::{Syntax, Users};
use crate::args::Arg;

/// Adds the file's users to `users`. The error lists every bad line.
pub fn read_file(path: &Path, mut users: Users, syntax: Syntax) -> Result<Users, String> {
    let shown = path.display();
    let text = fs::read(path)
        .map_err(|cause| format!("Error loading ACLs, opening file '{shown}': {cause}"))?;
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    let mut faults = Vec::new();
    for (number, line) in (1..).zip(text.split(|byte| *byte == b'\n')) {
        if let Err(cause) = read_line(line, &mut users, syntax) {
            faults.push(format!("{shown}:{number}: {cause}."));
        }
    }
    faults.is_empty().then_some(users).ok_or(faults.join(" "))
}

fn read_line(line: &[u8], users: &mut Users, syntax: Syntax) -> Result<(), String> {
    match &*Vec::from_iter(split(line)) {
        [] | [[b'#', ..], ..] => Ok(()),
        [b"user", words @ ..] => users.declare(words, syntax),
        _ => Err("should start with user keyword followed by the username".into()),
    }
}

/// Replaces the file in one step, with one that only its owner can read.
pub fn write_file(path: &Path, users: &Users, syntax: Syntax) -> io::Result<()> {
    let (mut text, mut read_back) = (Vec::new(), Users::default());
    for user in users.iter().map(|user| user.simplified()) {
        let line = user.line();
        let is_read = read_line(&line, &mut read_back, syntax).is_ok();
        if !is_read || read_back.get(&user.name).is_none_or(|it| **it != user) {
            return Err(io::Error::other(format!(
                "it can't hold the user '{}': the name is empty, or a selector has a pattern \
                 that ends with ')'",
                user.name.shown()
            )));
        }
        text.extend(line.into_iter().chain(*b"\n"));
    }
    // A link stays a link.
    let path = fs::canonicalize(path).unwrap_or(path.into());
    let mut draft = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    draft.write_all(&text)?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
