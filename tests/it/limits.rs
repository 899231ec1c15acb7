//! What one client, or all of them together, may take.

use std::io::{Read, Write};

use crate::cli::Process;
use crate::support::{Client, Raw, TestServer, eventually};

const MB: u64 = 1 << 20;
const OVER_OUTPUT: &str = "client_output_buffer_limit_disconnections";
const FULL: &str = "-ERR max number of clients reached\r\n";

/// A client that has sent one request and will read nothing after the start of its reply.
fn stalled(server: &TestServer, request: &str, reply: &str) -> Raw {
    let mut raw = server.raw();
    raw.send(format!("{request}\r\n"));
    raw.expect(reply);
    raw
}

fn subscriber(server: &TestServer) -> Raw {
    let confirmation = "*3\r\n$9\r\nsubscribe\r\n$4\r\nnews\r\n:1\r\n";
    stalled(server, "SUBSCRIBE news", confirmation)
}

fn publish(client: &mut Client, megabytes: usize) {
    let request = format!("PUBLISH news {}", "x".repeat(1 << 20));
    (0..megabytes).for_each(|_| _ = client.call(&request));
}

fn store(client: &mut Client, key: &str, megabytes: u64) {
    client.call(&format!("SETRANGE {key} {} x", megabytes * MB - 1));
}

fn skip(raw: &mut Raw, bytes: u64) {
    let copied = std::io::copy(&mut (&raw.0).take(bytes), &mut std::io::sink());
    assert_eq!(copied.unwrap(), bytes);
}

#[test]
fn a_client_past_maxclients_is_told_so_even_if_it_has_sent_much() {
    let server = TestServer::with(&[("maxclients", "2")]);
    let (mut first, second) = (server.client(), server.client());
    let mut third = server.raw();
    third.send("PING\r\n".repeat(200_000));
    assert_eq!(third.read_to_end(), FULL);
    assert_eq!(first.info("rejected_connections"), 1);

    drop(second);
    eventually(|| first.info("connected_clients") == 1);
    let _second = stalled(&server, "PING", "+PONG\r\n");
    assert_eq!(server.raw().read_to_end(), FULL);
    assert_eq!(first.call("CONFIG SET maxclients 3"), "OK");
    stalled(&server, "PING", "+PONG\r\n");
}

#[test]
fn a_crowd_of_refused_clients_all_get_the_error() {
    let server = TestServer::with(&[("maxclients", "1")]);
    let _only = server.client();
    let mut crowd: Vec<_> = (0..110).map(|_| server.raw()).collect();
    crowd.iter_mut().for_each(|raw| raw.expect(FULL));
}

#[test]
fn the_error_that_ends_a_connection_arrives_despite_unread_input() {
    let server = TestServer::start();
    let mut raw = server.raw();
    raw.send(format!("*1\r\n$-5\r\n{}", "PING\r\n".repeat(1_000_000)));
    let mut received = String::new();
    raw.0.read_to_string(&mut received).unwrap();
    assert_eq!(received, "-ERR Protocol error: invalid bulk length\r\n");
}

#[test]
fn timeout_closes_idle_clients_but_not_those_that_wait() {
    let server = TestServer::start();
    let mut idle = stalled(&server, "PING", "+PONG\r\n");
    let _listeners = (subscriber(&server), stalled(&server, "MONITOR", "+OK\r\n"));
    let (mut blocked, mut active) = (server.client(), server.client());
    blocked.send("BLPOP list 0");
    eventually(|| active.info("blocked_clients") == 1);
    assert_eq!(active.call("CONFIG SET timeout 60"), "OK");
    eventually(|| {
        server.advance_millis(1000);
        active.info("connected_clients") < 5
    });
    assert_eq!(idle.read_to_end(), "");
    assert_eq!(active.info("connected_clients"), 4);
    assert_eq!(active.call("RPUSH list x"), "1");
    assert_eq!(blocked.receive(), "[list, x]");
    assert_eq!(blocked.call("PING"), "PONG");
}

#[test]
fn a_stalled_subscriber_is_closed_by_default() {
    let server = TestServer::start();
    let (_stalled, mut publisher) = (subscriber(&server), server.client());
    publish(&mut publisher, 20);
    assert!(publisher.info("client_recent_max_output_buffer") > 8 * MB);
    assert!(publisher.info("mem_clients_normal") > 8 * MB);
    publish(&mut publisher, 40);
    eventually(|| publisher.call("PUBLISH news x") == "0");
    assert_eq!(publisher.info(OVER_OUTPUT), 1);
    assert!(publisher.info("mem_clients_normal") < MB);
    publisher.call("CONFIG RESETSTAT");
    assert_eq!(publisher.info(OVER_OUTPUT), 0);
}

#[test]
fn a_subscriber_that_keeps_up_may_get_any_amount() {
    let server = TestServer::with(&[("client-output-buffer-limit", "pubsub 4mb 0 0")]);
    let (mut reader, mut publisher) = (subscriber(&server), server.client());
    for _ in 0..10 {
        publish(&mut publisher, 3);
        for _ in 0..3 {
            reader.expect("*3\r\n$7\r\nmessage\r\n$4\r\nnews\r\n$1048576\r\n");
            skip(&mut reader, MB + 2);
        }
    }
    assert_eq!(publisher.info(OVER_OUTPUT), 0);
}

#[test]
fn mail_is_limited_while_a_script_keeps_its_reader_from_running() {
    let server = TestServer::with(&[("threads", "1")]);
    let (_reader, mut publisher) = (subscriber(&server), server.client());
    let script = "local text = string.rep(ARGV[1], 1024) \
        for _ = 1, 40 do redis.call(\"PUBLISH\", \"news\", text) end \
        return redis.call(\"INFO\", \"stats\")";
    let info = publisher.call(&format!("EVAL '{script}' 0 {}", "x".repeat(1024)));
    assert!(info.contains(&format!("{OVER_OUTPUT}:1")), "{info}");
}

#[test]
fn stalled_monitors_and_trackers_are_held_to_the_limit_for_subscribers() {
    let server = TestServer::with(&[("client-output-buffer-limit", "pubsub 1mb 0 0")]);
    let _monitor = stalled(&server, "MONITOR", "+OK\r\n");
    let (mut tracker, mut writer) = (server.resp3_client(), server.client());
    assert_eq!(tracker.call("CLIENT TRACKING ON BCAST"), "OK");
    let request = format!("SET {} v", "k".repeat(200_000));
    eventually(|| writer.call(&request) == "OK" && writer.info(OVER_OUTPUT) == 2);
    eventually(|| writer.info("connected_clients") == 1);
}

#[test]
fn a_blocked_client_may_be_handed_more_than_a_subscriber() {
    let server = TestServer::with(&[("client-output-buffer-limit", "pubsub 1mb 0 0")]);
    let (mut waiter, element) = (server.client(), "x".repeat(3 << 20));
    waiter.send("BLPOP list 0");
    server.wait_for_blocked_clients(1);
    server.client().call(&format!("RPUSH list {element}"));
    assert!(waiter.receive() == format!("[list, {element}]"));
}

#[test]
fn the_soft_limit_closes_a_client_only_after_its_time() {
    let server = TestServer::with(&[("client-output-buffer-limit", "pubsub 0 1mb 60")]);
    let (_stalled, mut publisher) = (subscriber(&server), server.client());
    publish(&mut publisher, 20);
    let mut seconds = 0;
    eventually(|| {
        let is_closed = publisher.info(OVER_OUTPUT) == 1;
        seconds += u32::from(!is_closed);
        server.advance_millis(1000);
        is_closed
    });
    assert!(seconds >= 60, "{seconds}");
}

#[test]
fn a_lowered_limit_applies_to_what_has_piled_up_already() {
    let server = TestServer::start();
    let mut admin = server.client();
    store(&mut admin, "big", 30);
    let _stalled = stalled(&server, "GET big", "$31457280\r\n");
    eventually(|| admin.info("client_recent_max_output_buffer") > 10 * MB);
    admin.call("CONFIG SET client-output-buffer-limit 'normal 5mb 0 0'");
    assert_eq!(admin.info(OVER_OUTPUT), 1);
}

#[test]
fn a_huge_reply_is_not_built_but_its_transaction_runs_whole() {
    for (limit, value, count) in [
        ("maxmemory-clients", "8mb", "evicted_clients"),
        ("client-output-buffer-limit", "normal 8mb 0 0", OVER_OUTPUT),
    ] {
        let server = TestServer::with(&[(limit, value)]);
        let mut admin = server.client();
        store(&mut admin, "k", 5);
        let error = format!("-ERR closing the connection: the reply is over {limit}\r\n");

        let mut raw = server.raw();
        raw.send(format!("PING\r\nMGET{}\r\nPING\r\n", " k".repeat(30_000)));
        assert_eq!(raw.read_to_end(), format!("+PONG\r\n{error}"));

        let mut raw = server.raw();
        let queued = "GET k\r\nINCR n\r\n".repeat(10_000);
        raw.send(format!("MULTI\r\n{queued}EXEC\r\n"));
        assert!(raw.read_to_end().ends_with(&format!("+QUEUED\r\n{error}")));
        assert_eq!(admin.call("GET n"), "10000");
        assert_eq!(admin.info(count), 2);
    }
}

#[test]
fn a_script_reads_within_its_own_limit_and_not_the_clients() {
    let server = TestServer::with(&[
        ("client-output-buffer-limit", "normal 1mb 0 0"),
        ("script-memory-limit", "16mb"),
    ]);
    let mut client = server.client();
    store(&mut client, "k", 2);
    assert_eq!(
        client.call("EVAL 'return #redis.call(\"GET\", \"k\")' 0"),
        "2097152"
    );
    let script = "return redis.call(\"MGET\", unpack(KEYS))";
    let reply = client.call(&format!("EVAL '{script}' 5000{}", " k".repeat(5000)));
    assert!(reply.starts_with("ERR not enough memory"), "{reply}");
    assert_eq!(client.call("PING"), "PONG");
}

#[test]
fn the_cap_on_all_clients_closes_the_largest_that_is_not_exempt() {
    let server = TestServer::with(&[("maxmemory", "200mb"), ("maxmemory-clients", "10%")]);
    let mut admin = server.client();
    let mut upload = |preface: &str, megabytes: u64, total: u64| {
        let mut raw = stalled(&server, preface, "+OK\r\n");
        raw.send("*2\r\n$4\r\nECHO\r\n$100000000\r\n");
        raw.send(vec![b'x'; (megabytes * MB) as usize]);
        eventually(|| admin.info("mem_clients_normal") / MB == total);
        raw
    };
    let _exempt = upload("CLIENT NO-EVICT on", 10, 10);
    let mut large = upload("SELECT 0", 8, 18);
    let _small = upload("SELECT 0", 4, 14);
    assert_eq!(large.read_to_end(), "");
    assert_eq!(admin.info("evicted_clients"), 1);
    assert_eq!(admin.info("connected_clients"), 3);
}

#[test]
fn the_memory_of_a_large_request_goes_although_the_next_has_begun() {
    let server = TestServer::start();
    let (mut raw, mut admin) = (stalled(&server, "CLIENT ID", ":1\r\n"), server.client());
    let value = "x".repeat(8 << 20);
    raw.send(format!(
        "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$8388608\r\n{value}\r\nPIN"
    ));
    raw.expect("+OK\r\n");
    eventually(|| admin.call("CLIENT LIST ID 1").contains(" qbuf=3 "));
    assert!(admin.info("mem_clients_normal") < 100_000);
}

#[test]
fn a_connection_that_is_idle_or_blocked_holds_no_buffer() {
    let server = TestServer::start();
    let [mut idle, mut blocked, mut admin] = [(); 3].map(|()| server.client());
    let key = "k".repeat(300_000);
    idle.check(&[(&format!("ECHO {key}"), &key)]);
    blocked.check(&[(&format!("EXISTS {key}"), "0")]);
    blocked.send("BLPOP list 0");
    server.wait_for_blocked_clients(1);
    eventually(|| admin.info("mem_clients_normal") < 100_000);
}

#[test]
fn a_blocked_client_that_sends_too_much_takes_no_element() {
    let server = TestServer::start();
    let mut admin = server.client();
    admin.call("CONFIG SET client-query-buffer-limit 1mb");
    let mut raw = server.raw();
    raw.send(format!("BLPOP list 0\r\n{}", "PING\r\n".repeat(400_000)));
    raw.expect("-ERR closing the connection: over client-query-buffer-limit\r\n");
    admin.check(&[("RPUSH list x", "1"), ("LLEN list", "1")]);
    assert_eq!(admin.info("client_query_buffer_limit_disconnections"), 1);
}

#[test]
fn the_largest_value_can_be_set_and_got_by_default() {
    let server = TestServer::start();
    let (mut raw, piece) = (server.raw(), vec![b'x'; MB as usize]);
    raw.send("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$536870912\r\n");
    (0..512).for_each(|_| raw.send(&piece));
    raw.send("\r\nGET k\r\n");
    raw.expect("+OK\r\n$536870912\r\n");
    skip(&mut raw, 512 * MB - 1);
    raw.expect("x\r\n");
}

#[test]
fn others_are_served_in_the_middle_of_a_greedy_pipeline() {
    const REQUESTS: u64 = 40_000;
    let server = TestServer::with(&[("threads", "1")]);
    let (mut greedy, mut other) = (server.raw(), server.client());
    let mut writer = greedy.0.try_clone().unwrap();
    let requests = "INCR n\r\n".repeat(REQUESTS as usize) + "QUIT\r\n";
    std::thread::scope(|scope| {
        scope.spawn(|| writer.write_all(requests.as_bytes()).unwrap());
        scope.spawn(|| greedy.read_to_end());
        let (mut last, mut turns) = (0, 0);
        while last < REQUESTS {
            let count = other.call("INCRBY n 0").parse().unwrap();
            turns += u32::from(count > last);
            last = count;
        }
        assert!(turns > 20, "{turns}");
    });
}

#[test]
fn the_binary_raises_its_limit_on_open_files_or_lowers_maxclients() {
    let mut server = Process::start_after("ulimit -S -n 64 && ulimit -H -n 300");
    server.wait_for("out", "Lowered maxclients to 172");
    let mut client = server.client();
    assert_eq!(client.info("maxclients"), 172);
    assert!(
        client
            .call("CONFIG SET maxclients 173")
            .ends_with("try with 172")
    );
    let _crowd: Vec<_> = (0..80).map(|_| server.client()).collect();
    assert_eq!(client.info("connected_clients"), 81);
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_descriptors_refuses_clients_only_while_it_lasts() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let mut server = Process::start(&[]);
    let mut admin = server.client();
    let address = format!("127.0.0.1:{}", server.port()).parse().unwrap();
    let (current, maximum) = (Some(32), Some(32));
    let pid = Pid::from_child(&server.child);
    prlimit(Some(pid), Resource::Nofile, Rlimit { current, maximum }).unwrap();

    let mut crowd: Vec<_> = (0..40).map(|_| Raw::connect(address)).collect();
    assert_eq!(crowd[39].read_to_end(), FULL);
    assert_eq!(admin.call("PING"), "PONG");
    drop(crowd);
    eventually(|| admin.info("connected_clients") == 1);
    assert_eq!(server.client().call("PING"), "PONG");
    assert_eq!(server.read("out").matches("Could not accept").count(), 1);
}

#[test]
fn what_a_client_registers_counts_towards_its_limit() {
    let names: String = (0..20_000).map(|it| format!(" {it}")).collect();
    let long = "x".repeat(2 << 20);
    let requests = [
        format!("SUBSCRIBE{names}"),
        format!("PSUBSCRIBE{names}"),
        format!("WATCH{names}"),
        format!("BLPOP{names} 0"),
        format!("CLIENT SETNAME {long}"),
        format!("CLIENT SETINFO LIB-NAME {long}"),
        format!("CLIENT TRACKING ON BCAST PREFIX {long}"),
    ];
    for request in requests {
        let server = TestServer::start();
        let (mut admin, mut client) = (server.client(), server.client());
        client.send(&request);
        eventually(|| admin.info("mem_clients_normal") > 2 * MB);
        eventually(|| admin.info("client_recent_max_input_buffer") < MB / 8);
        admin.check(&[("CONFIG SET maxmemory-clients 1900kb", "OK")]);
        eventually(|| admin.info("connected_clients") == 1);
        assert_eq!(admin.info("evicted_clients"), 1, "{}", &request[..12]);
        eventually(|| admin.info("pubsub_channels") + admin.info("pubsub_patterns") == 0);
    }
}
