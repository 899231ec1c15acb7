//! `maxmemory` and its policies.

use std::ops::Range;

use crate::support::{Client, TestServer, eventually};

const LIMIT: u64 = 1 << 20;
const OOM: &str = "OOM command not allowed when used memory > 'maxmemory'.";

fn limited(policy: &str) -> TestServer {
    TestServer::with(&[("maxmemory", "1mb"), ("maxmemory-policy", policy)])
}

/// About 1,700 of these fit in the limit.
fn write(client: &mut Client, prefix: &str, numbers: Range<u32>, options: &str) -> Vec<String> {
    let value = "v".repeat(470);
    client.pipeline(numbers.map(|number| format!("SET {prefix}{number} {value} {options}")))
}

/// How many of these keys are there. It counts as a use of each.
fn touch(client: &mut Client, prefix: &str, numbers: Range<u32>) -> usize {
    let replies = client.pipeline(numbers.map(|number| format!("TOUCH {prefix}{number}")));
    replies.iter().filter(|reply| *reply == "1").count()
}

#[test]
fn every_evicting_policy_keeps_the_limit_and_uses_it() {
    for scope in ["allkeys", "volatile"] {
        for ranking in ["lru", "lfu", "random", "adaptive", "ttl"] {
            if (scope, ranking) == ("allkeys", "ttl") {
                continue;
            }
            let server = limited(&format!("{scope}-{ranking}"));
            let mut client = server.client();
            assert!(
                write(&mut client, "k", 0..5000, "EX 100")
                    .iter()
                    .all(|reply| reply == "OK")
            );
            let used = client.info("used_memory");
            assert!(
                (LIMIT * 98 / 100..=LIMIT).contains(&used),
                "{scope}-{ranking}: {used}"
            );
            let kept: u64 = client.call("DBSIZE").parse().unwrap();
            assert_eq!(kept + client.info("evicted_keys"), 5000);
        }
    }
}

#[test]
fn keys_in_use_outlive_the_rest() {
    for policy in ["allkeys-lru", "allkeys-lfu", "allkeys-adaptive"] {
        let server = limited(policy);
        let mut client = server.client();
        write(&mut client, "hot", 0..200, "");
        for round in 0..20 {
            write(&mut client, "cold", round * 300..(round + 1) * 300, "");
            server.advance_millis(100);
            assert_eq!(touch(&mut client, "hot", 0..200), 200, "{policy}");
        }
    }
}

#[test]
fn the_adaptive_policy_keeps_favourites_through_a_scan() {
    let server = limited("allkeys-adaptive");
    let mut client = server.client();
    write(&mut client, "hot", 0..300, "");
    for round in 0..5 {
        write(&mut client, "filler", round * 100..(round + 1) * 100, "");
        touch(&mut client, "hot", 0..300);
    }
    write(&mut client, "scanned", 0..6000, "");
    assert_eq!(touch(&mut client, "hot", 0..300), 300);
}

#[test]
fn the_adaptive_policy_gives_up_a_large_key_before_a_small_one_as_old() {
    let server = limited("allkeys-adaptive");
    let mut client = server.client();
    client.pipeline((0..300).map(|number| format!("SET small{number} v")));
    write(&mut client, "large", 0..300, "");
    write(&mut client, "later", 0..3000, "");
    assert_eq!(touch(&mut client, "small", 0..300), 300);
    assert_eq!(touch(&mut client, "large", 0..300), 0);
}

#[test]
fn a_cold_database_gives_way_to_a_busy_one() {
    let server = limited("allkeys-lru");
    let mut client = server.client();
    write(&mut client, "k", 0..1500, "");
    server.advance_millis(1000);
    client.call("SELECT 5");
    write(&mut client, "k", 0..1200, "");
    assert_eq!(touch(&mut client, "k", 0..1200), 1200);
}

#[test]
fn volatile_ttl_evicts_what_would_expire_first() {
    let server = limited("volatile-ttl");
    let mut client = server.client();
    write(&mut client, "late", 0..500, "EX 9000");
    write(&mut client, "soon", 0..4000, "EX 10");
    assert_eq!(touch(&mut client, "late", 0..500), 500);
}

#[test]
fn a_volatile_policy_answers_oom_only_when_no_key_has_a_ttl() {
    let server = limited("volatile-lru");
    let mut client = server.client();
    write(&mut client, "volatile", 0..20, "EX 100");
    let replies = write(&mut client, "lasting", 0..2500, "");
    let written = replies.iter().take_while(|reply| *reply == "OK").count();
    assert_eq!(replies[written], OOM);
    assert_eq!(touch(&mut client, "volatile", 0..20), 0);
    assert_eq!(touch(&mut client, "lasting", 0..2500), written);
}

#[test]
fn without_eviction_a_full_server_still_reads_and_deletes() {
    let server = limited("noeviction");
    let mut client = server.client();
    assert_eq!(write(&mut client, "k", 0..2500, "").last().unwrap(), OOM);
    assert!((LIMIT..LIMIT + 1024).contains(&client.info("used_memory")));
    client.check(&[
        ("APPEND k0 x", OOM),
        ("STRLEN k0", "470"),
        ("DEL k0 k1 k2 k3", "4"),
        ("SET k v", "OK"),
    ]);
}

#[test]
fn a_lowered_limit_takes_effect_without_further_writes() {
    let server = TestServer::with(&[("notify-keyspace-events", "Ee")]);
    let (mut client, mut listener) = (server.client(), server.client());
    write(&mut client, "k", 0..5000, "");
    listener.call("SUBSCRIBE __keyevent@0__:evicted");
    assert_eq!(
        client.call("CONFIG SET maxmemory 1mb maxmemory-policy allkeys-random"),
        "OK"
    );
    (0..3000).for_each(|_| assert!(listener.receive().starts_with("[message")));
    eventually(|| client.info("used_memory") <= LIMIT);
}

#[test]
fn a_limit_of_one_byte_evicts_everything_and_refuses_writes() {
    let server = limited("allkeys-lru");
    let mut client = server.client();
    write(&mut client, "k", 0..100, "");
    client.call("CONFIG SET maxmemory 1");
    eventually(|| client.call("DBSIZE") == "0");
    assert_eq!(client.call("SET k v"), OOM);
}

#[test]
fn a_key_with_the_latest_possible_deadline_is_volatile_too() {
    let latest = i64::MAX;
    for ranking in ["lru", "lfu", "random", "adaptive", "ttl"] {
        let server = limited(&format!("volatile-{ranking}"));
        let mut client = server.client();
        client.check(&[
            (&format!("SET new v PXAT {latest}"), "OK"),
            ("MSET retimed v kept v", "OK"),
            (&format!("PEXPIREAT retimed {latest}"), "1"),
            ("PEXPIRETIME retimed", &latest.to_string()),
            ("CONFIG SET maxmemory 1", "OK"),
            ("SET another v", OOM),
        ]);
        eventually(|| client.call("KEYS *") == "[kept]");
    }
}

#[test]
fn under_lrm_only_a_write_is_a_use() {
    let server = TestServer::with(&[("maxmemory-policy", "allkeys-lrm")]);
    let mut client = server.client();
    client.call("MSET read 1 written 1");
    server.advance_millis(64_000);
    client.check(&[
        ("GET read", "1"),
        ("INCR written", "2"),
        ("OBJECT IDLETIME read", "64"),
        ("OBJECT IDLETIME written", "0"),
    ]);
}
