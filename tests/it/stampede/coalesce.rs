//! Rounds of `coalesce`: who waits, when nobody does, and what is counted.

use super::{waiters, with_rule};

#[test]
fn a_lease_on_one_key_does_not_exempt_its_connection_on_another() {
    let (server, mut loader) = with_rule("* coalesce 10m");
    let mut reader = server.client();
    loader.check(&[("GET k", "nil")]);
    reader.check(&[("GET mine", "nil")]);
    reader.send("GET k");
    server.wait_for_blocked_clients(1);
    loader.call("SET k v");
    assert_eq!(reader.receive(), "v");
}

#[test]
fn two_loaders_do_not_wait_for_each_other() {
    let (server, mut first) = with_rule("* coalesce 10m");
    let mut second = server.client();
    first.check(&[("GET a", "nil")]);
    second.check(&[("GET b", "nil")]);
    first.send("GET b");
    server.wait_for_blocked_clients(1);
    second.check(&[("GET a", "nil"), ("SET b v", "OK")]);
    assert_eq!(first.receive(), "v");
}

#[test]
fn after_an_empty_round_nobody_waits_until_the_key_is_written_or_left_alone() {
    for is_written in [false, true] {
        let (server, mut client) = with_rule("k coalesce 10m");
        client.check(&[("GET k", "nil")]);
        let [mut waiter] = waiters(&server, "GET k");
        server.advance_millis(600_000);
        assert_eq!(waiter.receive(), "nil");
        for _ in 0..3 {
            server.advance_millis(9999);
            client.check(&[("GET k", "nil")]);
            waiter.check(&[("MGET k", "[nil]")]);
        }
        if is_written {
            client.call("SET k v PX 1");
        }
        server.advance_millis(if is_written { 2 } else { 10_000 });
        client.check(&[("GET k", "nil")]);
        let [mut waiter] = waiters(&server, "GET k");
        client.call("SET k v");
        assert_eq!(waiter.receive(), "v");
    }
}

#[test]
fn mget_waits_for_its_missing_keys_and_reads_the_others_at_once() {
    let (server, mut client) = with_rule("p:* coalesce 10m");
    client.check(&[
        ("SET other before", "OK"),
        ("MGET p:1 p:2 p:1 p:3", "[nil, nil, nil, nil]"),
    ]);
    let [mut waiter] = waiters(&server, "MGET p:2 other p:1 p:own p:3 p:2");
    client.call("MSET p:1 one other after");
    client.call("SADD p:3 member");
    client.call("SET p:2 two");
    assert_eq!(waiter.receive(), "[two, before, one, nil, nil, two]");
}

#[test]
fn each_rule_counts_what_it_did_until_it_is_changed() {
    let (server, mut client) = with_rule("unused stale 1s\np:* coalesce 60s");
    let stats = |rule, [matches, saved, empty, slow, backed_off]: [u8; 5]| {
        format!(
            "[rule, {rule}, matches, {matches}, loads-saved, {saved}, empty-rounds, {empty}, \
             slow-loads, {slow}, backed-off, {backed_off}]"
        )
    };
    client.check(&[("MGET p:fast p:slow p:none", "[nil, nil, nil]")]);
    let _waiting = waiters::<2>(&server, "GET p:fast");
    client.call("SET p:fast v");
    server.advance_millis(60_000);
    client.check(&[("SET p:slow v", "OK"), ("GET p:none", "nil")]);
    let (unused, used) = (
        stats("unused stale 1s", [0; 5]),
        stats("p:* coalesce 60s", [6, 2, 2, 1, 1]),
    );
    let changed = stats("p:* coalesce 1s", [0; 5]);
    client.check(&[
        ("CACHE.RULE STATS", &format!("[{unused}, {used}]")),
        ("CACHE.RULE DEL unused", "1"),
        ("CACHE.RULE STATS", &format!("[{used}]")),
        ("CACHE.RULE SET p:* coalesce 1s", "OK"),
        ("CACHE.RULE STATS", &format!("[{changed}]")),
        ("GET p:fast", "v"),
        ("CONFIG RESETSTAT", "OK"),
        ("CACHE.RULE STATS", &format!("[{changed}]")),
    ]);
}

#[test]
fn what_is_remembered_of_misses_is_bounded_and_given_back() {
    let (server, mut client) = with_rule("* stale 1s");
    client.call("CONFIG SET maxmemory 2mb");
    let before = client.info("used_memory");
    client.pipeline((0..10_000).map(|n| format!("GET {n}")));
    assert!((100_000..300_000).contains(&(client.info("used_memory") - before)));
    server.advance_millis(5000);
    assert_eq!(client.info("used_memory"), before);
}
