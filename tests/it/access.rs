//! What a client can do before it logs in, and what it can make others read.

use std::io::Write;

use crate::cli::{Process, run};
use crate::support::{TestServer, eventually};

fn locked() -> TestServer {
    TestServer::with(&[("requirepass", "sesame")])
}

#[test]
fn only_logging_in_and_leaving_work_before_login() {
    let server = locked();
    let (mut admin, mut stranger) = (server.client(), server.client());
    admin.call("AUTH sesame");
    let names: Vec<String> = redis::cmd("COMMAND").arg("LIST").query(&mut admin).unwrap();
    assert!(names.len() > 200);
    let is_open = |name: &&String| ["auth", "hello", "quit", "reset"].contains(&name.as_str());
    for name in names.iter().filter(|name| !is_open(name)) {
        for count in 0..8 {
            let request = name.replace('|', " ") + &" 1".repeat(count);
            let reply = stranger.call(&request);
            let refusals = ["NOAUTH", "wrong number of arguments", "unknown subcommand"];
            assert!(
                refusals.iter().any(|it| reply.contains(it)),
                "{request}: {reply}"
            );
        }
    }
    assert!(stranger.call("HELLO 3").starts_with("NOAUTH"));
}

#[test]
fn requests_before_login_must_be_small() {
    let server = locked();
    for (request, error) in [("*11\r\n", "multibulk"), ("*1\r\n$16385\r\n", "bulk")] {
        let mut raw = server.raw();
        raw.send(request);
        let expected = format!("-ERR Protocol error: unauthenticated {error} length\r\n");
        assert_eq!(raw.read_to_end(), expected);
    }
}

#[test]
fn a_large_request_may_follow_its_auth_at_once() {
    let server = locked();
    let (mut raw, value) = (server.raw(), "x".repeat(4 << 20));
    raw.send(format!(
        "AUTH sesame\r\n*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$4194304\r\n{value}\r\n"
    ));
    raw.expect("+OK\r\n+OK\r\n");
}

#[test]
fn a_stranger_that_never_reads_holds_little() {
    let server = locked();
    let (mut admin, mut stranger) = (server.client(), server.raw());
    admin.call("AUTH sesame");
    let requests = "PING\r\n".repeat(10_000);
    eventually(|| {
        stranger.0.write_all(requests.as_bytes()).unwrap();
        assert!(admin.info("mem_clients_normal") < 6 << 20);
        admin.info("client_query_buffer_limit_disconnections") == 1
    });
    assert!(
        stranger
            .read_to_end()
            .ends_with("over the limit on requests before login\r\n")
    );
}

#[test]
fn the_log_holds_no_password_and_no_forged_line() {
    let mut server = Process::start(&["--requirepass", "hunter1", "--loglevel", "debug"]);
    let mut client = server.client();
    for request in [
        "AUTH hunter2",
        "HELLO 2 AUTH default hunter1",
        "CONFIG SET slowlog-log-slower-than 0",
        "CONFIG SET requirepass hunter3",
        "AUTH default hunter3",
        "'nonsense\nforged'",
        r#"EVAL 'redis.log(redis.LOG_WARNING, "a\nforged", "end")' 0"#,
    ] {
        client.call(request);
    }
    server.wait_for("out", "forged end");
    let log = server.read("out");
    assert!(
        !log.contains("hunter") && !log.contains("\nforged"),
        "{log}"
    );
    for request in [
        "SLOWLOG GET 100",
        "INFO everything",
        "CLIENT LIST",
        "ACL LIST",
    ] {
        assert!(!client.call(request).contains("hunter"), "{request}");
    }
}

#[test]
fn a_bad_line_with_a_password_is_not_quoted() {
    let folder = tempfile::tempdir().unwrap();
    for text in [
        "requirepass hunter 2",
        "requirepass \"hunter",
        "requirpass hunter",
        "tls-key-file-pass hunter 2",
        "user default on hunter",
        "requirepass = \"hunter",
    ] {
        std::fs::write(folder.path().join("bad.conf"), text).unwrap();
        let (status, printed) = run(folder.path(), &["bad.conf", "--port", "0"]);
        assert!(status == 1 && !printed.contains("hunter"), "{printed}");
    }
}

#[test]
fn a_clients_bytes_cannot_forge_a_line_for_others() {
    let server = TestServer::start();
    let (mut monitor, mut client) = (server.client(), server.client());
    assert_eq!(monitor.call("MONITOR"), "OK");
    client.call("ECHO 'a\r\n+forged\x1b\"'");
    assert!(
        monitor
            .receive()
            .ends_with(r#""ECHO" "a\r\n+forged\x1b\"""#)
    );
    client.call(r#"EVAL 'return {err = "A\r\nforged:1"}' 0"#);
    client.call("CLIENT SETINFO LIB-NAME 'a\nforged'");
    for request in ["INFO everything", "CLIENT LIST"] {
        assert!(!client.call(request).contains("\nforged"), "{request}");
    }
}
