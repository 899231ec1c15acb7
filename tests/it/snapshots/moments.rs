//! A background save holds one moment, whatever happens while it is written.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{Folder, await_save, contents, fill};
use crate::support::Client;

const STARTED: &str = "Background saving started";

/// Sends `changes` right behind BGSAVE, and expects the snapshot to show none of them.
fn check_unseen(prepare: impl Fn(&mut Client), changes: &[&str]) {
    let folder = Folder::new();
    let server = folder.start(&[]);
    let mut client = server.client();
    let empty = client.info("used_memory");
    prepare(&mut client);
    let before = contents(&mut client);

    let commands = std::iter::once(&"BGSAVE").chain(changes);
    let replies = client.pipeline(commands.map(|it| it.to_string()));
    assert_eq!(replies[0], STARTED);
    assert!(
        !replies.iter().any(|it| it.starts_with("ERR")),
        "{replies:?}"
    );
    await_save(&mut client);
    assert!(
        contents(&mut folder.start(&[]).client()) == before,
        "{changes:?}"
    );

    client.call("FLUSHALL");
    assert_eq!(client.info("used_memory"), empty);
}

#[test]
fn changes_to_whole_databases_are_not_seen() {
    let prepare = |client: &mut Client| {
        for (db, value) in [(1, "one"), (0, "zero")] {
            client.call(&format!("SELECT {db}"));
            fill(client, 1000, &value.repeat(500));
        }
    };
    for changes in [
        &["FLUSHALL", "SET key:1 new"][..],
        &["SET key:1 new", "FLUSHDB", "SET key:2 new", "FLUSHDB"],
        &[
            "SWAPDB 0 1",
            "DEL key:1",
            "SWAPDB 0 3",
            "MOVE key:2 2",
            "FLUSHDB",
        ],
        &[
            "RENAME key:1 other",
            "PEXPIRE key:2 1",
            "APPEND key:3 more",
            "SET new 1",
        ],
        &[
            "CONFIG SET maxmemory-policy allkeys-lru maxmemory 1",
            "DBSIZE",
            "CONFIG SET maxmemory 0",
        ],
    ] {
        check_unseen(prepare, changes);
    }
}

#[test]
fn large_values_are_written_whole_whenever_they_change() {
    let prepare = |client: &mut Client| {
        let script = "for i = 1, 6000 do local v = string.rep(\"v\", 30) .. i \
            redis.call(\"RPUSH\", \"list\", v) redis.call(\"SADD\", \"set\", v) \
            redis.call(\"ZADD\", \"scores\", i % 97, v) redis.call(\"HSET\", \"hash\", v, i) \
            redis.call(\"XADD\", \"stream\", i, \"f\", v) end";
        client.check(&[
            (&format!("EVAL '{script}' 0"), "nil"),
            (
                &format!("HEXPIRE hash 9999 FIELDS 1 {}7", "v".repeat(30)),
                "[1]",
            ),
            ("SETRANGE text 1500000 end", "1500003"),
        ]);
    };
    let changes = [
        "LPOP list",
        "SPOP set 5",
        "ZPOPMIN scores",
        "HSET hash new 1",
        "XTRIM stream MAXLEN 1",
        "SETRANGE text 1499990 changed",
    ];
    // The changes come before the values are reached, among their parts, and never.
    let spaced = changes.map(|change| [&["PING"; 300][..], &[change]].concat());
    for changes in [&changes[..], &spaced.concat(), &[]] {
        check_unseen(prepare, changes);
    }
}

#[test]
fn a_snapshot_taken_under_transfers_keeps_their_sum() {
    const ACCOUNTS: usize = 3000;
    let folder = Folder::new();
    let server = folder.start(&[("threads", "4")]);
    let mut client = server.client();
    fill(&mut client, ACCOUNTS, "100");

    let is_done = AtomicBool::new(false);
    let transfer = |seed: u64| {
        let (mut client, mut random) = (server.client(), StdRng::seed_from_u64(seed));
        while !is_done.load(Relaxed) {
            let [from, to] = [(); 2].map(|()| random.random_range(1..=ACCOUNTS));
            let (take, give) = (format!("DECRBY key:{from} 7"), format!("INCRBY key:{to} 7"));
            client.pipeline(["MULTI".into(), take, give, "EXEC".into()]);
        }
    };
    let snapshots: Vec<_> = thread::scope(|scope| {
        (0..3).for_each(|seed| _ = scope.spawn(move || transfer(seed)));
        let save = |_| {
            let reply = client.call("BGSAVE");
            await_save(&mut client);
            (reply, folder.snapshot())
        };
        let snapshots = (0..8).map(save).collect();
        is_done.store(true, Relaxed);
        snapshots
    });

    assert_ne!(snapshots[0], snapshots[7]);
    for (reply, snapshot) in snapshots {
        assert_eq!(reply, STARTED);
        let copy = Folder::holding(&snapshot);
        let gets = (1..=ACCOUNTS).map(|account| format!("GET key:{account}"));
        let balances = copy.start(&[]).client().pipeline(gets);
        let sum: i64 = balances.iter().map(|it| it.parse::<i64>().unwrap()).sum();
        assert_eq!(sum, 100 * ACCOUNTS as i64);
    }
}

#[test]
fn bgsave_in_a_transaction_waits_for_its_end() {
    let folder = Folder::new();
    let server = folder.start(&[]);
    let mut client = server.client();
    let replies =
        client.pipeline(["MULTI", "SET a 1", "BGSAVE", "SET b 2", "EXEC"].map(Into::into));
    assert_eq!(replies[4], "[OK, Background saving scheduled, OK]");
    crate::support::eventually(|| client.info("rdb_changes_since_last_save") == 0);
    folder.start(&[]).client().check(&[("MGET a b", "[1, 2]")]);
}
