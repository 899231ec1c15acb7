//! Snapshots, the append-only log, DUMP and RESTORE. `scripts/snapshots` tries the same against real servers.

mod formats;
#[cfg(target_os = "linux")]
mod full_disk;
mod log;
mod log_changes;
mod moments;
mod process;
mod saving;

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::support::{Client, TestServer, eventually};

/// A place for a snapshot, which outlives the servers that use it.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn holding(snapshot: &[u8]) -> Self {
        let folder = Self::new();
        fs::write(folder.path().join("dump.rdb"), snapshot).unwrap();
        folder
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn dir(&self) -> (&str, &str) {
        ("dir", self.path().to_str().unwrap())
    }

    fn start(&self, settings: &[(&str, &str)]) -> TestServer {
        TestServer::with(&[&[self.dir()], settings].concat())
    }

    fn snapshot(&self) -> Vec<u8> {
        fs::read(self.path().join("dump.rdb")).unwrap()
    }

    fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path()).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.collect()
    }
}

fn is_saving(client: &mut Client) -> bool {
    client.info("rdb_bgsave_in_progress") == 1
}

fn await_save(client: &mut Client) {
    eventually(|| !is_saving(client));
}

fn fill(client: &mut Client, keys: usize, value: &str) {
    let script = "'for i = 1, ARGV[1] do redis.call(\"SET\", \"key:\" .. i, ARGV[2]) end'";
    assert_eq!(
        client.call(&format!("EVAL {script} 0 {keys} {value}")),
        "nil"
    );
}

/// All that the first four databases hold, a line for each key, but for times that follow the clock.
fn contents(client: &mut Client) -> Vec<String> {
    let mut lines = vec![client.call("FUNCTION LIST WITHCODE")];
    for db in (0..4).rev() {
        client.call(&format!("SELECT {db}"));
        for key in sorted(client, "KEYS", "*") {
            let deadline = client.call(&format!("PEXPIRETIME '{key}'"));
            lines.push(format!("{db} {key} {deadline} {}", value(client, &key)));
        }
    }
    lines
}

fn value(client: &mut Client, key: &str) -> String {
    match &*client.call(&format!("TYPE '{key}'")) {
        "string" => client.call(&format!("GET '{key}'")),
        "list" => client.call(&format!("LRANGE {key} 0 -1")),
        "set" => sorted(client, "SMEMBERS", key).join(" "),
        "zset" => client.call(&format!("ZRANGE {key} 0 -1 WITHSCORES")),
        "hash" => {
            let fields = sorted(client, "HKEYS", key);
            let (count, names) = (fields.len(), fields.join(" "));
            let values = client.call(&format!("HMGET {key} {names}"));
            let deadlines = client.call(&format!("HPEXPIRETIME {key} FIELDS {count} {names}"));
            format!("{names} {values} {deadlines}")
        }
        "stream" => client.call(&format!("XRANGE {key} - +")),
        other => panic!("{key} is {other}"),
    }
}

fn sorted(client: &mut Client, command: &str, argument: &str) -> Vec<String> {
    let mut words: Vec<String> = (redis::cmd(command).arg(argument).query(&mut **client)).unwrap();
    words.sort();
    words
}
