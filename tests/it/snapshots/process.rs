//! The binary under signals, kills and a full disk.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::{Folder, await_save, fill};
use crate::support::{Client, eventually};

struct Process {
    child: Child,
    log: Lines<BufReader<ChildStdout>>,
    client: Client,
}

impl Process {
    /// Starts it with default settings, and a limit on the size of files in blocks.
    fn start(folder: &Folder, file_size: &str) -> Self {
        let script = format!("ulimit -f {file_size} && exec \"$0\" --port 0 --threads 2");
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_cachesrv")]);
        command.current_dir(folder.path()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let mut log = BufReader::new(child.stdout.take().unwrap()).lines();
        let port = after(&mut log, "Listening on port ");
        let client = Client::connect(&format!("redis://127.0.0.1:{port}"));
        Self { child, log, client }
    }

    fn signal(&self, signal: Signal) {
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
fn after(log: &mut Lines<BufReader<ChildStdout>>, text: &str) -> String {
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
