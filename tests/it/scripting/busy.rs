use std::time::Duration;

use crate::support::{Client, TestServer, eventually};

const BUSY: &str =
    "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.";
const ENDLESS: &str = "while true do end";

fn impatient(threads: &str) -> TestServer {
    TestServer::with(&[("threads", threads), ("busy-reply-threshold", "10")])
}

/// Returns the client that waits for the request's reply.
fn occupy(server: &TestServer, request: &str) -> Client {
    let (mut runner, mut other) = (server.client(), server.client());
    runner.send(request);
    eventually(|| other.call("PING").starts_with("BUSY"));
    runner
}

#[test]
fn others_get_busy_until_the_script_is_killed() {
    for threads in ["1", "3"] {
        let server = impatient(threads);
        for _ in 0..3 {
            let mut runner = occupy(&server, &format!("EVAL '{ENDLESS}' 0"));
            server.client().check(&[
                ("GET k", BUSY),
                ("EVAL 'return 1' 0", BUSY),
                ("FUNCTION KILL", BUSY),
                ("SHUTDOWN", BUSY),
                ("SCRIPT KILL", "OK"),
                ("SET k v", "OK"),
                ("SCRIPT KILL", "NOTBUSY No scripts in execution right now."),
            ]);
            assert!(
                runner
                    .receive()
                    .starts_with("ERR Script killed by user with SCRIPT KILL")
            );
            assert_eq!(runner.eval("return 1"), "1");
        }
    }
}

#[test]
fn info_counts_what_clients_were_told_meanwhile() {
    let server = impatient("2");
    let mut runner = occupy(&server, &format!("EVAL '{ENDLESS}' 0"));
    let mut client = server.client();
    client.check(&[("GET k", BUSY), ("SCRIPT KILL", "OK")]);
    runner.receive();
    let info = client.call("INFO all");
    for line in [
        "errorstat_BUSY:",
        "cmdstat_get:calls=0,",
        "cmdstat_script|kill:calls=1,",
    ] {
        assert!(info.contains(line), "{info}");
    }
    client.call("CONFIG RESETSTAT");
    assert_eq!(client.info("total_error_replies"), 0);
}

#[test]
fn no_script_survives_a_kill() {
    let server = impatient("1");
    for script in [
        "while true do pcall(function() while true do end end) end",
        "local function spin() while true do end end while true do xpcall(spin, spin) end",
        "while true do xpcall(error, function() while true do end end) end",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "local function fork(n) for i = 1, n do pcall(coroutine.wrap(fork), n - 1) end end fork(20)",
        r#"while true do redis.pcall("keys", "*") end"#,
        r#"while true do load(function() return " " end) end"#,
        r#"pcall(function() while true do end end) redis.call("set", "k", "v")"#,
    ] {
        let mut runner = occupy(&server, &format!("EVAL '{script}' 0"));
        server
            .client()
            .check(&[("SCRIPT KILL", "OK"), ("EXISTS k", "0")]);
        let reply = runner.receive();
        assert!(reply.starts_with("ERR Script killed"), "{script}: {reply}");
    }
}

#[test]
fn a_kill_reaches_into_library_functions_and_the_reply() {
    let server = impatient("1");
    let tree = "local t = {} for i = 1, 40 do t = {t, t, t, t, t} end";
    let backtracks = r#"("a"):rep(60), ("a*"):rep(14) .. "b""#;
    for script in [
        &format!("{tree} return t"),
        &format!("{tree} return cjson.encode(t)"),
        &format!("{tree} return cmsgpack.pack(t)"),
        &format!("{tree} while true do pcall(cjson.encode, t) end"),
        &format!("return string.find({backtracks})"),
        &format!("return string.gmatch({backtracks})()"),
        &format!(r#"while true do pcall(string.gsub, {backtracks}, "") end"#),
        r#"return ("a"):rep(1e7):find(("a"):rep(5e6) .. "b", 1, true)"#,
        r#"local json = "[" .. ("[],"):rep(1e4) .. "1]" while true do cjson.decode(json) end"#,
        r#"local json = (" "):rep(1e6) while true do pcall(cjson.decode, json) end"#,
        r#"local cut = "\221\1\0\0\0" .. ("\1"):rep(1e5) while true do pcall(cmsgpack.unpack, cut) end"#,
        "while true do table.insert({}, -2^31 + 1, 1) end",
        "while true do load(function() while true do end end) end",
    ] {
        let mut runner = occupy(&server, &format!("EVAL '{script}' 0"));
        server.client().check(&[("SCRIPT KILL", "OK")]);
        let reply = runner.receive();
        assert!(reply.starts_with("ERR Script killed"), "{script}: {reply}");
        assert_eq!(runner.eval("return 1"), "1");
    }
}

#[test]
fn a_script_that_has_written_ends_only_with_the_server() {
    let server = impatient("1");
    let _runner = occupy(
        &server,
        &format!(r#"EVAL 'redis.call("set", "k", "v") {ENDLESS}' 0"#),
    );
    assert!(
        server
            .client()
            .call("SCRIPT KILL")
            .starts_with("UNKILLABLE")
    );
    let mut raw = server.raw();
    raw.send("SHUTDOWN NOSAVE\r\n");
    assert_eq!(raw.read_to_end(), "");
}

#[test]
fn dropping_the_server_ends_a_script_that_is_not_overdue() {
    let server = TestServer::with(&[("busy-reply-threshold", "0")]);
    let (mut runner, mut other) = (server.raw(), server.client());
    runner.send(format!("EVAL '{ENDLESS}' 0\r\n"));
    other
        .set_read_timeout(Some(Duration::from_millis(200)))
        .unwrap();
    eventually(|| redis::cmd("PING").exec(&mut *other).is_err());
    drop(server);
    assert_ne!(runner.read_to_end(), "$-1\r\n");
}

#[test]
fn dropping_the_server_ends_a_script_that_becomes_overdue_meanwhile() {
    let server = TestServer::with(&[("threads", "1"), ("busy-reply-threshold", "500")]);
    let (mut runner, mut other) = (server.raw(), server.client());
    runner.send(format!("EVAL '{ENDLESS}' 0\r\n"));
    other
        .set_read_timeout(Some(Duration::from_millis(100)))
        .unwrap();
    eventually(|| redis::cmd("PING").exec(&mut *other).is_err());
    drop(server);
    assert_ne!(runner.read_to_end(), "$-1\r\n");
}

#[test]
fn a_function_shows_in_the_stats_and_has_its_own_kill() {
    let server = impatient("2");
    let mut client = server.client();
    client.call(&format!(
        "FUNCTION LOAD '#!lua name=a\nredis.register_function(\"spin\", function() {ENDLESS} end)'"
    ));
    let mut runner = occupy(&server, "FCALL spin 0 x");
    let stats = client.call("FUNCTION STATS");
    assert!(stats.starts_with("[running_script, [name, spin, command, [FCALL, spin, 0, x], dur"));
    client.check(&[
        ("SCRIPT KILL", &BUSY.replace("SCRIPT", "FUNCTION")),
        ("FUNCTION KILL", "OK"),
    ]);
    assert!(runner.receive().starts_with("ERR Script killed"));
}

#[test]
fn a_transaction_is_refused_without_waiting_for_the_scripts_keys() {
    let server = impatient("1");
    let mut client = server.client();
    client.check(&[("WATCH k", "OK"), ("MULTI", "OK"), ("SET k v", "QUEUED")]);
    let _runner = occupy(
        &server,
        &format!(r#"EVAL 'redis.call("get", "k") {ENDLESS}' 0"#),
    );
    client.check(&[
        (
            "EXEC",
            &format!("EXECABORT Transaction discarded because of: {BUSY}"),
        ),
        ("SCRIPT KILL", "OK"),
        ("SET k changed", "OK"),
        ("MULTI", "OK"),
        ("GET k", "QUEUED"),
        ("EXEC", "[changed]"),
    ]);
}

#[test]
fn a_watch_that_begins_beside_a_script_fails_its_transaction() {
    let server = impatient("2");
    let mut runner = occupy(&server, &format!("EVAL '{ENDLESS}' 0"));
    let (mut watcher, mut unwatcher) = (server.client(), server.client());
    unwatcher.check(&[("WATCH k", "OK"), ("UNWATCH", "OK")]);
    watcher.check(&[("WATCH k", "OK"), ("SCRIPT KILL", "OK")]);
    runner.receive();
    watcher.check(&[("MULTI", "OK"), ("SET k v", "QUEUED"), ("EXEC", "nil")]);
    unwatcher.check(&[("MULTI", "OK"), ("SET k v", "QUEUED"), ("EXEC", "[OK]")]);
}

#[test]
fn reading_long_numbers_and_long_conditions_does_not_outlast_a_kill() {
    let server = impatient("1");
    let digits = "local digits = (\"1\"):rep(2e7)";
    for script in [
        format!("{digits} while true do tonumber(digits) end"),
        format!("{digits} while true do tonumber(digits, 2) end"),
        format!("{digits} while true do local sum = digits + 1 end"),
        "while true do loadstring(\"return \"..(\"a and \"):rep(5e4)..\"a\") end".into(),
    ] {
        let mut runner = occupy(&server, &format!("EVAL '{script}' 0"));
        server.client().check(&[("SCRIPT KILL", "OK")]);
        assert!(
            runner.receive().starts_with("ERR Script killed"),
            "{script}"
        );
    }
}
