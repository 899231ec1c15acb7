//! Users from `user` lines and from `aclfile`.

use std::fs;

use cachesrv::Server;
use cachesrv::offline::read_settings;

use super::{NO_KEY, log_in};
use crate::support::TestServer;

fn refusal(settings: &[(&str, &str)]) -> String {
    Server::start_with(settings).err().unwrap().to_string()
}

#[test]
fn lines_that_redis_and_valkey_wrote_load() {
    let server = TestServer::with(&[
        (
            "user",
            "default on nopass sanitize-payload ~* &* alldbs +@all",
        ),
        (
            "user",
            "app on >pw ~a +@all -debug +@search -FT.SEARCH -cluster|meet (+get ~b)",
        ),
    ]);
    let rules = server.client().call("ACL GETUSER app");
    assert!(
        rules.contains("+@all -debug +@search -ft.search -cluster|meet"),
        "{rules}"
    );
    log_in(&server, "app:pw").check(&[("GET b", "nil"), ("SET b 1", NO_KEY)]);
    server.client().check(&[("CONFIG GET user", "[]")]);
}

#[test]
fn a_bad_line_stops_the_start_and_shows_no_password() {
    assert_eq!(
        refusal(&[("user", "app on >hunter2 +@all -flushal")]),
        "user app: Error in applying operation '-flushal': Unknown command or category name in ACL."
    );
    assert_eq!(refusal(&[("user", "app on hunter2")]), "user: Syntax error");
    assert_eq!(
        refusal(&[("user", "a on"), ("user", "a off")]),
        "user: Duplicate user 'a'"
    );
    assert!(refusal(&[("user", "a on db=1")]).contains("by database"));
    assert!(refusal(&[("user", "a on"), ("aclfile", "a.acl")]).contains("not both"));
}

#[test]
fn the_order_of_settings_does_not_matter() {
    let server = TestServer::with(&[
        ("user", "default on >line +@all"),
        ("requirepass", "setting"),
        ("acl-pubsub-default", "allchannels"),
    ]);
    log_in(&server, ":line").check(&[("PUBLISH a b", "0")]);
}

#[test]
fn the_setting_prints_lines_that_read_back() {
    let printed = |file: &str| {
        let settings = read_settings(file.as_bytes()).unwrap();
        String::from_utf8(settings.into_iter().find(|it| it.0 == "user").unwrap().1).unwrap()
    };
    assert_eq!(printed("requirepass a"), "");
    assert_eq!(printed("user a on\naclfile a.acl"), "");
    let line = printed("user café on >pw %RW~* ~b &c +get \"(~d) +set)\"");
    assert!(line.contains(" ~* resetchannels &c -@all +get "), "{line}");
    assert_eq!(printed(&format!("user {line}")), line);
}

#[test]
fn the_file_is_loaded_whole_or_not_at_all_and_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("users.acl");
    let text = "\u{feff}# Ours\r\n\r\nuser app on >pw\t~a +get\r\nuser old on nopass +ping";
    fs::write(&path, text).unwrap();
    let settings = [("aclfile", path.to_str().unwrap()), ("requirepass", "root")];
    let server = TestServer::with(&settings);
    // A file without the default user must not lift its password.
    assert!(server.client().call("PING").starts_with("NOAUTH"));
    let (mut admin, mut app) = (log_in(&server, ":root"), log_in(&server, "app:pw"));
    let mut old = server.raw();
    old.send("AUTH old any\r\n");
    old.expect("+OK\r\n");

    fs::write(&path, "user app on >pw ~b +get\nuser x +nope\nhunter2\n").unwrap();
    let error = admin.call("ACL LOAD");
    assert!(
        error.contains("acl:2: Error in") && error.contains("acl:3: should"),
        "{error}"
    );
    app.check(&[("GET b", NO_KEY)]);

    fs::write(&path, "user app on >pw ~b +get\n").unwrap();
    admin.check(&[("ACL LOAD", "OK")]);
    app.check(&[("GET b", "nil"), ("GET a", NO_KEY)]);
    assert_eq!(old.read_to_end(), "");

    admin.check(&[
        ("ACL SETUSER new on >a >b (+set %W~c*)", "OK"),
        ("ACL SAVE", "OK"),
    ]);
    let saved = admin.call("ACL LIST");
    admin.check(&[("ACL SETUSER odd '(~a) +get)'", "OK")]);
    assert!(admin.call("ACL SAVE").contains("can't hold the user 'odd'"));
    log_in(&TestServer::with(&settings), ":root").check(&[("ACL LIST", &saved)]);
}
