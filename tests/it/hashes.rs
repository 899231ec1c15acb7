//! Hashes, and the expiry of their fields.

use crate::support::{TestServer, eventually};

#[test]
fn fields_keep_their_order_and_the_key_goes_with_the_last() {
    let server = TestServer::start();
    server.client().check(&[
        ("HSET user name ada age 36 zip 007", "3"),
        (
            "HSET user age 37 city",
            "ERR wrong number of arguments for 'hset' command",
        ),
        ("HSETNX user name grace", "0"),
        ("HINCRBY user age 1", "37"),
        ("HINCRBY user zip 1", "ERR hash value is not an integer"),
        ("HINCRBYFLOAT user rate 0.1", "0.1"),
        ("HINCRBYFLOAT user rate 0.2", "0.3"),
        ("HGETALL user", "[name, ada, age, 37, zip, 007, rate, 0.3]"),
        ("HMGET user zip none", "[007, nil]"),
        ("HSCAN user 0 MATCH *e NOVALUES", "[0, [name, age, rate]]"),
        ("HDEL user name zip rate none", "3"),
    ]);
    server.resp3_client().check(&[
        ("HGETALL user", "{age: 37}"),
        ("HRANDFIELD user -2 WITHVALUES", "[[age, 37], [age, 37]]"),
        ("HDEL user age", "1"),
        ("EXISTS user", "0"),
    ]);
}

#[test]
fn a_failed_write_leaves_no_empty_hash() {
    TestServer::start().client().check(&[
        ("HINCRBYFLOAT h f inf", "ERR value is NaN or Infinity"),
        ("HEXPIRE h 10 FIELDS 1 f", "[-2]"),
        ("EXISTS h", "0"),
    ]);
}

#[test]
fn fields_expire_one_by_one_in_both_encodings() {
    for (value, encoding) in [
        ("short".into(), "listpackex"),
        ("long".repeat(20), "hashtable"),
    ] {
        let server = TestServer::start();
        let mut client = server.client();
        client.check(&[
            (&format!("HSET h a 1 b 2 c 3 d {value}"), "4"),
            ("HEXPIRE h 10 FIELDS 4 a b c none", "[1, 1, 1, -2]"),
            ("OBJECT ENCODING h", encoding),
            ("HEXPIRE h 20 GT FIELDS 2 b d", "[1, 0]"),
            ("HEXPIRE h 5 NX FIELDS 2 b d", "[0, 1]"),
            ("HPERSIST h FIELDS 2 d d", "[1, -1]"),
            ("HINCRBY h a 1", "2"),
            ("HSET h c new", "0"),
            ("HTTL h FIELDS 4 a b c d", "[10, 20, -1, -1]"),
            ("HEXPIRE h 0 FIELDS 1 d", "[2]"),
        ]);
        server.advance_millis(10_001);
        client.check(&[
            ("HLEN h", "2"),
            ("HMGET h a b c", "[nil, 2, new]"),
            ("HPTTL h FIELDS 2 a b", "[-2, 9999]"),
            ("HDEL h c", "1"),
        ]);
        server.advance_millis(10_000);
        assert_eq!(client.call("EXISTS h"), "0");
    }
}

#[test]
fn expired_fields_are_reclaimed_and_announced_without_a_read() {
    let server = TestServer::with(&[("notify-keyspace-events", "Kgh")]);
    let (mut client, mut listener) = (server.client(), server.client());
    client.check(&[("HSET h f v", "1"), ("HPEXPIRE h 50 FIELDS 1 f", "[1]")]);
    listener.call("SUBSCRIBE __keyspace@0__:h");
    server.advance_millis(5000);
    assert_eq!(listener.receive(), "[message, __keyspace@0__:h, hexpired]");
    assert_eq!(listener.receive(), "[message, __keyspace@0__:h, del]");
    eventually(|| client.call("DBSIZE") == "0");
}

#[test]
fn fields_are_written_and_read_with_their_ttl() {
    TestServer::start().client().check(&[
        ("HSETEX h FNX EX 10 FIELDS 2 a 1 b 2", "1"),
        ("HSETEX h FXX FIELDS 2 a 3 c 4", "0"),
        ("HSETEX h KEEPTTL FIELDS 1 a 5", "1"),
        ("HGETEX h PERSIST FIELDS 2 b c", "[2, nil]"),
        ("HTTL h FIELDS 2 a b", "[10, -1]"),
        ("HGETEX h EX 0 FIELDS 1 a", "[5]"),
        ("HGETDEL h FIELDS 2 b b", "[2, nil]"),
        ("EXISTS h", "0"),
    ]);
}

#[test]
fn notifications_can_name_the_fields() {
    let server = TestServer::with(&[("notify-keyspace-events", "hS")]);
    let (mut client, mut listener) = (server.client(), server.client());
    listener.call("SUBSCRIBE __subkeyspace@0__:h");
    client.call("HSETEX h PX 5 FIELDS 2 a 1 bb 2");
    server.advance_millis(10);
    for event in ["hset|1:a,2:bb", "hexpire|1:a,2:bb", "hexpired|2:bb,1:a"] {
        let message = format!("[message, __subkeyspace@0__:h, {event}]");
        assert_eq!(listener.receive(), message);
    }
}
