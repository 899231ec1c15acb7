//! MONITOR, SLOWLOG, the test clock, and a connection's modes.

use crate::support::{Client, TestServer, eventually};

/// A monitor's next line, without the time, and with `client` for an address.
fn next_line(monitor: &mut Client) -> String {
    let line = monitor.receive();
    let (time, rest) = line.split_once(' ').unwrap();
    assert!(time.parse::<f64>().is_ok(), "{line}");
    match (rest.find("127.0.0.1:"), rest.find(']')) {
        (Some(start), Some(end)) => format!("{}client{}", &rest[..start], &rest[end..]),
        _ => rest.into(),
    }
}

#[test]
fn monitor_shows_commands_as_they_run_and_no_password() {
    let server = TestServer::start();
    let (mut monitor, mut client) = (server.client(), server.client());
    monitor.check(&[("MONITOR", "OK")]);
    let lines = [
        "AUTH default hunter2",
        "HELLO 2 AUTH default hunter2 SETNAME app",
        "CONFIG SET masterauth hunter2",
        "GET",
        "MULTI",
        "SELECT 1",
        "SET k 'a\r\n+\"é'",
        "EXEC",
        "EVAL 'redis.call(ARGV[1])' 0 ping",
    ];
    client.pipeline(lines.map(String::from));
    for expected in [
        r#"[0 client] "AUTH" "(redacted)" "(redacted)""#,
        r#"[0 client] "HELLO" "2" "AUTH" "(redacted)" "(redacted)" "SETNAME" "app""#,
        r#"[0 client] "MULTI""#,
        r#"[1 client] "SELECT" "1""#,
        r#"[1 client] "SET" "k" "a\r\n+\"\xc3\xa9""#,
        r#"[1 client] "EXEC""#,
        r#"[1 client] "EVAL" "redis.call(ARGV[1])" "0" "ping""#,
        r#"[1 lua] "ping""#,
    ] {
        assert_eq!(next_line(&mut monitor), expected);
    }
    monitor.check(&[
        ("GET k", "ERR Replica can't interact with the keyspace"),
        ("RESET", "RESET"),
    ]);
    client.call("PING");
    monitor.check(&[("GET k", "nil")]);
}

/// The requests in the slow log, oldest first.
fn slow_log(client: &mut Client) -> Vec<String> {
    type Entry = (u64, u64, u64, Vec<String>, String, String);
    let entries: Vec<Entry> = redis::cmd("SLOWLOG")
        .arg("GET")
        .arg(-1)
        .query(&mut **client)
        .unwrap();
    entries
        .iter()
        .rev()
        .map(|entry| entry.3.join(" "))
        .collect()
}

#[test]
fn at_a_threshold_of_zero_every_command_that_ran_is_logged_singly() {
    let server = TestServer::start();
    let mut client = server.client();
    let setting = "CONFIG SET slowlog-log-slower-than 0";
    let lines = [
        setting,
        "SLOWLOG RESET",
        "GET a",
        "GET b",
        "GET",
        "MULTI",
        "GET c",
        "EXEC",
        "AUTH hunter2",
    ];
    client.pipeline(lines.map(String::from));
    client.call("CONFIG SET hz 10 masterauth hunter2");
    assert_eq!(
        slow_log(&mut client),
        [
            "SLOWLOG RESET",
            "GET a",
            "GET b",
            "MULTI",
            "GET c",
            "AUTH (redacted)",
            "CONFIG SET hz 10 masterauth (redacted)"
        ]
    );
    client.call("CONFIG SET slowlog-log-slower-than -1");
    client.check(&[("SLOWLOG RESET", "OK"), ("SLOWLOG LEN", "0")]);
}

#[test]
fn the_slow_log_is_bounded() {
    let server = TestServer::with(&[("slowlog-log-slower-than", "0"), ("slowlog-max-len", "2")]);
    let mut client = server.client();
    client.call("PING");
    client.call(&format!("ECHO {}", "x".repeat(130)));
    client.call(&format!("DEL{}", " k".repeat(40)));
    let long = format!("ECHO {}... (2 more bytes)", "x".repeat(128));
    let many = format!("DEL{} ... (10 more arguments)", " k".repeat(30));
    assert_eq!(slow_log(&mut client), [long, many]);
}

#[test]
fn replies_can_be_skipped_or_turned_off() {
    let server = TestServer::start();
    let mut raw = server.raw();
    raw.send("CLIENT REPLY SKIP\r\nDBSIZE\r\nINCR n\r\n");
    raw.expect(":1\r\n");
    raw.send("CLIENT REPLY OFF\r\nINCR n\r\nUNKNOWN\r\nBLPOP none 0.001\r\nBLPOP q 0\r\n");
    server.client().call("LPUSH q x");
    raw.send("CLIENT REPLY ON\r\nINCR n\r\n");
    raw.expect("+OK\r\n:3\r\n");
}

#[test]
fn messages_are_not_replies() {
    let server = TestServer::start();
    let mut client = server.resp3_client();
    client.send("CLIENT REPLY OFF");
    client.check(&[
        ("SUBSCRIBE a", "[subscribe, a, 1]"),
        ("PUBLISH a m", "[message, a, m]"),
    ]);
}

#[test]
fn a_pause_of_writes_holds_them_until_it_is_lifted() {
    let server = TestServer::start();
    let (mut admin, mut writer, mut transaction) =
        (server.client(), server.client(), server.client());
    let id = writer.call("CLIENT ID");
    transaction.check(&[("MULTI", "OK"), ("INCR b", "QUEUED")]);
    admin.check(&[("CLIENT PAUSE 600000 WRITE", "OK")]);
    writer.send("INCR a");
    transaction.send("EXEC");
    server.wait_for_blocked_clients(2);
    admin.check(&[
        (&format!("CLIENT UNBLOCK {id} ERROR"), "0"),
        ("EXISTS a b", "0"),
        ("CLIENT UNPAUSE", "OK"),
    ]);
    assert_eq!([writer.receive(), transaction.receive()], ["1", "[1]"]);
}

#[test]
fn a_pause_of_writes_judges_a_script_by_its_flags() {
    let server = TestServer::start();
    let (mut admin, mut client) = (server.client(), server.client());
    let script = "'#!lua flags=no-writes\nreturn 1'";
    let sha = admin.call(&format!("SCRIPT LOAD {script}"));
    admin.check(&[
        (
            r#"FUNCTION LOAD '#!lua name=lib
            local function one() return 1 end
            redis.register_function("writer", one)
            redis.register_function{function_name="reader", callback=one, flags={"no-writes"}}'"#,
            "lib",
        ),
        ("CLIENT PAUSE 600000 WRITE", "OK"),
    ]);
    for request in [
        &format!("EVAL {script} 0"),
        &format!("EVALSHA {sha} 0"),
        "EVAL_RO 'return 1' 0",
        "FCALL reader 0",
    ] {
        client.check(&[
            (request, "1"),
            ("MULTI", "OK"),
            (request, "QUEUED"),
            ("EXEC", "[1]"),
        ]);
    }
    let held = [
        "EVAL 'return 1' 0",
        "EVAL '#!lua\nreturn 1' 0",
        "FCALL writer 0",
    ];
    let held = held.map(|request| {
        let mut client = server.client();
        client.send(request);
        client
    });
    server.wait_for_blocked_clients(3);
    admin.check(&[("CLIENT UNPAUSE", "OK")]);
    assert_eq!(held.map(|mut client| client.receive()), ["1"; 3]);
}

#[test]
fn a_pause_does_not_hold_a_request_that_is_refused_anyway() {
    TestServer::start().client().check(&[
        ("CLIENT PAUSE 600000 WRITE", "OK"),
        ("MULTI", "OK"),
        ("SET k", "ERR wrong number of arguments for 'set' command"),
        (
            "EXEC",
            "EXECABORT Transaction discarded because of previous errors.",
        ),
        ("ACL SETUSER default -set", "OK"),
        (
            "SET k v",
            "NOPERM User default has no permissions to run the 'set' command",
        ),
    ]);
}

#[test]
fn a_pause_ends_by_itself() {
    TestServer::start().client().check(&[
        ("CLIENT PAUSE 20", "OK"),
        ("INCR n", "1"),
        ("INCR n", "2"),
    ]);
}

#[test]
fn unblock_ends_a_wait_with_a_timeout_or_an_error() {
    let server = TestServer::start();
    let (mut admin, mut waiter) = (server.client(), server.client());
    let id = waiter.call("CLIENT ID");
    for (request, reason, expected) in [
        ("BLPOP q 0", "", "nil"),
        ("WAIT 1 0", "TIMEOUT", "0"),
        (
            "BLPOP q 0",
            "ERROR",
            "UNBLOCKED client unblocked via CLIENT UNBLOCK",
        ),
    ] {
        waiter.send(request);
        server.wait_for_blocked_clients(1);
        admin.check(&[(&format!("CLIENT UNBLOCK {id} {reason}"), "1")]);
        assert_eq!(waiter.receive(), expected);
    }
    admin.check(&[(&format!("CLIENT UNBLOCK {id}"), "0")]);
}

#[test]
fn no_touch_leaves_idle_times_alone() {
    let server = TestServer::start();
    let mut client = server.client();
    client.check(&[
        ("SET k v", "OK"),
        ("CLIENT NO-TOUCH ON", "OK"),
        ("CLIENT NO-EVICT ON", "OK"),
    ]);
    assert!(client.call("CLIENT INFO").contains(" flags=eT "));
    server.advance_millis(16_000);
    client.check(&[
        ("GET k", "v"),
        ("OBJECT IDLETIME k", "16"),
        ("TOUCH k", "1"),
        ("OBJECT IDLETIME k", "0"),
    ]);
}

#[test]
fn the_test_clock_moves_for_the_rest_of_the_pipeline() {
    let server = TestServer::with(&[("test-clock", "yes")]);
    let mut client = server.client();
    let lines = [
        "SET a v EX 600",
        "SET b v EX 60",
        "CACHE.CLOCK ADVANCE 61000",
        "DBSIZE",
        "TTL a",
    ];
    assert_eq!(
        client.pipeline(lines.map(String::from)),
        ["OK", "OK", "OK", "1", "539"]
    );
    client.check(&[
        (
            "CACHE.CLOCK ADVANCE -1",
            "ERR value is out of range, must be positive",
        ),
        (
            "CACHE.CLOCK ADVANCE 9223372036854775807",
            "ERR the clock cannot go past the year 9999",
        ),
        ("CACHE.CLOCK RESUME", "OK"),
    ]);
    eventually(|| client.call("PTTL a") != "539000");
    client.check(&[("CACHE.CLOCK FREEZE", "OK")]);
    assert_eq!(client.call("TIME"), client.call("TIME"));
}

#[test]
fn keys_have_expired_by_the_time_that_the_clock_has_been_moved() {
    let server = TestServer::start();
    let mut client = server.client();
    client.pipeline((0..20_000).map(|id| format!("SET key:{id} v EX 60")));
    server.advance_millis(60_001);
    client.check(&[("DBSIZE", "0"), ("SET k v PXAT 9223372036854775807", "OK")]);
    server.advance_clock(std::time::Duration::MAX);
    client.check(&[("DBSIZE", "1")]);
}

#[test]
fn the_test_clock_is_off_unless_asked_for() {
    let refusal = TestServer::start().client().call("CACHE.CLOCK ADVANCE 1");
    assert!(refusal.contains("--test-clock yes"), "{refusal}");
}

#[test]
fn unblock_never_answers_a_request_that_a_pause_holds() {
    let server = TestServer::start();
    let (mut admin, mut writer) = (server.client(), server.client());
    let unblock = format!("CLIENT UNBLOCK {} ERROR", writer.call("CLIENT ID"));
    for count in 1..=30 {
        admin.call("CLIENT PAUSE 3 WRITE");
        writer.send("INCR n");
        while admin.call("GET n") != count.to_string() {
            assert_eq!(admin.call(&unblock), "0");
        }
        assert_eq!(writer.receive(), count.to_string());
    }
}

#[test]
fn unblock_sends_no_error_to_a_client_whose_replies_are_off() {
    let server = TestServer::start();
    let mut quiet = server.client();
    let unblock = format!("CLIENT UNBLOCK {} ERROR", quiet.call("CLIENT ID"));
    quiet.send("CLIENT REPLY OFF");
    quiet.send("BLPOP list 0");
    server.wait_for_blocked_clients(1);
    server.client().check(&[(&unblock, "1")]);
    quiet.check(&[("CLIENT REPLY ON", "OK")]);
}
