//! Connections and CLIENT.

use crate::support::{Client, TestServer};

const WRONGPASS: &str = "WRONGPASS invalid username-password pair or user is disabled.";

/// One field of a connection's line in CLIENT LIST.
#[track_caller]
fn client_field(observer: &mut Client, id: &str, name: &str) -> String {
    let line = observer.call(&format!("CLIENT LIST ID {id}"));
    let mut fields = line.split_whitespace();
    let value = fields.find_map(|field| field.strip_prefix(name)?.strip_prefix('='));
    value
        .unwrap_or_else(|| panic!("no {name} in {line}"))
        .into()
}

#[test]
fn hello_switches_the_protocol_only_when_all_of_it_is_right() {
    let server = TestServer::start();
    let mut client = server.client();
    client.check(&[
        ("HELLO 4", "NOPROTO unsupported protocol version"),
        ("HELLO 3 SETNAME", "ERR Syntax error in HELLO option 'SETNAME'"),
        ("HELLO 3 SETNAME app AUTH nobody x", WRONGPASS),
        ("CLIENT GETNAME", "nil"),
        ("HELLO", "[server, redis, version, 8.6.0, proto, 2, id, 1, mode, standalone, role, master, modules, []]"),
        ("HELLO 3 SETNAME app", "{server: redis, version: 8.6.0, proto: 3, id: 1, mode: standalone, role: master, modules: []}"),
        ("CLIENT GETNAME", "app"),
    ]);
}

#[test]
fn nothing_works_before_login_or_after_reset() {
    let server = TestServer::with(&[("requirepass", "secret")]);
    let mut client = server.client();
    assert!(client.call("HELLO 3").starts_with("NOAUTH HELLO must"));
    client.check(&[
        ("GET k", "NOAUTH Authentication required."),
        ("AUTH secre", WRONGPASS),
        ("AUTH other secret", WRONGPASS),
        ("AUTH secret", "OK"),
        ("AUTH wrong", WRONGPASS),
        ("ECHO still", "still"),
        ("RESET", "RESET"),
        ("PING", "NOAUTH Authentication required."),
    ]);
    assert!(
        client
            .call("HELLO 3 AUTH default secret")
            .contains("proto: 3")
    );
    assert_eq!(client.info("acl_access_denied_auth"), 3);
}

#[test]
fn lifting_the_password_lets_in_those_who_had_not_given_it() {
    let server = TestServer::with(&[("requirepass", "secret")]);
    let mut stranger = server.client();
    stranger.check(&[("PING", "NOAUTH Authentication required.")]);
    server
        .client()
        .check(&[("AUTH secret", "OK"), ("CONFIG SET requirepass ''", "OK")]);
    stranger.check(&[("PING", "PONG")]);
}

#[test]
fn reset_drops_the_name_the_database_and_the_transaction() {
    TestServer::start().client().check(&[
        ("CLIENT SETNAME app", "OK"),
        ("SELECT 3", "OK"),
        ("SET k v", "OK"),
        ("MULTI", "OK"),
        ("RESET", "RESET"),
        ("CLIENT GETNAME", "nil"),
        ("DBSIZE", "0"),
    ]);
}

#[test]
fn quit_ends_a_pipeline() {
    let server = TestServer::start();
    let mut raw = server.raw();
    raw.send("ECHO a\r\nQUIT\r\nSET k v\r\n");
    assert_eq!(raw.read_to_end(), "$1\r\na\r\n+OK\r\n");
    server.client().check(&[("EXISTS k", "0")]);
}

#[test]
fn client_list_shows_what_each_connection_is_doing() {
    let server = TestServer::start();
    let (mut app, mut observer) = (server.client(), server.client());
    let id = app.call("CLIENT ID");
    server.advance_millis(2000);
    for line in [
        "CLIENT SETNAME app",
        "CLIENT SETINFO lib-ver 1.2",
        "SELECT 2",
        "WATCH a b",
        "MULTI",
        "GET a",
    ] {
        app.call(line);
    }
    server.advance_millis(3000);
    for expected in
        "name=app lib-ver=1.2 db=2 watch=2 multi=1 flags=x cmd=get age=5 idle=3 resp=2".split(' ')
    {
        let (name, value) = expected.split_once('=').unwrap();
        assert_eq!(client_field(&mut observer, &id, name), value, "{name}");
    }
    assert_eq!(observer.call("CLIENT LIST TYPE normal").lines().count(), 2);
    assert_eq!(observer.call("CLIENT LIST TYPE pubsub"), "");
    assert!(observer.call("CLIENT INFO").contains(" cmd=client|info "));
}

#[test]
fn a_name_cannot_forge_a_field_or_a_line() {
    let complaint = "cannot contain spaces, newlines or special characters.";
    TestServer::start().client().check(&[
        (
            "CLIENT SETNAME 'a db=9'",
            &format!("ERR Client names {complaint}"),
        ),
        (
            "HELLO 2 SETNAME 'a\nid=9'",
            &format!("ERR Client names {complaint}"),
        ),
        (
            "CLIENT SETINFO lib-name 'a\n'",
            &format!("ERR lib-name {complaint}"),
        ),
    ]);
}

#[test]
fn kill_closes_the_connections_that_match() {
    let server = TestServer::start();
    let (mut old, mut subscriber, mut killer) = (server.raw(), server.raw(), server.client());
    old.send("PING\r\n");
    old.expect("+PONG\r\n");
    subscriber.send("SUBSCRIBE a\r\n");
    subscriber.expect("*3\r\n$9\r\nsubscribe\r\n$1\r\na\r\n:1\r\n");
    killer.check(&[
        ("CLIENT KILL 127.0.0.1:1", "ERR No such client"),
        ("CLIENT KILL MAXAGE 5", "0"),
        ("CLIENT KILL TYPE pubsub", "1"),
    ]);
    assert_eq!(subscriber.read_to_end(), "");
    server.advance_millis(5000);
    killer.check(&[("CLIENT KILL MAXAGE 5", "1")]);
    assert_eq!(old.read_to_end(), "");
    assert_eq!(killer.info("connected_clients"), 1);

    let mut raw = server.raw();
    raw.send(format!(
        "CLIENT KILL {}\r\nPING\r\n",
        raw.0.local_addr().unwrap()
    ));
    assert_eq!(raw.read_to_end(), "+OK\r\n");
}

#[test]
fn a_missing_command_names_the_missing_feature() {
    TestServer::start().client().check(&[
        (
            "JSON.GET k",
            "ERR unknown command 'JSON.GET', with args beginning with: 'k' \
             (cachesrv has no JSON type, which is a module of Redis)",
        ),
        ("NOSUCH", "ERR unknown command 'NOSUCH'"),
    ]);
}
