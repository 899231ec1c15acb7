//! Which requests a fault hits, and which faults are refused.

use super::{add, fired, with_faults};
use crate::support::{Client, TestServer, eventually};

#[test]
fn faults_are_off_unless_asked_for_at_the_start() {
    let server = TestServer::start();
    let mut client = server.client();
    for request in ["ADD MISS", "LIST", "DEL 1", "CLEAR", "SEED 1"] {
        let refusal = client.call(&format!("CACHE.FAULT {request}"));
        assert!(refusal.contains("--test-faults yes"), "{refusal}");
    }
    assert!(client.call("CONFIG SET test-faults yes").starts_with("ERR"));
    client.check(&[("CONFIG GET test-faults", "[test-faults, no]")]);
}

#[test]
fn only_an_administrator_adds_faults() {
    let (_server, mut control) = with_faults(&[]);
    control.check(&[
        ("ACL SETUSER app on nopass ~* +@all -@dangerous", "OK"),
        ("AUTH app any", "OK"),
    ]);
    assert!(control.call("CACHE.FAULT ADD MISS").starts_with("NOPERM"));
}

#[test]
fn the_first_fault_that_matches_applies_and_is_counted() {
    let (server, _control) = with_faults(&[
        "ERROR never RATE 0",
        "error first command GET key a* rate 100 times 2",
        "ERROR second KEY a*",
    ]);
    server.resp3_client().check(&[
        ("GET a", "ERR first"),
        ("STRLEN a", "ERR second"),
        ("GET b", "nil"),
        ("GET ab", "ERR first"),
        ("GET a", "ERR second"),
        ("MGET b a", "ERR second"),
        ("PING", "PONG"),
        ("CACHE.FAULT DEL 1", "1"),
        ("CACHE.FAULT DEL 1", "0"),
        (
            "CACHE.FAULT LIST",
            "[{id: 2, fault: ERROR ERR first, command: get, key: a*, rate: 100, times: 2, fired: 2}, \
             {id: 3, fault: ERROR ERR second, command: nil, key: a*, rate: nil, times: nil, fired: 3}]",
        ),
        ("CACHE.FAULT CLEAR", "OK"),
        ("CACHE.FAULT LIST", "[]"),
        ("GET a", "nil"),
    ]);
}

#[test]
fn a_fault_holds_for_the_rest_of_its_own_pipeline() {
    let (server, _control) = with_faults(&[]);
    let mut raw = server.raw();
    raw.send("PING\r\nCACHE.FAULT ADD ERROR no\r\nPING\r\nCACHE.FAULT CLEAR\r\nPING\r\n");
    raw.expect("+PONG\r\n:1\r\n-ERR no\r\n+OK\r\n+PONG\r\n");
}

#[test]
fn a_rate_repeats_under_a_seed() {
    let (_server, mut control) = with_faults(&[]);
    let mut run = |seed: u64| {
        let seed = format!("CACHE.FAULT SEED {seed}");
        control.check(&[("CACHE.FAULT CLEAR", "OK"), (&seed, "OK")]);
        add(&mut control, "ERROR no RATE 30");
        control.pipeline((0..1000).map(|_| "GET k".into()))
    };
    let (first, other, again) = (run(7), run(8), run(7));
    assert!(first == again && first != other);
    let errors = first.iter().filter(|it| *it == "ERR no").count();
    assert!((250..350).contains(&errors), "{errors}");
}

#[test]
fn a_handshake_and_the_controls_are_spared_by_a_fault_for_everything() {
    let (server, mut control) = with_faults(&["DISCONNECT BEFORE"]);
    control.check(&[
        ("CACHE.CLOCK ADVANCE 1", "OK"),
        ("CACHE.FAULT SEED 1", "OK"),
        ("CONFIG SET requirepass secret", "OK"),
    ]);
    let address = server.addresses()[0];
    let mut client = Client::connect(&format!("redis://:secret@{address}/2?protocol=resp3"));
    client.check(&[("CLIENT SETNAME app", "OK"), ("AUTH secret", "OK")]);
    let mut raw = server.raw();
    raw.send("GET k\r\nAUTH secret\r\nPING\r\n");
    assert_eq!(
        raw.read_to_end(),
        "-NOAUTH Authentication required.\r\n+OK\r\n"
    );
    assert_eq!(fired(&server), [1]);
}

#[test]
fn any_other_command_or_subcommand_can_be_named() {
    let (_server, mut control) = with_faults(&[
        "ERROR one COMMAND CLIENT|LIST",
        "ERROR two COMMAND 'client id'",
        "ERROR all COMMAND config",
        "ERROR three COMMAND hello",
    ]);
    control.check(&[
        ("CLIENT LIST", "ERR one"),
        ("CLIENT ID", "ERR two"),
        ("CLIENT GETNAME", "nil"),
        ("CONFIG GET port", "ERR all"),
        ("HELLO 3", "ERR three"),
    ]);
}

#[test]
fn the_commands_inside_a_script_are_not_hit() {
    let (_server, mut control) = with_faults(&["ERROR no COMMAND set", "MISS"]);
    let script = "'redis.call(\"set\", KEYS[1], \"v\") return redis.call(\"get\", KEYS[1])'";
    control.check(&[(&format!("EVAL {script} 1 k"), "v"), ("GET k", "nil")]);
    add(&mut control, "ERROR whole KEY k");
    control.check(&[(&format!("EVAL {script} 1 k"), "ERR whole")]);
}

#[test]
fn replication_is_not_hit_on_either_side() {
    let (primary, mut writer) = with_faults(&["DELAY 0 COMMAND set", "DISCONNECT BEFORE"]);
    let (replica, mut reader) = with_faults(&["DELAY 0 COMMAND get", "DISCONNECT BEFORE"]);
    let port = primary.addresses()[0].port();
    reader.check(&[(&format!("REPLICAOF 127.0.0.1 {port}"), "OK")]);
    for value in ["in-the-snapshot", "in-the-stream"] {
        writer.check(&[(&format!("SET k {value}"), "OK")]);
        eventually(|| reader.call("GET k") == value);
    }
    assert_eq!([fired(&primary)[1], fired(&replica)[1]], [0, 0]);
}

#[test]
fn a_bad_fault_is_refused_with_its_cause() {
    let (_server, mut control) = with_faults(&[]);
    for (fault, cause) in [
        ("SLOW", "must be DELAY, ERROR, MISS or DISCONNECT"),
        ("DELAY", "whole milliseconds"),
        ("DELAY -1", "whole milliseconds"),
        ("DELAY 9223372036854775807", "a day at most"),
        ("ERROR ' '", "needs a text"),
        ("ERROR LOADING not yet", "'not' is not COMMAND"),
        ("DISCONNECT", "BEFORE or AFTER"),
        ("MISS KEY", "'KEY' needs a value"),
        ("MISS KEY a KEY b", "'KEY' is given twice"),
        ("MISS RATE 101", "from 0 to 100"),
        ("MISS RATE 0.5", "whole percentage"),
        ("MISS TIMES 0", "1 or more"),
        ("MISS COMMAND gte", "'gte' is not a command"),
        ("MISS COMMAND client|lst", "is not a command"),
        ("MISS COMMAND incr", "not a read that MISS applies to"),
        ("DELAY 1 COMMAND cache.fault", "never hit"),
        ("DELAY 1 COMMAND psync", "never hit"),
        ("DELAY 1 COMMAND ping KEY k", "has no key"),
        ("ERROR no COMMAND multi", "Name EXEC"),
    ] {
        let refusal = control.call(&format!("CACHE.FAULT ADD {fault}"));
        assert!(refusal.contains(cause), "{fault}: {refusal}");
    }
    control.check(&[("CACHE.FAULT LIST", "[]")]);
}
