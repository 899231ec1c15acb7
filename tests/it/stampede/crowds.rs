//! Real threads at once, running the code of `examples/stampede`.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread::{self, sleep};
use std::time::Duration;

use rustix::process::{Resource, getrlimit, setrlimit};

use super::crowd::{Crowd, ROW};
use super::strategies::{KEY, LEASES, LOGICAL_EXPIRY, MUTEX, RULE, UNPROTECTED};
use super::{miss, token_in};
use crate::support::{Client, TestServer, eventually};

fn slow_query() {
    sleep(Duration::from_millis(100));
}

fn wait_for_waiters(crowd: &Crowd, count: u64) -> Client {
    let mut client = Client::connect(&crowd.server.url());
    eventually(|| client.info("blocked_clients") == count);
    client
}

#[test]
fn unprotected_code_loads_once_for_each_thread_that_comes_during_a_load() {
    let everyone = std::sync::Barrier::new(50);
    let mut crowd = Crowd::new(UNPROTECTED, 50);
    assert_eq!(crowd.rush(|| _ = everyone.wait()).loads, 50);
    assert_eq!(crowd.rush_as_key_ages(|| _ = everyone.wait()).loads, 50);
}

#[test]
fn each_protection_loads_once() {
    for strategy in [MUTEX, LOGICAL_EXPIRY, RULE, LEASES] {
        let (name, mut crowd) = (strategy.name, Crowd::new(strategy, 50));
        assert_eq!(crowd.rush(slow_query).loads, 1, "{name}, cold");
        assert_eq!(crowd.rush_as_key_ages(slow_query).loads, 1, "{name}, hot");
    }
}

#[test]
fn leases_load_once_for_a_thousand_connections() {
    // Both ends of each connection are in this process.
    let mut files = getrlimit(Resource::Nofile);
    files.current = files.current.max(Some(4096));
    setrlimit(Resource::Nofile, files).unwrap();
    let crowd = Crowd::new(LEASES, 1000);
    let outcome = crowd.rush(|| _ = wait_for_waiters(&crowd, 999));
    assert_eq!((outcome.loads, outcome.waits.len()), (1, 1000));
}

#[test]
fn one_waiter_replaces_a_loader_that_died() {
    let crowd = Crowd::new(LEASES, 50);
    miss(&mut Client::connect(&crowd.server.url()), KEY);
    thread::scope(|scope| {
        scope.spawn(|| {
            wait_for_waiters(&crowd, 50);
            crowd.server.advance_clock(Duration::from_secs(5));
        });
        assert_eq!(crowd.rush(slow_query).loads, 1);
    });
}

#[test]
fn a_database_slower_than_the_lease_fills_the_cache_all_the_same() {
    let (crowd, is_first) = (Crowd::new(LEASES, 50), AtomicBool::new(true));
    let outcome = crowd.rush(|| {
        if is_first.swap(false, SeqCst) {
            wait_for_waiters(&crowd, 49);
            crowd.server.advance_clock(Duration::from_secs(5));
            wait_for_waiters(&crowd, 48);
        } else {
            // Only the first loader's fill can end this.
            wait_for_waiters(&crowd, 0);
        }
    });
    assert_eq!(outcome.loads, 2);
    wait_for_waiters(&crowd, 0).check(&[(&format!("GET {KEY}"), ROW)]);
}

#[test]
fn leases_load_once_while_everything_else_is_evicted() {
    let crowd = Crowd::new(LEASES, 50);
    let outcome = crowd.rush(|| {
        let (mut client, value) = (wait_for_waiters(&crowd, 49), "x".repeat(10_000));
        client.call("CONFIG SET maxmemory 1mb maxmemory-policy allkeys-random");
        client.pipeline((0..1000).map(|n| format!("SET {n} {value}")));
        assert!(client.info("evicted_keys") > 800);
    });
    assert_eq!(outcome.loads, 1);
}

#[test]
fn no_read_after_an_invalidation_sees_the_row_from_before_it() {
    const VERSIONS: u64 = 300;
    let (server, row) = (TestServer::start(), AtomicU64::new(0));
    let read = |client: &mut Client| {
        let reply = client.call("CACHE.GET k WAIT 60000");
        if let Some(hit) = reply.strip_prefix("[hit, ") {
            return hit.trim_end_matches(", nil]").parse().unwrap();
        }
        let (token, loaded) = (token_in(&reply, "[miss, nil, "), row.load(SeqCst));
        thread::yield_now();
        client.call(&format!("CACHE.SET k {loaded} {token}"));
        loaded
    };
    let seen: Vec<u64> = thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let mut client = server.client();
                while row.load(SeqCst) < VERSIONS {
                    read(&mut client);
                }
            });
        }
        let mut client = server.client();
        let update = |version| {
            // This starts a load that the update races with.
            client.call("DEL k");
            row.store(version, SeqCst);
            client.call("DEL k");
            read(&mut client)
        };
        (1..=VERSIONS).map(update).collect()
    });
    assert_eq!(seen, Vec::from_iter(1..=VERSIONS));
}
