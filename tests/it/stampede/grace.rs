//! `grace`: the old value, for a while after its key has gone.

use super::with_rule;

#[test]
fn one_read_of_a_deleted_or_expired_key_gets_nil_and_the_others_the_old_value() {
    for is_deleted in [true, false] {
        let (server, mut client) = with_rule("k grace 60s");
        client.call("SET k old PX 100");
        match is_deleted {
            true => client.check(&[("DEL k", "1")]),
            false => server.advance_millis(101),
        }
        client.check(&[("GET k", "nil"), ("GET k", "old")]);
        server.client().check(&[
            ("MGET k other", "[old, nil]"),
            ("GETEX k EX 5", "old"),
            ("SET k new NX", "OK"),
            ("GET k", "new"),
        ]);
        assert_eq!(client.info("grace_memory"), 0);
    }
}

#[test]
fn another_loader_is_chosen_after_the_lease_time_or_a_deletion_until_the_grace_ends() {
    let (server, mut client) = with_rule("k grace 8s");
    client.check(&[("SET k old", "OK"), ("DEL k", "1"), ("GET k", "nil")]);
    server.advance_millis(5000);
    client.check(&[("GET k", "nil"), ("GET k", "old"), ("DEL k", "0")]);
    server.advance_millis(2999);
    client.check(&[("GET k", "nil"), ("GET k", "old")]);
    server.advance_millis(1);
    client.check(&[("GET k", "nil")]);
    assert_eq!(client.info("grace_memory"), 0);
}

#[test]
fn only_plain_reads_see_the_old_value() {
    let (_server, mut client) = with_rule("k grace 60s");
    client.check(&[
        ("SET k old", "OK"),
        ("DEL k", "1"),
        ("GET k", "nil"),
        ("EXISTS k", "0"),
        ("TTL k", "-2"),
        ("STRLEN k", "0"),
        ("KEYS *", "[]"),
        ("DBSIZE", "0"),
        ("DUMP k", "nil"),
        ("CACHE.GET k", "[busy, nil, nil]"),
        ("EVAL 'return redis.call(\"GET\", KEYS[1])' 1 k", "nil"),
        ("WATCH k", "OK"),
        ("GET k", "nil"),
        ("UNWATCH", "OK"),
        ("SELECT 1", "OK"),
        ("MGET k k", "[nil, nil]"),
        ("SELECT 0", "OK"),
        ("GET k", "old"),
        ("APPEND k x", "1"),
    ]);
}

#[test]
fn a_flush_or_swap_leaves_no_old_value() {
    for flush in ["FLUSHDB", "FLUSHALL", "SWAPDB 0 1"] {
        let (_server, mut client) = with_rule("* grace 60s");
        client.check(&[("MSET a 1 b 2", "OK"), ("DEL a", "1"), (flush, "OK")]);
        client.check(&[("MGET a a b b", "[nil, nil, nil, nil]")]);
        assert_eq!(client.info("grace_memory"), 0);
    }
}

#[test]
fn old_values_count_as_memory_and_go_before_any_key() {
    for policy in ["allkeys-lru", "noeviction"] {
        let (_server, mut client) = with_rule("old:* grace 1h");
        client.call(&format!(
            "CONFIG SET maxmemory 2mb maxmemory-policy {policy}"
        ));
        let value = "x".repeat(10_000);
        client.pipeline((0..150).map(|n| format!("SET old:{n} {value}")));
        client.pipeline((0..150).map(|n| format!("DEL old:{n}")));
        assert!(client.info("used_memory") > 1_500_000);
        client.pipeline((0..150).map(|n| format!("SET new:{n} {value}")));
        client.check(&[("DBSIZE", "150")]);
        assert!(client.info("grace_memory") < 600_000);
    }
}
