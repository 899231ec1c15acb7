//! A change to a user reaches its connections at once.

use super::{NO_KEY, log_in, with_app};
use crate::support::{Raw, TestServer};

/// A connection of `app` that has made a request and got this reply.
fn doing(server: &TestServer, request: &str, reply: &str) -> Raw {
    let mut raw = server.raw();
    raw.send(format!("AUTH app pw\r\n{request}\r\n"));
    raw.expect(&format!("+OK\r\n{reply}"));
    raw
}

#[test]
fn queued_commands_are_judged_again() {
    let (_server, mut admin, mut app) = with_app("~a ~b +@all");
    app.check(&[
        ("MULTI", "OK"),
        ("SET a 1", "QUEUED"),
        ("SET b 1", "QUEUED"),
    ]);
    admin.check(&[("ACL SETUSER app resetkeys ~a", "OK")]);
    assert!(
        app.call("EXEC")
            .starts_with("[OK, NOPERM ACLs rules changed")
    );
    admin.check(&[("MGET a b", "[1, nil]")]);
}

#[test]
fn a_blocked_client_is_refused_only_if_its_request_now_is() {
    let (server, mut admin, mut mover) = with_app("~* +@all");
    let mut popper = log_in(&server, "app:pw");
    mover.send("BLMOVE jobs done LEFT LEFT 0");
    server.wait_for_blocked_clients(1);
    popper.send("BLPOP jobs 0");
    server.wait_for_blocked_clients(2);
    admin.check(&[("ACL SETUSER app resetkeys ~jobs", "OK")]);
    assert_eq!(mover.receive(), NO_KEY);
    admin.check(&[("RPUSH jobs a", "1"), ("EXISTS done", "0")]);
    assert_eq!(popper.receive(), "[jobs, a]");
}

#[test]
fn a_coalesced_read_does_not_get_a_value_that_is_now_denied() {
    let (server, mut admin, mut app) = with_app("~* +@all");
    admin.check(&[
        ("CACHE.RULE SET k LEASE 30s COALESCE 30s", "OK"),
        ("GET k", "nil"),
    ]);
    app.send("GET k");
    server.wait_for_blocked_clients(1);
    admin.check(&[("ACL SETUSER app resetkeys", "OK"), ("SET k secret", "OK")]);
    assert_eq!(app.receive(), NO_KEY);
}

#[test]
fn subscribers_and_monitors_that_lose_the_right_are_closed() {
    let (server, mut admin, _) = with_app("&* +@all");
    let subscriber = |name| {
        let reply = format!("*3\r\n$9\r\nsubscribe\r\n$1\r\n{name}\r\n:1\r\n");
        doing(&server, &format!("SUBSCRIBE {name}"), &reply)
    };
    let (_kept, mut closed) = (subscriber("a"), subscriber("b"));
    let mut monitor = doing(&server, "MONITOR", "+OK\r\n");
    admin.check(&[
        ("ACL SETUSER app resetchannels &a -monitor", "OK"),
        ("PUBLISH a hi", "1"),
    ]);
    admin.call("PUBLISH b hi");
    assert_eq!(closed.read_to_end() + &monitor.read_to_end(), "");
}

#[test]
fn deleting_a_user_closes_its_connections_and_turning_it_off_does_not() {
    let (server, mut admin, _) = with_app("~* +@all");
    let mut app = doing(&server, "PING", "+PONG\r\n");
    admin.check(&[("ACL SETUSER app off", "OK")]);
    assert!(server.client().call("AUTH app pw").starts_with("WRONGPASS"));
    app.send("BLPOP jobs 0\r\n");
    server.wait_for_blocked_clients(1);
    admin.check(&[
        ("ACL DELUSER app", "1"),
        ("RPUSH jobs a", "1"),
        ("LLEN jobs", "1"),
    ]);
    assert_eq!(app.read_to_end(), "");
}

#[test]
fn a_broadcast_names_only_permitted_keys_and_a_change_empties_the_cache() {
    let (server, mut admin, _) = with_app("~a* ~b* +@all");
    let mut app = server.resp3_client();
    app.check(&[("AUTH app pw", "OK"), ("CLIENT TRACKING ON BCAST", "OK")]);
    admin.check(&[("SET secret 1", "OK"), ("MSET a 1 secret 2", "OK")]);
    assert_eq!(app.receive(), "[invalidate, [a]]");
    admin.check(&[
        ("ACL SETUSER app resetkeys ~b*", "OK"),
        ("MSET a 2 b 2", "OK"),
    ]);
    assert_eq!(app.receive(), "[invalidate, nil]");
    assert_eq!(app.receive(), "[invalidate, [b]]");
}

#[test]
fn the_default_user_can_be_restricted_and_turned_off() {
    let (server, mut default, mut app) = with_app("+@all");
    app.check(&[("ACL SETUSER default -get", "OK")]);
    assert!(default.call("GET a").starts_with("NOPERM User default"));
    app.check(&[("ACL SETUSER default off", "OK"), ("RESET", "RESET")]);
    for mut client in [app, server.client()] {
        client.check(&[("PING", "NOAUTH Authentication required.")]);
    }
}
