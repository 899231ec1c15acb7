//! CACHE.DELETE.

use super::{miss, token_in, waiters, with_rule};
use crate::support::{TestServer, eventually};

#[test]
fn it_deletes_the_matching_keys_of_one_database_and_counts_them() {
    let server = TestServer::start();
    let mut client = server.client();
    client.pipeline((0..5000).map(|n| format!("MSET a:{n} v b:{n} v")));
    client.check(&[
        ("SADD a:set member", "1"),
        ("SELECT 1", "OK"),
        ("SET a:1 v", "OK"),
        ("SELECT 0", "OK"),
    ]);
    let requests = [
        "CACHE.DELETE a:*",
        "DBSIZE",
        "CACHE.DELETE a:*",
        "SELECT 1",
        "DBSIZE",
    ];
    let replies = client.pipeline(requests.map(String::from));
    assert_eq!(replies, ["5001", "5000", "0", "OK", "1"]);
}

#[test]
fn it_runs_whole_in_a_transaction_or_script_and_keeps_silent_when_asked() {
    let server = TestServer::start();
    let mut client = server.client();
    client.pipeline((0..2000).map(|n| format!("MSET a:{n} v b:{n} v c:{n} v")));
    client.check(&[
        ("MULTI", "OK"),
        ("CACHE.DELETE a:*", "QUEUED"),
        ("DBSIZE", "QUEUED"),
        ("EXEC", "[2000, 4000]"),
        (
            "EVAL 'return redis.call(\"CACHE.DELETE\", \"b:*\")' 0",
            "2000",
        ),
    ]);
    let mut raw = server.raw();
    raw.send("CLIENT REPLY SKIP\r\nCACHE.DELETE *\r\nDBSIZE\r\n");
    raw.expect(":0\r\n");
}

#[test]
fn it_ends_though_its_client_has_left() {
    let server = TestServer::start();
    let mut client = server.client();
    client.pipeline((0..5000).map(|n| format!("SET {n} v")));
    server.raw().send("CACHE.DELETE *\r\n");
    eventually(|| client.call("DBSIZE") == "0");
}

#[test]
fn it_voids_the_loads_of_matching_keys() {
    let (server, mut client) = with_rule("p:plain stale 10s");
    let (void, valid) = (miss(&mut client, "p:1"), miss(&mut client, "other"));
    let [mut waiter] = waiters(&server, "CACHE.GET p:1 WAIT 600000");
    client.check(&[
        ("GET p:plain", "nil"),
        ("CACHE.DELETE p:*", "0"),
        (&format!("CACHE.SET p:1 old {void}"), "nil"),
        (&format!("CACHE.SET other v {valid}"), "OK"),
        ("SET p:plain old", "OK"),
        ("TTL p:plain", "1"),
    ]);
    let token = token_in(&waiter.receive(), "[miss, nil, ");
    waiter.check(&[(&format!("CACHE.SET p:1 new {token}"), "OK")]);
}

#[test]
fn it_leaves_no_grace() {
    let (_server, mut client) = with_rule("* grace 60s");
    client.check(&[
        ("MSET p:1 old p:2 old other old", "OK"),
        ("DEL p:1 other", "2"),
        ("CACHE.DELETE p:*", "1"),
        ("MGET p:1 p:2 other", "[nil, nil, nil]"),
        ("MGET p:1 p:2 other", "[nil, nil, old]"),
    ]);
}

#[test]
fn it_reaches_only_what_its_user_may_write() {
    let server = TestServer::start();
    let (mut admin, mut app) = (server.client(), server.client());
    admin.call("ACL SETUSER app on >pw ~mine:* %R~read:* +@all");
    admin.call("MSET mine:1 v read:1 v theirs:1 v");
    let token = miss(&mut admin, "theirs:2");
    app.check(&[("AUTH app pw", "OK"), ("CACHE.DELETE *", "1")]);
    admin.check(&[
        ("MGET mine:1 read:1 theirs:1", "[nil, v, v]"),
        (&format!("CACHE.SET theirs:2 v {token}"), "OK"),
        ("ACL SETUSER app -@write", "OK"),
    ]);
    assert!(app.call("CACHE.DELETE *").starts_with("NOPERM"));
}
