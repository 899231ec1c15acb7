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
fn info_follows_clients_that_change_after_a_long_rest_or_leave() {
    let server = TestServer::start();
    let (mut admin, mut watcher) = (server.client(), server.client());
    let mut subscriber = server.client();
    let mut figures = || {
        // Enough for the idle ones to drop out of the count that each INFO makes.
        admin.pipeline((0..3).map(|_| "INFO".into()));
        ["watching_clients", "total_watched_keys", "pubsub_clients"].map(|it| admin.info(it))
    };
    assert_eq!(figures(), [0, 0, 0]);
    watcher.call("WATCH a b");
    subscriber.call("SUBSCRIBE news");
    assert_eq!(figures(), [1, 2, 1]);
    watcher.call("UNWATCH");
    assert_eq!(figures(), [0, 0, 1]);
    drop(subscriber);
    eventually(|| figures() == [0, 0, 0]);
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
        client.call("CLIENT LIST").contains(
            " tot-net-in=12 tot-net-out=14 tot-cmds=2 read-events=1 \
             avg-pipeline-len-sum=2 avg-pipeline-len-cnt=1\n",
        )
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

#[test]
fn traffic_counts_although_no_request_follows_it() {
    let server = TestServer::start();
    let (mut client, mut subscriber) = (server.client(), server.client());
    subscriber.call("SUBSCRIBE news");
    let message = "x".repeat(10_000);
    for _ in 0..100 {
        client.call(&format!("PUBLISH news {message}"));
        subscriber.receive();
    }
    // One INFO adds under 10,000 bytes.
    assert!(client.info("total_net_output_bytes") > 900_000);
    assert!(client.info("total_writes_processed") > 180);
    assert!(client.info("total_reads_processed") > 100);
}

#[test]
fn replications_traffic_is_counted_at_both_ends() {
    let primary = TestServer::start();
    let address = format!("127.0.0.1 {}", primary.addresses()[0].port());
    let replica = TestServer::with(&[("replicaof", &address)]);
    let (mut writer, mut reader) = (primary.client(), replica.client());
    eventually(|| reader.call("INFO").contains("master_link_status:up"));
    writer.call(&format!("SET a {}", "x".repeat(100_000)));
    writer.check(&[("WAIT 1 0", "1")]);
    eventually(|| writer.info("total_net_repl_output_bytes") > 100_000);
    assert!(reader.info("total_net_repl_input_bytes") > 100_000);
    assert!(reader.info("total_net_input_bytes") > 100_000);
    assert_eq!(reader.info("master_total_sync_attempts"), 1);
    writer.call("CONFIG RESETSTAT");
    assert_eq!(writer.info("sync_full"), 0);
    assert!(writer.info("total_net_repl_output_bytes") < 1000);
}

#[test]
fn info_times_the_spells_over_maxmemory() {
    let server = TestServer::with(&[("maxmemory", "1mb"), ("maxmemory-policy", "noeviction")]);
    let mut client = server.client();
    client.call("SETRANGE a 2000000 x");
    let current = || {
        server.advance_millis(1000);
        server.client().info("current_eviction_exceeded_time")
    };
    eventually(|| current() >= 1000);
    client.call("DEL a");
    eventually(|| current() == 0);
    assert!(client.info("total_eviction_exceeded_time") >= 1000);
    client.call("CONFIG RESETSTAT");
    assert_eq!(client.info("total_eviction_exceeded_time"), 0);
}

#[test]
fn info_names_the_port_and_the_lack_of_a_supervisor() {
    let server = TestServer::start();
    let (mut client, port) = (server.client(), server.addresses()[0].port());
    assert_eq!(part(&mut client, "listener0", "port"), u64::from(port));
    assert!(
        client
            .call("INFO server")
            .contains("\nprocess_supervised:no\r")
    );
}
