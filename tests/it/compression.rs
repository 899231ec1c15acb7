//! Compression before eviction. `scripts/compat --compressed` compares every command with Redis's.

use std::ops::Range;

use rand::{RngExt, SeedableRng, rngs::StdRng};
use redis::Commands;

use crate::support::{Client, TestServer, eventually};

const MB: u64 = 1 << 20;
const EVERYTHING: (&str, &str) = ("test-compression", "yes");

/// About 600 bytes, which shrink well beside others of the same `kind`, and hardly at all alone.
fn record(kind: u64, id: u64) -> String {
    let mut random = StdRng::seed_from_u64(kind);
    let mut word = || String::from_iter((0..44).map(|_| random.random_range('a'..='z')));
    let field = |n: u64| format!("{}={};", word(), id.wrapping_mul(7919 + n) % 10_000);
    (0..12).map(field).collect()
}

fn cache(policy: &str, megabytes: u64) -> (TestServer, Client) {
    let limit = format!("{megabytes}mb");
    let settings = [
        ("compression", "yes"),
        ("maxmemory", &limit),
        ("maxmemory-policy", policy),
    ];
    let server = TestServer::with(&settings);
    let client = server.client();
    (server, client)
}

fn write(client: &mut Client, prefix: &str, kind: u64, ids: Range<u64>) {
    let replies = client.pipeline(ids.map(|id| format!("SET {prefix}:{id} {}", record(kind, id))));
    assert!(replies.iter().all(|it| it == "OK"), "{replies:?}");
}

/// Lets the compressor keep up, however slow the machine is.
fn write_slowly(client: &mut Client, prefix: &str, kind: u64, ids: Range<u64>) {
    let limit = client.info("maxmemory");
    for first in ids.step_by(100) {
        write(client, prefix, kind, first..first + 100);
        eventually(|| client.info("used_memory") < limit - limit / 8);
    }
}

#[track_caller]
fn assert_holds(client: &mut Client, prefix: &str, kind: u64, ids: Range<u64>) {
    let values = client.pipeline(ids.clone().map(|id| format!("GET {prefix}:{id}")));
    assert!(values.into_iter().eq(ids.map(|id| record(kind, id))));
}

#[test]
fn a_full_cache_compresses_rather_than_evicts_and_a_flush_frees_its_dictionaries() {
    let (_server, mut client) = cache("allkeys-lru", 2);
    let empty = client.info("used_memory");
    write(&mut client, "item", 1, 0..2000);
    assert_eq!(client.info("compressed_values"), 0);
    write_slowly(&mut client, "item", 1, 2000..7000);
    assert_eq!(client.info("evicted_keys"), 0);
    assert!(client.info("compression_saved") > 2 * MB);
    assert_eq!(client.info("compression_dictionaries"), 1);
    let dictionaries = client.info("used_memory_dictionaries");
    assert!((8192..client.info("used_memory_overhead")).contains(&dictionaries));
    assert_holds(&mut client, "item", 1, 0..7000);
    client.call("FLUSHALL");
    eventually(|| client.info("used_memory") == empty);
    assert_eq!(client.info("compression_dictionaries"), 0);
    assert_eq!(client.info("compressed_values"), 0);
}

#[test]
fn a_dictionary_is_ready_before_the_cache_is_full() {
    let (_server, mut client) = cache("allkeys-lru", 4);
    write(&mut client, "item", 1, 0..4000);
    eventually(|| client.info("compression_dictionaries") == 1);
    assert_eq!(client.info("compressed_values"), 0);
    client.pipeline((0..3000).map(|id| format!("DEL item:{id}")));
    eventually(|| client.info("used_memory_dictionaries") == 0);
}

#[test]
fn each_prefix_has_its_dictionary_until_its_keys_are_gone() {
    let (_server, mut client) = cache("noeviction", 4);
    for first in (0..6000).step_by(100) {
        write(&mut client, "shop:page", 1, first..first + 100);
        write_slowly(&mut client, "shop:user", 2, first..first + 100);
    }
    assert_eq!(client.info("compression_dictionaries"), 2);
    assert_holds(&mut client, "shop:page", 1, 0..6000);
    client.pipeline((0..6000).map(|id| format!("DEL shop:page:{id}")));
    eventually(|| client.info("compression_dictionaries") == 1);
    assert_holds(&mut client, "shop:user", 2, 0..6000);
}

#[test]
fn a_dictionary_is_renewed_when_the_values_change() {
    let (server, mut client) = cache("allkeys-lru", 2);
    write_slowly(&mut client, "item", 1, 0..6000);
    // The new values hardly shrink with the old dictionary, so only a new one lets 6,000 keys fit.
    let mut next = 6000;
    eventually(|| {
        server.advance_millis(100);
        write(&mut client, "item", 2, next..next + 100);
        next += 100;
        client.call("KEYS item:????") == "[]"
            && client.call("DBSIZE").parse::<u64>().unwrap() > 6000
    });
    eventually(|| client.info("compression_dictionaries") == 1);
    assert_holds(&mut client, "item", 2, next - 500..next);
}

#[test]
fn hot_values_stay_plain_and_one_that_becomes_hot_is_made_plain_again() {
    let (server, mut client) = cache("noeviction", 2);
    let size = |client: &mut Client, id| -> u64 {
        client
            .call(&format!("MEMORY USAGE item:{id}"))
            .parse()
            .unwrap()
    };
    write(&mut client, "item", 1, 0..2000);
    let plain = size(&mut client, 0);
    server.advance_millis(1000);
    client.call("GET item:0");
    server.advance_millis(1000);
    client.call("GET item:0");
    client.call("CONFIG SET maxmemory 1400kb");
    eventually(|| client.info("used_memory") < 1225 << 10);
    assert_eq!(size(&mut client, 0), plain);

    let cold = (1..2000)
        .find(|id| size(&mut client, *id) < plain / 2)
        .unwrap();
    client.call("CONFIG SET compression no maxmemory 0");
    eventually(|| {
        client.pipeline((0..500).map(|_| format!("GET item:{cold}")));
        size(&mut client, cold) >= plain
    });
    assert_holds(&mut client, "item", 1, 0..2000);
}

#[test]
fn compressing_is_no_write_and_leaves_noise_alone() {
    let (_server, mut client) = cache("noeviction", 4);
    let mut random = StdRng::seed_from_u64(1);
    let noise = Vec::from_iter((0..3 * MB).map(|_| random.random::<u8>()));
    let long = record(1, 0).repeat(1000);
    let () = client.set("noise", &noise).unwrap();
    let () = client.set_ex("long", &long, 100).unwrap();
    let changes = client.info("rdb_changes_since_last_save");
    client.check(&[("WATCH long", "OK"), ("CONFIG SET maxmemory 3900kb", "OK")]);
    eventually(|| client.info("compressed_values") == 1);
    assert!(client.info("compression_saved") > long.len() as u64 * 9 / 10);
    assert_eq!(client.info("rdb_changes_since_last_save"), changes);
    client.check(&[("MULTI", "OK"), ("TTL long", "QUEUED"), ("EXEC", "[100]")]);
    assert!(client.call("GET long") == long);
}

#[test]
fn writes_that_race_with_the_compressor_are_never_lost() {
    let (server, _) = cache("noeviction", 2);
    let mut client = server.client();
    // Keeps memory short, whatever is compressed.
    client.pipeline((0..28).map(|n| format!("RPUSH ballast:{n} {}", "x".repeat(60_000))));
    let long = |round: u64| record(round, round).repeat(200);
    let mut round = 0;
    let mut seen_compressed = 0;
    eventually(|| {
        round += 1;
        // Overwriting adds no memory, so it takes a new limit to send the hand round again.
        client.call(&format!("CONFIG SET maxmemory {}", 2 * MB + round));
        client.call(&format!("SET long {}", long(round)));
        for _ in 0..round % 40 {
            assert!(client.call("GET long") == long(round));
        }
        seen_compressed += client.info("compressed_values");
        client.call(&format!("SETRANGE long 0 {round:08}"));
        assert_eq!(client.call("GETRANGE long 0 7"), format!("{round:08}"));
        round >= 100 && seen_compressed > 0
    });
}

#[test]
fn every_command_sees_the_plain_value() {
    let text = "abc".repeat(40);
    let long_key = "k".repeat(300);
    let lines = format!(
        "SET a {text}|SET n 41|GET a|STRLEN a|GETRANGE a 2 7|MGET a n none a|INCR n|TYPE a|\
         OBJECT ENCODING a|OBJECT ENCODING n|COPY a b|RENAME b c|LCS a c LEN|BITCOUNT a|\
         BITOP AND d a a c|GET d|APPEND c !|GET c|SETRANGE a 1 X|SET a {text} GET|HGET a f|\
         RENAME d {long_key}|GET {long_key}|RPUSH l a n c a|SORT l BY * ALPHA GET * GET #|\
         PFADD p x y|PFCOUNT p|SETBIT big 9000000 1|GETBIT big 9000000|BITPOS big 1|CACHE.GET a|\
         EVAL 'return redis.call(\"GET\", \"a\")' 0|DELIFEQ a {text}|GETDEL c|GETEX n EX 5|TTL n"
    );
    let (plain, compressed) = (TestServer::start(), TestServer::with(&[EVERYTHING]));
    let (mut plain, mut compressed) = (plain.client(), compressed.client());
    for line in lines.split('|') {
        assert_eq!(compressed.call(line), plain.call(line), "{line}");
    }
    assert!(compressed.info("compressed_values") >= 2);
    let dump = |client: &mut Client| -> Vec<u8> {
        redis::cmd("DUMP").arg("big").query(&mut **client).unwrap()
    };
    assert!(dump(&mut compressed) == dump(&mut plain));
}

#[test]
fn large_values_that_differ_only_at_their_ends_are_sorted_and_combined() {
    const END: u64 = 3_000_000;
    let server = TestServer::with(&[EVERYTHING]);
    let mut client = server.client();
    // Together they are longer than what SORT copies.
    for n in 0..12 {
        let bit = END * 8 + n * 5 % 12;
        client.pipeline([format!("SETBIT day:{n} {bit} 1"), format!("RPUSH days {n}")]);
    }
    let days = String::from_iter((0..12).map(|n| format!(" day:{n}")));
    client.check(&[
        ("SETBIT day:short 799 0", "0"),
        ("RPUSH days short none 7", "15"),
        (
            "SORT days BY day:* ALPHA",
            "[none, short, 7, 7, 2, 9, 4, 11, 6, 1, 8, 3, 10, 5, 0]",
        ),
        (&format!("BITOP OR all day:short{days}"), "3000002"),
        ("BITCOUNT all", "12"),
        (&format!("BITOP ONE all day:short day:7{days}"), "3000002"),
        ("BITCOUNT all", "11"),
    ]);
}

#[test]
fn a_cache_that_refuses_writes_compresses_what_came_after_a_long_time_without_gain() {
    let (_server, mut client) = cache("noeviction", 4);
    for n in 0.. {
        if client.info("used_memory") > 4 * MB - MB / 2 + 50_000 {
            break;
        }
        client.pipeline((0..20).map(|m| format!("RPUSH list:{n}:{m} {}", record(1, m))));
    }
    // Each change of memory earns the hand a lap in vain, after which it is slower.
    for _ in 0..30 {
        for line in [&format!("RPUSH churn {}", "x".repeat(250_000)), "DEL churn"] {
            client.call(line);
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
    let mut next = 0;
    eventually(|| {
        let value = record(1, next).repeat(4);
        next += u64::from(client.call(&format!("SET item:{next} {value}")) == "OK");
        next == 300
    });
}

#[test]
fn a_few_pages_among_many_counters_are_compressed() {
    const COUNTERS: u64 = 200_000;
    let (_server, mut client) = cache("noeviction", 64);
    for first in (0..COUNTERS).step_by(5000) {
        let pairs = String::from_iter((first..first + 5000).map(|n| format!(" {n} 1")));
        client.call(&format!("MSET{pairs}"));
    }
    let limit = client.info("used_memory") + MB;
    // They are so few that most stretches of the hand's way have none.
    for n in 0..5 {
        client.call(&format!("SET page:{n} {}", record(1, n).repeat(60)));
    }
    client.call(&format!("CONFIG SET maxmemory {limit}"));
    eventually(|| client.info("compressed_values") >= 3);
}

#[test]
fn a_snapshot_holds_plain_values() {
    let folder = tempfile::TempDir::new().unwrap();
    let dir = ("dir", folder.path().to_str().unwrap());
    let server = TestServer::with(&[dir, EVERYTHING]);
    let mut client = server.client();
    write(&mut client, "item", 1, 0..300);
    client.check(&[("SETRANGE large 2000000 end", "2000003"), ("SAVE", "OK")]);
    assert_eq!(client.info("compressed_values"), 301);
    let heir = TestServer::with(&[dir]);
    assert_holds(&mut heir.client(), "item", 1, 0..300);
    heir.client().check(&[("GETRANGE large 2000000 -1", "end")]);
}

#[test]
fn data_that_fits_only_when_compressed_is_loaded_whole_and_within_the_limit() {
    for log in ["no", "yes"] {
        let folder = tempfile::TempDir::new().unwrap();
        let files = [
            ("dir", folder.path().to_str().unwrap()),
            ("appendonly", log),
        ];
        let server = TestServer::with(&files);
        write(&mut server.client(), "item", 1, 0..9000);
        server.client().check(&[("SAVE", "OK")]);
        drop(server);
        let small = [
            ("compression", "yes"),
            ("maxmemory", "3mb"),
            ("maxmemory-policy", "allkeys-lru"),
        ];
        let heir = TestServer::with(&[&files[..], &small].concat());
        let mut client = heir.client();
        assert_holds(&mut client, "item", 1, 0..9000);
        assert!(client.info("used_memory_peak") < 3 * MB + MB / 10);
    }
}

#[test]
fn a_deleted_value_in_its_grace_is_served_plain() {
    let server = TestServer::with(&[EVERYTHING, ("cache-rule", "item:* grace 10s coalesce 1s")]);
    let (mut loader, mut other) = (server.client(), server.client());
    write(&mut loader, "item", 1, 0..1);
    loader.check(&[("DEL item:0", "1"), ("GET item:0", "nil")]);
    assert_holds(&mut other, "item", 1, 0..1);
}

#[test]
fn the_doctor_offers_it_to_a_cache_that_evicts() {
    let server = TestServer::with(&[("maxmemory", "1mb"), ("maxmemory-policy", "allkeys-lru")]);
    let mut client = server.client();
    let offer = |client: &mut Client| {
        let findings = crate::doctor::findings(client);
        findings
            .into_iter()
            .find(|it| it["cure"] == "compression yes")
    };
    write(&mut client, "item", 1, 0..1000);
    assert_eq!(offer(&mut client), None);
    write(&mut client, "item", 1, 1000..2000);
    let summary = offer(&mut client).unwrap()["summary"].to_string();
    let factor = summary.split(' ').find_map(|it| it.parse::<f64>().ok());
    assert!((3.0..6.0).contains(&factor.unwrap()), "{summary}");
    client.call("CONFIG SET compression yes");
    assert_eq!(offer(&mut client), None);
}
