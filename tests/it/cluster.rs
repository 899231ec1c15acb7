//! Cluster mode. The slots and the errors are those of a real Redis.

use crate::support::{Client, TestServer};

const ENABLED: (&str, &str) = ("cluster-enabled", "yes");
const CROSSSLOT: &str = "CROSSSLOT Keys in request don't hash to the same slot";

fn cluster() -> TestServer {
    TestServer::with(&[ENABLED])
}

#[test]
fn it_owns_all_slots_from_the_start_at_the_address_that_was_dialled() {
    let server = cluster();
    let (mut client, port) = (server.client(), server.addresses()[0].port());
    let (id, bus) = (client.call("CLUSTER MYID"), u32::from(port) + 10_000);
    assert_eq!(id.len(), 40);
    client.check(&[
        (
            "CLUSTER SLOTS",
            &format!("[[0, 16383, [127.0.0.1, {port}, {id}, []]]]"),
        ),
        (
            "CLUSTER NODES",
            &format!("{id} 127.0.0.1:{port}@{bus} myself,master - 0 0 0 connected 0-16383\n"),
        ),
    ]);
    assert!(client.call("CLUSTER INFO").starts_with("cluster_state:ok"));
    assert!(client.call("HELLO").contains("mode, cluster"));
    assert!(client.call("INFO server").contains("redis_mode:cluster"));
    assert_eq!(client.info("cluster_enabled"), 1);
}

#[test]
fn it_announces_what_the_settings_say() {
    let server = TestServer::with(&[
        ENABLED,
        ("cluster-announce-ip", "10.1.1.1"),
        ("cluster-announce-port", "7000"),
        ("cluster-announce-hostname", "cache"),
    ]);
    let mut client = server.client();
    let id = client.call("CLUSTER MYID");
    for (kind, endpoint, others) in [
        ("ip", "10.1.1.1", "hostname, cache"),
        ("hostname", "cache", "ip, 10.1.1.1"),
        ("unknown-endpoint", "nil", "ip, 10.1.1.1, hostname, cache"),
    ] {
        let slots = format!("[[0, 16383, [{endpoint}, 7000, {id}, [{others}]]]]");
        let choose = format!("CONFIG SET cluster-preferred-endpoint-type {kind}");
        client.check(&[(&choose, "OK"), ("CLUSTER SLOTS", &slots)]);
    }
    let refusal = client.call("CONFIG SET cluster-announce-hostname 'a b'");
    assert!(refusal.contains("Hostnames may only contain"), "{refusal}");
}

#[test]
fn keys_are_found_by_slot_until_they_expire() {
    let server = cluster();
    let mut client = server.client();
    client.check(&[
        ("CLUSTER KEYSLOT a", "15495"),
        ("CLUSTER KEYSLOT x{a}{b}", "15495"),
        ("SET a 1", "OK"),
        ("SET b 1", "OK"),
        ("SET {a}brief 1 PX 5", "OK"),
        ("CLUSTER COUNTKEYSINSLOT 15495", "2"),
        ("CLUSTER GETKEYSINSLOT 15495 0", "[]"),
        ("CLUSTER COUNTKEYSINSLOT 16384", "ERR Invalid slot"),
    ]);
    server.advance_millis(10);
    client.check(&[("CLUSTER GETKEYSINSLOT 15495 9", "[a]")]);
}

#[test]
fn a_command_or_transaction_keeps_to_one_slot() {
    cluster().client().check(&[
        ("MSET a 1 b 2", CROSSSLOT),
        ("WATCH a b", CROSSSLOT),
        ("SSUBSCRIBE a b", CROSSSLOT),
        ("MSET {a}1 1 {a}2 2", "OK"),
        ("MULTI", "OK"),
        ("SET a 1", "QUEUED"),
        ("SET b 2", "QUEUED"),
        ("EXEC", CROSSSLOT),
        ("GET a", "nil"),
        ("WATCH b", "OK"),
        ("MULTI", "OK"),
        ("INCR {a}1", "QUEUED"),
        ("INCR {a}2", "QUEUED"),
        ("EXEC", "[2, 3]"),
    ]);
}

#[track_caller]
fn assert_fails(client: &mut Client, line: &str, cause: &str) {
    let reply = client.call(line);
    assert!(reply.starts_with("ERR") && reply.contains(cause), "{reply}");
}

#[test]
fn a_script_keeps_to_one_slot_if_it_declares_flags() {
    let server = cluster();
    let client = &mut server.client();
    let both = r#"redis.call("incr", "a") return redis.call("incr", "b")"#;
    client.check(&[
        ("EVAL 'return 1' 2 a b", CROSSSLOT),
        (&format!("EVAL '{both}' 0"), "1"),
        (
            &format!("EVAL '#!lua flags=allow-cross-slot-keys\n{both}' 1 c"),
            "2",
        ),
    ]);
    let strayed = "Script attempted to access keys that do not hash to the same slot";
    assert_fails(client, &format!("EVAL '#!lua\n{both}' 0"), strayed);
    assert_fails(client, &format!("EVAL '#!lua\n{both}' 1 b"), strayed);
    let at_once = r#"EVAL 'return redis.call("mget", "a", "b")' 0"#;
    assert_fails(client, at_once, "Command 'mget' in script");
    let at_once = r#"EVAL 'return redis.call("msetex", 2, "a", 1, "b", 2)' 0"#;
    assert_fails(client, at_once, "Command 'msetex' in script");
    let unfit = "EVAL '#!lua flags=no-cluster\nreturn 1' 0";
    assert_fails(client, unfit, "'no-cluster' flag is set");
    client.check(&[("GET a", "3"), ("GET b", "2")]);
}

#[test]
fn the_patterns_of_sort_keep_to_the_slot_of_its_key() {
    let server = cluster();
    let client = &mut server.client();
    client.check(&[
        ("RPUSH {a}list 1 2", "2"),
        ("MSET {a}1 9 {a}2 8", "OK"),
        ("SORT {a}list BY {a}* GET # GET {a}*", "[2, 8, 1, 9]"),
        ("SORT {a}list BY nosort", "[1, 2]"),
    ]);
    assert_fails(client, "SORT {a}list BY *{a}", "BY option of SORT denied");
    assert_fails(client, "SORT {a}list GET {b}*", "GET option of SORT denied");
}

#[test]
fn there_is_only_database_0() {
    cluster().client().check(&[
        ("SELECT 0", "OK"),
        ("SELECT 1", "ERR SELECT is not allowed in cluster mode"),
        ("MOVE a 1", "ERR MOVE is not allowed in cluster mode"),
        ("SWAPDB 0 0", "ERR SWAPDB is not allowed in cluster mode"),
        ("COPY {a}1 {a}2 DB 1", "ERR DB index is out of range"),
        ("CONFIG GET databases", "[databases, 1]"),
    ]);
}

#[test]
fn a_snapshot_with_other_databases_stops_the_start_and_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let dir = ("dir", folder.path().to_str().unwrap());
    let steps = [("SELECT 3", "OK"), ("SET a 1", "OK"), ("SAVE", "OK")];
    TestServer::with(&[dir]).client().check(&steps);

    let refusal = cachesrv::Server::start_with(&[dir, ENABLED]).err().unwrap();
    assert!(refusal.to_string().contains("only database 0"), "{refusal}");
    let steps = [("SELECT 3", "OK"), ("GET a", "1")];
    TestServer::with(&[dir]).client().check(&steps);
}

#[test]
fn set_up_scripts_run_until_they_need_a_second_node() {
    let one_node = "ERR cachesrv is a cluster of one node, which always owns all slots";
    cluster().client().check(&[
        ("CLUSTER RESET HARD", "OK"),
        ("CLUSTER ADDSLOTS 0 1 2", "OK"),
        ("CLUSTER ADDSLOTSRANGE 0 99 100 16383", "OK"),
        ("CLUSTER ADDSLOTS 16384", "ERR Invalid or out of range slot"),
        (
            "CLUSTER ADDSLOTS 1 1",
            "ERR Slot 1 specified multiple times",
        ),
        ("CLUSTER SET-CONFIG-EPOCH 4", "OK"),
        ("CLUSTER BUMPEPOCH", "STILL 4"),
        ("CLUSTER MEET 127.0.0.1 7001", one_node),
        ("CLUSTER DELSLOTS 1", one_node),
        ("CLUSTER SETSLOT 1 MIGRATING other", one_node),
    ]);
}

#[test]
fn a_wrong_count_of_keys_fails_alone_and_the_transaction_runs() {
    let server = cluster();
    let mut client = server.client();
    for wrong in [
        "ZUNIONSTORE b 0 c",
        "ZDIFFSTORE b 9 c",
        "ZINTERSTORE b x c",
        "XREAD STREAMS b c 0 0 0",
    ] {
        client.check(&[("MULTI", "OK"), ("SET a 1", "QUEUED"), (wrong, "QUEUED")]);
        let reply = client.call("EXEC");
        assert!(reply.starts_with("[OK, ERR "), "{reply}");
    }
}

#[test]
fn valkeys_addresses_for_clients_win() {
    let server = TestServer::with(&[
        ENABLED,
        ("cluster-announce-ip", "10.1.1.1"),
        ("cluster-announce-port", "7000"),
        ("cluster-announce-client-ipv4", "192.0.2.1"),
        ("cluster-announce-client-ipv6", "2001:db8::1"),
        ("cluster-announce-client-port", "7001"),
    ]);
    let slots = server.client().call("CLUSTER SLOTS");
    assert!(slots.contains("[192.0.2.1, 7001, "), "{slots}");
}

#[test]
fn cluster_databases_gives_more_than_one_as_in_valkey() {
    let server = TestServer::with(&[ENABLED, ("cluster-databases", "4")]);
    server.client().check(&[
        ("SELECT 4", "ERR DB index is out of range"),
        ("SELECT 3", "OK"),
        ("SET a 1", "OK"),
        ("COPY a {a}b DB 2", "1"),
        ("MOVE a 2", "1"),
        ("SELECT 2", "OK"),
        ("MGET a {a}b", "[1, 1]"),
        ("SWAPDB 0 1", "ERR SWAPDB is not allowed in cluster mode"),
    ]);
}

#[test]
fn slot_stats_count_each_slots_keys() {
    cluster().client().check(&[
        ("MSET {a}1 1 {a}2 2", "OK"),
        ("SET b 1", "OK"),
        (
            "CLUSTER SLOT-STATS SLOTSRANGE 3299 3300",
            "[[3299, [key-count, 0]], [3300, [key-count, 1]]]",
        ),
        (
            "CLUSTER SLOT-STATS ORDERBY key-count LIMIT 2",
            "[[15495, [key-count, 2]], [3300, [key-count, 1]]]",
        ),
        (
            "CLUSTER SLOT-STATS ORDERBY key-count ASC LIMIT 1",
            "[[0, [key-count, 0]]]",
        ),
    ]);
}
