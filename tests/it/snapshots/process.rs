//! The binary under signals, kills and a full disk.

use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::{Folder, await_save, fill};
use crate::support::{Client, eventually};

pub struct Process {
    pub child: Child,
    pub log: Lines<BufReader<ChildStdout>>,
    pub client: Client,
    pub url: String,
}

impl Process {
    /// Starts it with default settings, and a limit on the size of files in blocks.
    fn start(folder: &Folder, file_size: &str) -> Self {
        Self::start_in(folder.path(), file_size, "")
    }

    pub fn start_in(dir: &Path, file_size: &str, flags: &str) -> Self {
        let script = format!("ulimit -f {file_size} && exec \"$0\" --port 0 --threads 2 {flags}");
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_cachesrv")]);
        command.current_dir(dir).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let mut log = BufReader::new(child.stdout.take().unwrap()).lines();
        let url = format!(
            "redis://127.0.0.1:{}",
            after(&mut log, "Listening on port ")
        );
        let client = Client::connect(&url);
        Self {
            child,
            log,
            client,
            url,
        }
    }

    /// Starts it with one key, and returns once `lua` is running, after `prelude`.
    pub fn in_script(folder: &Folder, flags: &str, prelude: &str, lua: &str) -> Self {
        let mut server = Self::start_in(folder.path(), "unlimited", flags);
        server.client.check(&[("SET before 1", "OK")]);
        let script = format!("{prelude} redis.log(redis.LOG_WARNING, \"under way\") {lua}");
        server.client.send(&format!("EVAL '{script}' 0"));
        after(&mut server.log, "under way");
        server
    }

    pub fn status(&mut self) -> Option<i32> {
        eventually(|| self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The rest of the next line that has `text`.
pub fn after(log: &mut Lines<BufReader<ChildStdout>>, text: &str) -> String {
    let rest = log.find_map(|line| Some(line.unwrap().split_once(text)?.1.to_owned()));
    rest.unwrap_or_else(|| panic!("the server ended without saying {text}"))
}

#[test]
fn a_restart_with_default_settings_keeps_the_data() {
    let folder = Folder::new();
    for (starts, signal) in [("1", Signal::TERM), ("2", Signal::INT), ("3", Signal::TERM)] {
        let mut server = Process::start(&folder, "unlimited");
        server.client.check(&[("INCR starts", starts)]);
        server.signal(signal);
        assert!(server.child.wait().unwrap().success());
    }
}

#[test]
fn a_kill_during_a_save_leaves_the_last_snapshot_whole() {
    let folder = Folder::new();
    let mut server = Process::start(&folder, "unlimited");
    fill(&mut server.client, 20_000, "old");
    server.client.check(&[("SAVE", "OK")]);
    // A save can finish before it is seen, and is then tried again.
    eventually(|| {
        server
            .client
            .check(&[("BGSAVE", "Background saving started")]);
        eventually(|| folder.files().len() == 2 || !super::is_saving(&mut server.client));
        server.signal(Signal::STOP);
        let is_caught = folder.files().len() == 2;
        server.signal(if is_caught {
            Signal::KILL
        } else {
            Signal::CONT
        });
        if !is_caught {
            await_save(&mut server.client);
        }
        is_caught
    });
    drop(server);

    let mut server = Process::start(&folder, "unlimited");
    server.client.check(&[("DBSIZE", "20000")]);
    assert_eq!(folder.files(), ["dump.rdb"]);
}

#[test]
fn a_full_disk_leaves_the_last_snapshot_whole_and_the_server_running() {
    let folder = Folder::new();
    let mut server = Process::start(&folder, "16");
    server.client.check(&[("SET a 1", "OK"), ("SAVE", "OK")]);
    let last = folder.snapshot();
    fill(&mut server.client, 10_000, "too-much");
    server.client.call("BGSAVE");
    assert!(after(&mut server.log, "Could not save").contains("File too large"));
    await_save(&mut server.client);
    assert!(server.client.call("SET a 2").starts_with("MISCONF"));

    server.signal(Signal::TERM);
    after(&mut server.log, "Not stopping");
    server.client.check(&[("DBSIZE", "10001")]);
    server.signal(Signal::TERM);
    assert_eq!(server.child.wait().unwrap().code(), Some(1));
    assert!(folder.snapshot() == last && folder.files().len() == 1);
}

const WRITE: &str = r#"redis.call("SET", "first", 1)"#;
const ENDLESS: &str = "while true do end";
/// Prepares one command of 700 million lookups, which nothing can interrupt.
const FILL_SET: &str = r#"local keys = {} for i = 1, 7000 do keys[i] = "set" .. i % 2 end
    for i = 1, 100000 do redis.call("SADD", "set0", i) end redis.call("COPY", "set0", "set1")"#;
const SLOW_COMMAND: &str = r#"redis.call("SINTERCARD", #keys, unpack(keys))"#;
const IMPATIENT: &str = "--busy-reply-threshold 1";

#[test]
fn a_signal_lets_a_script_that_has_written_end_and_then_saves() {
    let folder = Folder::new();
    let lua = r#"local start = os.clock() while os.clock() < start + 1.5 do end
        redis.call("SET", "last", 1)"#;
    let mut server = Process::in_script(&folder, IMPATIENT, WRITE, lua);
    server.signal(Signal::TERM);
    assert_eq!(server.status(), Some(0));
    (folder.start(&[]).client()).check(&[("MGET before first last", "[1, 1, 1]")]);
}

#[test]
fn a_signal_ends_an_endless_script_if_that_loses_nothing() {
    for (flags, prelude, before) in [("", "", "1"), ("--save ''", WRITE, "nil")] {
        let (folder, flags) = (Folder::new(), format!("{IMPATIENT} {flags}"));
        let mut server = Process::in_script(&folder, &flags, prelude, ENDLESS);
        server.signal(Signal::TERM);
        assert_eq!(server.status(), Some(0));
        folder.start(&[]).client().check(&[("GET before", before)]);
    }
}

#[test]
fn a_second_signal_ends_the_process_and_its_status_tells_what_was_lost() {
    for (flags, prelude, lua, status) in [
        ("", WRITE, ENDLESS, 1),
        ("", FILL_SET, SLOW_COMMAND, 1),
        ("--save ''", FILL_SET, SLOW_COMMAND, 0),
    ] {
        let (folder, flags) = (Folder::new(), format!("--pidfile pid {flags}"));
        let mut server = Process::in_script(&folder, &flags, prelude, lua);
        server.signal(Signal::INT);
        after(&mut server.log, "Another signal ends the wait");
        server.signal(Signal::TERM);
        assert_eq!(server.status(), Some(status), "{flags} {lua}");
        assert_eq!(folder.files(), [""; 0]);
    }
}

#[test]
fn shutdown_nosave_ends_the_wait_for_a_script() {
    let folder = Folder::new();
    let mut server = Process::in_script(&folder, IMPATIENT, WRITE, ENDLESS);
    server.signal(Signal::TERM);
    after(&mut server.log, "Another signal ends the wait");
    let mut other = Client::connect(&server.url);
    other.send("SHUTDOWN NOSAVE");
    assert_eq!(server.status(), Some(0));
    assert_eq!(folder.files(), [""; 0]);
}

#[test]
fn the_signal_after_a_failed_save_tries_again() {
    let folder = Folder::new();
    let mut server = Process::start(&folder, "16");
    fill(&mut server.client, 10_000, "too-much");
    server.signal(Signal::TERM);
    after(&mut server.log, "Not stopping");
    server.client.check(&[("FLUSHDB", "OK"), ("SET a 1", "OK")]);
    server.signal(Signal::TERM);
    assert_eq!(server.status(), Some(0));
    folder.start(&[]).client().check(&[("KEYS *", "[a]")]);
}

/// Permissions don't stop root, so this is a folder whose path leaves room for `dump.rdb`, but not
/// for the longer name under which a snapshot is written.
fn unwritable_in(folder: &Folder) -> PathBuf {
    let mut dir = folder.path().canonicalize().unwrap();
    for step in ["d".repeat(200), "d".into()] {
        while fs::create_dir_all(dir.join(&step).join("room-for-dump.rdb")).is_ok() {
            dir.push(&step);
        }
    }
    dir
}

#[test]
fn a_schedule_that_was_asked_for_needs_a_dir_that_can_be_written() {
    let folder = Folder::new();
    let dir = unwritable_in(&folder);
    let (status, printed) = crate::cli::run(&dir, &["--port", "0", "--save", "3600", "1"]);
    assert_eq!(status, 1);
    assert!(printed.contains("cannot save snapshots in") && printed.contains("name too long"));
    let settings = [("dir", dir.to_str().unwrap()), ("save", "60 1")];
    let error = cachesrv::Server::start_with(&settings).err().unwrap();
    assert!(matches!(error, cachesrv::StartError::Unwritable(..)));
}

#[test]
fn the_default_schedule_gives_way_to_a_dir_that_cannot_be_written() {
    let folder = Folder::new();
    let dir = unwritable_in(&folder);
    let mut server = Process::start_in(&dir, "unlimited", "--logfile log");
    assert!((fs::read_to_string(dir.join("log")).unwrap()).contains("Nothing will be saved"));
    let client = &mut server.client;
    client.check(&[
        ("CONFIG GET save", "[save, ]"),
        ("FLUSHALL", "OK"),
        ("BGSAVE", "Background saving started"),
    ]);
    await_save(client);
    assert!((client.call("CONFIG SET save '60 1'")).contains("can't write to 'dir'"));
    client.check(&[("SET a 1", "OK"), ("PING", "PONG")]);
    server.signal(Signal::TERM);
    assert_eq!(server.status(), Some(0));
}
