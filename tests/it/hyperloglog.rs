//! HyperLogLog.

use redis::Commands;

use crate::support::TestServer;

#[test]
fn counts_and_unions_are_those_of_redis() {
    let server = TestServer::start();
    let mut client = server.client();
    let _: () = client.pfadd("low", Vec::from_iter(0..1000)).unwrap();
    let _: () = client.pfadd("high", Vec::from_iter(500..5000)).unwrap();
    client.check(&[
        ("PFADD low 1 2 3", "0"),
        ("PFCOUNT low", "1001"),
        ("PFDEBUG ENCODING low", "sparse"),
        ("PFCOUNT low high missing", "4985"),
        ("PFMERGE low high", "OK"),
        ("PFDEBUG ENCODING low", "dense"),
        ("PFCOUNT low", "4985"),
        ("PFSELFTEST", "OK"),
    ]);
}

#[test]
fn strings_move_to_and_from_redis() {
    let from_redis = b"HYLL\x01\0\0\0\0\0\0\0\0\0\0\x80`\xf3\x80P\xb1\x84K\xfb\x80BZ";
    let server = TestServer::start();
    let mut client = server.client();
    let _: () = client.set("theirs", from_redis).unwrap();
    client.check(&[
        ("PFCOUNT theirs", "3"),
        ("PFADD theirs b", "0"),
        ("PFADD ours a b c", "1"),
    ]);
    assert_eq!(client.get::<_, Vec<u8>>("ours").unwrap(), from_redis);
}

#[test]
fn other_and_damaged_strings_are_refused() {
    let not_a_counter = "WRONGTYPE Key is not a valid HyperLogLog string value.";
    TestServer::start().client().check(&[
        ("SET empty ''", "OK"),
        ("PFADD empty a", not_a_counter),
        ("PFMERGE out empty", not_a_counter),
        ("EXISTS out", "0"),
        ("PFADD k", "1"),
        ("APPEND k junk", "22"),
        ("PFCOUNT k", "INVALIDOBJ Corrupted HLL object detected"),
    ]);
}
