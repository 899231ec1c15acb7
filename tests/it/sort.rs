//! SORT and SORT_RO.

use crate::support::TestServer;

#[test]
fn sorts_numbers_or_text() {
    TestServer::start().client().check(&[
        ("RPUSH l 10 9 -1.5 100", "4"),
        ("SORT l", "[-1.5, 9, 10, 100]"),
        ("SORT_RO l ALPHA DESC LIMIT 1 2", "[100, 10]"),
        ("SORT l BY nosort DESC LIMIT 0 2", "[100, -1.5]"),
        ("SORT_RO l STORE out", "ERR syntax error"),
        ("RPUSH l word", "5"),
        (
            "SORT l",
            "ERR One or more scores can't be converted into double",
        ),
    ]);
}

#[test]
fn patterns_reach_keys_in_any_shard() {
    TestServer::start().client().check(&[
        ("SADD ids 1 2 3", "3"),
        ("MSET rank:1 30 rank:2 10 rank:3 20", "OK"),
        ("HSET user:1 name ada", "1"),
        ("HSET user:2 name bo", "1"),
        (
            "SORT ids BY rank:* GET # GET user:*->name",
            "[2, bo, 3, nil, 1, ada]",
        ),
        ("MULTI", "OK"),
        (
            "SORT ids BY user:*->name ALPHA GET rank:* STORE out",
            "QUEUED",
        ),
        ("LRANGE out 0 -1", "QUEUED"),
        ("EXEC", "[3, [20, 30, 10]]"),
        ("SORT none STORE out", "0"),
        ("EXISTS out", "0"),
    ]);
}

#[test]
fn a_list_that_could_never_fit_is_not_stored() {
    let server = TestServer::with(&[("maxmemory", "8mb")]);
    let mut client = server.client();
    client.call(&format!("RPUSH l{}", " 1".repeat(100)));
    client.check(&[("SETRANGE a1 999999 x", "1000000"), ("SET out old", "OK")]);
    assert!(client.call("SORT l GET a* STORE out").starts_with("OOM"));
    client.check(&[
        ("GET out", "old"),
        ("SORT l LIMIT 0 2 GET a* STORE out", "2"),
    ]);
}

#[cfg(target_os = "linux")]
#[test]
fn repeating_a_value_costs_no_memory_past_the_limit_on_replies() {
    let flags = [
        "--save",
        "",
        "--client-output-buffer-limit",
        "normal 4mb 0 0",
    ];
    let mut server = crate::cli::Process::start(&flags);
    let mut client = server.client();
    client.call(&format!("RPUSH l{}", " 1".repeat(300)));
    client.call(&format!("RPUSH many{}", " 1".repeat(10_000)));
    client.call(&format!("CLIENT SETNAME {}", "n".repeat(1_000_000)));
    let id = client.call("CLIENT ID");
    client.check(&[
        ("SETRANGE a1 999999 x", "1000000"),
        ("SORT l BY a* ALPHA LIMIT 0 1", "[1]"),
        (
            &format!("SORT l BY *{} ALPHA LIMIT 0 1", "k".repeat(1_000_000)),
            "[1]",
        ),
    ]);
    for request in [
        "SORT l GET a*".into(),
        format!("SORT many{}", " GET none".repeat(10_000)),
        format!("CLIENT LIST ID{}", format!(" {id}").repeat(300)),
    ] {
        let reply = server.client().call(&request);
        assert!(reply.contains("the reply is over"), "{reply:.100}");
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
    let peak = status
        .split("VmHWM:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next();
    let peak_kb: usize = peak.unwrap().parse().unwrap();
    assert!(peak_kb < 150_000, "{peak_kb} KB");
}

#[test]
fn every_weight_is_read_even_after_a_bad_one() {
    let server = TestServer::start();
    let mut client = server.client();
    client.check(&[("RPUSH l 1 2 3", "3"), ("SET w1 heavy", "OK")]);
    assert!(client.call("SORT l BY w*").starts_with("ERR One or more"));
    assert_eq!(client.info("keyspace_misses"), 2);
}
