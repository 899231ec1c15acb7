//! Client-side caching.

use std::collections::HashMap;
use std::sync::Barrier;
use std::thread;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::{Client, TestServer, eventually};

fn tracker(server: &TestServer, options: &str) -> Client {
    let mut client = server.resp3_client();
    client.check(&[(&format!("CLIENT TRACKING ON {options}"), "OK")]);
    client
}

/// The key lists of all invalidations so far, with `nil` for a flush.
fn invalidations(client: &mut Client) -> Vec<String> {
    client.send("PING");
    let frames = std::iter::repeat_with(|| client.receive()).take_while(|it| it != "PONG");
    frames
        .map(|it| it.replace("[invalidate, ", "").replace(['[', ']'], ""))
        .collect()
}

const NONE: [&str; 0] = [];

#[test]
fn a_reader_is_told_once_of_a_change_to_what_it_read() {
    let server = TestServer::start();
    let (mut reader, mut writer) = (tracker(&server, ""), server.client());
    reader.check(&[("MGET a b", "[nil, nil]")]);
    writer.check(&[("MSET a 1 c 1", "OK"), ("SET a 2", "OK"), ("DEL b", "0")]);
    assert_eq!(invalidations(&mut reader), ["a"]);
    reader.check(&[("CLIENT TRACKING OFF", "OK")]);
    writer.call("SET b 1");
    assert_eq!(invalidations(&mut reader), NONE);
}

#[test]
fn every_way_of_losing_a_value_invalidates_it() {
    for (change, expected) in [
        ("DEL k", "k"),
        ("PERSIST k", "k"),
        ("RENAME k other", "k"),
        ("MOVE k 1", "k"),
        ("EVAL 'return redis.call(\"incr\", \"k\")' 0", "k"),
        ("CACHE.CLOCK ADVANCE 10001", "k"),
        ("CONFIG SET maxmemory-policy allkeys-lru maxmemory 1", "k"),
        ("FLUSHDB", "nil"),
        ("FLUSHALL ASYNC", "nil"),
        ("SWAPDB 0 1", "nil"),
    ] {
        let server = TestServer::with(&[("test-clock", "yes")]);
        let (mut reader, mut writer) = (tracker(&server, ""), server.client());
        writer.call("SET k 1 EX 10");
        reader.check(&[("GET k", "1")]);
        writer.call(change);
        assert_eq!(
            reader.receive().replace(['[', ']'], ""),
            format!("invalidate, {expected}"),
            "{change}"
        );
        assert_eq!(writer.info("tracking_total_keys"), 0, "{change}");
    }
}

#[test]
fn reads_in_transactions_and_scripts_are_tracked() {
    let server = TestServer::start();
    let mut reader = tracker(&server, "");
    reader.check(&[
        (
            "EVAL_RO 'return redis.call(\"get\", \"a\")' 1 unread",
            "nil",
        ),
        ("MULTI", "OK"),
        ("GET b", "QUEUED"),
        ("SET b 1", "QUEUED"),
        ("GET b", "QUEUED"),
        ("EXEC", "[nil, OK, 1]"),
    ]);
    assert_eq!(invalidations(&mut reader), ["b"]);
    server.client().call("MSET a 2 b 2 unread 2");
    assert_eq!(invalidations(&mut reader), ["a", "b"]);
}

#[test]
fn a_read_that_waited_for_its_value_is_tracked() {
    let server = TestServer::start();
    let (mut reader, mut loader) = (tracker(&server, ""), server.client());
    loader.check(&[("CACHE.RULE SET k COALESCE 60s", "OK"), ("GET k", "nil")]);
    reader.send("GET k");
    server.wait_for_blocked_clients(1);
    loader.call("SET k 1");
    assert_eq!(
        [reader.receive(), reader.receive()],
        ["1", "[invalidate, [k]]"]
    );
    loader.call("SET k 2");
    assert_eq!(invalidations(&mut reader), ["k"]);
}

#[test]
fn caching_opts_the_next_command_or_transaction_in_or_out() {
    for (mode, answer, expected) in [("OPTIN", "YES", ["a", "c"]), ("OPTOUT", "NO", ["b", "d"])] {
        let server = TestServer::start();
        let mut reader = tracker(&server, mode);
        let caching = format!("CLIENT CACHING {answer}");
        let lines = [
            &caching, "GET a", "GET b", &caching, "MULTI", "PING", "GET c", "EXEC", "GET d",
        ];
        reader.pipeline(lines.map(String::from));
        server.client().call("MSET a 1 b 1 c 1 d 1");
        assert_eq!(invalidations(&mut reader), expected);
    }
}

#[test]
fn broadcast_follows_prefixes_without_reads() {
    let server = TestServer::start();
    let (mut follower, mut writer) = (
        tracker(&server, "BCAST PREFIX user: PREFIX cart:"),
        server.client(),
    );
    writer.call("MSET user:2 a user:1 a other a");
    writer.call("SET cart:1 a EX 10");
    assert_eq!(invalidations(&mut follower), ["user:1, user:2", "cart:1"]);
    assert!(
        follower
            .call("CLIENT TRACKING ON BCAST PREFIX u")
            .contains("overlaps")
    );
    follower.check(&[(
        "CLIENT TRACKINGINFO",
        "{flags: [on, bcast], redirect: 0, prefixes: [cart:, user:]}",
    )]);
    drop(follower);
    eventually(|| writer.info("tracking_total_prefixes") == 0);
}

#[test]
fn broadcast_sends_one_message_for_each_prefix_of_a_transaction_or_script() {
    let server = TestServer::start();
    let mut follower = tracker(&server, "BCAST NOLOOP PREFIX a PREFIX b");
    let transaction = [
        "MULTI", "INCR b2", "INCR a2", "INCR c", "INCR a1", "INCR a2", "EXEC",
    ];
    let script = r#"EVAL 'for i = 1, 5 do redis.call("incr", KEYS[i]) end' 5 b2 a2 c a1 a2"#;
    for requests in [&transaction[..], &[script]] {
        let lines = || requests.iter().map(|it| it.to_string());
        server.client().pipeline(lines());
        assert_eq!(invalidations(&mut follower), ["a1, a2", "b2"]);
        follower.pipeline(lines());
        assert_eq!(invalidations(&mut follower), NONE);
    }
}

#[test]
fn a_broadcast_comes_before_the_reply_to_a_client_that_the_transaction_wakes() {
    let server = TestServer::start();
    let mut follower = tracker(&server, "BCAST PREFIX a");
    follower.send("BLPOP jobs 0");
    server.wait_for_blocked_clients(1);
    let transaction = ["MULTI", "RPUSH jobs x", "SET a 1", "EXEC"];
    server.client().pipeline(transaction.map(String::from));
    assert_eq!(
        [follower.receive(), follower.receive()],
        ["[invalidate, [a]]", "[jobs, x]"]
    );
}

#[test]
fn noloop_hides_own_writes_but_not_expiry() {
    for mode in ["NOLOOP", "NOLOOP BCAST"] {
        let server = TestServer::start();
        let mut client = tracker(&server, mode);
        client.check(&[("GET k", "nil"), ("SET k v PX 10", "OK"), ("GET k", "v")]);
        server.advance_millis(11);
        // The write or the background may find it expired first.
        let mut frames = vec![client.call("DEL k"), client.receive()];
        frames.sort();
        assert_eq!(frames, ["0", "[invalidate, [k]]"]);
    }
}

#[test]
fn noloop_does_not_hide_what_a_woken_client_did() {
    let server = TestServer::start();
    let (mut client, mut mover) = (tracker(&server, "NOLOOP"), server.client());
    mover.send("BLMOVE from to LEFT LEFT 0");
    server.wait_for_blocked_clients(1);
    client.check(&[("LLEN to", "0"), ("LPUSH from x", "1")]);
    assert_eq!(invalidations(&mut client), ["to"]);
}

#[test]
fn resp2_gets_invalidations_on_a_subscribed_connection() {
    let server = TestServer::start();
    let (mut listener, mut reader) = (server.client(), server.client());
    let id = listener.call("CLIENT ID");
    listener.call("SUBSCRIBE __redis__:invalidate");
    reader.check(&[
        (&format!("CLIENT TRACKING ON REDIRECT {id}"), "OK"),
        ("CLIENT GETREDIR", &id),
        ("GET k", "nil"),
        ("SET k v", "OK"),
        ("FLUSHALL", "OK"),
    ]);
    assert_eq!(listener.receive(), "[message, __redis__:invalidate, [k]]");
    assert_eq!(listener.receive(), "[message, __redis__:invalidate, nil]");
}

#[test]
fn a_reader_learns_that_its_redirect_has_gone() {
    let server = TestServer::start();
    let mut target = server.resp3_client();
    let id = target.call("CLIENT ID");
    let mut reader = tracker(&server, &format!("REDIRECT {id}"));
    reader.check(&[
        ("GET k", "nil"),
        (&format!("CLIENT KILL ID {id}"), "1"),
        ("SET k v", "OK"),
    ]);
    assert_eq!(reader.receive(), format!("[tracking-redir-broken, {id}]"));
    assert!(
        reader
            .call("CLIENT TRACKINGINFO")
            .contains("broken_redirect")
    );
}

#[test]
fn keys_past_the_limit_are_invalidated() {
    let server = TestServer::with(&[("tracking-table-max-keys", "10")]);
    let (mut reader, mut admin) = (tracker(&server, ""), server.client());
    let keys: Vec<_> = (0..50).map(|n| format!("k{n}")).collect();
    reader.call(&format!("EXISTS {}", keys.join(" ")));
    assert_eq!(invalidations(&mut reader).len(), 40);
    admin.call("CONFIG SET tracking-table-max-keys 3");
    eventually(|| admin.info("tracking_total_keys") == 3);
    assert_eq!(invalidations(&mut reader).len(), 7);
}

#[test]
fn what_a_reader_leaves_behind_is_removed() {
    let server = TestServer::start();
    let (mut leaver, mut stayer) = (tracker(&server, ""), tracker(&server, ""));
    leaver.pipeline((0..1000).map(|n| format!("GET k{n}")));
    stayer.call("GET k1");
    assert_eq!(stayer.info("tracking_total_items"), 1001);
    drop(leaver);
    eventually(|| stayer.info("tracking_total_items") == 1);
    assert_eq!(
        (
            stayer.info("tracking_clients"),
            stayer.info("tracking_total_keys")
        ),
        (1, 1)
    );
    stayer.call("RESET");
    eventually(|| stayer.info("tracking_total_keys") == 0);
}

/// A client-side cache, as a library would keep it.
struct Cache {
    client: Client,
    values: HashMap<String, String>,
}

impl Cache {
    /// Returns the reply, after acting on the invalidations that come before it.
    fn call(&mut self, line: &str) -> String {
        self.client.send(line);
        loop {
            let frame = self.client.receive();
            match frame
                .strip_prefix("[invalidate, ")
                .map(|it| it.trim_matches(['[', ']']))
            {
                None => return frame,
                Some("nil") => self.values.clear(),
                Some(keys) => keys.split(", ").for_each(|key| _ = self.values.remove(key)),
            }
        }
    }

    fn read(&mut self, key: String, random: &mut StdRng) {
        let value = match random.random_range(0..3) {
            0 => self.call(&format!("GET {key}")),
            1 => self.call(&format!(
                "EVAL 'return redis.call(\"get\", ARGV[1])' 0 {key}"
            )),
            _ => {
                self.call("MULTI");
                self.call(&format!("GET {key}"));
                self.call("EXEC").trim_matches(['[', ']']).into()
            }
        };
        self.values.insert(key, value);
    }
}

#[test]
fn no_cache_keeps_an_outdated_value_under_concurrent_changes() {
    const ROUNDS: usize = 60;
    const STEPS: usize = 12;
    let server = TestServer::with(&[
        ("threads", "4"),
        ("test-clock", "yes"),
        ("tracking-table-max-keys", "6"),
    ]);
    let modes = ["", "OPTOUT", "BCAST PREFIX k"];
    let (server, barrier) = (&server, &Barrier::new(modes.len() + 2));
    let key = |random: &mut StdRng| format!("k{}", random.random_range(0..8));

    let write = |seed| {
        let (mut writer, mut random) = (server.client(), StdRng::seed_from_u64(seed));
        for _ in 0..ROUNDS {
            for _ in 0..STEPS {
                let (key, value) = (key(&mut random), random.random::<u32>());
                writer.call(&match random.random_range(0..40) {
                    0 => "FLUSHDB".into(),
                    1 => "SWAPDB 0 1".into(),
                    2..6 => "CACHE.CLOCK ADVANCE 10".into(),
                    6..10 => format!("DEL {key}"),
                    10..20 => format!("SET {key} {value} PX 15"),
                    _ => format!("SET {key} {value}"),
                });
            }
            barrier.wait();
            barrier.wait();
        }
    };
    // Faults are returned, not asserted: a panic would leave the others at the barrier.
    let read = |seed, mode| {
        let (mut truth, mut random) = (server.client(), StdRng::seed_from_u64(seed));
        let mut cache = Cache {
            client: tracker(server, mode),
            values: HashMap::new(),
        };
        let (mut compared, mut outdated) = (0, Vec::new());
        for _ in 0..ROUNDS {
            (0..STEPS).for_each(|_| cache.read(key(&mut random), &mut random));
            barrier.wait();
            let keys: Vec<_> = cache.values.keys().cloned().collect();
            let current = truth.pipeline(keys.iter().map(|key| format!("GET {key}")));
            cache.call("PING");
            for (key, current) in keys.iter().zip(current) {
                if let Some(kept) = cache.values.get(key) {
                    compared += 1;
                    outdated.extend(
                        (*kept != current).then(|| format!("{mode} {key}: {kept}, not {current}")),
                    );
                }
            }
            barrier.wait();
        }
        (compared, outdated)
    };
    thread::scope(|scope| {
        (0..2).for_each(|seed| _ = scope.spawn(move || write(seed)));
        let readers = (10..)
            .zip(modes)
            .map(|(seed, mode)| scope.spawn(move || read(seed, mode)));
        for reader in readers.collect::<Vec<_>>() {
            let (compared, outdated) = reader.join().unwrap();
            assert!(compared > 0);
            assert_eq!(outdated, NONE);
        }
    });
}

#[test]
fn sort_tracks_the_key_that_it_names_and_no_pattern() {
    let server = TestServer::start();
    let (mut reader, mut writer) = (tracker(&server, ""), server.client());
    writer.check(&[("RPUSH list 1", "1"), ("MSET weight1 1 name1 a", "OK")]);
    reader.check(&[("SORT_RO list BY weight* GET name*", "[a]")]);
    writer.check(&[("MSET weight1 2 name1 b", "OK"), ("RPUSH list 2", "2")]);
    assert_eq!(invalidations(&mut reader), ["list"]);
}

#[test]
fn info_shows_the_size_of_the_tracking_table() {
    let server = TestServer::start();
    let (mut reader, mut other) = (server.resp3_client(), server.client());
    let name = "k".repeat(10_000);
    reader.check(&[
        ("CLIENT TRACKING ON", "OK"),
        (&format!("GET {name}"), "nil"),
    ]);
    assert!((10_000..11_000).contains(&other.info("mem_tracking_table")));
    other.call(&format!("SET {name} 1"));
    assert_eq!(other.info("mem_tracking_table"), 0);
}
