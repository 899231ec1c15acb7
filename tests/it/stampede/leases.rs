use super::{BUSY, miss, token_in, waiters};
use crate::support::{Client, TestServer, eventually};

const WAIT: &str = "CACHE.GET k WAIT 600000";
const MISS: &str = "[miss, nil, ";

fn fill(client: &mut Client, value: &str, token: &str) -> String {
    client.call(&format!("CACHE.SET k {value} {token}"))
}

#[test]
fn one_caller_loads_and_the_value_is_an_ordinary_string() {
    let server = TestServer::start();
    for mut client in [server.client(), server.resp3_client()] {
        let token = miss(&mut server.client(), "k");
        client.check(&[
            ("CACHE.GET k", BUSY),
            ("CACHE.GET k WAIT 5", BUSY),
            ("GET k", "nil"),
            ("SCAN 0", "[0, []]"),
            ("CACHE.SET k v guess", "nil"),
            (&format!("CACHE.SET other v {token}"), "nil"),
            (&format!("CACHE.SET k v {token} EX 60"), "OK"),
            (&format!("CACHE.SET k again {token}"), "nil"),
            ("CACHE.GET k", "[hit, v, nil]"),
            ("TTL k", "60"),
            ("GETDEL k", "v"),
        ]);
    }
}

#[test]
fn databases_and_servers_have_their_own_leases() {
    let (server, restarted) = (TestServer::start(), TestServer::start());
    let mut client = server.client();
    let token = miss(&mut client, "k");
    assert_ne!(miss(&mut restarted.client(), "k"), token);
    client.call("SELECT 1");
    miss(&mut client, "k");
    assert_eq!(fill(&mut client, "v", &token), "nil");
    client.check(&[("FLUSHDB", "OK"), ("SELECT 0", "OK")]);
    assert_eq!(fill(&mut client, "v", &token), "OK");
}

#[test]
fn bad_arguments_are_named_and_cost_no_lease() {
    let server = TestServer::start();
    let mut client = server.client();
    let token = miss(&mut client, "k");
    let set = |options: &str| format!("CACHE.SET k v {token} {options}");
    client.check(&[
        (
            "CACHE.GET k LEASE 0",
            "ERR LEASE takes whole milliseconds, from 1 to 3600000",
        ),
        (
            "CACHE.GET k WAIT 1s",
            "ERR WAIT takes whole milliseconds, 0 or more",
        ),
        ("CACHE.GET k STALE", "ERR syntax error"),
        (
            &set("EX 0"),
            "ERR invalid expire time in 'cache.set' command",
        ),
        (&set("EX 1 PX 1"), "ERR syntax error"),
        (
            &set("EX 1 JITTER 101"),
            "ERR JITTER takes a whole percentage, from 0 to 100",
        ),
        (&set("PX 9000000000000000000 JITTER 100"), "OK"),
    ]);
}

#[test]
fn one_caller_refreshes_in_the_stale_window() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("SET k old EX 100");
    server.advance_millis(89_999);
    client.check(&[("CACHE.GET k STALE 10000", "[hit, old, nil]")]);
    server.advance_millis(1);
    client.check(&[("CACHE.GET k", "[hit, old, nil]")]);
    let reply = client.call("CACHE.GET k STALE 10000");
    let token = token_in(&reply, "[refresh, old, ");
    client.check(&[
        ("CACHE.GET k STALE 10000 WAIT 600000", "[stale, old, nil]"),
        (&format!("CACHE.SET k new {token} EX 100"), "OK"),
        ("CACHE.GET k STALE 10000", "[hit, new, nil]"),
    ]);
}

#[test]
fn the_stale_window_is_at_most_half_of_the_ttl() {
    let server = TestServer::start();
    let mut client = server.client();
    client.check(&[("SET k v EX 10", "OK"), ("SET lasting v", "OK")]);
    server.advance_millis(4999);
    client.check(&[
        ("CACHE.GET k STALE 60000", "[hit, v, nil]"),
        ("CACHE.GET lasting STALE 60000", "[hit, v, nil]"),
    ]);
    server.advance_millis(700);
    token_in(&client.call("CACHE.GET k STALE 60000"), "[refresh, v, ");
}

#[test]
fn a_loader_slower_than_its_lease_still_fills_and_the_first_fill_wins() {
    let server = TestServer::start();
    let mut client = server.client();
    let slow = miss(&mut client, "k");
    server.advance_millis(4999);
    client.check(&[("CACHE.GET k", BUSY)]);
    server.advance_millis(1);
    let second = miss(&mut client, "k");
    server.advance_millis(59_999);
    assert_eq!(fill(&mut client, "first", &slow), "OK");
    assert_eq!(fill(&mut client, "second", &second), "nil");
    client.check(&[("GETDEL k", "first")]);

    let too_slow = miss(&mut client, "k LEASE 100");
    server.advance_millis(60_100);
    assert_eq!(fill(&mut client, "late", &too_slow), "nil");
}

#[test]
fn releasing_an_earlier_token_leaves_the_live_lease() {
    let server = TestServer::start();
    let mut client = server.client();
    let earlier = miss(&mut client, "k");
    server.advance_millis(5000);
    let live = miss(&mut client, "k");
    client.check(&[
        (&format!("CACHE.RELEASE k {earlier}"), "1"),
        (&format!("CACHE.RELEASE k {earlier}"), "0"),
        (&format!("CACHE.SET k v {earlier}"), "nil"),
        ("CACHE.RELEASE k guess", "0"),
        ("CACHE.GET k", BUSY),
        (&format!("CACHE.RELEASE k {live}"), "1"),
    ]);
    miss(&mut client, "k");
}

#[test]
fn every_write_delete_or_flush_voids_all_tokens() {
    let server = TestServer::start();
    let mut client = server.client();
    for change in [
        "DEL k",
        "UNLINK k",
        "GETDEL k",
        "SET k v",
        "MSET a 1 k 2",
        "INCR k",
        "APPEND k v",
        "HSET k f v",
        "RENAME source k",
        "SUNIONSTORE k nothing",
        "FLUSHDB",
        "FLUSHALL",
        "SWAPDB 0 1",
    ] {
        client.check(&[("FLUSHALL", "OK"), ("SET source v", "OK")]);
        let earlier = miss(&mut client, "k");
        server.advance_millis(5000);
        let live = miss(&mut client, "k");
        server.client().call(change);
        assert_eq!(fill(&mut client, "outdated", &earlier), "nil", "{change}");
        assert_eq!(fill(&mut client, "outdated", &live), "nil", "{change}");
    }
}

#[test]
fn deleting_an_absent_key_trips_no_watch_and_notifies_nobody() {
    let server = TestServer::with(&[("notify-keyspace-events", "KA")]);
    let (mut client, mut listener) = (server.client(), server.client());
    listener.call("SUBSCRIBE __keyspace@0__:k");
    miss(&mut client, "k");
    client.check(&[
        ("WATCH k", "OK"),
        ("DEL k", "0"),
        ("MULTI", "OK"),
        ("SET k v", "QUEUED"),
        ("EXEC", "[OK]"),
    ]);
    assert_eq!(listener.receive(), "[message, __keyspace@0__:k, set]");
}

#[test]
fn expiry_a_new_ttl_and_a_refused_write_void_nothing() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("SET k old EX 10");
    server.advance_millis(9000);
    let token = token_in(&client.call("CACHE.GET k STALE 2000"), "[refresh, old, ");
    assert!(client.call("LPUSH k v").starts_with("WRONGTYPE"));
    client.check(&[
        ("SET k v NX", "nil"),
        ("PERSIST k", "1"),
        ("GETEX k EX 50", "old"),
        ("PEXPIRE k 10", "1"),
    ]);
    server.advance_millis(11);
    client.check(&[("SET k v XX", "nil"), ("CACHE.GET k", BUSY)]);
    assert_eq!(fill(&mut client, "new", &token), "OK");
}

#[test]
fn waiters_get_the_value_from_a_fill_or_a_plain_write() {
    let server = TestServer::start();
    let mut client = server.client();
    for write in ["CACHE.SET k 1 TOKEN", "SET k 1", "INCR k"] {
        let token = miss(&mut client, "k");
        let waiting = waiters::<3>(&server, WAIT);
        // They are served before the next command can take the value away.
        client.pipeline([write.replace("TOKEN", &token), "DEL k".into()]);
        for mut waiter in waiting {
            assert_eq!(waiter.receive(), "[hit, 1, nil]");
        }
    }
}

#[test]
fn the_first_waiter_takes_over_when_a_lease_is_released_voided_or_runs_out() {
    let server = TestServer::start();
    let mut client = server.client();
    let token = miss(&mut client, "k");
    let [mut a, mut b, mut c, mut d, mut e] = waiters(&server, WAIT);
    client.call(&format!("CACHE.RELEASE k {token}"));
    token_in(&a.receive(), MISS);
    client.call("DEL k");
    token_in(&b.receive(), MISS);
    client.call("FLUSHALL");
    token_in(&c.receive(), MISS);
    assert_eq!(client.info("blocked_clients"), 2);
    server.advance_millis(5000);
    let token = token_in(&d.receive(), MISS);
    assert_eq!(fill(&mut d, "v", &token), "OK");
    assert_eq!(e.receive(), "[hit, v, nil]");
}

#[test]
fn a_newcomer_does_not_jump_the_queue() {
    let server = TestServer::start();
    let mut client = server.client();
    miss(&mut client, "k");
    for mut waiter in waiters::<5>(&server, WAIT) {
        server.advance_millis(5000);
        client.check(&[("CACHE.GET k", BUSY)]);
        token_in(&waiter.receive(), MISS);
    }
}

#[test]
fn a_waiter_that_has_gone_is_passed_over() {
    let server = TestServer::start();
    let mut client = server.client();
    let token = miss(&mut client, "k");
    let [gone, mut patient] = waiters(&server, WAIT);
    drop(gone);
    client.call(&format!("CACHE.RELEASE k {token}"));
    token_in(&patient.receive(), MISS);
}

#[test]
fn another_type_is_an_error_for_callers_and_waiters() {
    let server = TestServer::start();
    let mut client = server.client();
    miss(&mut client, "k");
    let waiting = waiters::<2>(&server, WAIT);
    client.call("LPUSH k v");
    assert!(client.call("CACHE.GET k").starts_with("WRONGTYPE"));
    for mut waiter in waiting {
        assert!(waiter.receive().starts_with("WRONGTYPE"));
    }
}

#[test]
fn a_connection_does_not_wait_while_it_holds_a_live_lease() {
    let server = TestServer::start();
    let (mut client, mut other) = (server.client(), server.client());
    for (round, ending) in ["DEL mine", "CACHE.SET mine v TOKEN", "time"]
        .iter()
        .enumerate()
    {
        other.call("FLUSHALL");
        miss(&mut other, "k LEASE 600000");
        let token = miss(&mut client, "mine");
        client.check(&[(WAIT, BUSY), ("CACHE.GET mine WAIT 600000", BUSY)]);
        match *ending {
            "time" => server.advance_millis(5000),
            command => _ = other.call(&command.replace("TOKEN", &token)),
        }
        client.send(WAIT);
        server.wait_for_blocked_clients(1);
        other.call(&format!("SET k {round}"));
        assert_eq!(client.receive(), format!("[hit, {round}, nil]"));
    }
}

#[test]
fn nothing_waits_in_a_transaction_and_waiters_see_only_its_end() {
    let server = TestServer::start();
    let mut client = server.client();
    miss(&mut server.client(), "k");
    let [mut waiter] = waiters(&server, WAIT);
    let replies = client
        .pipeline(["MULTI", WAIT, "SET k half", WAIT, "SET k whole", "EXEC"].map(String::from));
    assert_eq!(replies[5], format!("[{BUSY}, OK, [hit, half, nil], OK]"));
    assert_eq!(waiter.receive(), "[hit, whole, nil]");
}

#[test]
fn a_fill_refused_for_memory_releases_its_lease() {
    let server = TestServer::start();
    let mut client = server.client();
    let token = miss(&mut client, "k");
    let [mut first, mut second] = waiters(&server, WAIT);
    client.call("CONFIG SET maxmemory 1");
    assert!(fill(&mut client, "v", &token).starts_with("OOM"));
    let token = token_in(&first.receive(), MISS);

    client.call("CONFIG SET maxmemory 0");
    first.call("MULTI");
    assert_eq!(fill(&mut first, "v", &token), "QUEUED");
    client.call("CONFIG SET maxmemory 1");
    assert!(first.call("EXEC").contains("OOM"));
    token_in(&second.receive(), MISS);
}

#[test]
fn a_fill_whose_transaction_a_script_dooms_releases_its_lease() {
    let server = TestServer::start();
    let mut client = server.client();
    let token = miss(&mut client, "k");
    let [mut waiter] = waiters(&server, WAIT);
    client.call("MULTI");
    assert_eq!(fill(&mut client, "v", &token), "QUEUED");
    server.client().call("CONFIG SET maxmemory 1");
    assert!(client.call("EVAL '#!lua\nreturn 1' 0").starts_with("OOM"));
    token_in(&waiter.receive(), MISS);
}

#[test]
fn a_script_never_waits_and_releases_on_oom_too() {
    let server = TestServer::start();
    let mut client = server.client();
    let scripted = |command: &str| format!("EVAL 'return redis.call(unpack(ARGV))' 0 {command}");
    let token = token_in(&server.client().call(&scripted(WAIT)), MISS);
    client.check(&[(&scripted(WAIT), BUSY)]);
    let [mut waiter] = waiters(&server, WAIT);
    client.call("CONFIG SET maxmemory 1");
    let refusal = client.call(&scripted(&format!("CACHE.SET k v {token}")));
    assert!(refusal.starts_with("OOM"), "{refusal}");
    token_in(&waiter.receive(), MISS);
}

#[test]
fn eviction_takes_a_lock_and_the_old_value_but_no_lease() {
    let server = TestServer::with(&[("maxmemory", "1mb"), ("maxmemory-policy", "allkeys-lru")]);
    let mut client = server.client();
    client.check(&[("SET lock 1 NX EX 50", "OK"), ("SET k old EX 100", "OK")]);
    server.advance_millis(40_000);
    client.call("PEXPIRE k 10000");
    server.advance_millis(6000);
    let token = token_in(&client.call("CACHE.GET k STALE 5000"), "[refresh, old, ");
    let (value, mut written) = ("x".repeat(10_000), 0..);
    while client.call("EXISTS lock k") != "0" {
        client.pipeline(
            written
                .by_ref()
                .take(50)
                .map(|n| format!("SET {n} {value}")),
        );
    }
    client.check(&[("CACHE.GET k", BUSY)]);
    assert_eq!(fill(&mut client, "new", &token), "OK");
}

#[test]
fn leases_are_counted_capped_and_reclaimed() {
    let server = TestServer::with(&[
        ("maxmemory", "1mb"),
        ("cache-rule", "r:* stale 5s coalesce 65s"),
    ]);
    let mut client = server.client();
    client.call("SET r:old v EX 10");
    server.advance_millis(9000);
    let before = client.info("used_memory");
    let replies = client.pipeline((0..1000).map(|n| format!("CACHE.GET key:{n}")));
    let granted = replies.iter().filter(|it| it.starts_with(MISS)).count();
    assert_eq!(granted, 262_144 / 328);
    assert_eq!(client.info("used_memory"), before + 328 * granted as u64);
    let refusal = "ERR too many leases: they may take 262144 bytes. Fill or release each one";
    assert_eq!(replies[granted], refusal);

    client.check(&[
        ("GET r:old", "v"),
        ("CACHE.GET r:old STALE 5000", "[hit, v, nil]"),
        ("GET r:absent", "nil"),
    ]);
    server.client().check(&[("GET r:absent", "nil")]);
    server.advance_millis(65_000);
    eventually(|| client.info("used_memory") <= before);
    miss(&mut client, "k");
}
