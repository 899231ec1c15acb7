//! MULTI, EXEC and WATCH, and atomicity across workers.

use std::thread;

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::support::TestServer;

#[test]
fn a_refused_command_dooms_the_transaction_but_a_failed_one_does_not() {
    TestServer::start().client().check(&[
        ("MULTI", "OK"),
        ("SET k v", "QUEUED"),
        ("GET", "ERR wrong number of arguments for 'get' command"),
        (
            "EXEC",
            "EXECABORT Transaction discarded because of previous errors.",
        ),
        ("MULTI", "OK"),
        ("SET k v NX", "QUEUED"),
        ("INCR k", "QUEUED"),
        ("DBSIZE", "QUEUED"),
        (
            "EXEC",
            "[OK, ERR value is not an integer or out of range, 1]",
        ),
    ]);
}

#[test]
fn watch_trips_on_exactly_the_changes_to_its_key() {
    let server = TestServer::start();
    let (mut watcher, mut other) = (server.client(), server.client());
    for (key, change, trips) in [
        ("k", "SET k v", true),
        ("k", "SET k w NX", false),
        ("k", "EXPIRE k 500", true),
        ("k", "FLUSHALL", true),
        ("k", "SWAPDB 0 1", true),
        ("k", "COPY k k DB 1", false),
        ("absent", "DEL absent", false),
        ("absent", "FLUSHALL", false),
        ("absent", "RENAME k absent", true),
    ] {
        other.pipeline(["FLUSHALL".into(), "SET k v".into()]);
        watcher.call(&format!("WATCH {key}"));
        other.call(change);
        watcher.call("MULTI");
        assert_eq!(
            watcher.call("EXEC"),
            if trips { "nil" } else { "[]" },
            "{change}"
        );
    }
}

#[test]
fn watch_trips_on_expiry_only_if_the_key_was_alive() {
    let server = TestServer::start();
    let mut client = server.client();
    client.check(&[("SET k v PX 10", "OK"), ("WATCH k", "OK")]);
    server.advance_millis(11);
    client.check(&[("MULTI", "OK"), ("EXEC", "nil"), ("SET k v PX 10", "OK")]);
    server.advance_millis(11);
    client.check(&[("WATCH k", "OK"), ("MULTI", "OK"), ("EXEC", "[]")]);
}

#[test]
fn transfers_across_shards_and_databases_keep_their_sum() {
    const ACCOUNTS: u32 = 8;
    let server = TestServer::with(&[("threads", "4")]);
    let visit = |account: u32, command: &str, amount: i32| {
        [
            format!("SELECT {}", account % 2),
            format!("{command} account{account} {amount}"),
        ]
    };
    let transaction =
        |steps: Vec<String>| [vec!["MULTI".into()], steps, vec!["EXEC".into()]].concat();
    thread::scope(|scope| {
        for seed in 0..4 {
            let (mut client, mut rng) = (server.client(), SmallRng::seed_from_u64(seed));
            scope.spawn(move || {
                for _ in 0..300 {
                    let amount = rng.random_range(1..100);
                    let from = visit(rng.random_range(0..ACCOUNTS), "DECRBY", amount);
                    let to = visit(rng.random_range(0..ACCOUNTS), "INCRBY", amount);
                    client.pipeline(transaction([from, to].concat()));
                }
            });
        }
        let mut auditor = server.client();
        for _ in 0..200 {
            let reads = (0..ACCOUNTS).flat_map(|account| visit(account, "INCRBY", 0));
            let balances = auditor
                .pipeline(transaction(reads.collect()))
                .pop()
                .unwrap();
            let balances: Vec<i64> = balances
                .split([',', ' ', ']'])
                .filter_map(|it| it.parse().ok())
                .collect();
            assert_eq!(
                (balances.len(), balances.iter().sum()),
                (ACCOUNTS as usize, 0i64)
            );
        }
    });
}

#[test]
fn no_client_sees_half_of_an_mset() {
    let server = TestServer::with(&[("threads", "4")]);
    let (mut writer, mut reader) = (server.client(), server.client());
    thread::scope(|scope| {
        let write = |n| [format!("MSET a {n} b {n} c {n}"), "DEL a b c".into()];
        let writing = scope.spawn(move || writer.pipeline((0..5000).flat_map(write)));
        while !writing.is_finished() {
            let values = reader.call("MGET a b c");
            let first = values[1..].split(',').next().unwrap();
            assert_eq!(values, format!("[{first}, {first}, {first}]"));
            assert!(["0", "3"].contains(&&*reader.call("DBSIZE")));
        }
    });
}

#[test]
fn optimistic_increments_lose_no_update() {
    let server = TestServer::with(&[("threads", "4")]);
    server.client().call("SET n 0");
    thread::scope(|scope| {
        for mut client in (0..4).map(|_| server.client()) {
            scope.spawn(move || {
                let mut done = 0;
                while done < 100 {
                    let seen = client.pipeline(["WATCH n".into(), "GET n".into()]);
                    let set = format!("SET n {}", seen[1].parse::<u32>().unwrap() + 1);
                    let replies = client.pipeline(["MULTI".into(), set, "EXEC".into()]);
                    done += u32::from(replies[2] != "nil");
                }
            });
        }
    });
    assert_eq!(server.client().call("GET n"), "400");
}
