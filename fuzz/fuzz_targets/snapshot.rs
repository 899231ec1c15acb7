//! The RDB reader, past its checksum: an input is a file or a DUMP payload without one. Whatever
//! is accepted must be fit to read, change and save.

#![no_main]

use cachesrv::offline::with_checksum;
use cachesrv_fuzz::client::{Client, start_server};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut client = Client::connect(&start_server());
    let at_start = client.used_memory();
    if input.starts_with(b"REDIS") || input.starts_with(b"VALKEY") {
        _ = client.0.load_snapshot(input);
    } else {
        client.call(&[&b"RESTORE"[..], b"key", b"0", &with_checksum(input.into())]);
    }
    client.must("CONFIG SET proto-max-bulk-len 512mb");
    client.for_each_key(|client, key| {
        for line in uses(client.call(&[&b"TYPE"[..], key]).text()).split(", ") {
            let word = |word: &'static str| if word == "@" { key } else { word.as_bytes() };
            client.call(&line.split(' ').map(word).collect::<Vec<_>>());
        }
        client.check_restores(key);
    });
    client.check_flush_returns_to(at_start);
});

/// Commands for a type, with `@` for the key.
fn uses(kind: &str) -> &'static str {
    match kind {
        "list" => "LRANGE @ 0 -1, LINSERT @ AFTER a b, LREM @ -1 a, RPOP @",
        "set" => "SMEMBERS @, SADD @ 5, SADD @ a, SREM @ 1",
        "hash" => "HGETALL @, HPTTL @ FIELDS 1 a, HTTL @ FIELDS 1 b, HINCRBY @ a 1, HDEL @ b",
        "zset" => "ZRANGE @ 0 -1 WITHSCORES, ZINCRBY @ 1 a, GEOPOS @ a, ZRANK @ a, ZPOPMIN @",
        "stream" => {
            "XINFO STREAM @ FULL, XINFO GROUPS @, XINFO CONSUMERS @ g, XREVRANGE @ + -, \
             XPENDING @ g, XPENDING @ g - + 9, XREADGROUP GROUP g c STREAMS @ 0, \
             XREADGROUP GROUP g c STREAMS @ >, XAUTOCLAIM @ g d 0 0, XADD @ * a 1, XDEL @ 2-1, \
             XINFO GROUPS @, XGROUP DELCONSUMER @ g d, XTRIM @ MAXLEN 1"
        }
        _ => "PTTL @, OBJECT IDLETIME @, PFCOUNT @, PFADD @ a, PFMERGE @ @, INCR @, APPEND @ a",
    }
}
