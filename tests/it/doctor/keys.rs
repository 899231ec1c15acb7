//! Locks, TTLs, memory and large keys.

use super::*;
use crate::support::eventually;

#[test]
fn a_lock_without_a_ttl_is_found_even_after_its_release() {
    let server = TestServer::start();
    let client = &mut server.client();
    let summary = "The lock lock:order:7 was taken with no TTL";
    let cure = "SET lock:order:7 <token> NX PX 30000";
    for take in ["SETNX lock:order:7 me", "SET lock:order:7 me NX"] {
        client.call(take);
        assert_finds(client, ["serious", summary, cure]);
        client.call("DEL lock:order:7");
        assert_finds(client, ["warning", summary, cure]);
    }
    client.call("CONFIG RESETSTAT");
    repeat(client, 3, "SETNX nightly-job me");
    let evidence = findings(client)[0]["evidence"].to_string();
    assert!(
        evidence.contains("still held, and has been refused 2 times"),
        "{evidence}"
    );
}

#[test]
fn other_uses_of_nx_are_no_locks_without_a_ttl() {
    let server = TestServer::with(&[("cache-rule", "ruled:* default-ttl 60s")]);
    let client = &mut server.client();
    for line in [
        "SET payment:1 done NX EX 86400",
        "SET payment:1 done NX",
        "SETNX ruled:lock me",
        "SETNX visits 0",
        "INCR visits",
        &format!("SETNX page {}", "x".repeat(500)),
    ] {
        client.call(line);
    }
    assert_healthy(client);
    client.check(&[
        ("SETNX lock:1 me", "1"),
        ("EXPIRE lock:1 5", "1"),
        ("DEL lock:1", "1"),
    ]);
    // The doctor may come between the two commands.
    client.check(&[("SETNX lock:2 me", "1")]);
    assert_healthy(client);
}

#[test]
fn keys_that_expire_together_are_found_and_jitter_cures_them() {
    for (ttl, when) in [
        (30, "30 s"),
        (60, "60 s"),
        (600, "10 min"),
        (86_400, "24 h"),
    ] {
        let server = TestServer::start();
        let (client, fill) = (&mut server.client(), format!("SET shop:item:# v EX {ttl}"));
        client.call("SELECT 3");
        repeat(client, 2000, &fill);
        assert_healthy(client);
        read_often(client, "shop:item:#");
        let summary = format!("2,000 shop:item:* keys will expire together, in {when}");
        assert_finds(
            client,
            ["warning", &summary, "cache-rule shop:item:* jitter 10%"],
        );
        client.call("CACHE.RULE SET shop:item:* jitter 10%");
        repeat(client, 2000, &fill);
        assert_healthy(client);
    }
}

#[test]
fn a_prefix_without_ttls_is_reported_only_while_it_grows() {
    let server = TestServer::start();
    let client = &mut server.client();
    repeat(client, 3000, "SET session:# v");
    let summary = "3,000 session:* keys have no TTL, and their number is growing";
    let cure = "cache-rule session:* default-ttl 86400s";
    assert_finds(client, ["warning", summary, cure]);
    server.advance_millis(600_000);
    repeat(client, 3000, "SET session:# rewritten");
    repeat(client, 400, "SET session:1:# brief EX 60");
    assert_healthy(client);
    repeat(client, 3000, "HSET cart:# item 1");
    let summary = "3,000 cart:* keys have no TTL, and their number is growing";
    assert_finds(client, ["warning", summary, "EXPIRE <key> 86400 NX"]);
}

#[test]
fn a_hot_key_with_a_short_ttl_is_found_among_other_hot_keys() {
    let server = TestServer::start();
    let client = &mut server.client();
    for (key, rest) in [
        ("feed:top", "news EX 2"),
        ("menu", "html EX 600"),
        ("rate:1", "7 EX 1"),
    ] {
        client.call(&format!("SET {key} {rest}"));
        repeat(client, 2000, &format!("GET {key}"));
    }
    let summary = "feed:top is hot, but lives for only about 2 s";
    assert_finds(
        client,
        [
            "warning",
            summary,
            "cache-rule feed:top stale 1s coalesce 500ms",
        ],
    );
    server.advance_millis(60_000);
    assert_healthy(client);

    // No rule protects a hash.
    client.call("CACHE.RULE SET feed:* stale 1s");
    client.pipeline(["HSET feed:new a 1", "EXPIRE feed:new 2"].map(String::from));
    repeat(client, 4000, "HGET feed:new a");
    assert_eq!(cures(client), ["EXPIRE feed:new 60"]);
}

#[test]
fn a_limit_that_will_refuse_writes_is_found() {
    let server = TestServer::start();
    let client = &mut server.client();
    repeat(client, 500, &format!("SET page:# {}", "x".repeat(2000)));
    let used = client.info("used_memory");
    let cure = "maxmemory-policy allkeys-adaptive";
    client.call(&format!("CONFIG SET maxmemory {}", 2 * used));
    assert_healthy(client);
    client.call("CONFIG SET maxmemory-policy volatile-lru");
    assert_finds(
        client,
        ["warning", "volatile-lru has nothing to evict", cure],
    );
    client.call(&format!("CONFIG SET maxmemory {}", used * 100 / 95));
    assert_finds(
        client,
        ["serious", "volatile-lru has nothing to evict", cure],
    );
    client.call("CONFIG SET maxmemory-policy noeviction");
    assert_finds(
        client,
        [
            "serious",
            "Memory is 95% full, and noeviction frees none",
            cure,
        ],
    );
    client.call(&format!("CONFIG SET {cure}"));
    assert_healthy(client);
}

#[test]
fn a_very_large_key_is_found() {
    let server = TestServer::start();
    let client = &mut server.client();
    client.call("SELECT 2");
    client.call("SETRANGE report 3145727 x");
    let summary = "report (database 2) is a string of 3 MB";
    assert_finds(
        client,
        ["warning", summary, "HSET <new key> <part> <value>"],
    );
    client.call("DEL report");
    repeat(client, 100, &format!("RPUSH log {}", "x ".repeat(1000)));
    let cure = "LTRIM log -10000 -1 after RPUSH, LTRIM log 0 9999 after LPUSH";
    assert_eq!(cures(client), [cure]);
    client.call("DEL log");
    repeat(client, 100, &format!("RPUSH log {}", "x".repeat(100_000)));
    let cure = cures(client)[0].clone();
    client.call(cure.as_str().unwrap().split(" after").next().unwrap());
    assert_healthy(client);
}

#[test]
fn a_large_string_that_is_compressed_counts_as_the_memory_that_it_takes() {
    let server = TestServer::with(&[
        ("maxmemory", "10mb"),
        ("maxmemory-policy", "allkeys-lru"),
        ("test-compression", "yes"),
    ]);
    let client = &mut server.client();
    client.call(&format!("SET report {}", "x".repeat(3 << 20)));
    eventually(|| client.info("compressed_values") == 1);
    let summary = "report is a string of 3 MB";
    assert_finds(
        client,
        ["warning", summary, "HSET <new key> <part> <value>"],
    );
    let finding = findings(client)[0].to_string();
    assert!(finding.contains("It is compressed to "), "{finding}");
    assert!(!finding.contains("of maxmemory"), "{finding}");
    assert!(!finding.contains("Compress it"), "{finding}");
}
