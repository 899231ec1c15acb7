//! When snapshots are saved and loaded, and what follows a failure.

use std::fs;

use super::{Folder, await_save, fill};
use crate::support::{Client, TestServer, eventually};

fn await_saves(client: &mut Client, count: u64) {
    eventually(|| client.info("rdb_saves") == count);
    await_save(client);
}

#[test]
fn the_schedule_needs_both_time_and_changes() {
    let folder = Folder::new();
    let server = folder.start(&[("save", "600 1 60 3")]);
    let mut client = server.client();
    let started: u64 = client.call("LASTSAVE").parse().unwrap();
    client.call("MSET a 1 b 2 c 3");
    assert_eq!(client.info("rdb_changes_since_last_save"), 3);
    assert_eq!(client.info("rdb_saves"), 0);
    server.advance_millis(61_000);
    await_saves(&mut client, 1);

    client.call("DEL a");
    server.advance_millis(61_000);
    assert_eq!(client.info("rdb_changes_since_last_save"), 1);
    server.advance_millis(600_000);
    await_saves(&mut client, 2);
    assert!(client.call("LASTSAVE").parse::<u64>().unwrap() >= started + 722);
    folder.start(&[]).client().check(&[("DBSIZE", "2")]);
}

#[test]
fn flushall_is_saved_before_it_answers() {
    let script = "EVAL 'redis.call(\"FLUSHALL\") redis.call(\"SET\", \"a\", 1) error(\"no\")' 0";
    for (requests, keys) in [
        (&["FLUSHALL"][..], "[]"),
        (&["BGSAVE", "FLUSHALL ASYNC"], "[]"),
        (&["BGSAVE", "MULTI", "FLUSHALL", "SET a 1", "EXEC"], "[a]"),
        (&["BGSAVE", script], "[a]"),
        (&["CLIENT TRACKING on", "MULTI", script, "EXEC"], "[a]"),
    ] {
        let folder = Folder::new();
        let server = folder.start(&[("save", "3600 1")]);
        let mut client = server.client();
        fill(&mut client, 10_000, "old");
        client.check(&[("SAVE", "OK")]);
        client.pipeline(requests.iter().map(|it| it.to_string()));
        let after_crash = Folder::holding(&folder.snapshot());
        after_crash.start(&[]).client().check(&[("KEYS *", keys)]);
        // No older snapshot is on its way to replace that one.
        assert!(!super::is_saving(&mut client), "{requests:?}");
    }
}

#[test]
fn flushall_without_a_schedule_leaves_the_file_alone() {
    let folder = Folder::new();
    let server = folder.start(&[]);
    (server.client()).check(&[("SET a 1", "OK"), ("SAVE", "OK"), ("FLUSHALL", "OK")]);
    folder.start(&[]).client().check(&[("GET a", "1")]);
}

#[test]
fn a_flush_that_cannot_be_saved_is_left_to_the_schedule() {
    let folder = Folder::new();
    let server = folder.start(&[("save", "3600 1")]);
    let mut client = server.client();
    client.check(&[("SET a 1", "OK"), ("SAVE", "OK")]);
    fs::remove_dir_all(folder.path()).unwrap();
    client.check(&[("FLUSHALL", "OK"), ("PING", "PONG")]);
    fs::create_dir(folder.path()).unwrap();
    server.advance_millis(3_600_000);
    eventually(|| folder.files() == ["dump.rdb"]);
}

#[test]
fn a_change_to_the_libraries_counts_as_a_change() {
    let server = TestServer::start();
    let mut client = server.client();
    let library = "#!lua name=one\nredis.register_function(\"f\", function() end)";
    client.check(&[
        (&format!("FUNCTION LOAD '{library}'"), "one"),
        ("FUNCTION DELETE one", "OK"),
    ]);
    assert_eq!(client.info("rdb_changes_since_last_save"), 2);
}

#[test]
fn a_stop_saves_if_there_is_a_schedule_or_it_is_asked_to() {
    for (schedule, stop, saves) in [
        ("3600 1", None, true),
        ("", None, false),
        ("3600 1", Some("SHUTDOWN"), true),
        ("", Some("SHUTDOWN"), false),
        ("", Some("SHUTDOWN SAVE"), true),
        ("3600 1", Some("SHUTDOWN NOSAVE"), false),
    ] {
        let folder = Folder::new();
        let server = folder.start(&[("save", schedule)]);
        let mut client = server.client();
        client.call("SET a 1");
        if let Some(stop) = stop {
            client.send(stop);
            assert!(client.recv_response().is_err());
        }
        drop(server);
        assert_eq!(
            folder.files().len(),
            usize::from(saves),
            "{schedule} {stop:?}"
        );
        let expected = if saves { "1" } else { "nil" };
        folder.start(&[]).client().check(&[("GET a", expected)]);
    }
}

#[test]
fn a_stop_replaces_a_background_save_with_a_later_one() {
    let folder = Folder::new();
    let server = folder.start(&[("save", "3600 1")]);
    let mut client = server.client();
    fill(&mut client, 20_000, "old");
    client.pipeline(["BGSAVE", "SET key:1 new"].map(Into::into));
    drop(server);
    assert_eq!(folder.files(), ["dump.rdb"]);
    let server = folder.start(&[]);
    (server.client()).check(&[("GET key:1", "new"), ("DBSIZE", "20000")]);
}

#[test]
fn a_stop_lets_an_ordinary_script_end_and_saves_its_work() {
    let folder = Folder::new();
    let server = folder.start(&[("save", "3600 1")]);
    let mut client = server.client();
    let mut listener = server.client();
    listener.call("SUBSCRIBE started");
    client.send(
        r#"EVAL 'redis.call("SET", "a", 1) redis.call("PUBLISH", "started", "")
        local start = os.clock() while os.clock() < start + 1.2 do end redis.call("SET", "b", 2)' 0"#,
    );
    listener.receive();
    drop(server);
    folder.start(&[]).client().check(&[("MGET a b", "[1, 2]")]);
}

#[test]
fn a_script_that_a_stop_cuts_short_is_not_saved() {
    let folder = Folder::new();
    let server = folder.start(&[("save", "3600 1"), ("busy-reply-threshold", "1")]);
    let (mut client, mut other) = (server.client(), server.client());
    client.check(&[("SET a 1", "OK"), ("SAVE", "OK")]);
    client.send("EVAL 'redis.call(\"DEL\", \"a\") while true do end' 0");
    eventually(|| other.call("PING").starts_with("BUSY"));
    drop(server);
    folder.start(&[]).client().check(&[("GET a", "1")]);
}

#[test]
fn a_failed_save_stops_writes_until_one_succeeds() {
    let folder = Folder::new();
    let server = folder.start(&[("save", "3600 1")]);
    let mut client = server.client();
    fs::remove_dir(folder.path()).unwrap();
    client.check(&[
        ("SET a 1", "OK"),
        ("SHUTDOWN", "ERR Errors trying to SHUTDOWN. Check logs."),
    ]);
    assert!(client.call("SAVE").contains("No such file or directory"));
    client.check(&[("SET a 2", "OK"), ("BGSAVE", "Background saving started")]);
    await_save(&mut client);

    assert!(client.call("INFO").contains("rdb_last_bgsave_status:err"));
    for refused in [
        "SET a 3",
        "DEL a",
        "PING",
        "EVAL 'redis.call(\"DEL\", \"a\")' 0",
        "EVAL '#!lua\nreturn 1' 0",
    ] {
        assert!(client.call(refused).starts_with("MISCONF"), "{refused}");
    }
    client.check(&[
        ("GET a", "2"),
        ("CONFIG SET stop-writes-on-bgsave-error no", "OK"),
        ("SET a 3", "OK"),
        ("CONFIG SET stop-writes-on-bgsave-error yes", "OK"),
    ]);

    fs::create_dir(folder.path()).unwrap();
    server.advance_millis(3_601_000);
    eventually(|| client.call("PING") == "PONG");
    folder.start(&[]).client().check(&[("GET a", "3")]);
}

#[test]
fn what_expired_while_the_server_was_down_is_not_loaded() {
    let folder = Folder::new();
    let server = folder.start(&[]);
    // The clock is frozen, so these outlive the save, and not the next start.
    server.client().check(&[
        ("SET brief 1 PX 1", "OK"),
        ("HSET hash a 1 b 2", "2"),
        ("HPEXPIRE hash 1 FIELDS 1 a", "[1]"),
        ("SAVE", "OK"),
    ]);
    std::thread::sleep(std::time::Duration::from_millis(5));
    let server = folder.start(&[]);
    let mut client = server.client();
    client.check(&[("DBSIZE", "1"), ("HGETALL hash", "[b, 2]")]);
    assert_eq!(client.info("rdb_last_load_keys_expired"), 1);
    assert_eq!(client.info("rdb_changes_since_last_save"), 0);
}

#[test]
fn a_snapshot_over_maxmemory_is_loaded_whole() {
    let folder = Folder::new();
    let server = folder.start(&[]);
    fill(&mut server.client(), 2000, &"x".repeat(1000));
    server.client().call("SAVE");
    let server = folder.start(&[("maxmemory", "1mb")]);
    server.client().check(&[("DBSIZE", "2000")]);
    assert!(server.client().call("SET a 1").starts_with("OOM"));
}

#[test]
fn usage_is_kept_under_lru_and_lfu() {
    for (policy, question) in [("allkeys-lru", "IDLETIME"), ("allkeys-lfu", "FREQ")] {
        let (folder, question) = (Folder::new(), format!("OBJECT {question} a"));
        let settings = [
            ("maxmemory-policy", policy),
            ("lfu-log-factor", "0"),
            ("lfu-decay-time", "0"),
        ];
        let server = folder.start(&settings);
        let mut client = server.client();
        client.pipeline((0..100).map(|_| "INCR a".into()));
        server.advance_millis(100_000);
        client.call("SAVE");
        let usage = folder.start(&settings).client().call(&question);
        assert!(usage.parse::<u64>().unwrap() >= 99, "{policy}: {usage}");
    }
}

#[test]
fn an_embedded_server_keeps_off_the_disk() {
    let server = TestServer::start();
    for command in ["SAVE", "BGSAVE"] {
        assert!(
            server
                .client()
                .call(command)
                .contains("has no snapshot file")
        );
    }
}
