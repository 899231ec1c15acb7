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
