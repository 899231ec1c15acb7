//! What commands put in the feed, and what replaying does with it.

use std::sync::Weak;

use super::*;
use crate::dispatch::{Replayer, Source};

/// At the time 4000000000000, with database 0 selected.
struct Followed {
    client: OfflineClient,
    read: Box<dyn FnMut() -> Vec<u8>>,
}

impl Followed {
    fn new() -> Self {
        let server = OfflineServer::new(&[]).unwrap();
        let (client, engine) = (server.connect(0).unwrap(), &server.0.engine);
        engine.clock.freeze();
        engine.clock.advance(4_000_000_000_000 - engine.clock.now());
        let follow = engine.exclusively(|db, exclusive| db.follow_feed(exclusive));
        let mut cursor = client.runtime.block_on(follow);
        let read = Box::new(move || {
            let mut bytes = Vec::new();
            cursor.read(&mut bytes, usize::MAX);
            bytes
        });
        let mut this = Self { client, read };
        this.check("FLUSHDB", "SELECT 0; FLUSHDB");
        this
    }

    #[track_caller]
    fn check(&mut self, requests: &str, expected: &str) {
        (self.client).send(format!("{}\n", requests.replace("; ", "\n")).as_bytes());
        let text = String::from_utf8((self.read)()).unwrap();
        let lines = text.lines().filter(|it| !it.starts_with('$'));
        let words = Vec::from_iter(lines.map(|it| if it.starts_with('*') { ";" } else { it }));
        let commands = words.join(" ").replace(" ;", ";");
        assert_eq!(commands.trim_start_matches("; "), expected);
    }
}

#[test]
fn what_would_not_replay_the_same_is_rewritten() {
    let mut feed = Followed::new();
    for (requests, expected) in [
        ("incr n; GET n; DEL none; LPUSH n x; PUBLISH a b", "incr n"),
        ("SET k v EX 1 GET; SET k v NX", "SET k v PXAT 4000000001000"),
        ("SET k w IFEQ v KEEPTTL", "SET k w KEEPTTL"),
        ("GETEX k PX 5", "PEXPIREAT k 4000000000005"),
        ("DELIFEQ k x; DELIFEQ k w", "DEL k"),
        ("INCRBYFLOAT n 0.5", "SET n 1.5 KEEPTTL"),
        ("EXPIRE n -1", "DEL n"),
        (
            "INCREX i PX 5; INCREX i UBOUND 1",
            "SET i 1 PXAT 4000000000005",
        ),
        ("MSETEX 2 a 1 b 2 NX", "MULTI; SET a 1; SET b 2; EXEC"),
        (
            "HSETEX h PX 5 FIELDS 1 f v; HGETEX h PERSIST FIELDS 2 f g; HGETDEL h FIELDS 1 f",
            "MULTI; HSET h f v; HPEXPIREAT h 4000000000005 FIELDS 1 f; EXEC; \
             HPERSIST h FIELDS 1 f; HDEL h f",
        ),
        ("SADD s a; SPOP s 3; SPOP s", "SADD s a; SREM s a"),
        ("ZADD z 1 a; BZPOPMAX y z 0", "ZADD z 1 a; ZPOPMAX z 1"),
        (
            "RPUSH l a; BRPOPLPUSH l m 0",
            "RPUSH l a; LMOVE l m RIGHT LEFT",
        ),
        ("XADD x MAXLEN ~ 5 * f v", "XADD x 4000000000000-0 f v"),
        (
            "XGROUP CREATE x g 0; XREADGROUP GROUP g c STREAMS x >; XREADGROUP GROUP g c STREAMS x >",
            "XGROUP CREATE x g 0; MULTI; XGROUP CREATECONSUMER x g c; \
             XCLAIM x g c 0 4000000000000-0 TIME 4000000000000 RETRYCOUNT 1 FORCE JUSTID; \
             XGROUP SETID x g 4000000000000-0 ENTRIESREAD 1; EXEC",
        ),
        (
            "XACKDEL x g IDS 1 4000000000000",
            "MULTI; XACK x g 4000000000000; XDEL x 4000000000000; EXEC",
        ),
        (
            "XADD x DELREF IDMP p i MINID 5000000000000 * f v",
            "XADD x IDMP p i MAXLEN 0 DELREF 4000000000000-1 f v",
        ),
        (
            "XADD y ACKED MAXLEN ~ 0 7 f v",
            "XADD y MINID 7-1 ACKED 7-0 f v",
        ),
    ] {
        feed.check(requests, expected);
    }
}

#[test]
fn transactions_and_scripts_go_as_their_effects() {
    let mut feed = Followed::new();
    feed.check("MULTI; GET a; INCR a; EXEC", "INCR a");
    feed.check(
        "EVAL \"redis.call('incr','a');redis.call('select',2);redis.call('incr','b');error()\" 0; INCR a",
        "MULTI; incr a; SELECT 2; incr b; EXEC; SELECT 0; INCR a",
    );
}

#[test]
fn rules_and_deletion_by_pattern_go_as_their_effects() {
    let mut feed = Followed::new();
    feed.check(
        "CACHE.RULE SET k stale 1s grace 9s; SET k v; DEL k; GET k; GET k; DEL k; SET k old",
        "SET k v; DEL k; MULTI; SET k old; PEXPIREAT k 4000000001000; EXEC",
    );
    feed.check("CACHE.DELETE other; CACHE.DELETE *", "DEL k");
}

#[test]
fn a_waiter_writes_after_the_command_that_woke_it() {
    let mut feed = Followed::new();
    let mut waiter = OfflineServer(feed.client.instance.clone())
        .connect(0)
        .unwrap();
    waiter.send(b"BLPOP l 0\n");
    feed.check("RPUSH l a", "RPUSH l a; LPOP l");
}

#[test]
fn expiry_comes_before_the_command_that_met_it() {
    let mut feed = Followed::new();
    feed.check(
        "PSETEX k 1 v; HSET h a 1 b 2; HPEXPIRE h 1 FIELDS 2 a c",
        "SET k v PXAT 4000000000001; HSET h a 1 b 2; HPEXPIREAT h 4000000000001 FIELDS 1 a",
    );
    feed.client.instance.engine.clock.advance(2);
    feed.check("INCR k; HDEL h c", "DEL k; INCR k; HDEL h a");
}

fn replay(client: &OfflineClient, stream: &[u8]) -> Result<u64, u64> {
    let (instance, peer) = (client.instance.clone(), Weak::<Instance>::new());
    let session = (instance.engine.clients).register(Endpoints::default(), peer, 0);
    let mut replayer = Replayer::new(instance, session, Source::Log);
    for piece in stream.chunks(7) {
        replayer.buffer().extend_from_slice(piece);
        (client.runtime.block_on(replayer.run())).map_err(|it| it.position)?;
    }
    Ok(replayer.applied())
}

fn encode(requests: &str) -> Vec<u8> {
    let mut encoded = crate::resp::Reply::default();
    (requests.split("; ")).for_each(|it| encoded.bulks(Vec::from_iter(it.split(' '))));
    encoded.bytes
}

#[test]
fn a_replay_sees_expired_keys_and_leaves_out_an_open_transaction() {
    let server = OfflineServer::new(&[("maxmemory", "1")]).unwrap();
    let mut client = server.connect(0).unwrap();
    let whole = encode("FLUSHALL; SET k 1 PXAT 5; MULTI; INCR k; PERSIST k; EXEC");
    let stream = [&whole[..], &encode("MULTI; INCR k")].concat();
    assert_eq!(replay(&client, &stream), Ok(whole.len() as u64));
    assert_eq!(client.send(b"GET k\n"), b"$1\r\n2\r\n");
}

#[test]
fn a_replay_stops_at_what_it_does_not_know() {
    let client = OfflineServer::new(&[]).unwrap().connect(0).unwrap();
    let good = [b"#TS:1\r\n", &encode("SET k v")[..]].concat();
    for bad in [
        encode("NOSUCH k"),
        encode("SET k v WHAT"),
        b"SET k v\r\n".to_vec(),
    ] {
        let stream = [&good[..], &bad].concat();
        assert_eq!(replay(&client, &stream), Err(good.len() as u64));
    }
}
