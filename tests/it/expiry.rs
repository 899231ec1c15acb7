//! TTLs.

use crate::support::{TestServer, eventually};

#[test]
fn an_expired_key_is_never_visible() {
    let server = TestServer::start();
    let mut client = server.client();
    for (look, nothing) in [
        ("GET k", "nil"),
        ("EXISTS k", "0"),
        ("KEYS *", "[]"),
        ("SCAN 0", "[0, []]"),
        ("RANDOMKEY", "nil"),
        ("TTL k", "-2"),
        ("DEL k", "0"),
        ("RENAME k other", "ERR no such key"),
        ("INCR k", "1"),
    ] {
        client.call("SET k 7 PX 100");
        server.advance_millis(100);
        assert_eq!(client.call("PTTL k"), "0");
        server.advance_millis(1);
        assert_eq!(client.call(look), nothing, "{look}");
    }
    assert_eq!(client.call("TTL k"), "-1");
}

#[test]
fn expire_obeys_its_conditions() {
    TestServer::start().client().check(&[
        ("SET k v", "OK"),
        ("EXPIRE k 50 GT", "0"),
        ("EXPIRE k 50 NX", "1"),
        ("EXPIRE k 60 LT", "0"),
        ("EXPIRE k 60 XX GT", "1"),
        ("GETEX k PX 1500", "v"),
        ("TTL k", "2"),
        ("PERSIST k", "1"),
        (
            "EXPIRE k 9223372036854775807",
            "ERR invalid expire time in 'expire' command",
        ),
        ("PEXPIREAT k 9223372036854775807", "1"),
        ("PEXPIRETIME k", "9223372036854775807"),
        ("EXPIRE k 0", "1"),
        ("EXISTS k", "0"),
    ]);
}

#[test]
fn unread_keys_are_all_reclaimed_among_lasting_ones() {
    let server = TestServer::start();
    let mut client = server.client();
    client.pipeline((0..20_000).map(|number| format!("SET lasting{number} v EX 3600")));
    client.pipeline((0..200).map(|number| format!("SET brief{number} v PX {}", 1 + number)));
    server.advance_millis(101);
    eventually(|| client.call("DBSIZE") == "20100");
    server.advance_millis(100);
    eventually(|| client.call("DBSIZE") == "20000");
    assert_eq!(client.info("expired_keys"), 200);
}

#[test]
fn expiry_gives_all_the_memory_back() {
    let server = TestServer::start();
    let mut client = server.client();
    let at_start = client.info("used_memory");
    client.pipeline((0..10_000).map(|number| format!("SET k{number} v EX 1")));
    assert!(client.info("used_memory") > at_start + 10_000 * 32);
    server.advance_millis(1001);
    eventually(|| client.info("used_memory") == at_start);
}
