//! The settings that bound the compact forms of collections.

use crate::support::TestServer;

#[test]
fn each_server_has_its_own_limits() {
    for (setting, write, compact, large) in [
        (
            "hash-max-listpack-entries",
            "HSET k a 1 b 2 c 3",
            "listpack",
            "hashtable",
        ),
        (
            "hash-max-listpack-value",
            "HSET k a long",
            "listpack",
            "hashtable",
        ),
        (
            "set-max-intset-entries",
            "SADD k 1 2 3",
            "intset",
            "hashtable",
        ),
        (
            "set-max-listpack-entries",
            "SADD k a b c",
            "listpack",
            "hashtable",
        ),
        (
            "zset-max-listpack-value",
            "ZADD k 1 long",
            "listpack",
            "skiplist",
        ),
        (
            "list-max-listpack-size",
            "RPUSH k a b c",
            "listpack",
            "quicklist",
        ),
    ] {
        let servers = [TestServer::start(), TestServer::with(&[(setting, "2")])];
        for (server, encoding) in servers.iter().zip([compact, large]) {
            let mut client = server.client();
            client.call(write);
            assert_eq!(client.call("OBJECT ENCODING k"), encoding, "{setting}");
            client
                .call("EVAL 'redis.call(\"restore\", \"copy\", 0, redis.call(\"dump\", \"k\"))' 0");
            assert_eq!(client.call("OBJECT ENCODING copy"), encoding, "{setting}");
        }
    }
}

#[test]
fn a_limit_beyond_what_the_compact_form_holds_is_capped() {
    let server = TestServer::with(&[("set-max-intset-entries", "9999999")]);
    server.client().check(&[
        (
            "EVAL 'for n = 1, 70000 do redis.call(\"sadd\", \"k\", n) end' 0",
            "nil",
        ),
        ("SCARD k", "70000"),
    ]);
}

#[test]
fn an_approximate_trim_drops_blocks_of_the_size_that_is_set() {
    let server = TestServer::with(&[("stream-node-max-entries", "3")]);
    let mut client = server.client();
    client.pipeline((1..=10).map(|id| format!("XADD s {id} f v")));
    client.check(&[("XTRIM s MAXLEN ~ 2", "6")]);
}
