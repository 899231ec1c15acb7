//! Primaries and replicas, both cachesrv. `scripts/compat --replicate` has a real Redis at one end.

mod mock_primary;
mod refusals;

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::{Client, TestServer, eventually};

const READ_ONLY: &str = "READONLY You can't write against a read only replica.";

fn address(server: &TestServer) -> String {
    format!("127.0.0.1 {}", server.addresses()[0].port())
}

fn await_info(client: &mut Client, text: &str) {
    eventually(|| client.call("INFO replication").contains(text));
}

fn replica_with(primary: &TestServer, settings: &[(&str, &str)]) -> TestServer {
    let replica = TestServer::with(&[&[("replicaof", &*address(primary))], settings].concat());
    await_info(&mut replica.client(), "master_link_status:up");
    replica
}

fn pair() -> (TestServer, TestServer) {
    let primary = TestServer::start();
    let replica = replica_with(&primary, &[]);
    (primary, replica)
}

#[test]
fn a_replica_takes_a_snapshot_in_place_of_its_data_and_then_every_change() {
    let (primary, replica) = (TestServer::start(), TestServer::start());
    let (mut writer, mut reader) = (primary.client(), replica.client());
    writer.pipeline((0..20_000).map(|it| format!("SET k{it} {it}")));
    writer.call("FUNCTION LOAD '#!lua name=l\nredis.register_function{function_name=\"f\", callback=function() return 7 end, flags={\"no-writes\"}}'");
    reader.check(&[
        ("SET own 1", "OK"),
        (&format!("REPLICAOF {}", address(&primary)), "OK"),
    ]);
    writer.pipeline((0..5000).map(|_| "INCR n".into()));
    writer.check(&[
        ("SELECT 3", "OK"),
        ("RPUSH l a", "1"),
        ("WAIT 1 0", "1"),
        ("WAIT 2 1", "1"),
    ]);
    reader.check(&[
        ("DBSIZE", "20001"),
        ("MGET own n k7", "[nil, 5000, 7]"),
        ("FCALL f 0", "7"),
        ("SELECT 3", "OK"),
        ("LRANGE l 0 -1", "[a]"),
        ("DEL l", READ_ONLY),
        ("CACHE.GET k", READ_ONLY),
        ("EVAL '#!lua\nreturn 1' 0", READ_ONLY),
    ]);
    assert!(
        reader
            .call("EVAL 'redis.call(\"DEL\", \"l\")' 0")
            .starts_with(READ_ONLY)
    );
    assert!(reader.call("ROLE").contains("connected"));
    assert!(writer.call("CLIENT LIST TYPE replica").contains("flags=S"));
    reader.check(&[("REPLICAOF NO ONE", "OK"), ("DEL l", "1")]);
    await_info(&mut writer, "connected_slaves:0");
}

#[test]
fn a_broken_link_goes_on_from_the_backlog_in_the_same_database() {
    let (primary, replica) = pair();
    let (mut writer, mut reader) = (primary.client(), replica.client());
    writer.check(&[("SELECT 2", "OK"), ("INCR n", "1"), ("WAIT 1 0", "1")]);
    writer.check(&[
        ("CLIENT KILL TYPE replica", "1"),
        ("INCR n", "2"),
        ("WAIT 1 0", "1"),
    ]);
    reader.check(&[("CLIENT KILL TYPE master", "1"), ("SELECT 2", "OK")]);
    eventually(|| writer.info("sync_partial_ok") == 2);
    writer.check(&[("INCR n", "3"), ("WAIT 1 0", "1")]);
    assert_eq!((&*reader.call("GET n"), writer.info("sync_full")), ("3", 1));
}

#[test]
fn a_replica_past_its_output_limit_is_dropped() {
    let limit = ("client-output-buffer-limit", "replica 100kb 0 0");
    let primary = TestServer::with(&[limit, ("repl-backlog-size", "16kb")]);
    let (mut writer, mut stalled) = (
        primary.client(),
        TcpStream::connect(primary.addresses()[0]).unwrap(),
    );
    stalled.write_all(b"PSYNC ? -1\r\n").unwrap();
    await_info(&mut writer, "state=online");
    let set = format!("SET k {}", "x".repeat(50_000));
    eventually(|| writer.call(&set) == "OK" && writer.info("connected_slaves") == 0);
    assert_eq!(writer.info("client_output_buffer_limit_disconnections"), 1);
}

#[test]
fn after_a_switch_the_old_primary_and_other_replicas_need_no_snapshot() {
    let (old, new) = pair();
    let other = replica_with(&old, &[]);
    let (mut was, mut is, mut blocked) = (old.client(), new.client(), old.client());
    was.check(&[
        ("SET k 1", "OK"),
        ("WAIT 2 0", "2"),
        ("CLIENT PAUSE 60000 WRITE", "OK"),
    ]);
    eventually(|| is.info("slave_repl_offset") == was.info("master_repl_offset"));
    eventually(|| other.client().info("slave_repl_offset") == was.info("master_repl_offset"));
    blocked.send("XREAD BLOCK 0 STREAMS s $");
    old.wait_for_blocked_clients(1);
    is.check(&[("REPLICAOF NO ONE", "OK"), ("INCR k", "2")]);
    for server in [&old, &other] {
        server
            .client()
            .call(&format!("REPLICAOF {}", address(&new)));
    }
    assert!(blocked.receive().starts_with("UNBLOCKED"));
    assert_eq!((&*is.call("WAIT 2 0"), is.info("sync_full")), ("2", 0));
    assert_eq!(was.call("GET k"), "2");
}

#[test]
fn a_replica_hides_what_has_expired_until_its_primary_decides() {
    let (primary, replica) = pair();
    let (mut writer, mut reader) = (primary.client(), replica.client());
    writer.pipeline(
        [
            "SADD s a",
            "EXPIRE s 100",
            "HSET h a 1 b 2",
            "HEXPIRE h 100 FIELDS 1 a",
            "WAIT 1 0",
        ]
        .map(String::from),
    );
    replica.advance_millis(1_000_000);
    reader.check(&[
        ("EXISTS s", "0"),
        ("SUNION s s", "[]"),
        ("KEYS *", "[h]"),
        ("HGETALL h", "[b, 2]"),
        ("DBSIZE", "2"),
    ]);
    writer.pipeline(["PERSIST s", "HPERSIST h FIELDS 1 a", "WAIT 1 0"].map(String::from));
    reader.check(&[("SMEMBERS s", "[a]"), ("HLEN h", "2")]);
}

#[test]
fn nothing_expires_during_a_pause() {
    let server = TestServer::start();
    let mut client = server.client();
    client.check(&[("SET k v EX 1", "OK"), ("CLIENT PAUSE 60000 WRITE", "OK")]);
    server.advance_millis(2000);
    client.check(&[("GET k", "nil"), ("DBSIZE", "1"), ("CLIENT UNPAUSE", "OK")]);
    eventually(|| client.call("DBSIZE") == "0");
}

#[test]
fn a_replica_can_have_replicas() {
    let (primary, middle) = pair();
    let last = replica_with(&middle, &[]);
    primary.client().call("SET k v");
    eventually(|| last.client().call("GET k") == "v");
}

#[test]
fn a_replica_logs_its_full_sync_and_tells_what_is_on_disk() {
    let (primary, folder) = (TestServer::start(), tempfile::tempdir().unwrap());
    let settings = [
        ("appendonly", "yes"),
        ("dir", folder.path().to_str().unwrap()),
    ];
    let (replica, mut writer) = (TestServer::with(&settings), primary.client());
    writer.call("SET early 1");
    replica.client().pipeline([
        "SET own 1".into(),
        format!("REPLICAOF {}", address(&primary)),
    ]);
    await_info(&mut writer, "state=online");
    writer.check(&[("SET late 2", "OK"), ("WAITAOF 0 1 0", "[0, 1]")]);
    drop(replica);
    let restarted = TestServer::with(&settings);
    assert_eq!(
        restarted.client().call("MGET own early late"),
        "[nil, 1, 2]"
    );
}

#[test]
fn writes_need_min_replicas() {
    let primary = TestServer::with(&[("min-replicas-to-write", "1")]);
    let mut writer = primary.client();
    writer.check(&[
        ("SET k v", "NOREPLICAS Not enough good replicas to write."),
        ("GET k", "nil"),
    ]);
    let _replica = replica_with(&primary, &[]);
    writer.check(&[("WAIT 1 0", "1"), ("SET k v", "OK")]);
}

#[test]
fn a_replica_logs_in_and_says_why_it_cannot() {
    let primary = TestServer::with(&[("requirepass", "secret")]);
    let replica = TestServer::with(&[
        ("replicaof", &address(&primary)),
        ("masterauth", "wrong"),
        ("replica-serve-stale-data", "no"),
    ]);
    let mut reader = replica.client();
    await_info(&mut reader, "WRONGPASS");
    assert!(reader.call("GET k").starts_with("MASTERDOWN"));
    reader.call("CONFIG SET masteruser default masterauth secret");
    eventually(|| reader.call("GET k") == "nil");
}

#[test]
fn a_backup_gets_a_snapshot_and_leaves_no_backlog() {
    let server = TestServer::start();
    server.client().call("SET name value");
    let (mut link, mut received) = (
        TcpStream::connect(server.addresses()[0]).unwrap(),
        Vec::new(),
    );
    link.write_all(b"REPLCONF rdb-only 1\r\nSYNC\r\n").unwrap();
    link.read_to_end(&mut received).unwrap();
    let text = String::from_utf8_lossy(&received);
    assert!(
        text.starts_with("+OK\r\n$") && text.contains("\x04name\x05value"),
        "{text}"
    );
    assert_eq!(server.client().info("repl_backlog_active"), 0);
}

#[test]
fn migrate_moves_the_keys_that_the_target_takes() {
    let ((source, replica), target) = (pair(), TestServer::with(&[("requirepass", "pw")]));
    let (mut from, mut to) = (source.client(), target.client());
    to.pipeline(["AUTH pw", "SELECT 1", "SET b theirs"].map(String::from));
    from.pipeline(["SET a 1 EX 50", "RPUSH b x", "SET c 3"].map(String::from));
    let migrate = |rest: &str| format!("MIGRATE {} {rest}", address(&target));
    let refused = |cause: &str| format!("ERR Target instance replied with error: {cause}");
    from.check(&[
        (&migrate("none 1 60000"), "NOKEY"),
        (
            &migrate("a 1 60000"),
            &refused("NOAUTH Authentication required."),
        ),
        (&migrate("c 1 60000 COPY AUTH2 default pw"), "OK"),
        (
            &migrate("'' 1 60000 AUTH pw KEYS b a"),
            &refused("BUSYKEY Target key name already exists."),
        ),
        ("EXISTS a b c", "2"),
        (&migrate("b 1 60000 REPLACE AUTH pw"), "OK"),
        ("WAIT 1 0", "1"),
    ]);
    to.check(&[("TTL a", "50"), ("LPOP b", "x"), ("GET c", "3")]);
    assert_eq!(replica.client().call("KEYS *"), "[c]");
}

#[test]
fn hsetex_sets_fields_with_their_ttl() {
    TestServer::start().client().check(&[
        ("HSETEX h FXX FIELDS 1 a 1", "0"),
        ("HSETEX h EX 10 FIELDS 2 a 1 b 2", "1"),
        ("HSETEX h KEEPTTL FIELDS 1 a 3", "1"),
        ("HSETEX h FIELDS 1 b 4", "1"),
        ("HTTL h FIELDS 2 a b", "[10, -1]"),
        ("HSETEX h PXAT 1 FIELDS 2 a 1 b 1", "1"),
        ("EXISTS h", "0"),
    ]);
}

#[test]
fn debug_reload_keeps_an_expired_key_until_replicas_are_told() {
    let folder = tempfile::tempdir().unwrap();
    let dir = ("dir", folder.path().to_str().unwrap());
    let primary = TestServer::with(&[dir, ("enable-debug-command", "yes")]);
    let (replica, mut writer) = (replica_with(&primary, &[]), primary.client());
    writer.check(&[("DEBUG SET-ACTIVE-EXPIRE 0", "OK"), ("SET n 7 EX 10", "OK")]);
    primary.advance_millis(20_000);
    writer.check(&[("DEBUG RELOAD", "OK"), ("INCR n", "1"), ("WAIT 1 0", "1")]);
    replica.client().check(&[("GET n", "1"), ("TTL n", "-1")]);
}

#[test]
fn a_script_chooses_which_of_its_writes_replicas_get() {
    let (primary, replica) = pair();
    let script = "for _, it in ipairs{\"NONE\", \"REPLICA\", \"ALL\", \"AOF\"} do \
                  redis.set_repl(redis[\"REPL_\" .. it]) redis.call(\"SET\", it, 1) end";
    primary.client().check(&[
        (&format!("EVAL '{script}' 0"), "nil"),
        ("SET next 1", "OK"),
        ("DBSIZE", "5"),
        ("WAIT 1 0", "1"),
    ]);
    let copied = replica.client().call("MGET NONE AOF REPLICA ALL next");
    assert_eq!(copied, "[nil, nil, 1, 1, 1]");
}

#[test]
fn migrate_tells_clients_and_permissions_where_its_keys_are() {
    let server = TestServer::start();
    let mut client = server.client();
    let row = client.call("COMMAND INFO migrate");
    assert!(row.contains("movablekeys], 3, 3, 1,"), "{row}");
    client.check(&[
        ("ACL SETUSER u on nopass ~own +@all", "OK"),
        ("AUTH u any", "OK"),
    ]);
    let mut migrate = |rest| client.call(&format!("MIGRATE {} {rest}", address(&server)));
    assert_eq!(migrate("'' 1 1 KEYS own"), "NOKEY");
    assert!(migrate("other 1 1").starts_with("NOPERM"));
    assert!(migrate("'' 1 1 KEYS own other").starts_with("NOPERM"));
}

#[test]
fn a_replica_cannot_start_in_cluster_mode() {
    let primary = TestServer::start();
    let settings = [
        ("cluster-enabled", "yes"),
        ("replicaof", &address(&primary)),
    ];
    let refusal = cachesrv::Server::start_with(&settings).err().unwrap();
    assert!(refusal.to_string().contains("'replicaof' is not allowed"));
}

#[test]
fn a_primary_that_stops_lets_its_replicas_catch_up() {
    let (primary, replica) = pair();
    let mut writer = primary.client();
    let burst = "EVAL 'for i = 1, 50000 do redis.call(\"INCR\", \"n\") end' 0";
    writer.check(&[("WAIT 1 0", "1"), (burst, "nil")]);
    drop(primary);
    replica.client().check(&[("GET n", "50000")]);
}

#[test]
fn a_full_sync_carries_field_deadlines() {
    let primary = TestServer::start();
    (primary.client()).check(&[("HSETEX h EX 1000 FIELDS 1 a 1", "1")]);
    let deadline = |it: &TestServer| it.client().call("HPEXPIRETIME h FIELDS 1 a");
    assert_eq!(deadline(&replica_with(&primary, &[])), deadline(&primary));
}
