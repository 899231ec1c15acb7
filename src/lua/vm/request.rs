//! The arguments of `redis.call` as a command's words.
//!
//! mlua makes a counted handle for each string that it shows to Rust, which costs more than most
//! commands do. So the sandbox has Lua pack the arguments into one string: see `packed` in
//! `vendor/lua/lbaselib.c`.

use std::ops::Range;

use mlua::{BString, BorrowedBytes, MultiValue};
use smallvec::SmallVec;

use super::params::as_number;
use crate::error::{Error, Result};
use crate::number::format_float;

/// The packed arguments, and those from the first that could not be packed.
pub type Request = (BString, MultiValue);

/// In place of a string's length.
const PACKED_NUMBER: u16 = u16::MAX;

enum Word<'a> {
    Text(&'a [u8]),
    /// Where its digits are, among those of all the request's numbers.
    Number(Range<usize>),
}

type Words<T> = SmallVec<[T; 16]>;
type Digits = SmallVec<[u8; 128]>;

pub fn with_args<R>((packed, rest): Request, act: impl FnOnce(Result<&[&[u8]]>) -> R) -> R {
    const NONE: &str = "Please specify at least one argument for this redis lib call";
    const WRONG_TYPE: &str = "Lua redis lib command arguments must be strings or integers";
    let strings = rest.iter().map(|it| Some(it.as_string()?.as_bytes()));
    let strings: Vec<Option<BorrowedBytes>> = strings.collect();
    let (mut packed, mut words, mut digits) = (&packed[..], Words::new(), Digits::new());
    while let Some(word) = unpack_word(&mut packed, &mut digits) {
        words.push(word);
    }
    for (value, string) in rest.iter().zip(&strings) {
        words.push(match (string, as_number(value)) {
            (Some(text), _) => Word::Text(text),
            (_, Some(number)) => spell(number, &mut digits),
            _ => return act(Err(Error::other(WRONG_TYPE))),
        });
    }
    if words.is_empty() {
        return act(Err(Error::other(NONE)));
    }
    let args = words.iter().map(|word| match word {
        Word::Text(text) => *text,
        Word::Number(place) => &digits[place.clone()],
    });
    act(Ok(&args.collect::<Words<_>>()))
}

fn unpack_word<'a>(packed: &mut &'a [u8], digits: &mut Digits) -> Option<Word<'a>> {
    match u16::from_ne_bytes(take(packed)?) {
        PACKED_NUMBER => Some(spell(f64::from_ne_bytes(take(packed)?), digits)),
        len => packed.split_off(..usize::from(len)).map(Word::Text),
    }
}

fn take<const N: usize>(packed: &mut &[u8]) -> Option<[u8; N]> {
    packed.split_off(..N)?.try_into().ok()
}

/// A number keeps all its digits.
fn spell(number: f64, digits: &mut Digits) -> Word<'static> {
    const EXACT_INTEGERS: u64 = 1 << 62;
    let (start, integer) = (digits.len(), number as i64);
    if integer as f64 == number && integer.unsigned_abs() <= EXACT_INTEGERS {
        digits.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
    } else if number.is_nan() && number.is_sign_negative() {
        digits.extend_from_slice(b"-nan");
    } else {
        digits.extend_from_slice(format_float(number).as_bytes());
    }
    Word::Number(start..digits.len())
}
