//! A deletion during a load, in an app that fills with plain SET.

use super::{miss, token_in, waiters, with_rule};

#[test]
fn a_read_that_began_after_a_deletion_does_not_wait_for_an_older_load() {
    for deletion in ["DEL k", "UNLINK k", "GETDEL k", "SWAPDB 0 1"] {
        let (server, mut slow) = with_rule("k coalesce 10m");
        slow.check(&[("GET k", "nil")]);
        server.client().call(deletion);
        for _ in 0..3 {
            server.client().check(&[("GET k", "nil")]);
        }
        slow.check(&[("SET k old", "OK"), ("PTTL k", "1000")]);
    }
}

#[test]
fn after_a_flush_no_read_waits_for_an_older_load_and_no_ttl_is_cut() {
    for before in [&["GET k"][..], &["GET k", "DEL k"]] {
        for flush in ["FLUSHDB", "FLUSHALL"] {
            let (server, mut client) = with_rule("k coalesce 10m");
            before.iter().for_each(|request| _ = client.call(request));
            server.client().call(flush);
            for _ in 0..2 {
                server.client().check(&[("GET k", "nil")]);
            }
            client.check(&[("SET k v EX 600", "OK"), ("TTL k", "600")]);
            // One of the two nils is still outstanding.
            client.check(&[("DEL k", "1"), ("SET k old", "OK"), ("TTL k", "1")]);
        }
    }
}

#[test]
fn a_flush_ends_the_backing_off() {
    let (server, mut client) = with_rule("k coalesce 10m");
    client.check(&[("GET k", "nil")]);
    server.advance_millis(600_000);
    client.check(&[("FLUSHDB", "OK"), ("GET k", "nil")]);
    let [mut waiter] = waiters(&server, "GET k");
    client.call("SET k v");
    assert_eq!(waiter.receive(), "v");
}

#[test]
fn whichever_fill_lands_last_lives_for_a_second() {
    for rule in ["k stale 10s", "k coalesce 1s"] {
        for fill in [
            "SET k v",
            "SET k v EX 600",
            "MSET k v",
            "EXPIRE k 600",
            "PERSIST k",
        ] {
            let (server, mut client) = with_rule(rule);
            client.check(&[("GET k", "nil"), ("DEL k", "0"), ("GET k", "nil")]);
            server.advance_millis(4999);
            client.check(&[("SET k first EX 600", "OK"), ("PTTL k", "1000")]);
            client.call(fill);
            client.check(&[("PTTL k", "1000")]);
            server.advance_millis(1001);
            client.check(&[("GET k", "nil"), ("SET k v EX 600", "OK"), ("TTL k", "600")]);
        }
    }
}

#[test]
fn every_kind_of_nil_counts_until_it_is_filled() {
    for reads in [
        &["MGET k"][..],
        &["GETEX k"],
        &["MULTI", "GET k", "EXEC"],
        &["GET k", "GET k", "SET k v"],
    ] {
        let (_server, mut client) = with_rule("k stale 10s");
        reads.iter().for_each(|read| _ = client.call(read));
        client.call("DEL k");
        client.check(&[("SET k old", "OK"), ("TTL k", "1")]);
    }
    let (server, mut client) = with_rule("k stale 10s");
    client.call("SET k v EX 100");
    server.advance_millis(95_000);
    client.check(&[
        ("GET k", "nil"),
        ("DEL k", "1"),
        ("SET k old", "OK"),
        ("TTL k", "1"),
    ]);
}

#[test]
fn a_deletion_with_no_load_under_way_changes_no_ttl() {
    let (server, mut client) = with_rule("k coalesce 10m");
    client.check(&[("GET k", "nil"), ("GET k", "nil")]);
    let _waiting = waiters::<2>(&server, "GET k");
    client.check(&[
        ("SET k v NX", "OK"),
        ("SET k v NX", "nil"),
        ("DEL k", "1"),
        ("GET k", "nil"),
        ("SET k v EX 600", "OK"),
        ("TTL k", "600"),
    ]);
}

#[test]
fn one_reader_reloads_a_fenced_value_before_it_expires() {
    let (server, mut client) = with_rule("k coalesce 1s grace 60s");
    client.check(&[("GET k", "nil"), ("DEL k", "0"), ("SET k old", "OK")]);
    server.advance_millis(600);
    client.check(&[("GET k", "nil"), ("GET k", "old")]);
    server.advance_millis(401);
    client.check(&[("GET k", "nil"), ("GET k", "nil")]);
}

#[test]
fn a_fill_with_a_token_passes_the_fence_and_its_waiters_get_no_other() {
    let (server, mut client) = with_rule("k stale 10s");
    client.check(&[("GET k", "nil"), ("DEL k", "0")]);
    miss(&mut client, "k");
    let [mut first, mut second] = waiters(&server, "CACHE.GET k WAIT 600000");
    client.call("SET k old");
    let token = token_in(&first.receive(), "[miss, nil, ");
    first.call(&format!("CACHE.SET k new {token} EX 600"));
    assert_eq!(second.receive(), "[hit, new, nil]");
    client.check(&[("TTL k", "600")]);
}
