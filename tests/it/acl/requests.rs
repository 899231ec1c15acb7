//! What a restricted user's requests get.

use std::process::Command;

use super::{NO_KEY, with_app};

#[test]
fn one_selector_must_allow_the_whole_request() {
    let (_server, mut admin, mut app) =
        with_app("~app:* %R~shared:* &news.* +@all -@dangerous (+mget ~other:*)");
    app.check(&[
        ("ACL WHOAMI", "app"),
        ("SET app:1 a", "OK"),
        ("GET shared:1", "nil"),
        ("SET shared:1 a", NO_KEY),
        ("MGET other:1", "[nil]"),
        ("MGET other:1 app:1", NO_KEY),
        ("PUBLISH news.a hi", "0"),
        ("PUBLISH b hi", "NOPERM No permissions to access a channel"),
        (
            "FLUSHALL",
            "NOPERM User app has no permissions to run the 'flushall' command",
        ),
        ("CACHE.GET other:1", NO_KEY),
        // A lease keeps others from loading the key, so it takes the right to write.
        ("CACHE.GET shared:1", NO_KEY),
        ("CACHE.SET shared:1 a 1", NO_KEY),
        (
            "AUTH app wrong",
            "WRONGPASS invalid username-password pair or user is disabled.",
        ),
        ("GET app:1", "a"),
    ]);
    let denied =
        ["auth", "cmd", "key", "channel"].map(|it| admin.info(&format!("acl_access_denied_{it}")));
    assert_eq!(denied, [1, 1, 5, 1]);
    assert!(admin.call("CLIENT LIST").contains(" user=app "));
    admin.check(&[("CLIENT KILL USER app", "1")]);
}

#[test]
fn scripts_and_sort_patterns_reach_no_other_keys() {
    let (_server, _, mut app) = with_app("~app:* +@all");
    app.check(&[
        (
            "EVAL 'return redis.pcall(\"get\", \"x\")' 0",
            "ERR ACL failure in script: No permissions to access a key",
        ),
        ("EVAL 'return redis.acl_check_cmd(\"get\", \"x\")' 0", "nil"),
        (
            "EVAL 'return redis.acl_check_cmd(\"get\", \"app:1\")' 0",
            "1",
        ),
        ("SORT app:1 BY nosort", "[]"),
        (
            "SORT app:1 GET x*",
            "ERR GET option of SORT denied due to insufficient ACL permissions.",
        ),
        ("ACL SETUSER app %R~*", "OK"),
        ("SORT app:1 BY x* GET x*", "[]"),
    ]);
}

#[test]
fn the_log_groups_repeats_for_a_minute_and_is_bounded() {
    let (server, mut admin, mut app) = with_app("+get");
    admin.check(&[("CONFIG SET acllog-max-len 2", "OK")]);
    app.check(&[("GET a", NO_KEY), ("GET b", NO_KEY), ("GET a", NO_KEY)]);
    let latest = admin.call("ACL LOG 1");
    let start = "[[count, 2, reason, key, context, toplevel, object, a, username, app, ";
    assert!(
        latest.starts_with(start) && latest.contains(" cmd=get user=app "),
        "{latest}"
    );
    server.advance_millis(60_001);
    app.check(&[("GET a", NO_KEY)]);
    let log = admin.call("ACL LOG");
    assert!(
        log.starts_with("[[count, 1,") && !log.contains("object, b"),
        "{log}"
    );
    admin.check(&[("ACL LOG RESET", "OK"), ("ACL LOG", "[]")]);
}

#[test]
fn the_doctor_and_ping_log_in_and_name_no_denied_key() {
    let (server, mut admin, _) = with_app("~app:* +ping +cache.doctor");
    admin.call("SETRANGE app:large 2000000 a");
    admin.call("SETRANGE secret:large 2000000 a");
    let run = |subcommand: &str, password: &str| {
        let port = server.addresses()[0].port().to_string();
        let output = Command::new(env!("CARGO_BIN_EXE_cachesrv"))
            .args([
                subcommand,
                "--port",
                &port,
                "--user",
                "app",
                "--password",
                password,
            ])
            .output()
            .unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert_eq!(run("ping", "pw"), "PONG\n");
    assert!(run("ping", "wrong").contains("WRONGPASS"));
    let report = run("doctor", "pw");
    assert!(
        report.contains("app:large") && !report.contains("secret"),
        "{report}"
    );
}
