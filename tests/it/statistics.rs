//! The figures that monitoring tools read.

use crate::support::{Client, TestServer, eventually};

/// A number in a line such as `db0:keys=1,expires=0`, or 0 if there is no such line.
fn part(client: &mut Client, line: &str, name: &str) -> u64 {
    let info = client.call("INFO everything");
    let Some(parts) = info
        .lines()
        .find_map(|it| it.strip_prefix(line)?.strip_prefix(':'))
    else {
        return 0;
    };
    let value = parts
        .split(',')
        .find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
    value.unwrap().parse().unwrap()
}

#[test]
fn subexpiry_follows_the_hashes_with_field_deadlines() {
    let server = TestServer::start();
    let mut client = server.client();
    for (line, count) in [
        ("HSET a f 1 g 1", 0),
        ("HEXPIRE a 100 FIELDS 2 f g", 1),
        ("HPERSIST a FIELDS 1 g", 1),
        ("COPY a b", 2),
        ("COPY a b REPLACE", 2),
        ("SET b text", 1),
        ("RENAME a b", 1),
        ("COPY b c", 2),
        ("HDEL c f", 1),
        ("HSETEX d EX 100 FIELDS 1 f 1", 2),
        ("HDEL d f", 1),
        ("HSETEX d EX 100 FIELDS 1 f 1", 2),
        ("MOVE d 1", 1),
        ("HSETEX d EX 100 FIELDS 1 f 1", 2),
    ] {
        client.call(line);
        assert_eq!(part(&mut client, "db0", "subexpiry"), count, "{line}");
    }
    assert_eq!(part(&mut client, "db1", "subexpiry"), 1);
    server.advance_millis(101_000);
    assert_eq!(part(&mut client, "db0", "keys"), 2);
    assert_eq!(part(&mut client, "db0", "subexpiry"), 0);
}

#[test]
fn info_counts_each_watched_or_awaited_key_once() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("XGROUP CREATE s g $ MKSTREAM");
    let _others = [
        "BLPOP a b 0",
        "BLPOP b 1000",
        "XREADGROUP GROUP g c BLOCK 0 STREAMS s >",
    ]
    .map(|line| {
        let mut other = server.client();
        other.call("WATCH x y");
        other.send(line);
        other
    });
    server.wait_for_blocked_clients(3);
    assert_eq!(client.info("total_watched_keys"), 2);
    assert_eq!(client.info("total_blocking_keys"), 3);
    assert_eq!(client.info("total_blocking_keys_on_nokey"), 1);
    assert_eq!(client.info("clients_in_timeout_table"), 1);
    client.call("LPUSH a 1");
    assert_eq!(client.info("total_blocking_keys"), 2);
}

#[test]
fn info_counts_the_work_of_the_background() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("SET gone 1 PX 10");
    server.advance_millis(20);
    assert_eq!(client.info("expired_keys_active"), 1);
    client.check(&[("MSET a 1 b 2 c 3", "OK"), ("FLUSHDB ASYNC", "OK")]);
    eventually(|| client.info("lazyfree_pending_objects") == 0);
    assert_eq!(client.info("lazyfreed_objects"), 3);
}

#[test]
fn the_slow_logs_totals_outlast_its_entries() {
    let server = TestServer::with(&[("slowlog-log-slower-than", "0")]);
    let mut client = server.client();
    client.check(&[("GET a", "nil"), ("GET b", "nil"), ("SLOWLOG RESET", "OK")]);
    assert_eq!(part(&mut client, "cmdstat_get", "slowlog_count"), 2);
    client.call("CONFIG SET slowlog-log-slower-than -1");
    assert!(client.info("slowlog_commands_count") >= 4);
    client.call("CONFIG RESETSTAT");
    assert_eq!(client.info("slowlog_commands_count"), 0);
}

#[test]
fn client_list_gives_a_connections_traffic() {
    let server = TestServer::start();
    let mut raw = server.raw();
    raw.send("PING\r\nPING\r\n");
    raw.expect("+PONG\r\n+PONG\r\n");
    let mut client = server.client();
    eventually(|| {
        client
            .call("CLIENT LIST")
            .contains(" tot-net-in=12 tot-net-out=14 tot-cmds=2\n")
    });
}

#[test]
fn a_scripts_commands_are_timed_and_logged() {
    let server = TestServer::with(&[("slowlog-log-slower-than", "0")]);
    let mut client = server.client();
    client.call("EVAL 'for i = 1, 1000 do redis.call([[incr]], [[n]]) end' 0");
    assert_ne!(part(&mut client, "cmdstat_incr", "usec"), 0);
    assert_eq!(part(&mut client, "cmdstat_incr", "slowlog_count"), 1000);
}

#[test]
fn an_error_that_ends_a_wait_is_a_failed_call() {
    let server = TestServer::start();
    let (mut client, mut waiter) = (server.client(), server.client());
    let unblock = format!("CLIENT UNBLOCK {} ERROR", waiter.call("CLIENT ID"));
    client.call("XGROUP CREATE s g $ MKSTREAM");
    for (wait, end, command, code) in [
        (
            "BLPOP a 0",
            &*unblock,
            "cmdstat_blpop",
            "errorstat_UNBLOCKED",
        ),
        (
            "XREADGROUP GROUP g c BLOCK 0 STREAMS s >",
            "XGROUP DESTROY s g",
            "cmdstat_xreadgroup",
            "errorstat_NOGROUP",
        ),
    ] {
        waiter.send(wait);
        server.wait_for_blocked_clients(1);
        client.call(end);
        waiter.receive();
        eventually(|| part(&mut client, command, "failed_calls") == 1);
        assert_eq!(part(&mut client, code, "count"), 1);
    }
}
