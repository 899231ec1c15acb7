//! The append-only log. `scripts/compat --log` and `scripts/crash` go further.

use std::fs;
use std::path::PathBuf;

use rustix::process::Signal;

use super::formats::{FIXTURES, WRITERS, play_dataset, play_file};
use super::process::Process;
use super::{Folder, contents, fill};
use crate::support::{Client, TestServer, eventually};

const ON: (&str, &str) = ("appendonly", "yes");

impl Folder {
    fn log_file(&self, suffix: &str) -> PathBuf {
        (self.path()).join(format!("appendonlydir/appendonly.aof.{suffix}"))
    }

    fn log_files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path().join("appendonlydir")).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    fn refusal(&self, settings: &[(&str, &str)]) -> String {
        let started = cachesrv::Server::start_with(&[&[self.dir(), ON], settings].concat());
        started.err().unwrap().to_string()
    }
}

pub fn await_rewrite(client: &mut Client) {
    eventually(|| {
        let info = client.call("INFO persistence");
        info.contains("aof_rewrite_in_progress:0") && info.contains("aof_rewrite_scheduled:0")
    });
}

#[test]
fn loads_the_log_that_each_server_wrote_and_goes_on_with_it() {
    for (writer, version) in WRITERS.into_iter().chain([("cachesrv", "7.4")]) {
        let (folder, played) = (Folder::new(), TestServer::start());
        let is_single = version == "6.2";
        let target = folder
            .path()
            .join(if is_single { "" } else { "appendonlydir" });
        fs::create_dir_all(&target).unwrap();
        for file in fs::read_dir(format!("{FIXTURES}/logs/{writer}"))
            .unwrap()
            .flatten()
        {
            fs::copy(file.path(), target.join(file.file_name())).unwrap();
        }
        let mut played = played.client();
        play_dataset(&mut played, version);
        play_file(&mut played, "appended.txt", version);
        for starts in ["1", "2"] {
            let server = folder.start(&[ON]);
            let mut loaded = server.client();
            assert_eq!(contents(&mut loaded), contents(&mut played), "{writer}");
            loaded.check(&[("XPENDING log:stream group", "[2, 1-1, 2-1, [[ann, 2]]]")]);
            [loaded]
                .iter_mut()
                .chain([&mut played])
                .for_each(|it| it.check(&[("INCR starts", starts)]));
        }
        assert_eq!(folder.path().join("appendonly.aof.old").exists(), is_single);
    }
}

#[test]
fn a_rewrite_replaces_the_files_and_keeps_a_key_that_was_renewed_after_it() {
    let folder = Folder::new();
    let server = folder.start(&[ON]);
    let mut client = server.client();
    // The clock is frozen, so the deadline has passed only for the next server.
    client.check(&[
        ("SET k 1 PX 1", "OK"),
        (
            "BGREWRITEAOF",
            "Background append only file rewriting started",
        ),
    ]);
    await_rewrite(&mut client);
    client.check(&[
        ("INCR k", "2"),
        ("PERSIST k", "1"),
        ("WAITAOF 1 0 0", "[1, 0]"),
    ]);
    client.check(&[("WAITAOF 1 1 1", "[1, 0]")]);
    let names = ["2.base.rdb", "2.incr.aof", "manifest"].map(|it| format!("appendonly.aof.{it}"));
    assert_eq!(folder.log_files(), names);
    let size = |suffix| fs::metadata(folder.log_file(suffix)).unwrap().len();
    assert_eq!(
        client.info("aof_current_size"),
        size("2.base.rdb") + size("2.incr.aof")
    );
    assert!(folder.refusal(&[]).contains("another server is using it"));
    drop(server);
    folder.start(&[ON]).client().check(&[("GET k", "2")]);
}

#[test]
fn a_log_that_has_grown_is_rewritten() {
    let folder = Folder::new();
    let server = folder.start(&[ON, ("auto-aof-rewrite-min-size", "10kb")]);
    let mut client = server.client();
    client.pipeline((0..1000).map(|_| "INCR k".into()));
    eventually(|| client.info("aof_current_size") <= 10 * 1024);
    drop(server);
    folder.start(&[ON]).client().check(&[("GET k", "1000")]);
}

#[test]
fn turning_it_on_takes_over_the_snapshot_and_off_leaves_a_finding() {
    let folder = Folder::new();
    (folder.start(&[]).client()).check(&[("SET saved 1", "OK"), ("SAVE", "OK")]);
    let old = std::time::SystemTime::UNIX_EPOCH;
    fs::File::open(folder.path().join("dump.rdb"))
        .unwrap()
        .set_modified(old)
        .unwrap();
    let server = folder.start(&[ON]);
    let mut client = server.client();
    client.check(&[("INCR saved", "2"), ("CONFIG SET appendonly no", "OK")]);
    eventually(|| {
        let size = || fs::metadata(folder.log_file("1.incr.aof")).unwrap().len();
        let before = size();
        client.call("INCR unlogged");
        size() == before
    });
    drop(server);

    let server = folder.start(&[]);
    let mut client = server.client();
    client.check(&[("GET saved", "1"), ("CACHE.DOCTOR START", "OK")]);
    eventually(|| client.call("CACHE.DOCTOR STEP").contains("ignored-log"));
    // The stop does not wait for the rewrite to have begun.
    client.check(&[
        ("SET late 1", "OK"),
        ("CONFIG SET appendonly yes", "OK"),
        ("INCR late", "2"),
    ]);
    drop(server);
    folder
        .start(&[ON])
        .client()
        .check(&[("MGET saved late", "[1, 2]")]);
    assert!(
        (TestServer::start()
            .client()
            .call("CONFIG SET appendonly yes"))
        .contains("keeps no files")
    );
}

#[test]
fn a_cut_at_any_byte_leaves_whole_transactions_and_damage_stops_the_start() {
    let folder = Folder::new();
    let script = "EVAL 'redis.call(\"INCR\", \"a\") redis.call(\"INCR\", \"b\")' 0";
    (folder.start(&[ON]).client()).check(&[(script, "nil"), (script, "nil")]);
    let path = folder.log_file("1.incr.aof");
    let whole = fs::read(&path).unwrap();
    let second = whole.len() - (whole.len() - "*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n".len()) / 2;
    for len in (second + 1..whole.len()).step_by(3) {
        fs::write(&path, &whole[..len]).unwrap();
        let refusal = folder.refusal(&[("aof-load-truncated", "no")]);
        assert!(refusal.contains(&format!("at byte {second}")), "{refusal}");
        folder
            .start(&[ON])
            .client()
            .check(&[("MGET a b", "[1, 1]")]);
        assert_eq!(fs::read(&path).unwrap(), whole[..second]);
    }

    let mut damaged = whole.clone();
    damaged[second] = b'?';
    fs::write(&path, &damaged).unwrap();
    let refusal = folder.refusal(&[]);
    assert!(
        refusal.contains(&format!("1.incr.aof: at byte {second}")),
        "{refusal}"
    );
    assert_eq!(fs::read(&path).unwrap(), damaged);
    fs::remove_file(&path).unwrap();
    assert!(folder.refusal(&[]).contains("1.incr.aof: No such file") && !path.exists());
}

#[test]
fn a_kill_loses_no_answered_write_nor_a_blocked_clients_pop() {
    for policy in ["everysec", "always", "no"] {
        let (folder, flags) = (
            Folder::new(),
            format!("--appendonly yes --appendfsync {policy}"),
        );
        let mut server = Process::start_in(folder.path(), "unlimited", &flags);
        let mut waiter = Client::connect(&server.url);
        waiter.send("BLPOP jobs 0");
        eventually(|| server.client.info("blocked_clients") == 1);
        server.client.send("RPUSH jobs a b");
        assert_eq!(waiter.receive(), "[jobs, a]");
        drop(server);
        folder
            .start(&[ON])
            .client()
            .check(&[("LRANGE jobs 0 -1", "[b]")]);
    }
}

#[test]
fn a_script_that_a_stop_ends_is_left_out() {
    let (folder, flags) = (
        Folder::new(),
        "--appendonly yes --save '' --busy-reply-threshold 1",
    );
    let mut server = Process::in_script(
        &folder,
        flags,
        r#"redis.call("SET", "half", 1)"#,
        "while true do end",
    );
    server.signal(Signal::TERM);
    assert_eq!(server.status(), Some(0));
    folder
        .start(&[ON])
        .client()
        .check(&[("MGET before half", "[1, nil]")]);
}

#[test]
fn a_long_load_answers_loading_and_a_signal_ends_it() {
    let folder = Folder::new();
    fill(&mut folder.start(&[ON]).client(), 100_000, "v");
    // Each of these takes a while, and there are more than any machine gets through.
    let slow = "*2\r\n$4\r\nKEYS\r\n$4\r\n*x*y\r\n#".to_owned() + &"-".repeat(8000) + "\r\n";
    let path = folder.log_file("1.incr.aof");
    let log = [fs::read(&path).unwrap(), slow.repeat(5000).into()].concat();
    fs::write(&path, &log).unwrap();

    let socket = folder.path().join("s");
    let mut child = std::process::Command::new(env!("CARGO_BIN_EXE_cachesrv"))
        .args("--port 0 --unixsocket s --appendonly yes --logfile log".split(' '))
        .current_dir(folder.path())
        .spawn()
        .unwrap();
    eventually(|| std::os::unix::net::UnixStream::connect(&socket).is_ok());
    let mut client = Client::connect(&format!("redis+unix://{}", socket.display()));
    let replies = [client.call("GET key:1"), client.call("INFO persistence")];
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), Signal::TERM).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(
        replies[0].starts_with("LOADING") && replies[1].contains("loading:1"),
        "{replies:?}"
    );
    assert!(fs::read(&path).unwrap() == log && !folder.path().join("dump.rdb").exists());
}

#[test]
fn a_replica_keeps_a_log_and_reports_it_to_waitaof() {
    let (folders, ping) = (
        [Folder::new(), Folder::new()],
        ("repl-ping-replica-period", "1"),
    );
    let primary = folders[0].start(&[ON, ping]);
    let mut client = primary.client();
    client.check(&[("SET early 1", "OK")]);
    let address = format!("127.0.0.1 {}", primary.addresses()[0].port());
    let replica = folders[1].start(&[ON, ("replicaof", &address)]);
    client.check(&[
        ("WAIT 1 0", "1"),
        ("PUBLISH a b", "0"),
        ("SET late 2", "OK"),
        ("WAITAOF 1 1 0", "[1, 1]"),
    ]);
    drop((replica, primary));
    for folder in folders {
        folder
            .start(&[ON])
            .client()
            .check(&[("MGET early late", "[1, 2]")]);
    }
}
