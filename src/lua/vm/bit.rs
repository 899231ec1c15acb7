//! The `bit` library: operations on signed 32-bit integers.

use mlua::{Lua, Result, Table};

use super::params::{Params, define};

pub fn library(lua: &Lua) -> Result<Table> {
    let bit = lua.create_table()?;
    let unary = |name, operate: fn(i32) -> i32| {
        define(lua, &bit, name, move |it| Ok(operate(bits(&it, 1)?)))
    };
    unary("tobit", |x| x)?;
    unary("bnot", |x| !x)?;
    unary("bswap", i32::swap_bytes)?;

    let fold = |name, operate: fn(i32, i32) -> i32| {
        define(lua, &bit, name, move |it| {
            (2..=it.len()).try_fold(bits(&it, 1)?, |x, place| Ok(operate(x, bits(&it, place)?)))
        })
    };
    fold("band", |x, y| x & y)?;
    fold("bor", |x, y| x | y)?;
    fold("bxor", |x, y| x ^ y)?;

    let shift = |name, operate: fn(i32, u32) -> i32| {
        define(lua, &bit, name, move |it| {
            Ok(operate(bits(&it, 1)?, bits(&it, 2)? as u32 % 32))
        })
    };
    shift("lshift", |x, by| x << by)?;
    shift("rshift", |x, by| (x as u32 >> by) as i32)?;
    shift("arshift", |x, by| x >> by)?;
    shift("rol", i32::rotate_left)?;
    shift("ror", i32::rotate_right)?;

    define(lua, &bit, "tohex", tohex)?;
    Ok(bit)
}

fn bits(params: &Params, place: usize) -> Result<i32> {
    // Adding this rounds the number and leaves it, modulo 2^32, in the low bits of the double.
    const SHIFTER: f64 = (3u64 << 51) as f64;
    Ok((params.number(place)? + SHIFTER).to_bits() as i32)
}

/// The second argument is the number of digits, and asks for capitals by being negative.
fn tohex(params: Params) -> Result<String> {
    let value = bits(&params, 1)?;
    let width = if params.len() > 1 {
        bits(&params, 2)?
    } else {
        8
    };
    let mut digits = match width {
        0.. => format!("{value:08x}"),
        _ => format!("{value:08X}"),
    };
    Ok(digits.split_off(8 - width.unsigned_abs().min(8) as usize))
}
