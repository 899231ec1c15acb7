//! DBSIZE, INFO and SWAPDB, which concern every shard but lock as few as they can.

use std::collections::BTreeMap;
use std::thread;

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::support::{Client, TestServer, eventually};

/// More than DBSIZE has a tally for.
const DATABASES: usize = 4;

/// Each database's keys, found by listing them.
fn listed_counts(client: &mut Client) -> BTreeMap<usize, usize> {
    let mut count = |db| {
        client.call(&format!("SELECT {db}"));
        let size = client.call("DBSIZE");
        let listed = client.call("KEYS *").matches('k').count();
        assert_eq!(size, listed.to_string());
        listed
    };
    let all = (0..DATABASES).map(|db| (db, count(db)));
    all.filter(|(_, keys)| *keys > 0).collect()
}

fn reported_counts(client: &mut Client) -> BTreeMap<usize, usize> {
    let info = client.call("INFO keyspace");
    let count = |line: &str| {
        let (db, rest) = line.strip_prefix("db")?.split_once(":keys=")?;
        Some((db.parse().ok()?, rest.split(',').next()?.parse().ok()?))
    };
    info.lines().filter_map(count).collect()
}

#[test]
fn counts_follow_every_kind_of_change() {
    let server = TestServer::start();
    let (mut client, mut random) = (server.client(), SmallRng::seed_from_u64(1));
    for _ in 0..100 {
        for _ in 0..10 {
            let [a, b] = [(); 2].map(|()| random.random_range(0..40));
            let [db, other] = [(); 2].map(|()| random.random_range(0..DATABASES));
            client.call(&format!("SELECT {db}"));
            client.call(&match random.random_range(0..30) {
                0 => "FLUSHDB".into(),
                1..5 => format!("SWAPDB {db} {other}"),
                5..8 => format!("MOVE k{a} {other}"),
                8..11 => format!("RENAME k{a} k{b}"),
                11..15 => format!("DEL k{a} k{b}"),
                15..20 => format!("SADD k{a} member"),
                _ => format!("MSET k{a} v k{b} v"),
            });
            client.call("DBSIZE");
        }
        assert_eq!(reported_counts(&mut client), listed_counts(&mut client));
    }
}

#[test]
fn counts_follow_expiry_in_the_background() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("SET k v PX 100");
    client.call("HSETEX hash PX 100 FIELDS 1 f v");
    client.call("HSET hash stays v");
    let mut has = |figures| client.call("INFO keyspace").contains(figures);
    assert!(has("db0:keys=2,expires=1,avg_ttl=100,subexpiry=1"));
    server.advance_millis(101);
    eventually(|| has("db0:keys=1,expires=0,avg_ttl=0,subexpiry=0"));
}

#[test]
fn a_script_or_transaction_counts_its_own_changes() {
    let script = "redis.call('SET', 'k', 1) local n = redis.call('DBSIZE') \
                  redis.call('DEL', 'k') return {n, redis.call('DBSIZE')}";
    let script = format!("EVAL '{}' 0", script.replace('\'', "\""));
    TestServer::start().client().check(&[
        (&script, "[1, 0]"),
        ("MULTI", "OK"),
        ("DBSIZE", "QUEUED"),
        ("SET k v", "QUEUED"),
        ("DBSIZE", "QUEUED"),
        ("MSET a v b v", "QUEUED"),
        ("EXEC", "[0, OK, 1, OK]"),
        ("DBSIZE", "3"),
        ("MULTI", "OK"),
        ("SET c v", "QUEUED"),
        ("SWAPDB 0 1", "QUEUED"),
        ("SET d v", "QUEUED"),
        ("EXEC", "[OK, OK, OK]"),
        ("DBSIZE", "1"),
        ("SELECT 1", "OK"),
        ("EXISTS k a b c", "4"),
    ]);
}

#[test]
fn no_count_shows_half_of_a_rename() {
    let server = TestServer::with(&[("threads", "4")]);
    server.client().call("MSET a0 v b0 v");
    thread::scope(|scope| {
        let writers = ["a", "b"].map(|name| {
            let mut writer = server.client();
            let rename = move |n| format!("RENAME {name}{n} {name}{}", n + 1);
            scope.spawn(move || writer.pipeline((0..10_000).map(rename)))
        });
        let mut reader = server.client();
        while !writers.iter().all(|it| it.is_finished()) {
            let counts = reader.pipeline(vec!["DBSIZE".to_owned(); 100]);
            assert_eq!(counts, ["2"; 100]);
        }
    });
}

#[test]
fn a_swap_voids_a_lease_in_a_shard_without_keys() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("CACHE.GET missing");
    assert!(client.info("lease_memory") > 0);
    client.check(&[("DBSIZE", "0"), ("SWAPDB 0 1", "OK")]);
    assert_eq!(client.info("lease_memory"), 0);
}

#[test]
fn a_later_swap_reaches_observers_who_have_come_since() {
    let server = TestServer::start();
    let (mut swapper, mut watcher, mut waiter) =
        (server.client(), server.client(), server.client());
    swapper.check(&[
        ("RPUSH jobs a b", "2"),
        ("SET k v", "OK"),
        ("SWAPDB 0 1", "OK"),
    ]);
    for job in ["[jobs, a]", "[jobs, b]"] {
        watcher.check(&[("WATCH k", "OK"), ("MULTI", "OK")]);
        waiter.send("BLPOP jobs 0");
        server.wait_for_blocked_clients(1);
        swapper.check(&[("SWAPDB 0 1", "OK")]);
        assert_eq!(waiter.receive(), job);
        watcher.check(&[("EXEC", "nil")]);
        swapper.check(&[("SWAPDB 0 1", "OK")]);
    }
}

#[test]
fn swapped_keys_expire_and_are_evicted_under_their_new_number() {
    let server = TestServer::with(&[("notify-keyspace-events", "Exe")]);
    let (mut client, mut listener) = (server.client(), server.client());
    listener.call("PSUBSCRIBE *");
    client.check(&[
        ("SET brief v PX 100", "OK"),
        ("SET k v", "OK"),
        ("SWAPDB 0 5", "OK"),
    ]);
    server.advance_millis(101);
    assert_eq!(
        listener.receive(),
        "[pmessage, *, __keyevent@5__:expired, brief]"
    );
    client.check(&[("SWAPDB 5 9", "OK")]);
    client.call("CONFIG SET maxmemory-policy allkeys-lru maxmemory 1");
    assert_eq!(
        listener.receive(),
        "[pmessage, *, __keyevent@9__:evicted, k]"
    );
}
