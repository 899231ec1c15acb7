//! Bits, bit fields and LCS.

use crate::support::TestServer;

#[test]
fn bits_are_set_counted_and_found() {
    TestServer::start().client().check(&[
        ("SETBIT k 1 1", "0"),
        ("SETBIT k 7 1", "0"),
        ("GET k", "A"),
        ("EXPIRE k 10", "1"),
        ("SETBIT k 20 1", "0"),
        ("SETBIT k 20 1", "1"),
        ("TTL k", "10"),
        ("GETBIT k 9999", "0"),
        ("BITCOUNT k", "3"),
        ("BITCOUNT k 2 -4 BIT", "2"),
        ("BITPOS k 1 1", "20"),
        ("BITPOS k 1 2 6 BIT", "-1"),
        ("BITFIELD ones SET u8 0 255", "[0]"),
        ("BITPOS ones 0", "8"),
        ("BITPOS ones 0 0 -1", "-1"),
        ("BITPOS missing 0", "0"),
    ]);
}

#[test]
fn bitop_pads_with_zeros_and_deletes_an_empty_result() {
    TestServer::start().client().check(&[
        ("MSET lower abc spaces '  '", "OK"),
        ("BITOP XOR out lower spaces", "3"),
        ("GET out", "ABc"),
        ("BITOP AND out spaces lower", "3"),
        ("GET out", "  \0"),
        ("BITOP NOT out missing", "0"),
        ("EXISTS out", "0"),
    ]);
}

#[test]
fn bitfield_overflows_as_told() {
    TestServer::start().client().check(&[
        ("BITFIELD k GET u4 0", "[0]"),
        ("EXISTS k", "0"),
        ("BITFIELD k SET u4 #1 14 INCRBY u4 4 3", "[0, 1]"),
        ("BITFIELD k OVERFLOW SAT INCRBY i4 4 -20", "[-8]"),
        (
            "BITFIELD k OVERFLOW FAIL INCRBY u4 4 8 GET u8 0",
            "[nil, 8]",
        ),
        ("BITFIELD k SET u8 0 1 GET u8", "ERR syntax error"),
        ("BITFIELD_RO k GET u8 0", "[8]"),
    ]);
}

#[test]
fn a_huge_offset_allocates_nothing() {
    let refusal = "ERR bit offset is not an integer or out of range";
    TestServer::start().client().check(&[
        ("SETBIT k 4294967296 1", refusal),
        ("BITFIELD k SET i64 #4611686018427387904 1", refusal),
        ("BITFIELD k GET i64 4294967295", "[0]"),
        ("EXISTS k", "0"),
    ]);
}

#[test]
fn lcs_gives_text_length_or_positions_within_a_limit() {
    TestServer::start().client().check(&[
        ("MSET a stampede b trampled", "OK"),
        ("LCS a b", "tamped"),
        ("LCS a b LEN", "6"),
        (
            "LCS a b IDX MINMATCHLEN 2 WITHMATCHLEN",
            "[matches, [[[5, 6], [6, 7], 2], [[2, 4], [2, 4], 3]], len, 6]",
        ),
        ("SETRANGE a 20000 x", "20001"),
        (
            "LCS a a",
            "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len",
        ),
    ]);
}
