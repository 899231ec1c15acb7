//! INFO, COMMAND and the other commands about the server.

use std::net::TcpStream;

use crate::support::{Client, TestServer, eventually};

#[test]
fn info_counts_what_happened_until_it_is_reset() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("CONFIG RESETSTAT");
    for line in [
        "SET a 1 PX 10",
        "SET b x EX 100",
        "SET c x",
        "GET a",
        "GET z",
        "INCR b",
        "GET",
    ] {
        client.call(line);
    }
    server.advance_millis(1000);
    client.call("GET a");
    let info = client.call("INFO all");
    for line in [
        "keyspace_hits:1\r",
        "keyspace_misses:2\r",
        "expired_keys:1\r",
        "total_commands_processed:8\r",
        "instantaneous_ops_per_sec:7\r",
        "errorstat_ERR:count=2\r",
        "db0:keys=2,expires=1,avg_ttl=99000,subexpiry=0\r",
        "cmdstat_set:calls=3,",
        &format!("tcp_port:{}\r", server.addresses()[0].port()),
    ] {
        assert!(info.contains(&format!("\n{line}")), "no {line} in {info}");
    }
    let counts = |name| info.lines().find(|line| line.starts_with(name)).unwrap();
    assert!(counts("cmdstat_get:").contains("rejected_calls=1,failed_calls=0"));
    assert!(counts("cmdstat_incr:").contains("rejected_calls=0,failed_calls=1"));
    assert!(client.info("used_memory_rss") > client.info("used_memory"));
    assert_eq!(client.info("process_id"), u64::from(std::process::id()));

    client.call("CONFIG RESETSTAT");
    for field in [
        "keyspace_hits",
        "total_error_replies",
        "total_connections_received",
    ] {
        assert_eq!(client.info(field), 0, "{field}");
    }
}

#[test]
fn info_gives_the_sections_that_are_asked_for() {
    let server = TestServer::start();
    let mut client = server.client();
    client.check(&[
        (
            "INFO keyspace CLUSTER",
            "# Cluster\r\ncluster_enabled:0\r\n\r\n# Keyspace\r\n",
        ),
        ("INFO unknown", ""),
    ]);
    assert!(!client.call("INFO").contains("# Commandstats"));
    assert!(
        client
            .call("INFO default commandstats")
            .contains("# Commandstats")
    );
}

#[test]
fn memory_usage_follows_the_value() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call(&format!("SET k {}", "x".repeat(1000)));
    let usage: usize = client.call("MEMORY USAGE k SAMPLES 0").parse().unwrap();
    assert!((1000..1100).contains(&usage), "{usage}");
    client.check(&[
        ("MEMORY USAGE missing", "nil"),
        ("MEMORY USAGE k SAMPLES", "ERR syntax error"),
    ]);
}

#[test]
fn time_follows_the_clock() {
    let server = TestServer::start();
    let mut client = server.client();
    let mut time = || {
        redis::cmd("TIME")
            .query::<(u64, u64)>(&mut *client)
            .unwrap()
    };
    let (seconds, micros) = time();
    server.advance_millis(60_000);
    assert_eq!(time(), (seconds + 60, micros));
}

#[test]
fn command_describes_the_table() {
    TestServer::start().resp3_client().check(&[
        ("COMMAND GETKEYS MSET a 1 b 2", "[a, b]"),
        (
            "COMMAND GETKEYS PING",
            "ERR The command has no key arguments",
        ),
        ("COMMAND GETKEYSANDFLAGS GET a", "[[a, [RO, access]]]"),
        (
            "COMMAND LIST FILTERBY PATTERN CLIENT|SET*",
            "[client|setinfo, client|setname]",
        ),
        (
            "COMMAND INFO get unknown",
            "[[get, 2, [readonly, fast], 1, 1, 1, [@read, @string, @fast], [], \
             [{flags: [RO, access], begin_search: {type: index, spec: {index: 1}}, \
             find_keys: {type: range, spec: {lastkey: 0, keystep: 1, limit: 0}}}], []], nil]",
        ),
        (
            "COMMAND DOCS ping unknown",
            "{ping: {summary: Answers PONG, or with the message., group: connection, arguments: \
             [{name: message, type: string, flags: [optional], display_text: message}]}}",
        ),
    ]);
}

#[test]
fn shutdown_closes_the_connections_and_the_port() {
    let server = TestServer::start();
    let mut raw = server.raw();
    raw.send("SHUTDOWN SAVE NOSAVE\r\nSHUTDOWN ABORT\r\n");
    raw.expect("-ERR syntax error\r\n-ERR No shutdown in progress.\r\n");
    raw.send("SHUTDOWN NOSAVE\r\n");
    assert_eq!(raw.read_to_end(), "");
    eventually(|| TcpStream::connect(server.addresses()[0]).is_err());
}

#[test]
fn it_answers_as_a_standalone_server() {
    TestServer::start().client().check(&[
        ("ROLE", "[master, 0, []]"),
        ("WAIT 0 0", "0"),
        ("WAIT 1 1", "0"),
        ("WAITAOF 0 0 0", "[0, 0]"),
        (
            "CLUSTER INFO",
            "ERR This instance has cluster support disabled",
        ),
        ("REPLICAOF NO ONE", "OK"),
    ]);
}

#[test]
fn acl_describes_the_default_user_by_the_hash_of_its_password() {
    let server = TestServer::with(&[("requirepass", "abc")]);
    let hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let mut client = server.client();
    client.check(&[
        ("AUTH abc", "OK"),
        ("ACL WHOAMI", "default"),
        (
            "ACL LIST",
            &format!("[user default on sanitize-payload #{hash} ~* &* +@all]"),
        ),
        ("ACL GETUSER other", "nil"),
    ]);
    assert_eq!(client.call("ACL GENPASS").len(), 64);
}

#[test]
fn a_made_up_error_code_cannot_forge_a_field_of_info() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("EVAL 'return {err = ARGV[1]}' 0 'A:1\\u\trole:slave why'");
    client.check(&[(
        "INFO errorstats",
        "# Errorstats\r\nerrorstat_A_1_u_role_slave:count=1\r\n",
    )]);
}

#[test]
fn time_never_goes_back() {
    let server = cachesrv::Server::start().unwrap();
    let mut client = Client::connect(&server.url());
    let mut pipeline = redis::pipe();
    (0..5000).for_each(|_| _ = pipeline.cmd("TIME"));
    let times: Vec<(u64, u64)> = pipeline.query(&mut *client).unwrap();
    assert!(times.is_sorted());
}

#[test]
fn an_error_without_a_short_code_counts_as_err() {
    let server = TestServer::start();
    let mut client = server.client();
    let longest = "A".repeat(30);
    for error in [&format!("{longest} why"), &format!("{longest}A why"), "why"] {
        client.call(&format!("EVAL 'return {{err = ARGV[1]}}' 0 '{error}'"));
    }
    client.check(&[(
        "INFO errorstats",
        &format!("# Errorstats\r\nerrorstat_{longest}:count=1\r\nerrorstat_ERR:count=2\r\n"),
    )]);
}

#[test]
fn a_request_with_a_wrong_numkeys_has_no_keys() {
    let server = TestServer::with(&[("threads", "2")]);
    let mut client = server.client();
    for request in [
        "LMPOP 3 a LEFT",
        "BLMPOP 0 3 a LEFT",
        "ZMPOP 3 a MIN",
        "BZMPOP 0 3 a MIN",
        "SINTERCARD 3 a b",
        "ZINTERCARD 3 a b",
        "ZUNION 3 a b",
        "ZUNIONSTORE d 3 a b",
        "ZINTERSTORE d 0 a",
        "ZDIFFSTORE d x a",
    ] {
        let refusal = "ERR Invalid arguments specified for command";
        client.check(&[(&format!("COMMAND GETKEYS {request}"), refusal)]);
        // Nothing is locked for it, so its handler must not reach a key.
        assert!(client.call(request).starts_with("ERR "), "{request}");
    }
    client.check(&[
        ("COMMAND GETKEYS EVAL script 2 a", "[]"),
        ("COMMAND GETKEYS EVAL script 2 a b", "[a, b]"),
        ("COMMAND GETKEYS ZUNIONSTORE d 2 a b", "[d, a, b]"),
    ]);
}

#[test]
fn rows_give_key_positions_categories_and_access() {
    let server = TestServer::start();
    let mut client = server.client();
    for (name, start) in [
        (
            "zunionstore",
            "[[zunionstore, -4, [write, denyoom, movablekeys], 1, 1, 1,",
        ),
        (
            "spublish",
            "[[spublish, 3, [pubsub, loading, stale, fast], 1, 1, 1,",
        ),
        (
            "flushall",
            "[[flushall, -1, [write], 0, 0, 0, [@keyspace, @write, @slow, @dangerous],",
        ),
        (
            "cache.get",
            "[[cache.get, -2, [blocking, fast], 1, 1, 1, [@write, @string,",
        ),
    ] {
        let row = client.call(&format!("COMMAND INFO {name}"));
        assert!(row.starts_with(start), "{row}");
    }
    client.check(&[
        ("COMMAND GETKEYSANDFLAGS SET a 1", "[[a, [OW, update]]]"),
        (
            "COMMAND GETKEYSANDFLAGS SORT a STORE b",
            "[[a, [RO, access]], [b, [OW, update]]]",
        ),
    ]);
    let refusal = client.call("EVAL_RO 'return redis.call(\"cache.get\", \"k\")' 0");
    assert!(
        refusal.starts_with("ERR Write commands are not allowed"),
        "{refusal}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn info_gives_the_machines_memory() {
    let server = TestServer::start();
    let mut client = server.client();
    assert!(client.info("total_system_memory") > client.info("used_memory_rss"));
}

#[test]
fn each_protocol_keeps_its_own_shapes_of_a_commands_description() {
    let server = TestServer::start();
    for (mut client, document, spec) in [
        (server.resp3_client(), "{ping: {summary: ", "{flags: "),
        (server.client(), "[ping, [summary, ", "[flags, "),
    ] {
        assert!(client.call("COMMAND DOCS ping").starts_with(document));
        let row = client.call("COMMAND INFO OBJECT|Freq object|");
        assert!(row.starts_with("[[object|freq, 3, ") && row.ends_with(", nil]"));
        assert!(row.contains(spec), "{row}");
    }
}
