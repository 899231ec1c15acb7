use std::collections::BTreeSet;

use super::{miss, token_in, waiters, with_rule};
use crate::support::{Client, TestServer};

/// `k` holds `old`, and has just entered a stale window of 20 s.
fn with_stale_key(options: &str) -> (TestServer, Client) {
    let (server, mut client) = with_rule(&format!("k stale 20s {options}"));
    client.check(&[("SET k old EX 100", "OK"), ("SET other v EX 100", "OK")]);
    server.advance_millis(79_999);
    client.check(&[("GET k", "old")]);
    server.advance_millis(1);
    (server, client)
}

#[test]
fn rules_are_set_replaced_in_place_listed_and_deleted() {
    let (_server, mut client) = with_rule("a:* jitter 10% STALE 1m coalesce 500ms");
    client.check(&[
        (
            "CACHE.RULE LIST",
            "[a:* stale 60s coalesce 500ms jitter 10%]",
        ),
        ("CACHE.RULE SET 'b *' default-ttl 1h", "OK"),
        ("CACHE.RULE SET a:* stale 5s lease 1500ms", "OK"),
        (
            "CACHE.RULE LIST",
            "[a:* stale 5s lease 1500ms, \"b *\" default-ttl 3600s]",
        ),
    ]);
    let lines = "a:* stale 5s lease 1500ms\n\"b *\" default-ttl 3600s";
    client.check(&[
        ("CONFIG SET cache-rule ''", "OK"),
        ("CACHE.RULE LIST", "[]"),
        (&format!("CONFIG SET cache-rule '{lines}'"), "OK"),
        ("CONFIG GET cache-rule", &format!("[cache-rule, {lines}]")),
        ("CACHE.RULE DEL a:1", "0"),
        ("CACHE.RULE DEL a:*", "1"),
        ("CACHE.RULE LIST", "[\"b *\" default-ttl 3600s]"),
    ]);
}

#[test]
fn a_bad_rule_is_refused_with_its_cause() {
    let (_server, mut client) = with_rule("k stale 1s");
    for (options, cause) in [
        ("", "a rule needs a key pattern, then any of stale,"),
        ("stale", "option 'stale' needs a value"),
        ("stale 60", "option 'stale' must be a time with a unit"),
        ("stale -1s", "option 'stale' must be a time with a unit"),
        ("lease 0s", "option 'lease' must be between 1ms and 1h"),
        (
            "coalesce 2h",
            "option 'coalesce' must be between 1ms and 1h",
        ),
        ("jitter 101%", "option 'jitter' must be a whole 0% to 100%"),
        ("stale 1s stale 2s", "option 'stale' is given twice"),
        ("stail 1s", "option 'stail' is not one of stale,"),
    ] {
        let reply = client.call(&format!("CACHE.RULE SET k {options}"));
        let expected = format!("ERR invalid rule: {cause}");
        assert!(reply.starts_with(&expected), "{reply}");
    }
    client.check(&[("CACHE.RULE LIST", "[k stale 1s]")]);
    let replies = client.pipeline((0..256).map(|n| format!("CACHE.RULE SET {n} jitter 1%")));
    let too_many = "ERR invalid rule: there can be at most 256 rules";
    assert_eq!(replies[254..], ["OK", too_many]);
}

#[test]
fn the_first_match_wins() {
    let (_server, mut client) = with_rule("p:lock:* jitter 0%\np:* default-ttl 60s");
    client.check(&[
        ("MSET p:lock:1 v p:1 v q v", "OK"),
        ("TTL p:lock:1", "-1"),
        ("TTL p:1", "60"),
        ("TTL q", "-1"),
    ]);
}

#[test]
fn exactly_one_read_of_a_stale_key_is_answered_nil() {
    for (read, hidden) in [
        ("GET k", "nil"),
        ("GETEX k EX 500", "nil"),
        ("MGET other k k", "[v, nil, old]"),
    ] {
        let (server, mut client) = with_stale_key("");
        client.check(&[(read, hidden), ("GET k", "old"), ("TTL k", "20")]);
        server.client().check(&[
            ("MGET k", "[old]"),
            ("GETEX k", "old"),
            ("CACHE.GET k STALE 20000", "[stale, old, nil]"),
            ("SET k new EX 100", "OK"),
            ("GET k", "new"),
        ]);
    }
}

#[test]
fn another_reader_is_chosen_after_the_lease_time_and_nothing_outlives_its_ttl() {
    for (options, lease) in [("", 5000), ("lease 2s", 2000)] {
        let (server, mut client) = with_stale_key(options);
        client.check(&[("GET k", "nil")]);
        server.advance_millis(lease - 1);
        client.check(&[("GET k", "old")]);
        server.advance_millis(1);
        client.check(&[("GET k", "nil"), ("GET k", "old")]);
        server.advance_millis(20_001 - lease);
        client.check(&[("GET k", "nil"), ("GET k", "nil")]);
    }
}

#[test]
fn one_set_nx_succeeds_after_the_nil_on_any_connection() {
    for (refill, refused, done) in [
        ("SET k new NX EX 100", "nil", "OK"),
        ("SET k new NX GET", "old", "nil"),
        ("SETNX k new", "0", "1"),
    ] {
        let (server, mut client) = with_stale_key("");
        client.check(&[(refill, refused), ("GET k", "nil")]);
        server.advance_millis(6000);
        server
            .client()
            .check(&[(refill, done), ("SET k third NX", "nil"), ("GET k", "new")]);
    }
}

#[test]
fn deleting_the_rule_ends_its_effects_at_once() {
    let (_server, mut client) = with_stale_key("");
    client.check(&[
        ("GET k", "nil"),
        ("CACHE.RULE DEL k", "1"),
        ("SET k new NX", "nil"),
        ("GET k", "old"),
    ]);
}

#[test]
fn no_nil_is_made_up_in_a_transaction_or_script_under_watch_or_for_other_commands() {
    let (_server, mut client) = with_stale_key("");
    client.check(&[
        ("WATCH other", "OK"),
        ("GET k", "old"),
        ("MULTI", "OK"),
        ("GET k", "QUEUED"),
        ("MGET k", "QUEUED"),
        ("EXEC", "[old, [old]]"),
        ("EVAL 'return redis.call(\"GET\", KEYS[1])' 1 k", "old"),
        ("EXISTS k", "1"),
        ("GETRANGE k 0 -1", "old"),
        ("GETEX k EX 0", "ERR invalid expire time in 'getex' command"),
        ("GET k", "nil"),
    ]);
}

#[test]
fn coalesced_gets_wait_for_the_write() {
    let (server, mut client) = with_rule("* coalesce 10m");
    client.check(&[("GET k", "nil"), ("GET k", "nil")]);
    let waiting = waiters::<3>(&server, "GET k");
    server.client().check(&[
        ("GETEX k", "nil"),
        ("MULTI", "OK"),
        ("GET k", "QUEUED"),
        ("EXEC", "[nil]"),
    ]);
    client.call("SET k v");
    for mut waiter in waiting {
        assert_eq!(waiter.receive(), "v");
    }
}

#[test]
fn coalesced_waits_end_together_counted_from_the_first_miss() {
    let (server, mut client) = with_rule("k coalesce 10m");
    client.check(&[("GET k", "nil")]);
    server.advance_millis(300_000);
    let waiting = waiters::<2>(&server, "GET k");
    server.advance_millis(300_000);
    for mut waiter in waiting {
        assert_eq!(waiter.receive(), "nil");
    }

    server.advance_millis(10_000);
    client.check(&[("CACHE.RULE SET k coalesce 20ms", "OK"), ("GET k", "nil")]);
    server.client().check(&[("GET k", "nil")]);
}

#[test]
fn a_delete_makes_the_first_coalesced_get_the_loader() {
    let (server, mut client) = with_rule("k coalesce 10m");
    client.check(&[("GET k", "nil")]);
    let [mut first, mut second] = waiters(&server, "GET k");
    client.call("DEL k");
    assert_eq!(first.receive(), "nil");
    first.call("SADD k member");
    assert!(second.receive().starts_with("WRONGTYPE"));
}

#[test]
fn a_client_side_cache_hears_of_changes_to_a_value_that_it_waited_for() {
    let (server, mut client) = with_rule("k coalesce 10m");
    client.check(&[("GET k", "nil")]);
    let mut reader = server.resp3_client();
    reader.call("CLIENT TRACKING ON");
    reader.send("GET k");
    server.wait_for_blocked_clients(1);
    client.call("SET k first");
    assert_eq!(client.info("tracking_total_keys"), 1);
    client.call("SET k second");
    assert_eq!(client.info("tracking_total_keys"), 0);
}

#[test]
fn plain_and_leasing_clients_share_one_load() {
    let (server, mut client) = with_rule("k coalesce 10m lease 1s");
    let token = miss(&mut client, "k");
    let [mut plain] = waiters(&server, "GET k");
    client.call(&format!("CACHE.SET k v {token}"));
    assert_eq!(plain.receive(), "v");

    client.check(&[("DEL k", "1"), ("GET k", "nil")]);
    let [mut leasing] = waiters(&server, "CACHE.GET k WAIT 600000");
    client.call("DEL k");
    token_in(&leasing.receive(), "[miss, nil, ");
    server.advance_millis(1000);
    miss(&mut client, "k");
}

/// The TTLs that a write leaves, over many tries.
fn ttls_after(client: &mut Client, write: &str) -> BTreeSet<i64> {
    let tries = (0..30).map(|_| {
        client.call("DEL k");
        if write.contains("EXPIRE") || write.contains("GETEX") {
            client.call("SET k v");
        }
        let token = write.contains("TOKEN").then(|| miss(client, "k"));
        client.call(&write.replace("TOKEN", &token.unwrap_or_default()));
        client.call("PTTL k").parse().unwrap()
    });
    tries.collect()
}

#[test]
fn jitter_on_a_fill_spreads_ttls_upwards() {
    let server = TestServer::start();
    let mut client = server.client();
    let ttls = (0..50).map(|n| {
        let token = miss(&mut client, &n.to_string());
        client.call(&format!("CACHE.SET {n} v {token} PX 10000 JITTER 20"));
        client.call(&format!("PTTL {n}")).parse().unwrap()
    });
    let ttls: BTreeSet<u64> = ttls.collect();
    assert!(ttls.len() > 25 && ttls.iter().all(|it| (10_000..=12_000).contains(it)));
}

#[test]
fn jitter_grows_relative_ttls_only() {
    let (_server, mut client) = with_rule("k jitter 10% default-ttl 100s");
    for write in [
        "SET k v EX 100",
        "SET k v PX 100000",
        "SETEX k 100 v",
        "PSETEX k 100000 v",
        "GETEX k EX 100",
        "EXPIRE k 100",
        "PEXPIRE k 100000",
        "CACHE.SET k v TOKEN EX 100",
        "SET k v",
    ] {
        let ttls = ttls_after(&mut client, write);
        let are_in_range = ttls.iter().all(|it| (100_000..=110_000).contains(it));
        assert!(ttls.len() > 15 && are_in_range, "{write}: {ttls:?}");
    }
    for write in [
        "SET k v EXAT 9999999999",
        "EXPIREAT k 9999999999",
        "EXPIRE k -1",
        "CACHE.SET k v TOKEN EX 100 JITTER 0",
        "CACHE.SET k v TOKEN JITTER 0",
    ] {
        assert_eq!(ttls_after(&mut client, write).len(), 1, "{write}");
    }
}

#[test]
fn with_jitter_stale_windows_are_spread_and_open_before_the_ttl_that_was_asked_for() {
    for percent in [10, 50, 100] {
        let (server, mut client) = with_rule(&format!("* stale 5s lease 1h jitter {percent}%"));
        client.pipeline((0..200).map(|n| format!("SET {n} v EX 100")));
        let opened_by_second = (0..95).map(|_| {
            server.advance_millis(1000);
            let replies = client.pipeline((0..200).map(|n| format!("GET {n}")));
            replies.iter().filter(|reply| *reply == "nil").count()
        });
        let opened = Vec::from_iter(opened_by_second);
        assert_eq!(opened.iter().sum::<usize>(), 200, "{percent}%");
        assert!(opened.iter().all(|count| *count < 60), "{opened:?}");
        assert_eq!(opened[..15], [0; 15]);
    }
}

#[test]
fn every_string_written_without_a_ttl_gets_the_default() {
    let (server, mut client) = with_rule("k default-ttl 100s");
    for (write, ttl) in [
        ("SET k v", 100_000),
        ("SET k v KEEPTTL", 100_000),
        ("SETNX k v", 100_000),
        ("MSET a v k v", 100_000),
        ("GETSET k v", 100_000),
        ("INCR k", 100_000),
        ("APPEND k v", 100_000),
        ("CACHE.SET k v TOKEN", 100_000),
        ("SET k v EX 5", 5000),
        ("HSET k f v", -1),
    ] {
        assert_eq!(ttls_after(&mut client, write), [ttl].into(), "{write}");
    }
    client.call("SET k 1");
    server.advance_millis(1000);
    client.check(&[
        ("INCR k", "2"),
        ("TTL k", "99"),
        ("PERSIST k", "1"),
        ("TTL k", "-1"),
    ]);
}
