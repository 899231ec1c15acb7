//! Strings.

use redis::Commands;

use crate::support::TestServer;

#[test]
fn set_obeys_its_conditions() {
    TestServer::start().client().check(&[
        ("SET k a XX", "nil"),
        ("SET k a NX EX 10", "OK"),
        ("SET k b NX GET", "a"),
        ("SET k b IFEQ x", "nil"),
        ("SET k b IFEQ a KEEPTTL", "OK"),
        ("TTL k", "10"),
        ("SET k c XX GET", "b"),
        ("TTL k", "-1"),
        ("SET k v NX XX", "ERR syntax error"),
        ("SET k v EX 0", "ERR invalid expire time in 'set' command"),
        ("SET k v PXAT 1", "OK"),
        ("EXISTS k", "0"),
    ]);
}

#[test]
fn a_lock_is_released_only_by_its_holder() {
    TestServer::start().client().check(&[
        ("MSET a mine b mine", "OK"),
        ("DELEX a IFEQ theirs", "0"),
        ("DELEX a IFEQ mine", "1"),
        ("DELIFEQ b theirs", "0"),
        ("DELIFEQ b mine", "1"),
        ("MGET a b", "[nil, nil]"),
    ]);
}

#[test]
fn counters_keep_their_ttl_and_refuse_to_overflow() {
    TestServer::start().client().check(&[
        ("SETEX n 10 9223372036854775806", "OK"),
        ("INCR n", "9223372036854775807"),
        ("INCR n", "ERR increment or decrement would overflow"),
        ("TTL n", "10"),
        ("INCRBYFLOAT f 0.1", "0.1"),
        ("INCRBYFLOAT f 0.2", "0.3"),
        ("DECR f", "ERR value is not an integer or out of range"),
    ]);
}

#[test]
fn ranges_pad_and_clamp() {
    TestServer::start().client().check(&[
        ("SETRANGE k 2 ab", "4"),
        ("APPEND k cd", "6"),
        ("GETRANGE k 1 -2", "\0abc"),
        ("GETRANGE k 9 20", ""),
        (
            "SETRANGE k 9000000000000 x",
            "ERR string exceeds maximum allowed size (proto-max-bulk-len)",
        ),
        ("STRLEN k", "6"),
    ]);
}

#[test]
fn keys_and_values_are_any_bytes_of_any_length() {
    let server = TestServer::start();
    let mut client = server.client();
    for (key_len, value_len) in [
        (0, 0),
        (255, 65_534),
        (256, 1),
        (1, 65_535),
        (70_000, 3 << 20),
    ] {
        let bytes = |len| (0..len).map(|at: usize| at as u8).collect::<Vec<u8>>();
        let () = client.set(bytes(key_len), bytes(value_len)).unwrap();
        assert!(client.get::<_, Vec<u8>>(bytes(key_len)).unwrap() == bytes(value_len));
    }
}

#[test]
fn a_digest_stands_for_the_value_in_a_condition() {
    TestServer::start().client().check(&[
        ("SET k hello", "OK"),
        ("DIGEST k", "9555e8555c62dcfd"),
        ("SET k new IFDNE 9555e8555c62dcfd", "nil"),
        (
            "DELEX k IFDEQ 95",
            "ERR must be exactly 16 hexadecimal characters",
        ),
        ("DELEX k IFDEQ 9555E8555C62DCFD", "1"),
    ]);
}

#[test]
fn msetex_writes_all_or_nothing() {
    TestServer::start().client().check(&[
        ("MSETEX 2 a 1 b 2 NX EX 10", "1"),
        ("MSETEX 2 b 3 c 4 XX", "0"),
        ("MSETEX 1 b 5 KEEPTTL", "1"),
        ("MGET a b c", "[1, 5, nil]"),
        ("TTL b", "10"),
    ]);
}

#[test]
fn increx_limits_a_rate() {
    let server = TestServer::start();
    let (mut client, hit) = (server.client(), "INCREX n BYINT 2 UBOUND 5 EX 10 ENX");
    client.check(&[(hit, "[2, 2]")]);
    server.advance_millis(4000);
    client.check(&[
        (hit, "[4, 2]"),
        (hit, "[4, 0]"),
        ("TTL n", "6"),
        (
            "INCREX n BYFLOAT 2 UBOUND 4.1 SATURATE PERSIST",
            "[4.1, 0.1]",
        ),
        ("TTL n", "-1"),
    ]);
}

#[test]
fn overwriting_a_string_leaves_it_as_large_as_a_new_one() {
    let server = TestServer::start();
    let mut client = server.client();
    for len in [1024, 1010, 1024, 70_000, 69_000, 600, 3] {
        let value = (len % 9).to_string().repeat(len);
        client.pipeline(["DEL new".into(), format!("MSET old {value} new {value}")]);
        assert_eq!(client.call("GET old"), value);
        assert_eq!(
            client.call("MEMORY USAGE old"),
            client.call("MEMORY USAGE new")
        );
    }
}
