//! The wire: framing, pipelines, and bad input.

use std::io::{Read, Write};

use crate::support::TestServer;

#[test]
fn a_pipeline_of_mixed_forms_may_arrive_a_byte_at_a_time() {
    let server = TestServer::start();
    let mut raw = server.raw();
    for byte in b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$4\r\na\r\nb\r\n\r\nget \"k\"\nPING\r\n" {
        raw.send([*byte]);
    }
    raw.expect("+OK\r\n$4\r\na\r\nb\r\n+PONG\r\n");
}

#[test]
fn a_wrong_command_gets_an_error_and_the_connection_lives() {
    TestServer::start().client().check(&[
        (
            "FROB a b",
            "ERR unknown command 'FROB', with args beginning with: 'a' 'b' ",
        ),
        ("'a\r\n+OK'", "ERR unknown command 'a  +OK'"),
        ("GET", "ERR wrong number of arguments for 'get' command"),
        (
            "OBJECT FROB",
            "ERR unknown subcommand 'FROB'. Try OBJECT HELP.",
        ),
        (
            "OBJECT",
            "ERR wrong number of arguments for 'object' command",
        ),
        ("PING", "PONG"),
    ]);
}

#[test]
fn a_broken_frame_closes_only_its_connection() {
    let server = TestServer::start();
    let (mut broken, mut other) = (server.raw(), server.client());
    broken.send("SET k v\r\n*1\r\n$536870913\r\nDEL k\r\n");
    assert_eq!(
        broken.read_to_end(),
        "+OK\r\n-ERR Protocol error: invalid bulk length\r\n"
    );
    assert_eq!(other.call("GET k"), "v");
}

#[test]
fn a_web_page_cannot_send_commands() {
    let server = TestServer::start();
    for head in [
        "POST / HTTP/1.1\r\n",
        "PUT / HTTP/1.1\r\nHost: localhost\r\n",
    ] {
        let mut raw = server.raw();
        raw.send(format!("{head}\r\nSET k v\r\n"));
        assert!(!raw.read_to_end().contains("+OK"));
    }
    assert_eq!(server.client().call("EXISTS k"), "0");
}

#[test]
fn requests_sent_before_a_half_close_are_answered() {
    let server = TestServer::start();
    let mut raw = server.raw();
    raw.send("PING\r\n".repeat(5000));
    raw.stop_sending();
    assert_eq!(raw.read_to_end(), "+PONG\r\n".repeat(5000));
}

#[test]
fn a_64_mb_pipeline_may_be_written_before_any_reply_is_read() {
    let server = TestServer::start();
    let mut raw = server.raw();
    let bulk = format!("$65536\r\n{}\r\n", "x".repeat(65_536));
    raw.send(format!("*2\r\n$4\r\nPING\r\n{bulk}").repeat(1024));
    (0..1024).for_each(|_| raw.expect(&bulk));
}

#[test]
fn a_client_that_reads_nothing_has_no_more_requests_run() {
    let server = TestServer::start();
    let (mut stalled, mut other) = (server.raw(), server.client());
    other.call("SETRANGE big 999999 x");
    stalled.send("GET big\r\nINCR run\r\n".repeat(200));
    stalled.expect("$1000000\r\n");
    (0..200).for_each(|_| assert_eq!(other.call("PING"), "PONG"));
    assert!(other.call("INCRBY run 0").parse::<u32>().unwrap() < 100);
}

#[test]
fn too_many_unread_requests_close_the_connection() {
    let server = TestServer::with(&[("client-query-buffer-limit", "1mb")]);
    let mut raw = server.raw();
    raw.send("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$3000000\r\n");
    raw.send(vec![b'x'; 2_000_000]);
    let error = "-ERR closing the connection: over client-query-buffer-limit\r\n";
    assert_eq!(raw.read_to_end(), error);
}

#[test]
fn a_unix_socket_serves_and_goes_with_the_server() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cache.sock");
    let server = TestServer::with(&[("unixsocket", path.to_str().unwrap())]);
    assert_eq!(server.client().call("SET k v"), "OK");
    let mut stream = std::os::unix::net::UnixStream::connect(&path).unwrap();
    stream.write_all(b"GET k\r\n").unwrap();
    let mut reply = [0; 7];
    stream.read_exact(&mut reply).unwrap();
    assert_eq!(&reply, b"$1\r\nv\r\n");
    drop(server);
    assert!(!path.exists());
}
