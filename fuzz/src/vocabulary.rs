//! Values for arguments: mostly what the name asks for, at its edges, and now and then anything.

use libfuzzer_sys::arbitrary::{Result, Unstructured};

/// Stands for how many keys or fields follow.
pub const COUNTED: &[u8] = b"<count>";

const KEYS: &str = "string hash list set sorted-set stream geo hyperloglog bitmap other";
const INTEGERS: &str = "0 1 2 3 -1 -2 5 10 64 100 129 -100 513 1000 70000 2147483647 -2147483648 \
    4294967296 4102444800 4102444800000 281474976710656 9223372036854775 4611686018427387904 \
    -4611686018427387904 9223372036854775806 9223372036854775807 -9223372036854775807 \
    -9223372036854775808 18446744073709551615";
const FLOATS: &str = "0 1 2 -1 1.5 -0 0.001 13.36 38.11 85.05112878 -85.05112878 180 -180 200 1e7 \
    1e17 1e308 -1e308 5e-324 1e4000 inf -inf nan 0x10 9007199254740993 9223372036854775807";
const BOUNDS: &str = "0 -1 1 2 100 -100 -inf +inf (1 (2 (inf - + [a (a [c (m5 [ ( \
    9223372036854775807 -9223372036854775808";
const IDS: &str = "1-1 2-1 3-1 0 0-0 0-1 > $ - + * 5-* 2 100 300-1 (1-1 (0-0 1-18446744073709551615 \
    18446744073709551615-* 18446744073709551615-18446744073709551615 \
    (18446744073709551615-18446744073709551615 9223372036854775808-0";
const NAMES: &str = "a b c 1 2 3 m0 m1 m5 m99 m300 -1 1.5 9223372036854775807 -9223372036854775808";
const PATTERNS: &str = "* a* *t m? [a-c] [^a]* [ \\ *->a h*->* # nosort s* m*1*";
const FIELD_TYPES: &str = "u1 i1 u8 i8 i5 u31 i32 u63 i63 i64 u64 i0";
const OFFSETS: &str = "0 1 7 8 63 100 5000 #0 #1 #100 -1 4294967296 9223372036854775807 \
    #9223372036854775807 #144115188075855872";
const TIMES: &str = "1s 1ms 0s 60s 1h 500ms 100years 584942417355years";
const ALL: [&str; 9] = [
    KEYS, INTEGERS, FLOATS, BOUNDS, IDS, NAMES, PATTERNS, OFFSETS, TIMES,
];

pub fn value(name: &str, group: &str, input: &mut Unstructured) -> Result<Vec<u8>> {
    if input.arbitrary::<u8>()? > 235 {
        return any(input);
    }
    let choices = match (name, group) {
        ("key" | "key1" | "key2" | "newkey" | "source" | "destination", _) => {
            return key(group, input);
        }
        ("numkeys" | "numfields", _) => return Ok(COUNTED.into()),
        ("id" | "start" | "end" | "last-id" | "threshold", "stream") => IDS,
        ("min" | "max" | "start" | "stop", "sorted-set") => BOUNDS,
        ("score" | "weight" | "increment" | "timeout", _) if input.arbitrary()? => FLOATS,
        ("longitude" | "latitude" | "radius" | "width" | "height", _) => FLOATS,
        ("unit", _) => "m km ft mi",
        ("type", "bitmap") => FIELD_TYPES,
        ("type", _) => "string hash list set zset stream",
        ("offset", "bitmap" | "string") => OFFSETS,
        ("value", "bitmap") => INTEGERS,
        ("pattern" | "prefix" | "parameter", _) => PATTERNS,
        ("time", _) => TIMES,
        ("protover", _) => "3 2",
        ("command" | "command-name", _) => "get sort zunionstore xread eval lmpop georadius",
        ("function" | "library", _) => "call",
        ("group" | "consumer" | "channel" | "shardchannel", _) => "a b",
        ("member" | "member1" | "member2" | "field" | "element" | "pivot" | "value" | "old", _) => {
            NAMES
        }
        _ => INTEGERS,
    };
    one_of(choices, input)
}

/// Most often the key that starts out with the type of the command's group.
fn key(group: &str, input: &mut Unstructured) -> Result<Vec<u8>> {
    match input.arbitrary::<u8>()? {
        ..150 if KEYS.contains(group) => Ok(group.into()),
        ..190 => Ok("other".into()),
        _ => one_of(KEYS, input),
    }
}

pub fn any(input: &mut Unstructured) -> Result<Vec<u8>> {
    match input.int_in_range(0..=3)? {
        0 => {
            let len: usize = input.int_in_range(0..=40)?;
            Ok(input.bytes(len.min(input.len()))?.into())
        }
        1 => {
            let len = input.choose(&[0, 63, 64, 65, 127, 128, 255, 256, 4096, 9000])?;
            Ok(vec![input.arbitrary()?; *len])
        }
        _ => one_of(input.choose(&ALL)?, input),
    }
}

pub fn one_of(choices: &str, input: &mut Unstructured) -> Result<Vec<u8>> {
    let choices: Vec<_> = choices.split(' ').collect();
    Ok(input.choose(&choices)?.as_bytes().into())
}
