//! Keys of any type, and whole databases.

use std::collections::BTreeSet;

use redis::Commands;

use crate::support::TestServer;

#[test]
fn a_ttl_follows_its_key_through_rename_copy_and_move() {
    TestServer::start().client().check(&[
        ("SET a v EX 100", "OK"),
        ("RENAME a b", "OK"),
        ("RENAME a b", "ERR no such key"),
        ("COPY b c", "1"),
        ("RENAMENX b c", "0"),
        ("MOVE c 3", "1"),
        ("EXISTS a b c", "1"),
        ("SELECT 3", "OK"),
        ("TTL c", "100"),
        ("GET c", "v"),
    ]);
}

#[test]
fn databases_are_flushed_and_swapped_apart() {
    TestServer::start().client().check(&[
        ("MSET a 1 b 2", "OK"),
        ("SWAPDB 0 9", "OK"),
        ("RANDOMKEY", "nil"),
        ("SET c 3", "OK"),
        ("RANDOMKEY", "c"),
        ("FLUSHDB", "OK"),
        ("SELECT 9", "OK"),
        ("DBSIZE", "2"),
        ("FLUSHALL ASYNC", "OK"),
        ("KEYS *", "[]"),
    ]);
}

#[test]
fn a_small_database_is_scanned_in_one_call() {
    let server = TestServer::start();
    let mut client = server.client();
    client.pipeline((0..10).map(|number| format!("SET k{number} v")));
    assert_eq!(client.call("SCAN 0 MATCH k7"), "[0, [k7]]");
    assert_eq!(client.call("SCAN 0 TYPE list"), "[0, []]");
}

#[test]
fn a_scan_sees_every_lasting_key_while_others_are_added() {
    let server = TestServer::start();
    let mut client = server.client();
    client.pipeline((0..2000).map(|number| format!("SET old{number} v")));
    let (mut seen, mut cursor) = (BTreeSet::new(), 0i64);
    for step in 0.. {
        let mut scan = redis::cmd("SCAN");
        let (next, keys): (i64, Vec<String>) = scan
            .arg(cursor)
            .arg("COUNT")
            .arg(100)
            .query(&mut *client)
            .unwrap();
        assert!(keys.len() <= 101);
        seen.extend(keys.into_iter().filter(|key| key.starts_with("old")));
        client.pipeline((0..50).map(|number| format!("SET new{step}:{number} v")));
        cursor = next;
        if cursor == 0 {
            break;
        }
    }
    assert_eq!(seen.len(), 2000);
    assert_eq!(client.keys::<_, Vec<String>>("old1??").unwrap().len(), 100);
}

#[test]
fn idle_time_and_frequency_follow_the_policy() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("SET k v");
    server.advance_millis(10_500);
    client.check(&[
        ("OBJECT IDLETIME k", "10"),
        ("TOUCH k", "1"),
        ("OBJECT IDLETIME k", "0"),
    ]);
    assert!(
        client
            .call("OBJECT FREQ k")
            .starts_with("ERR An LFU maxmemory policy is not")
    );

    let server = TestServer::with(&[("maxmemory-policy", "allkeys-lfu"), ("lfu-log-factor", "0")]);
    let mut client = server.client();
    client.check(&[
        ("SET k v", "OK"),
        ("TOUCH k k k", "3"),
        ("OBJECT FREQ k", "8"),
    ]);
    server.advance_millis(120_000);
    assert_eq!(client.call("OBJECT FREQ k"), "6");
}

#[test]
fn walks_over_the_shards_see_no_half_of_a_command() {
    let server = TestServer::with(&[("threads", "4")]);
    let (mut mover, mut reader) = (server.client(), server.client());
    mover.call("SET k0 v");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for step in 0..2000 {
                mover.check(&[(&format!("RENAME k{step} k{}", step + 1), "OK")]);
            }
        });
        for _ in 0..300 {
            assert_eq!(reader.call("DBSIZE"), "1");
            assert!(reader.call("RANDOMKEY").starts_with('k'));
            assert_eq!(reader.call("SCAN 0").matches('k').count(), 1);
        }
    });
    reader.check(&[
        ("MULTI", "OK"),
        ("SET z v", "QUEUED"),
        ("DBSIZE", "QUEUED"),
        ("EXEC", "[OK, 2]"),
    ]);
}

#[test]
fn a_cursor_fits_a_signed_32_bit_number() {
    let server = TestServer::start();
    let mut client = server.client();
    client.pipeline((0..500).map(|it| format!("SET key{it} v")));
    let (mut cursor, mut seen) = (0, 0);
    loop {
        let reply = client.call(&format!("SCAN {cursor} COUNT 1"));
        cursor = reply[1..]
            .split(',')
            .next()
            .unwrap()
            .parse::<i32>()
            .unwrap();
        seen += reply.matches("key").count();
        if cursor == 0 {
            break;
        }
    }
    assert_eq!(seen, 500);
}

#[test]
fn randomkey_reaches_every_key_of_a_small_or_a_larger_database() {
    let server = TestServer::start();
    let mut client = server.client();
    for len in [3, 200] {
        client.pipeline((0..len).map(|it| format!("SET key{it} v")));
        let drawn = client.pipeline((0..len * 50).map(|_| "RANDOMKEY".into()));
        assert_eq!(std::collections::HashSet::<_>::from_iter(drawn).len(), len);
    }
}
