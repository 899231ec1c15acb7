//! What a replica, or a primary that is paused for one, refuses and what it does not.

use super::replica_with;
use crate::support::TestServer;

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
