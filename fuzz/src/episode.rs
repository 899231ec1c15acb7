//! What two clients send, made from the fuzzer's bytes.

use std::fmt;

use libfuzzer_sys::arbitrary::{Arbitrary, Result, Unstructured};

use crate::grammar::COMMANDS;
use crate::{Request, vocabulary, words};

const MOST_STEPS: usize = 40;

/// A small key of each type, named after its group of commands.
pub const OPENING: &[&str] = &[
    "MSET string 10 bitmap bits",
    "HSET hash a 1 b 2 c x",
    "RPUSH list a b c 1 a",
    "SADD set 1 2 3",
    "ZADD sorted-set 1 a 2 b 2 c",
    "GEOADD geo 13.36 38.11 a 15.08 37.5 b",
    "PFADD hyperloglog a b c",
    "XADD stream 1-1 a 1",
    "XADD stream 2-1 a 2",
    "XADD stream 3-1 b 3",
    "XGROUP CREATE stream a 0",
    "XREADGROUP GROUP a a COUNT 2 STREAMS stream >",
];

/// A command, and what it takes for each of many elements, with `#` for the element's number.
const FILLS: &[(&str, &str)] = &[
    ("HSET hash", "m# #"),
    ("RPUSH list", "m#"),
    (
        "RPUSH list",
        "#-is-long-enough-to-fill-several-of-the-chunks-of-a-list",
    ),
    ("SADD set", "#"),
    ("SADD set", "m#"),
    ("SADD other", "m#"),
    ("ZADD sorted-set", "# m#"),
    ("ZADD sorted-set", "2 m#"),
    ("ZADD other", "-# m#"),
    ("GEOADD geo", "13.# 38.# m#"),
    ("PFADD hyperloglog", "m# n# o# p#"),
    ("MSET", "m# #"),
];

const SETTINGS: &[(&str, &str)] = &[
    ("notify-keyspace-events", "KEA KEAnm Ex"),
    ("maxmemory", "1 300kb 1mb 0"),
    (
        "maxmemory-policy",
        "allkeys-lru allkeys-lfu allkeys-random volatile-lru volatile-ttl noeviction",
    ),
    ("slowlog-log-slower-than", "0 -1"),
    ("tracking-table-max-keys", "1 0"),
    ("rdbcompression", "no yes"),
];

const RELAYS: &[&str] = &[
    "return redis.call(unpack(ARGV))",
    "redis.setresp(3) return redis.pcall(unpack(ARGV))",
    "return cjson.decode(cjson.encode(redis.pcall(unpack(ARGV))))",
    "return cmsgpack.unpack(cmsgpack.pack(redis.pcall(unpack(ARGV))))",
];

const LIBRARY_CALLS: &[&str] = &[
    "return cjson.encode(cjson.decode(ARGV[1]))",
    "return cjson.decode(ARGV[1])",
    "return {cmsgpack.unpack(ARGV[1])}",
    "return {cmsgpack.unpack_limit(ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]))}",
    "return {struct.unpack(ARGV[1], ARGV[2], tonumber(ARGV[3]))}",
    "return struct.pack(unpack(ARGV))",
    "return struct.size(ARGV[1])",
    "return bit.tohex(bit.rol(ARGV[1], ARGV[2]), ARGV[3])",
    "return math.random(ARGV[1], ARGV[2])",
    "return {{err=ARGV[1]}, {ok=ARGV[2]}, {double=tonumber(ARGV[3])}, {big_number=ARGV[1]}}",
    "return {verbatim_string={format=ARGV[1], string=ARGV[2]}}",
    "error(ARGV[1])",
];

const LIBRARY: &str = "#!lua name=call
redis.register_function('call', function(keys, args) return redis.call(unpack(args)) end)";

/// Each request, with the number of the client that sends it.
pub struct Episode(pub Vec<(usize, Request)>);

impl Arbitrary<'_> for Episode {
    fn arbitrary(input: &mut Unstructured) -> Result<Self> {
        let mut steps = Vec::new();
        for _ in 0..MOST_STEPS {
            if !input.is_empty() {
                let client = usize::from(input.arbitrary::<u8>()? > 190);
                steps.extend(step(input)?.into_iter().map(|request| (client, request)));
            }
        }
        Ok(Self(steps))
    }
}

fn step(input: &mut Unstructured) -> Result<Vec<Request>> {
    let command = |input: &mut Unstructured| input.choose(&COMMANDS)?.request(input);
    let eval = |script: &str| vec!["EVAL".into(), script.into(), "0".into()];
    Ok(match input.arbitrary::<u8>()? {
        ..215 => vec![command(input)?],
        215..222 => vec![
            words("MULTI"),
            command(input)?,
            command(input)?,
            words("EXEC"),
        ],
        222..228 => vec![[eval(input.choose(RELAYS)?), command(input)?].concat()],
        228..234 => {
            let mut request = eval(input.choose(LIBRARY_CALLS)?);
            for _ in 0..3 {
                request.push(vocabulary::any(input)?);
            }
            vec![request]
        }
        234 => vec![
            [words("FUNCTION LOAD"), vec![LIBRARY.into()]].concat(),
            [words("FCALL call 0"), command(input)?].concat(),
        ],
        235..240 => {
            let (name, values) = input.choose(SETTINGS)?;
            let mut request = words(&format!("CONFIG SET {name}"));
            request.push(vocabulary::one_of(values, input)?);
            vec![request]
        }
        240..243 => vec![words("HELLO 3")],
        243..246 => vec![words("CACHE.CLOCK ADVANCE 2500")],
        246 => {
            let add = |id| words(&format!("XADD stream {id}-1 a {id}"));
            (4..*input.choose(&[10, 110, 310])?).map(add).collect()
        }
        247.. => {
            let (command, element) = input.choose(FILLS)?;
            let elements = (0..*input.choose(&[20, 127, 129, 520])?)
                .flat_map(|number: u32| words(&element.replace('#', &number.to_string())));
            vec![words(command).into_iter().chain(elements).collect()]
        }
    })
}

/// Shows each request as it would be typed into redis-cli.
impl fmt::Debug for Episode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (client, request) in &self.0 {
            write!(f, "client {client}:")?;
            for word in request {
                write!(f, " \"{}\"", word.escape_ascii())?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
