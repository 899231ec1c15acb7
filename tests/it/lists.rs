//! Lists. Their blocking forms are in `blocking`.

use crate::support::TestServer;

#[test]
fn both_ends_and_the_middle_can_be_changed() {
    TestServer::start().client().check(&[
        ("LPUSHX l a", "0"),
        ("RPUSH l c 1 c 2 c", "5"),
        ("LPUSH l b a", "7"),
        ("LINSERT l AFTER 1 x", "8"),
        ("LINSERT l AFTER none x", "-1"),
        ("LSET l -8 first", "OK"),
        ("LSET l 8 x", "ERR index out of range"),
        ("LRANGE l -100 100", "[first, b, c, 1, x, c, 2, c]"),
        ("LPOS l c RANK -2 COUNT 0", "[5, 2]"),
        ("LPOS l c MAXLEN 2", "nil"),
        ("LREM l -2 c", "2"),
        ("LTRIM l 1 -2", "OK"),
        ("RPOP l 2", "[x, 1]"),
        ("LPOP l 0", "[]"),
        (
            "LMPOP 2 none l LEFT COUNT 9223372036854775807",
            "[l, [b, c]]",
        ),
        ("EXISTS l", "0"),
    ]);
}

#[test]
fn a_move_loses_neither_its_element_nor_the_ttl() {
    TestServer::start().client().check(&[
        ("RPUSH l only", "1"),
        ("EXPIRE l 100", "1"),
        ("SET text x", "OK"),
        (
            "RPOPLPUSH l text",
            "WRONGTYPE Operation against a key holding the wrong kind of value",
        ),
        ("RPOPLPUSH l l", "only"),
        ("TTL l", "100"),
        ("LMOVE l other LEFT RIGHT", "only"),
        ("EXISTS l", "0"),
        ("LRANGE other 0 -1", "[only]"),
    ]);
}
