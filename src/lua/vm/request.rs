//! The arguments of `redis.call` as a command's words.
//!
//! mlua makes a counted handle for each string that it shows to Rust, which costs more than most
//! commands do. So the sandbox has Lua pack the arguments into one string: see `packed` in
//! `vendor/lua/lbridge.c`.

use either::Either;
use mlua::{BString, BorrowedBytes, MultiValue, Value};
use smallvec::SmallVec;

use super::params::as_number;
use crate::error::{Error, Result};
use crate::number::format_float;

/// The packed arguments, and those that could not be packed.
pub type Request = (BString, MultiValue);

/// In place of a word's length: the word is the next of those that are not packed.
const NOT_PACKED: u16 = u16::MAX;

pub fn with_args<R>((packed, others): &Request, act: impl FnOnce(Result<&[&[u8]]>) -> R) -> R {
    const NONE: &str = "Please specify at least one argument for this redis lib call";
    const WRONG_TYPE: &str = "Lua redis lib command arguments must be strings or integers";
    let Some(others) = others.iter().map(word).collect::<Option<Vec<_>>>() else {
        return act(Err(Error::other(WRONG_TYPE)));
    };
    let mut others = others.iter().map(AsRef::<[u8]>::as_ref);
    let (mut packed, mut args) = (&packed[..], SmallVec::<[&[u8]; 24]>::new());
    while let Some((header, rest)) = packed.split_first_chunk() {
        packed = rest;
        let word = match u16::from_ne_bytes(*header) {
            NOT_PACKED => others.next(),
            len => packed.split_off(..usize::from(len)),
        };
        args.push(word.expect("Lua has packed it"));
    }
    others.for_each(|word| args.push(word));
    if args.is_empty() {
        return act(Err(Error::other(NONE)));
    }
    act(Ok(&args))
}

/// A number keeps all its digits.
fn word(value: &Value) -> Option<Either<BorrowedBytes, String>> {
    if let Value::String(text) = value {
        return Some(Either::Left(text.as_bytes()));
    }
    Some(Either::Right(match as_number(value)? {
        0.0 => "0".into(),
        number if number.is_nan() && number.is_sign_negative() => "-nan".into(),
        number => format_float(number),
    }))
}
