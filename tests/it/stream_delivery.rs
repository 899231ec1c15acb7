//! Releasing, reclaiming and deleting a stream's entries, and adding each only once.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use crate::support::{Client, TestServer};

/// Entries 1 to 3 are pending for `ann`, and 4 is unread.
fn with_pending(server: &TestServer) -> Client {
    let mut client = server.client();
    client.pipeline((1..=4).map(|id| format!("XADD s {id} f v")));
    client.call("XGROUP CREATE s g 0");
    client.call("XREADGROUP GROUP g ann COUNT 3 STREAMS s >");
    client
}

/// Replaces the stream with its own DUMP, and returns the RDB version of that.
const RELOAD: &str = "EVAL 'local it = redis.call(\"dump\", \"s\") \
    redis.call(\"restore\", \"s\", 0, it, \"replace\") return it:byte(-10)' 0";

#[test]
fn deleting_can_heed_or_clear_what_groups_need() {
    let server = TestServer::start();
    with_pending(&server).check(&[
        ("XDELEX s ACKED IDS 3 1 4 0", "[2, 2, -1]"),
        ("XACK s g 2", "1"),
        ("XTRIM s MAXLEN 0 ACKED", "1"),
        ("XACKDEL s g ACKED IDS 2 1 4", "[1, -1]"),
        ("XDELEX s DELREF IDS 1 3", "[1]"),
        ("XPENDING s g - + 9", "[]"),
        ("XRANGE s - +", "[[4-0, [f, v]]]"),
    ]);
}

#[test]
fn an_acked_trim_ends_with_the_block_in_which_a_plain_one_would() {
    let server = TestServer::with(&[("stream-node-max-entries", "2")]);
    with_pending(&server).check(&[
        ("XACK s g 3", "1"),
        ("XTRIM s MAXLEN 3 ACKED", "0"),
        ("XTRIM s MAXLEN 2 ACKED", "1"),
    ]);
}

#[test]
fn released_entries_are_claimed_first_and_in_order_even_after_a_reload() {
    let server = TestServer::start();
    let mut client = with_pending(&server);
    client.check(&[
        (RELOAD, "10"),
        ("XNACK s g SILENT IDS 2 3 1", "2"),
        (RELOAD, "14"),
        ("XPENDING s g - 1 9", "[[1-0, , -1, 0]]"),
    ]);
    let claimed = client.call("XREADGROUP GROUP g bob CLAIM 5000 STREAMS s >");
    let ids = Vec::from_iter(claimed.split('[').filter(|it| it.contains("-0")));
    assert_eq!(ids, ["3-0, ", "1-0, ", "4-0, "]);
}

#[test]
fn a_reader_that_waits_with_claim_wakes_for_a_release_and_for_an_idle_entry() {
    let server = TestServer::start();
    let (mut client, mut reader) = (with_pending(&server), server.client());
    client.call("XDEL s 4");
    let read = "XREADGROUP GROUP g bob BLOCK 0 COUNT 1 CLAIM 90000 STREAMS s >";
    reader.send(read);
    server.wait_for_blocked_clients(1);
    client.call("XNACK s g FAIL IDS 1 2");
    assert!(reader.receive().starts_with("[[s, [[2-0, "));
    reader.send(read);
    server.wait_for_blocked_clients(1);
    server.advance_millis(70_000);
    server.advance_millis(20_000);
    assert_eq!(reader.receive(), "[[s, [[1-0, [f, v], 90000, 1]]]]");
}

#[test]
fn a_blocked_reader_gets_all_the_streams_of_one_transaction() {
    let server = TestServer::start();
    let (mut client, mut reader) = (server.client(), server.client());
    for read in [
        "XREAD BLOCK 0 STREAMS a b c $ $ $",
        "XREADGROUP GROUP g c BLOCK 0 STREAMS a b c > > >",
    ] {
        client.call("FLUSHALL");
        client.pipeline(["a", "b", "c"].map(|it| format!("XGROUP CREATE {it} g $ MKSTREAM")));
        reader.send(read);
        server.wait_for_blocked_clients(1);
        client.pipeline(["MULTI", "XADD c 1 f v", "XADD a 2 f v", "EXEC"].map(String::from));
        assert_eq!(
            reader.receive(),
            "[[a, [[2-0, [f, v]]]], [c, [[1-0, [f, v]]]]]"
        );
    }
}

#[test]
fn a_message_that_comes_again_adds_nothing_while_it_is_remembered() {
    let server = TestServer::with(&[("stream-idmp-maxsize", "2")]);
    let mut client = server.client();
    let first = client.call("XADD s IDMP p one * f v");
    let automatic = client.call("XADD s IDMPAUTO q * a 1 b 2");
    client.check(&[
        (RELOAD, "13"),
        ("XADD s IDMP p one * f other", &first),
        ("XADD s IDMPAUTO q * b 2 a 1", &automatic),
        ("XLEN s", "2"),
    ]);
    client.pipeline(["two", "three"].map(|it| format!("XADD s IDMP p {it} * f v")));
    assert_ne!(client.call("XADD s IDMP p one * f v"), first);
    server.advance_millis(100_000);
    assert!(client.call("XINFO STREAM s").contains("pids-tracked, 0,"));
    assert_ne!(client.call("XADD s IDMPAUTO q * a 1 b 2"), automatic);
}

#[test]
fn a_message_has_the_hash_that_redis_gives_it() {
    let server = TestServer::start();
    let mut client = server.client();
    for (fields, hash) in [
        ("name value1", 0xca53fc52678fc3ae7f4e1e97c11e83fc_u128),
        ("b 2 a 1", 0xc5b282935f77a53123e1ff7a302a11f2),
        ("a 1 a 1 a 1", 0x8763c1776fc7605da6e20ddc850659a6),
    ] {
        let id = client.call("XADD s * f v");
        let record = ("s", "p", &hash.to_be_bytes()[..], &id);
        redis::cmd("XIDMPRECORD")
            .arg(record)
            .exec(&mut *client)
            .unwrap();
        client.check(&[(&format!("XADD s IDMPAUTO p * {fields}"), &id)]);
    }
}

#[test]
fn an_idle_stream_frees_the_ids_that_it_has_outlived() {
    let server = TestServer::start();
    let mut client = server.client();
    client.pipeline((0..1000).map(|it| format!("XADD old IDMP p{it} one MAXLEN 1 * f v")));
    client.check(&[("RENAME old s", "OK"), ("WATCH s", "OK")]);
    server.advance_millis(99_999);
    assert!(client.info("used_memory_dataset") > 500_000);
    server.advance_millis(1);
    assert!(client.info("used_memory_dataset") < 10_000);
    client.check(&[("MULTI", "OK"), ("XLEN s", "QUEUED"), ("EXEC", "[1]")]);
}

#[test]
fn a_stream_keeps_the_retention_that_it_was_made_with() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("XADD usual 1 f v");
    client.call("CONFIG SET stream-idmp-duration 7");
    client.call("XGROUP CREATE s g 0 MKSTREAM");
    client.check(&[("CONFIG SET stream-idmp-duration 9", "OK"), (RELOAD, "13")]);
    for (key, seconds) in [("usual", 100), ("s", 7)] {
        let info = client.call(&format!("XINFO STREAM {key}"));
        assert!(
            info.contains(&format!("idmp-duration, {seconds},")),
            "{info}"
        );
    }
}

#[test]
fn a_snapshot_that_is_sent_states_the_version_that_its_streams_need() {
    let server = TestServer::start();
    let mut client = with_pending(&server);
    for (line, version) in [
        ("PING", 12),
        ("XADD once IDMP p 1 * f v", 13),
        ("XNACK s g FAIL IDS 1 1", 14),
        ("COPY s copy DB 1", 14),
        ("XGROUP DESTROY s g", 14),
        ("SWAPDB 0 1", 14),
        ("XACK copy g 1", 13),
        ("SELECT 1", 13),
        ("SET once text", 12),
    ] {
        client.call(line);
        let mut socket = TcpStream::connect(server.addresses()[0]).unwrap();
        socket.write_all(b"SYNC\r\n").unwrap();
        let mut reader = BufReader::new(socket);
        reader.skip_until(b'R').unwrap();
        let mut header = [0; 8];
        reader.read_exact(&mut header).unwrap();
        assert_eq!(
            header,
            *format!("EDIS00{version}").as_bytes(),
            "after {line}"
        );
    }
}
