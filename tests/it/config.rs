//! CONFIG.

use crate::support::{TestServer, eventually};

fn failure(name: &str, cause: &str) -> String {
    format!("ERR CONFIG SET failed (possibly related to argument '{name}') - {cause}")
}

#[test]
fn get_takes_names_aliases_and_patterns() {
    let server = TestServer::with(&[("maxmemory", "1gb")]);
    server.client().check(&[
        ("CONFIG GET maxmemory", "[maxmemory, 1073741824]"),
        ("CONFIG GET HZ hz h?", "[HZ, 10]"),
        (
            "CONFIG GET MAXMEMORY-P* databases",
            "[maxmemory-policy, noeviction, databases, 16]",
        ),
        ("CONFIG GET lua-t*", "[lua-time-limit, 5000]"),
        ("CONFIG GET appendonly", "[appendonly, no]"),
        ("CONFIG GET nothing user", "[]"),
        (
            "CONFIG GET port",
            &format!("[port, {}]", server.addresses()[0].port()),
        ),
    ]);
    server
        .resp3_client()
        .check(&[("CONFIG GET hz", "{hz: 10}")]);
}

#[test]
fn set_changes_all_or_none() {
    let server = TestServer::start();
    let not_a_size = failure("maxmemory", "argument must be a memory value");
    server.client().check(&[
        ("CONFIG SET hz 20 MAXMEMORY 10MB save '60 1'", "OK"),
        ("CONFIG SET hz 30 save '' MAXMEMORY lots", &not_a_size),
    ]);
    server.client().check(&[(
        "CONFIG GET hz maxmemory save",
        "[hz, 20, maxmemory, 10485760, save, 60 1]",
    )]);
}

#[test]
fn set_says_why_it_refuses() {
    let server = TestServer::start();
    let mut client = server.client();
    for (arguments, name, cause) in [
        ("hz 1 HZ 2", "HZ", "duplicate parameter"),
        (
            "hz x databases 1",
            "databases",
            "can't set immutable config",
        ),
        ("dir /tmp", "dir", "can't set protected config"),
        ("dbfilename x", "dbfilename", "can't set protected config"),
        ("save 1", "save", "Invalid save parameters"),
        (
            "timeout -1",
            "timeout",
            "argument must be between 0 and 2147483647 inclusive",
        ),
        (
            "appendonly yes",
            "appendonly",
            "this server keeps no files, or is still loading them",
        ),
    ] {
        client.check(&[(&format!("CONFIG SET {arguments}"), &failure(name, cause))]);
    }
    client.check(&[
        ("CONFIG SET hz 1 hz", "ERR syntax error"),
        (
            "CONFIG SET what 1",
            "ERR Unknown option or number of arguments for CONFIG SET - 'what'",
        ),
        ("CONFIG SET appendonly no", "OK"),
        (
            "CONFIG REWRITE",
            "ERR The server is running without a config file",
        ),
    ]);
}

#[test]
fn event_classes_read_back_in_the_order_of_redis() {
    let server = TestServer::start();
    let mut client = server.client();
    for (written, read) in [("Ex", "xE"), ("Egx", "gxE"), ("KEA", "AKE"), ("", "")] {
        client.check(&[
            (
                &format!("CONFIG SET notify-keyspace-events '{written}'"),
                "OK",
            ),
            (
                "CONFIG GET notify-*",
                &format!("[notify-keyspace-events, {read}]"),
            ),
        ]);
    }
}

#[test]
fn a_new_password_binds_new_clients_only() {
    let server = TestServer::start();
    let mut old = server.client();
    old.check(&[("CONFIG SET requirepass secret", "OK"), ("GET k", "nil")]);
    let mut new = server.raw();
    new.send("GET k\r\n");
    new.expect("-NOAUTH Authentication required.\r\n");
    old.check(&[("CONFIG SET requirepass ''", "OK")]);
    server.client().check(&[("GET k", "nil")]);
}

#[test]
fn a_lowered_limit_evicts_without_further_writes() {
    let server = TestServer::start();
    let mut client = server.client();
    client.pipeline((0..1000).map(|key| format!("SET {key} v")));
    client.check(&[("CONFIG SET maxmemory-policy allkeys-lru maxmemory 1", "OK")]);
    eventually(|| client.call("DBSIZE") == "0");
}

#[test]
fn resetstat_clears_the_counters_of_every_worker() {
    let server = TestServer::start();
    for _ in 0..8 {
        server.client().check(&[("GET k", "nil")]);
    }
    let mut client = server.client();
    assert_eq!(client.info("keyspace_misses"), 8);
    client.check(&[("CONFIG RESETSTAT", "OK")]);
    assert!(client.info("total_commands_processed") <= 1);
    assert_eq!(client.info("keyspace_misses"), 0);
    assert_eq!(client.info("total_connections_received"), 0);
}
