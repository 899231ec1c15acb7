//! DELAY, ERROR and DISCONNECT.

use super::{add, fired, with_faults};
use crate::support::eventually;

#[test]
fn a_delay_holds_one_connection_after_its_earlier_replies() {
    let (server, mut control) = with_faults(&["DELAY 3600000 KEY slow"]);
    let mut raw = server.raw();
    raw.send("INCR n\r\nINCR slow\r\nINCR n\r\n");
    raw.expect(":1\r\n");
    control.check(&[
        ("CLIENT UNPAUSE", "OK"),
        ("CACHE.CLOCK ADVANCE 7200000", "OK"),
        ("INCR n", "2"),
        ("DBSIZE", "1"),
        ("CACHE.FAULT DEL 1", "1"),
    ]);
    raw.expect(":1\r\n:3\r\n");
}

#[test]
fn a_delay_ends_under_a_frozen_clock_and_fires_once_for_each_request() {
    let (server, _control) = with_faults(&["DELAY 5"]);
    let mut raw = server.raw();
    // A script starts again to get exclusive access.
    raw.send("INCR n\r\nEVAL \"return 7\" 0\r\nBLPOP q 0.01\r\nINCR n\r\n");
    raw.expect(":1\r\n:7\r\n*-1\r\n:2\r\n");
    assert_eq!(fired(&server), [4]);
}

#[test]
fn a_delayed_request_runs_although_its_client_has_given_up() {
    let (server, mut control) = with_faults(&["DELAY 30 COMMAND incr"]);
    server.raw().send("INCR n\r\n");
    eventually(|| control.call("GET n") == "1");
}

#[test]
fn an_error_is_one_line_with_a_code_and_the_request_is_not_run() {
    let (server, mut control) = with_faults(&[]);
    let mut raw = server.raw();
    for (text, reply) in [
        ("LOADING not yet", "-LOADING not yet\r\n"),
        ("-OOM full\r\n", "-OOM full\r\n"),
        ("READONLY", "-READONLY\r\n"),
        ("I broke\r\n+OK", "-ERR I broke +OK\r\n"),
    ] {
        add(&mut control, &format!("ERROR '{text}' TIMES 1"));
        raw.send("SET k v\r\nGET k\r\n");
        raw.expect(&format!("{reply}$-1\r\n"));
    }
}

#[test]
fn a_disconnect_comes_after_the_earlier_replies_and_stops_the_later_requests() {
    for (moment, value) in [("BEFORE", "nil"), ("AFTER", "1")] {
        let (server, mut control) = with_faults(&[&format!("DISCONNECT {moment} KEY b TIMES 1")]);
        let mut raw = server.raw();
        raw.send("INCR a\r\nINCR b\r\nINCR c\r\n");
        assert_eq!(raw.read_to_end(), ":1\r\n");
        control.check(&[("MGET a b c", &format!("[1, {value}, nil]"))]);
    }
}

#[test]
fn every_kind_of_reply_can_be_lost() {
    let (server, _control) = with_faults(&["DISCONNECT AFTER"]);
    for request in ["SUBSCRIBE news", "FLUSHALL", "BLPOP q 0.01", "EXPIRE k x"] {
        let mut raw = server.raw();
        raw.send(format!("{request}\r\nECHO later\r\n"));
        assert_eq!(raw.read_to_end(), "", "{request}");
    }
    assert_eq!(fired(&server), [4]);
}

#[test]
fn a_blocking_command_takes_its_element_before_it_loses_its_reply() {
    let (server, mut control) = with_faults(&["DISCONNECT AFTER COMMAND blpop"]);
    let mut raw = server.raw();
    raw.send("BLPOP q 0\r\nLPOP q\r\n");
    server.wait_for_blocked_clients(1);
    control.check(&[("CACHE.FAULT CLEAR", "OK"), ("RPUSH q a b", "2")]);
    assert_eq!(raw.read_to_end(), "");
    control.check(&[("LRANGE q 0 -1", "[b]")]);
}

#[test]
fn faults_reach_a_connection_that_has_joined_a_group() {
    let (server, mut control) = with_faults(&[]);
    let mut raw = server.raw();
    for (fault, reply) in [
        ("DELAY 5", "$1\r\nv\r\n"),
        ("ERROR no", "-ERR no\r\n"),
        ("MISS", "$-1\r\n"),
        ("DISCONNECT AFTER", ""),
    ] {
        for _ in 0..40 {
            raw.send("SET k v\r\n");
            raw.expect("+OK\r\n");
        }
        add(&mut control, &format!("{fault} TIMES 1"));
        raw.send("GET k\r\n");
        raw.expect(reply);
    }
    assert_eq!(raw.read_to_end(), "");
    assert_eq!(fired(&server), [1; 4]);
}
