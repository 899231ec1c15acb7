//! Streams, their groups, and readers that wait.

use std::thread;

use redis::Commands;
use redis::streams::{StreamReadOptions, StreamReadReply};

use crate::support::{Client, TestServer};

/// A client of a server whose stream `s` has the entries 1-0 to `count`-0, and the group `g`.
fn with_entries(server: &TestServer, count: u32) -> Client {
    let mut client = server.client();
    client.check(&[("XGROUP CREATE s g 0 MKSTREAM", "OK")]);
    if count > 0 {
        client.pipeline((1..=count).map(|ms| format!("XADD s {ms} n {ms}")));
    }
    client
}

/// A client that has sent `line`, and is the `place`-th to wait.
fn waiting(server: &TestServer, place: u64, line: &str) -> Client {
    let mut client = server.client();
    client.send(line);
    server.wait_for_blocked_clients(place);
    client
}

#[test]
fn ids_follow_the_clock_and_never_go_back() {
    let server = TestServer::start();
    let mut client = server.client();
    let first = client.call("XADD s * a 1");
    let now: u64 = first.strip_suffix("-0").unwrap().parse().unwrap();
    assert_eq!(client.call("XADD s * a 2"), format!("{now}-1"));
    server.advance_millis(5);
    assert_eq!(client.call("XADD s * a 3"), format!("{}-0", now + 5));
    client.check(&[
        ("XADD s 99999999999999-* a 4", "99999999999999-0"),
        ("XTRIM s MAXLEN 0", "4"),
        ("XADD s * a 5", "99999999999999-1"),
        (
            "XADD s 1 a 6",
            "ERR The ID specified in XADD is equal or smaller than the target stream top item",
        ),
        ("XADD other NOMKSTREAM * a 1", "nil"),
    ]);
}

#[test]
fn ranges_skip_what_was_deleted() {
    with_entries(&TestServer::start(), 250).check(&[
        ("XDEL s 100 101 999", "2"),
        (
            "XRANGE s (98 + COUNT 2",
            "[[99-0, [n, 99]], [102-0, [n, 102]]]",
        ),
        ("XREVRANGE s 102 99", "[[102-0, [n, 102]], [99-0, [n, 99]]]"),
        ("XREAD STREAMS missing s 0 +", "[[s, [[250-0, [n, 250]]]]]"),
        ("XREAD STREAMS s $", "nil"),
        ("XLEN s", "248"),
    ]);
}

#[test]
fn approximate_trimming_keeps_whole_hundreds() {
    with_entries(&TestServer::start(), 450).check(&[
        ("XTRIM s MAXLEN ~ 351", "0"),
        ("XTRIM s MAXLEN ~ 10 LIMIT 150", "100"),
        ("XTRIM s MINID ~ 250", "100"),
        ("XTRIM s MINID 250", "49"),
        ("XADD s MAXLEN ~ 10 451 n 451", "451-0"),
        ("XLEN s", "51"),
    ]);
}

#[test]
fn a_stalled_consumers_entries_are_claimed() {
    let server = TestServer::start();
    let mut client = with_entries(&server, 4);
    client.call("XREADGROUP GROUP g ann COUNT 3 STREAMS s >");
    client.check(&[("XACK s g 1 4", "1"), ("XDEL s 3", "1")]);
    server.advance_millis(999);
    client.check(&[("XCLAIM s g bob 1000 2", "[]")]);
    server.advance_millis(1);
    client.check(&[
        ("XPENDING s g", "[2, 2-0, 3-0, [[ann, 2]]]"),
        ("XPENDING s g IDLE 1000 - + 1", "[[2-0, ann, 1000, 1]]"),
        ("XREADGROUP GROUP g ann STREAMS s 2", "[[s, [[3-0, nil]]]]"),
        ("XAUTOCLAIM s g bob 1000 0", "[0-0, [[2-0, [n, 2]]], [3-0]]"),
        ("XPENDING s g - + 9", "[[2-0, bob, 0, 2]]"),
        ("XINFO CONSUMERS s g", "[[name, ann, pending, 0, idle, 0, inactive, 1000], [name, bob, pending, 1, idle, 0, inactive, 0]]"),
        ("XGROUP DELCONSUMER s g bob", "1"),
        ("XPENDING s g", "[0, nil, nil, nil]"),
    ]);
}

#[test]
fn every_waiting_reader_gets_a_new_entry() {
    let server = TestServer::start();
    let mut client = with_entries(&server, 1);
    let mut plain = waiting(&server, 1, "XREAD BLOCK 0 STREAMS other s $ $");
    let mut ahead = waiting(&server, 2, "XREAD BLOCK 0 STREAMS s 2");
    let mut resp3 = server.resp3_client();
    resp3.send("XREAD BLOCK 0 STREAMS s 1");
    server.wait_for_blocked_clients(3);

    client.check(&[("SET other text", "OK"), ("XADD s 2 n 2", "2-0")]);
    assert_eq!(plain.receive(), "[[s, [[2-0, [n, 2]]]]]");
    assert_eq!(resp3.receive(), "{s: [[2-0, [n, 2]]]}");
    client.pipeline(["MULTI", "XADD s 3 n 3", "XADD s 4 n 4", "EXEC"].map(String::from));
    assert_eq!(ahead.receive(), "[[s, [[3-0, [n, 3]], [4-0, [n, 4]]]]]");
}

#[test]
fn a_group_serves_its_longest_waiting_consumer() {
    let server = TestServer::start();
    let mut client = with_entries(&server, 0);
    let mut ann = waiting(&server, 1, "XREADGROUP GROUP g ann BLOCK 0 STREAMS s >");
    let gone = waiting(&server, 2, "XREADGROUP GROUP g gone BLOCK 0 STREAMS s >");
    let mut bob = waiting(&server, 3, "XREADGROUP GROUP g bob BLOCK 0 STREAMS s >");
    drop(gone);
    server.wait_for_blocked_clients(2);

    let pipeline = [
        "XADD s 1 n 1",
        "XADD s 2 n 2",
        "XREADGROUP GROUP g late STREAMS s >",
    ];
    assert_eq!(
        client.pipeline(pipeline.map(String::from)),
        ["1-0", "2-0", "nil"]
    );
    assert_eq!(ann.receive(), "[[s, [[1-0, [n, 1]]]]]");
    assert_eq!(bob.receive(), "[[s, [[2-0, [n, 2]]]]]");
}

#[test]
fn a_waiting_consumer_is_told_when_its_group_is_lost() {
    let no_group = "NOGROUP No such key 's' or consumer group 'g' in XREADGROUP with GROUP option";
    let wrong_type = "WRONGTYPE Operation against a key holding the wrong kind of value";
    for (loss, error) in [
        ("XGROUP DESTROY s g", no_group),
        ("DEL s", no_group),
        ("RENAME s t", no_group),
        ("FLUSHALL", no_group),
        ("SWAPDB 0 1", no_group),
        ("PEXPIRE s 5", no_group),
        ("SET s text", wrong_type),
    ] {
        let server = TestServer::start();
        let mut client = with_entries(&server, 0);
        let mut ann = waiting(&server, 1, "XREADGROUP GROUP g ann BLOCK 0 STREAMS s >");
        client.call(loss);
        server.advance_millis(10);
        assert_eq!(ann.receive(), error, "{loss}");
    }
}

#[test]
fn a_wait_times_out_and_never_starts_in_a_transaction() {
    with_entries(&TestServer::start(), 0).check(&[
        ("XREADGROUP GROUP g ann BLOCK 1 STREAMS s >", "nil"),
        ("MULTI", "OK"),
        ("XREAD BLOCK 0 STREAMS s $", "QUEUED"),
        ("EXEC", "[nil]"),
    ]);
}

#[test]
fn competing_consumers_get_each_entry_exactly_once() {
    const ENTRIES: u32 = 1000;
    let server = TestServer::start();
    let mut producer = with_entries(&server, 0);
    let consumers = ["ann", "bob", "cy"].map(|name| {
        let mut client = server.client();
        thread::spawn(move || {
            let options = StreamReadOptions::default()
                .group("g", name)
                .block(0)
                .count(1);
            let mut received = Vec::<u32>::new();
            loop {
                let reply: StreamReadReply =
                    client.xread_options(&["s"], &[">"], &options).unwrap();
                let entry = &reply.keys[0].ids[0];
                assert_eq!(client.call(&format!("XACK s g {}", entry.id)), "1");
                let Some(number) = entry.get("n") else {
                    return received;
                };
                received.push(number);
            }
        })
    });
    (0..ENTRIES).for_each(|number| _ = producer.call(&format!("XADD s * n {number}")));
    consumers
        .iter()
        .for_each(|_| _ = producer.call("XADD s * stop 1"));
    let mut received = consumers.map(|consumer| consumer.join().unwrap()).concat();
    received.sort_unstable();
    assert_eq!(received, Vec::from_iter(0..ENTRIES));
}

#[test]
fn entries_and_pending_entries_count_as_memory() {
    let server = TestServer::start();
    let mut client = with_entries(&server, 5000);
    let usage = |client: &mut Client| client.call("MEMORY USAGE s").parse::<u32>().unwrap();
    let entries = usage(&mut client);
    assert!((40_000..80_000).contains(&entries), "{entries}");
    client.call("XREADGROUP GROUP g ann STREAMS s >");
    assert!(usage(&mut client) > entries + 5000 * 64);
    client.check(&[("XGROUP DESTROY s g", "1"), ("XTRIM s MAXLEN 0", "5000")]);
    assert!(usage(&mut client) < 500);
}

#[test]
fn the_last_id_may_go_back_only_as_far_as_the_last_entry() {
    let refusal = "ERR The ID specified in XSETID is smaller than the target stream top item";
    TestServer::start().client().check(&[
        ("XADD s 1-0 f v", "1-0"),
        ("XADD s 5-0 f v", "5-0"),
        ("XSETID s 9-0", "OK"),
        ("XSETID s 4-9", refusal),
        ("XSETID s 0-0", refusal),
        ("XSETID s 5-0", "OK"),
        ("XADD s 5-* f v", "5-1"),
    ]);
}
