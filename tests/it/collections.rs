//! What holds for hashes, lists, sets and sorted sets alike.

use std::collections::HashSet;
use std::ops::Range;

use crate::support::{Client, TestServer, eventually};

/// The commands that add and remove elements. `@` stands for the key, and `#` for a number.
struct Kind {
    add: (&'static str, &'static str),
    remove: &'static str,
}

const HASH: Kind = Kind {
    add: ("HSET", "e# #"),
    remove: "HDEL @ e#",
};
const LIST: Kind = Kind {
    add: ("RPUSH", "e#"),
    remove: "LPOP @",
};
const SET: Kind = Kind {
    add: ("SADD", "e#"),
    remove: "SREM @ e#",
};
const SORTED_SET: Kind = Kind {
    add: ("ZADD", "# e#"),
    remove: "ZREM @ e#",
};
const KINDS: [Kind; 4] = [HASH, LIST, SET, SORTED_SET];

impl Kind {
    fn add(&self, client: &mut Client, key: &str, numbers: Range<usize>) {
        let (command, element) = self.add;
        for start in numbers.clone().step_by(5000) {
            let batch = start..numbers.end.min(start + 5000);
            let elements: Vec<_> = batch
                .map(|n| element.replace('#', &n.to_string()))
                .collect();
            let reply = client.call(&format!("{command} {key} {}", elements.join(" ")));
            assert!(reply.parse::<usize>().is_ok(), "{reply}");
        }
    }

    fn remove(&self, client: &mut Client, key: &str, numbers: Range<usize>) {
        let command = self.remove.replace('@', key);
        client.pipeline(numbers.map(|n| command.replace('#', &n.to_string())));
    }
}

#[test]
fn memory_follows_growth_and_shrinking() {
    for kind in KINDS {
        let server = TestServer::start();
        let mut client = server.client();
        let usage = |client: &mut Client| client.info("used_memory_dataset");
        // The shard's own table is made for the first key, and may outlive it.
        kind.add(&mut client, "k", 0..1);
        let start = usage(&mut client);
        kind.add(&mut client, "k", 1..20_000);
        let grown = usage(&mut client) - start;
        assert!(
            (120_000..2_000_000).contains(&grown),
            "{}: {grown}",
            kind.remove
        );
        kind.remove(&mut client, "k", 0..19_900);
        let left = usage(&mut client) - start;
        assert!(left < grown / 40, "{}: {left} of {grown}", kind.remove);
        kind.remove(&mut client, "k", 19_900..20_000);
        assert!(usage(&mut client) <= start);
    }
}

#[test]
fn collections_expire_without_being_read() {
    let server = TestServer::start();
    let mut client = server.client();
    for (index, kind) in KINDS.iter().enumerate() {
        for len in [3, 5000] {
            let key = format!("k{index}:{len}");
            kind.add(&mut client, &key, 0..1);
            client.call(&format!("PEXPIRE {key} 100"));
            kind.add(&mut client, &key, 1..len);
        }
    }
    assert_eq!(client.call("DBSIZE"), "8");
    server.advance_millis(5000);
    eventually(|| client.info("expired_keys") == 8);
}

#[test]
fn growing_collections_evict_each_other() {
    const LIMIT: u64 = 2 << 20;
    for kind in KINDS {
        let limit = LIMIT.to_string();
        let server =
            TestServer::with(&[("maxmemory", &limit), ("maxmemory-policy", "allkeys-lru")]);
        let mut client = server.client();
        let mut keys = 0;
        while client.info("evicted_keys") < 5 {
            kind.add(&mut client, &format!("k{keys}"), 0..5000);
            keys += 1;
            assert!(keys < 100, "{} evicts nothing", kind.add.0);
        }
        assert!(client.info("used_memory") <= LIMIT);
    }
}

#[test]
fn a_full_server_refuses_growth_but_allows_removal() {
    for kind in KINDS {
        let server = TestServer::with(&[("maxmemory-policy", "noeviction")]);
        let mut client = server.client();
        kind.add(&mut client, "k", 0..1);
        client.call("CONFIG SET maxmemory 1");
        let add = format!("{} k {}", kind.add.0, kind.add.1.replace('#', "1"));
        assert!(client.call(&add).starts_with("OOM"), "{add}");
        kind.remove(&mut client, "k", 0..1);
        assert_eq!(client.call("EXISTS k"), "0");
    }
}

#[test]
fn a_scan_returns_every_element_that_stays() {
    for (kind, scan) in [(HASH, "HSCAN"), (SET, "SSCAN"), (SORTED_SET, "ZSCAN")] {
        let server = TestServer::start();
        let mut client = server.client();
        kind.add(&mut client, "k", 0..3000);
        let (mut seen, mut cursor) = (HashSet::new(), 0);
        for page in 0.. {
            let mut request = redis::cmd(scan);
            let found: Vec<String>;
            (cursor, found) = request
                .arg(("k", cursor, "COUNT", 100))
                .query(&mut *client)
                .unwrap();
            seen.extend(found);
            if cursor == 0i64 {
                break;
            }
            kind.remove(&mut client, "k", page * 30..page * 30 + 30);
            kind.add(&mut client, "k", 3000 + page * 200..3200 + page * 200);
        }
        assert!(
            (1000..3000).all(|n| seen.contains(&format!("e{n}"))),
            "{scan}"
        );
    }
}

#[test]
fn a_huge_count_is_an_error_and_not_an_allocation() {
    let server = TestServer::start();
    let mut client = server.client();
    for (kind, pick) in [
        (HASH, "HRANDFIELD"),
        (SET, "SRANDMEMBER"),
        (SORTED_SET, "ZRANDMEMBER"),
    ] {
        kind.add(&mut client, pick, 0..1);
        client.check(&[
            (&format!("{pick} {pick} 9000000000000"), "[e0]"),
            (
                &format!("{pick} {pick} -9000000000000"),
                "ERR value is out of range, count must be at least -10000000",
            ),
        ]);
    }
    client.check(&[
        (&format!("SADD wide {}", "w".repeat(100_000)), "1"),
        (
            "SRANDMEMBER wide -100000",
            "ERR value is out of range, the reply would exceed 512 MB",
        ),
    ]);
}

#[test]
fn ranks_indexes_and_pops_are_right_in_deep_structures() {
    let server = TestServer::start();
    let mut client = server.client();
    LIST.add(&mut client, "l", 0..100_000);
    SORTED_SET.add(&mut client, "z", 0..100_000);
    client.check(&[
        ("LPOP l", "e0"),
        ("LINDEX l 54321", "e54322"),
        ("LINSERT l BEFORE e50000 new", "100000"),
        ("LRANGE l -50002 -50000", "[e49999, new, e50000]"),
        ("ZPOPMIN z", "[e0, 0]"),
        ("ZRANK z e76543", "76542"),
        ("ZREMRANGEBYRANK z 10 -11", "99979"),
        ("ZRANGE z 9 10", "[e10, e99990]"),
    ]);
}

#[test]
fn a_pipeline_on_one_large_hash_is_answered_as_if_nothing_were_prefetched() {
    let server = TestServer::start();
    let mut client = server.client();
    let value = |n: usize, letter: &str| letter.repeat(100 + n % 100);
    for (letter, added) in [("a", "1"), ("b", "0")] {
        let sets = (0..8000).map(|n| format!("HSET h {n} {}", value(n, letter)));
        assert!(client.pipeline(sets).iter().all(|it| it == added));
    }
    let replies = client.pipeline((7990..8010).map(|n| format!("HGET h {n}")));
    let found = (7990..8000).map(|n| value(n, "b"));
    assert_eq!(replies, Vec::from_iter(found.chain(vec!["nil".into(); 10])));
    let odd = ["HGET h", "SADD h 1", "HSTRLEN h ''", "ZADD h 1"].map(String::from);
    let codes = client.pipeline(odd);
    let codes = codes.iter().map(|it| it.split(' ').next().unwrap());
    assert_eq!(Vec::from_iter(codes), ["ERR", "WRONGTYPE", "0", "ERR"]);
}
