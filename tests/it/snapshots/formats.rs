//! What real servers wrote, what we write, and damaged bytes.

use std::fs;

use cachesrv::offline::{OfflineServer, with_checksum};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{Folder, contents, sorted};
use crate::support::{Client, TestServer};

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/snapshots/fixtures");
/// Each server, and the Redis whose commands it has.
pub const WRITERS: [(&str, &str); 6] = [
    ("redis-6.2", "6.2"),
    ("redis-7.0", "7.0"),
    ("redis-7.2", "7.2"),
    ("redis-7.4", "7.4"),
    ("redis-8.8", "8.8"),
    ("valkey-9.1", "7.4"),
];

fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{FIXTURES}/{name}.rdb")).unwrap()
}

pub fn play_dataset(client: &mut Client, version: &str) {
    play_file(client, "dataset.txt", version);
}

pub fn play_file(client: &mut Client, name: &str, version: &str) {
    let expand = |word: &str| match word.split_once('*') {
        Some((text, times)) => text.repeat(times.parse().unwrap()),
        None => word.replace("\\n", "\n"),
    };
    let dataset = fs::read_to_string(format!("{FIXTURES}/{name}")).unwrap();
    let lines = (dataset.lines())
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .take_while(|line| line.strip_prefix("since ").is_none_or(|it| it <= version))
        .filter(|line| !line.starts_with("since "));
    for line in lines {
        let reply = client.call(&line.split(' ').map(expand).collect::<Vec<_>>().join(" "));
        assert!(!reply.starts_with("ERR"), "{line}: {reply}");
    }
}

fn dump(client: &mut Client, key: &str) -> Vec<u8> {
    redis::cmd("DUMP").arg(key).query(&mut **client).unwrap()
}

fn restore(client: &mut Client, key: &str, payload: &[u8], ttl_and_options: &str) -> String {
    let mut words = ttl_and_options.split(' ');
    let mut command = redis::cmd("RESTORE");
    command.arg((key, words.next(), payload, words.collect::<Vec<_>>()));
    let packed = command.get_packed_command();
    client.send_packed_command(&packed).unwrap();
    client.receive()
}

#[test]
fn loads_what_each_server_saved() {
    for (writer, version) in WRITERS.into_iter().chain([("cachesrv", "7.4")]) {
        let (folder, played) = (Folder::holding(&fixture(writer)), TestServer::start());
        let (loaded, mut played) = (folder.start(&[]), played.client());
        let mut loaded = loaded.client();
        play_dataset(&mut played, version);
        assert_eq!(contents(&mut loaded), contents(&mut played), "{writer}");
        loaded.check(&[
            (
                "XPENDING jobs workers",
                "[3, 1-1, 3-1, [[ann, 2], [bob, 1]]]",
            ),
            (
                "XREADGROUP GROUP workers cat STREAMS jobs >",
                "[[jobs, [[4-1, [job, d]]]]]",
            ),
            ("XADD emptied 5-* a 1", "5-2"),
        ]);
        let stream = loaded.call("XINFO STREAM jobs FULL");
        assert!(stream.contains("[2-1, bob, 1700000000000, 5]"), "{stream}");
        let has_history = stream.contains("max-deleted-entry-id, 3-1, entries-added, 4");
        assert_eq!(has_history, version >= "7.0", "{writer}: {stream}");
    }
}

#[test]
fn entries_that_redis_released_stay_pending_and_can_be_claimed() {
    let folder = Folder::holding(&fixture("released"));
    let server = folder.start(&[]);
    server.client().check(&[
        ("XLEN jobs", "3"),
        (
            "XAUTOCLAIM jobs workers bob 1000000000000 0 JUSTID",
            "[0-0, [1-1], []]",
        ),
    ]);
}

#[test]
fn everything_survives_a_snapshot_and_a_dump() {
    for compression in ["yes", "no"] {
        let folder = Folder::new();
        let server = folder.start(&[("rdbcompression", compression)]);
        let mut client = server.client();
        play_dataset(&mut client, "8.8");
        let describe = |it: &mut Client| (contents(it), it.call("XINFO STREAM jobs FULL"));
        let before = describe(&mut client);

        client.check(&[("SAVE", "OK")]);
        assert_eq!(folder.snapshot().len() < 100_000, compression == "yes");
        assert_eq!(describe(&mut folder.start(&[]).client()), before);

        for key in sorted(&mut client, "KEYS", "*") {
            let deadline = client
                .call(&format!("PEXPIRETIME {key}"))
                .replace("-1", "0");
            let (payload, options) = (dump(&mut client, &key), deadline + " ABSTTL REPLACE");
            assert_eq!(restore(&mut client, &key, &payload, &options), "OK");
        }
        assert_eq!(describe(&mut client), before);
    }
}

#[test]
fn the_version_is_the_oldest_that_holds_the_data() {
    let folder = Folder::new();
    let server = folder.start(&[]);
    let mut client = server.client();
    for (command, version) in [
        ("HSET hash a 1", "REDIS0009"),
        ("XADD stream 1-1 a 1", "REDIS0009"),
        ("XDEL stream 1-1", "REDIS0010"),
        ("XGROUP CREATE stream group 0", "REDIS0010"),
        ("XGROUP CREATECONSUMER stream group ann", "REDIS0011"),
        ("HEXPIRE hash 1000 FIELDS 1 a", "REDIS0012"),
    ] {
        client.call(command);
        client.check(&[("SAVE", "OK")]);
        assert!(
            folder.snapshot().starts_with(version.as_bytes()),
            "{command}"
        );
        drop(folder.start(&[]));
    }
}

#[test]
fn restore_follows_its_options() {
    let server = TestServer::start();
    let mut client = server.client();
    client.check(&[("SET from text", "OK"), ("DUMP missing", "nil")]);
    let payload = dump(&mut client, "from");
    for (options, reply, check, expected) in [
        ("500", "OK", "PTTL to", "500"),
        (
            "0",
            "BUSYKEY Target key name already exists.",
            "PTTL to",
            "500",
        ),
        ("0 REPLACE IDLETIME 64", "OK", "OBJECT IDLETIME to", "64"),
        (
            "-1 REPLACE",
            "ERR Invalid TTL value, must be >= 0",
            "GET to",
            "text",
        ),
        (
            "0 REPLACE IDLETIME 1 FREQ 1",
            "ERR syntax error",
            "PTTL to",
            "-1",
        ),
        ("1 REPLACE ABSTTL", "OK", "EXISTS to", "0"),
    ] {
        assert_eq!(restore(&mut client, "to", &payload, options), reply);
        client.check(&[(check, expected)]);
    }
}

#[test]
fn restore_refuses_values_that_break_their_type() {
    let server = TestServer::start();
    let mut client = server.client();
    let nan = [b"\x05\x01\x01a", &f64::NAN.to_le_bytes()[..]].concat();
    for body in [
        &b"\x01\x00"[..],
        b"\x02\x02\x01a\x01a",
        b"\x04\x02\x01a\x01b\x01a\x01c",
        &nan,
        b"\x00\x81\x7f\xff\xff\xff\xff\xff\xff\xffa",
        b"\x01\x81\xff\xff\xff\xff\xff\xff\xff\xff\x01a",
        b"\x00\xc3\x02\x80\x7f\xff\xff\xff\x00a",
        b"\x00\x01ab",
    ] {
        let payload = with_checksum([body, &[9, 0]].concat());
        assert_eq!(
            restore(&mut client, "key", &payload, "0"),
            "ERR Bad data format"
        );
    }
    let too_new = with_checksum(b"\x00\x01a\x0f\x00".into());
    for payload in [&too_new[..], b"", b"\x00\x01a\x09\x00checksum"] {
        let reply = restore(&mut client, "key", payload, "0");
        assert_eq!(reply, "ERR DUMP payload version or checksum are wrong");
    }
    client.check(&[("DBSIZE", "0")]);
}

#[test]
fn a_file_that_cannot_be_loaded_stops_the_start_and_is_left_alone() {
    let whole = fixture("redis-8.8");
    let with = |old: &[u8], new: &[u8]| {
        let (before, after) = whole.split_at(memchr::memmem::find(&whole, old).unwrap());
        [before, new, &after[old.len()..]].concat()
    };
    for (file, cause) in [
        (Vec::new(), "it ends too soon"),
        (whole[..whole.len() - 1].into(), "it ends too soon"),
        (whole[..whole.len() / 2].into(), "it ends too soon"),
        (with(b"hello", b"jello"), "the checksum does not match"),
        (with(b"REDIS0014", b"REDIS0015"), "15, which is too new"),
        (b"REDIS0001\xff".into(), "1, which is too old"),
        (
            b"REDIS0004\xfe\0\0\x01k\x01v\xff".into(),
            "4, which is too old",
        ),
        ([&whole[..], b"SET a 1\r\n"].concat(), "bytes after its end"),
        (
            [&whole[..], &b"DEL a1\r\n".repeat(5)].concat(),
            "bytes after its end",
        ),
        (
            [&with(b"hello", b"jello")[..], &[b'a'; 40]].concat(),
            "the checksum does not match",
        ),
        (
            [
                b"REDIS0013",
                &with_metadata(false)[..],
                b"\0\x01k\x01v\xff",
                &[0; 8],
            ]
            .concat(),
            "the module metadata KMT1, which cachesrv does not have (at the key \"k\")",
        ),
        (with(b"\x05plain", b"\x05empty"), "a key comes twice"),
        (
            b"port 6379\nmaxmemory 1gb\n".into(),
            "it is not an RDB file",
        ),
        (
            fixture("array"),
            "the array type, which cachesrv does not have (at the key \"array\")",
        ),
        (fixture("module"), "the module type vectorset"),
        (whole.clone(), "keys in database 3"),
    ] {
        let folder = Folder::holding(&file);
        let databases = if file == whole { "3" } else { "16" };
        let settings = [folder.dir(), ("save", "1 0"), ("databases", databases)];
        let error = cachesrv::Server::start_with(&settings).err().unwrap();
        assert!(error.to_string().contains(cause), "{cause}: {error}");
        assert!(folder.snapshot() == file && folder.files().len() == 1);
    }
}

#[test]
fn what_a_module_saved_outside_keys_is_passed_over() {
    let module = b"\xf7\x81module-1\x02\x02\x05\x03abc\x04eightbyt\x00";
    let file = [b"REDIS0012", &module[..], b"\x00\x01k\x01v\xff", &[0; 8]].concat();
    let folder = Folder::holding(&file);
    folder.start(&[]).client().check(&[("GET k", "v")]);
}

#[test]
fn a_backup_that_redis_cli_wrote_to_a_pipe_is_loaded() {
    // From Redis 8.8, by `redis-cli --rdb - > piped.rdb`.
    let folder = Folder::holding(&fixture("piped"));
    folder.start(&[]).client().check(&[("GET k", "v")]);

    // The trailer falls on either side of the reader's buffer, and across it.
    for len in (65_470..65_530u32).step_by(7) {
        let (len_bytes, value) = (len.to_be_bytes(), vec![b'x'; len as usize]);
        let body = [&b"REDIS0009\0\x01k\x80"[..], &len_bytes, &value, b"\xff"].concat();
        for mark in [&[][..], &[b'f'; 40]] {
            let folder = Folder::holding(&[&with_checksum(body.clone()), mark].concat());
            (folder.start(&[]).client()).check(&[("STRLEN k", &len.to_string())]);
        }
    }
}

/// One class of key metadata, KMT1, that holds a number and a string.
fn with_metadata(may_be_ignored: bool) -> Vec<u8> {
    let class = 10 << 26 | 12 << 20 | 19 << 14 | 53 << 8 | u32::from(may_be_ignored);
    [
        &b"\xf3\x01"[..],
        &class.to_le_bytes(),
        b"\x02\x05\x05\x02ab\0",
    ]
    .concat()
}

#[test]
fn key_metadata_is_left_out_where_its_module_allows() {
    let deadline = [&b"\xfc"[..], &4_000_000_000_000i64.to_le_bytes()].concat();
    let keys = b"\0\x01k\x01v\0\x01n\x01w\xff";
    let file = [&b"REDIS0013"[..], &deadline, &with_metadata(true), keys].concat();
    let folder = Folder::holding(&with_checksum(file));
    let server = folder.start(&[]);
    let mut client = server.client();
    client.check(&[
        ("MGET k n", "[v, w]"),
        ("EXPIRETIME k", "4000000000"),
        ("TTL n", "-1"),
    ]);
    for (may_be_ignored, reply) in [(true, "OK"), (false, "ERR Bad data format")] {
        let payload =
            with_checksum([&with_metadata(may_be_ignored)[..], b"\0\x01r\x0d\0"].concat());
        assert_eq!(restore(&mut client, "k", &payload, "0 REPLACE"), reply);
        client.check(&[("GET k", "r")]);
    }
}

#[test]
fn no_damage_behind_a_right_checksum_causes_a_panic() {
    let mut random = StdRng::seed_from_u64(1);
    let (mut accepted, mut refused) = (0, 0);
    for (writer, _) in WRITERS {
        let file = fixture(writer);
        for _ in 0..100 {
            let mut damaged = file[..file.len() - 8].to_vec();
            let place = random.random_range(0..damaged.len());
            damaged[place] ^= 1 << random.random_range(0..8);
            let mut client = OfflineServer::new(&[]).unwrap().connect(0).unwrap();
            match client.load_snapshot(&damaged) {
                Ok(()) => accepted += 1,
                Err(_) => refused += 1,
            }
            client.send(b"XINFO STREAM jobs FULL\r\nDUMP jobs\r\nDUMP timed\r\nDUMP scores\r\n");
        }
    }
    assert!(accepted > 50 && refused > 50, "{accepted} and {refused}");
}
