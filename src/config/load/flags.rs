//! Settings as flags, in redis-server's syntax: `--name`, then words up to the next flag.
//!
//! A general parser cannot read `--bind 127.0.0.1 -::1`, and would quote passwords in its errors.

use std::{ffi::OsString, os::unix::ffi::OsStringExt};

use super::STANDARD_INPUT;
use super::directive::{Directive, INCLUDE, Origin, Value, normalize};
use crate::config::Setting;
use crate::words;

/// Takes the settings out of `args`. What is left is `own_flags`, with their values, and whatever
/// stood before the first setting.
pub fn take_flags(
    args: impl Iterator<Item = OsString>,
    own_flags: &[&str],
) -> (Vec<Directive>, Vec<OsString>) {
    let is_own = |arg: &[u8]| own_flags.iter().any(|own| own.as_bytes() == split(arg).0);
    let is_flag = |arg: &[u8]| arg.starts_with(b"--") || is_own(arg);
    let mut args = Vec::from_iter(args.map(OsString::into_vec));
    // A last `-` that is no flag's value adds standard input to the file and the flags.
    if let [_, .., before, last] = &mut args[..]
        && last == b"-"
        && !(is_flag(before) && split(before).1.is_empty())
    {
        *last = format!("--{INCLUDE}={STANDARD_INPUT}").into();
    }
    let mut args = args.into_iter().peekable();
    let (mut settings, mut others) = (Vec::new(), Vec::new());
    while let Some(arg) = args.next() {
        if !arg.starts_with(b"--") || is_own(&arg) {
            others.push(OsString::from_vec(arg));
            continue;
        }
        let (flag, mut words) = split(&arg);
        if words.is_empty() {
            // A first word may start with dashes, as a password can, unless it is a flag of ours.
            words.extend(args.next_if(|next| !is_own(next) && !is_setting(next)));
        }
        while let Some(word) = args.next_if(|next| !is_flag(next)) {
            words.push(word);
        }
        let name = String::from_utf8_lossy(&flag[2..]);
        settings.push(Directive::new(
            Origin::CommandLine,
            &name,
            Value::Words(words),
        ));
    }
    (settings, others)
}

fn is_setting(arg: &[u8]) -> bool {
    let flag = normalize(&String::from_utf8_lossy(split(arg).0));
    flag.strip_prefix("--")
        .is_some_and(|name| name == INCLUDE || Setting::find(name.as_bytes()).is_some())
}

/// Parts a flag from the words in the same argument: `--port=7000`, or `--save 60 1` as Compose
/// files often have it.
fn split(arg: &[u8]) -> (&[u8], Vec<Vec<u8>>) {
    let end = arg.iter().position(|byte| b"= ".contains(byte));
    let (flag, rest) = arg.split_at(end.unwrap_or(arg.len()));
    let words = match rest {
        [b'=', value @ ..] => vec![value.into()],
        line => words::split(line).unwrap_or_else(|| vec![line.trim_ascii().into()]),
    };
    (flag, words)
}
