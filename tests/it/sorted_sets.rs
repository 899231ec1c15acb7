//! Sorted sets. Their blocking forms are in `blocking`.

use crate::support::TestServer;

#[test]
fn zadd_follows_its_conditions_and_changes_nothing_on_an_error() {
    TestServer::start().client().check(&[
        ("ZADD z XX 1 a", "0"),
        ("ZADD z 1 a high b", "ERR value is not a valid float"),
        ("EXISTS z", "0"),
        ("ZADD z 1 a 2 b", "2"),
        ("ZADD z GT CH 0 a 3 b 1700000000000123 c", "2"),
        ("ZADD z NX INCR 5 a", "nil"),
        ("ZADD z LT INCR -0.5 a", "0.5"),
        ("ZINCRBY z inf b", "inf"),
        (
            "ZINCRBY z -inf b",
            "ERR resulting score is not a number (NaN)",
        ),
        (
            "ZRANGE z 0 -1 WITHSCORES",
            "[a, 0.5, c, 1700000000000123, b, inf]",
        ),
        ("ZREVRANK z a WITHSCORE", "[2, 0.5]"),
    ]);
}

#[test]
fn ranges_are_the_same_in_both_encodings() {
    for padding in [1, 300] {
        let server = TestServer::start();
        let mut client = server.client();
        client.pipeline((0..padding).map(|n| format!("ZADD z 1000 pad{n}")));
        client.pipeline((0..padding).map(|n| format!("ZADD names 0 pad{n}")));
        client.check(&[
            ("ZADD z 1 a 2 c 2 b 3 d 4 e", "5"),
            ("ZRANGE z 1 2", "[b, c]"),
            ("ZRANGE z (1 3 BYSCORE", "[b, c, d]"),
            ("ZRANGE z (4 -inf BYSCORE REV LIMIT 1 2", "[c, b]"),
            ("ZRANGEBYSCORE z 3 1", "[]"),
            ("ZCOUNT z 2 (4", "3"),
            ("ZRANGESTORE top z 2 4 BYSCORE LIMIT 2 -1", "2"),
            ("ZREMRANGEBYSCORE z -inf 2", "3"),
            ("ZPOPMIN z", "[d, 3]"),
            ("ZADD names 0 al 0 bo 0 bob 0 cy", "4"),
            ("ZRANGEBYLEX names [bo (c", "[bo, bob]"),
            ("ZREVRANGEBYLEX names (bob -", "[bo, al]"),
        ]);
    }
}

#[test]
fn algebra_weighs_scores_and_takes_plain_sets() {
    TestServer::start().client().check(&[
        ("ZADD z 1 a 2 b inf c", "3"),
        ("SADD s b c d", "3"),
        (
            "ZUNION 2 z s WEIGHTS 2 3 WITHSCORES",
            "[a, 2, d, 3, b, 7, c, inf]",
        ),
        ("ZINTER 2 z s AGGREGATE MIN WITHSCORES", "[b, 1, c, 1]"),
        ("ZUNION 2 z z WEIGHTS 1 -1 WITHSCORES", "[a, 0, b, 0, c, 0]"),
        ("ZINTERCARD 2 z s", "2"),
        ("ZDIFFSTORE z 2 z s", "1"),
        ("ZMPOP 2 none z MAX COUNT 5", "[z, [[a, 1]]]"),
    ]);
}

#[test]
fn resp3_pairs_members_with_their_scores() {
    TestServer::start().resp3_client().check(&[
        ("ZADD z 1 a 2.5 b 3 c", "3"),
        ("ZRANGE z 0 1 WITHSCORES", "[[a, 1], [b, 2.5]]"),
        ("ZPOPMAX z", "[c, 3]"),
        ("ZPOPMAX z 1", "[[b, 2.5]]"),
    ]);
}
