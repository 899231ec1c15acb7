//! MISS, which must never cost a value.

use super::{add, fired, with_faults};

#[test]
fn reads_answer_as_on_an_empty_server_and_the_values_stay() {
    let reads = "GET s, MGET s h, EXISTS s h s, STRLEN s, TTL s, TYPE s, DUMP s, GETRANGE s 0 1, \
        LCS s s, BITCOUNT s, BITFIELD_RO s GET u8 0, TOUCH s, OBJECT ENCODING s, MEMORY USAGE s, \
        GETEX s PERSIST, GETEX s EXAT 1, GETDEL s, HGETALL h, HMGET h f, HSCAN h 0, \
        HTTL h FIELDS 1 f, HRANDFIELD h, HGETEX h EX 5 FIELDS 1 f, HGETEX h EXAT 1 FIELDS 1 f, \
        HGETDEL h FIELDS 1 f, LRANGE l 0 -1, SORT_RO l ALPHA, SMEMBERS t, SINTER t t, SUNION t t, \
        SRANDMEMBER t, ZRANGE z 0 -1, ZSCORE z m, ZUNION 2 z t, GEOPOS z m, XRANGE x - +, XLEN x, \
        XINFO STREAM x, XPENDING x g, PFCOUNT p, PFCOUNT p p";
    let reads = || reads.split(", ").map(String::from);
    let server = crate::support::TestServer::with(&[
        ("test-faults", "yes"),
        ("enable-debug-command", "yes"),
    ]);
    let mut client = server.client();
    let when_empty = client.pipeline(reads());
    let writes = "SET s v EX 100, HSET h f v, RPUSH l a, SADD t a, ZADD z 1 m, XADD x 1 f v, \
        XGROUP CREATE x g 0, PFADD p a";
    client.pipeline(writes.split(", ").map(String::from));
    let digest = client.call("DEBUG DIGEST");
    assert_eq!(digest.len(), 40);

    add(&mut client, "MISS");
    for (read, expected) in reads().zip(when_empty) {
        client.check(&[(&read, &expected)]);
    }
    assert_eq!(fired(&server), [reads().count() as u64]);
    client.check(&[
        ("CACHE.FAULT CLEAR", "OK"),
        ("DEBUG DIGEST", &digest),
        ("TTL s", "100"),
    ]);
    server.advance_millis(100_001);
    client.check(&[("DBSIZE", "6")]);
}

#[test]
fn only_the_keys_that_match_are_absent() {
    let (_server, mut client) = with_faults(&["MISS KEY user:*"]);
    client.check(&[
        ("MSET user:1 a page:1 b", "OK"),
        ("MGET user:1 page:1 user:1", "[nil, b, nil]"),
        ("EXISTS user:1 page:1", "1"),
    ]);
    assert_eq!(client.info("keyspace_misses"), 3);
}

#[test]
fn writes_see_the_true_values() {
    let (server, mut client) = with_faults(&["MISS"]);
    client.check(&[
        ("SET n 5", "OK"),
        ("INCR n", "6"),
        ("SET n 0 NX", "nil"),
        ("APPEND n 0", "2"),
        ("GETSET n 1", "60"),
        ("SADD a x", "1"),
        ("SUNIONSTORE a a", "1"),
        ("RENAME a b", "OK"),
    ]);
    assert_eq!(fired(&server), [0]);
}

#[test]
fn a_missed_cache_get_hands_out_a_lease_that_can_be_filled() {
    let (_server, mut client) = with_faults(&["MISS TIMES 1"]);
    client.check(&[("SET k old", "OK")]);
    let reply = client.call("CACHE.GET k");
    let token = reply.strip_prefix("[miss, nil, ").expect(&reply);
    client.check(&[
        ("GET k", "old"),
        (
            &format!("CACHE.SET k new {}", token.trim_end_matches(']')),
            "OK",
        ),
        ("CACHE.GET k", "[hit, new, nil]"),
    ]);
}

#[test]
fn no_rule_makes_a_missed_read_wait() {
    let (server, mut client) = with_faults(&["MISS"]);
    client.check(&[
        ("CACHE.RULE SET * COALESCE 10s GRACE 10s", "OK"),
        ("SET k v", "OK"),
        ("GET k", "nil"),
    ]);
    server
        .client()
        .check(&[("GET k", "nil"), ("MGET k", "[nil]")]);
    assert!(client.call("CACHE.RULE STATS").contains("empty-rounds, 0"));
    client.check(&[("CACHE.FAULT CLEAR", "OK"), ("GET k", "v")]);
}

#[test]
fn a_client_side_cache_is_told_to_forget_the_miss() {
    for mode in ["", "NOLOOP", "BCAST"] {
        let (server, mut control) = with_faults(&["MISS KEY a TIMES 1"]);
        control.check(&[("MSET a 1 b 2", "OK")]);
        let mut reader = server.resp3_client();
        reader.check(&[(&format!("CLIENT TRACKING ON {mode}"), "OK")]);
        reader.check(&[("MGET a b", "[nil, 2]")]);
        assert_eq!(reader.receive(), "[invalidate, [a]]");
        reader.check(&[("GET a", "1"), ("PING", "PONG")]);
    }
}
