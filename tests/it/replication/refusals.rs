//! What a replica, or a primary that is paused for one, refuses and what it does not.

use super::{address, await_info, replica_with};
use crate::support::TestServer;

const STALE: &str =
    "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.";

#[test]
fn a_replica_over_maxmemory_refuses_nothing_for_it() {
    let primary = TestServer::start();
    let replica = replica_with(&primary, &[("maxmemory", "1")]);
    (primary.client()).check(&[("SET k v", "OK"), ("WAIT 1 0", "1")]);
    (replica.client()).check(&[("SUBSCRIBE news", "[subscribe, news, 1]")]);
    replica.client().check(&[
        ("CONFIG SET replica-read-only no", "OK"),
        ("SET own 1", "OK"),
        ("EVAL '#!lua\nreturn 1' 0", "1"),
        ("MGET k own", "[v, 1]"),
    ]);
}

#[test]
fn a_paused_primary_over_maxmemory_takes_subscribers() {
    let server = TestServer::with(&[("maxmemory-policy", "allkeys-lru")]);
    server.client().check(&[
        ("SET k v", "OK"),
        ("CLIENT PAUSE 600000 WRITE", "OK"),
        ("CONFIG SET maxmemory 1", "OK"),
        ("GET k", "v"),
        ("SUBSCRIBE news", "[subscribe, news, 1]"),
    ]);
}

#[test]
fn a_stale_replica_begins_only_scripts_that_allow_it() {
    let primary = TestServer::with(&[("requirepass", "secret")]);
    let replica = TestServer::with(&[
        ("replicaof", &address(&primary)),
        ("masterauth", "wrong"),
        ("replica-serve-stale-data", "no"),
    ]);
    let mut client = replica.client();
    await_info(&mut client, "WRONGPASS");
    let allowed = "#!lua flags=no-writes,allow-stale\n";
    client.check_scripts(&[
        ("return 1", STALE),
        ("#!lua flags=no-writes\nreturn 1", STALE),
        (&format!("{allowed}return 1"), "1"),
        (
            &format!(r#"{allowed}return redis.call("get", "k")"#),
            "ERR Can not execute the command on a stale replica",
        ),
    ]);
}
