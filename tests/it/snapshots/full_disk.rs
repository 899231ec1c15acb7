//! The append-only log on a disk that is full. Only Linux can limit a running server's files.

use rustix::process::{Pid, Resource, Rlimit, Signal, prlimit};

use super::Folder;
use super::process::{Process, after};
use crate::support::{Client, TestServer, eventually};

const ON: (&str, &str) = ("appendonly", "yes");
const REFUSAL: &str = "MISCONF Errors writing to the AOF file: File too large";
const GIVEN_UP: &str = "The append-only log is over 32 MB behind";
const MB: usize = 1 << 20;

impl Process {
    fn with_log(folder: &Folder, flags: &str) -> Self {
        let flags = format!("--appendonly yes --save '' {flags}");
        Self::start_in(folder.path(), "unlimited", &flags)
    }

    fn limit_files(&self, current: Option<u64>) {
        let (pid, maximum) = (Pid::from_child(&self.child), None);
        prlimit(Some(pid), Resource::Fsize, Rlimit { current, maximum }).unwrap();
    }

    /// Returns the client whose write has met the failure, before it has read the reply.
    fn fill_disk(&mut self) -> Client {
        self.limit_files(Some(1000));
        let mut writer = Client::connect(&self.url);
        writer.send(&format!("SET big {}", "x".repeat(2000)));
        after(&mut self.log, "Can't write the append-only log");
        eventually(|| self.client.call("PING") == REFUSAL);
        writer
    }
}

/// Puts that many megabytes in the feed, and leaves one in the data.
fn churn(client: &mut Client, megabytes: usize) {
    let script = format!(
        r#"local text = ("x"):rep({MB}) for i = 1, {megabytes} do redis.call("SET", "k", text) end"#
    );
    assert_eq!(client.eval(&script), "nil");
}

/// A replica whose log has given up on its primary's stream.
fn stranded_replica(folder: &Folder, primary: &TestServer) -> Process {
    let port = primary.addresses()[0].port();
    let mut replica = Process::with_log(folder, &format!("--replicaof 127.0.0.1 {port}"));
    let mut writer = primary.client();
    after(&mut replica.log, "after loading its");
    writer.check(&[("SET n 1", "OK"), ("WAITAOF 0 1 0", "[0, 1]")]);
    replica.limit_files(Some(1000));
    (0..10).for_each(|_| churn(&mut writer, 4));
    after(&mut replica.log, GIVEN_UP);
    writer.check(&[
        ("SET n 2", "OK"),
        ("WAIT 1 0", "1"),
        ("WAITAOF 0 1 300", "[0, 0]"),
    ]);
    replica
}

#[test]
fn writes_are_refused_until_there_is_room() {
    for (policy, read) in [("everysec", "1"), ("always", REFUSAL)] {
        let folder = Folder::new();
        let mut server = Process::with_log(&folder, &format!("--appendfsync {policy}"));
        let mut writer = server.fill_disk();
        (server.client).check(&[("SET a 1", REFUSAL), ("EXISTS big", read)]);
        server.limit_files(None);
        assert_eq!(writer.receive(), "OK");
        eventually(|| server.client.call("SET a 2") == "OK");
        drop(server);
        (folder.start(&[ON]).client()).check(&[("STRLEN big", "2000"), ("GET a", "2")]);
    }
}

#[test]
fn a_script_may_read_but_not_write() {
    let folder = Folder::new();
    let mut server = Process::with_log(&folder, "");
    server.fill_disk();
    server.client.check_scripts(&[
        (r#"return redis.pcall("SET", "a", 1)"#, REFUSAL),
        ("#!lua\nreturn 1", REFUSAL),
        ("#!lua flags=no-writes\nreturn 1", "1"),
        (r#"return redis.call("EXISTS", "big", "a")"#, "1"),
    ]);
}

#[test]
fn a_replica_goes_on_without_its_log_and_then_rewrites_it() {
    let (folder, primary) = (Folder::new(), TestServer::start());
    let mut replica = stranded_replica(&folder, &primary);
    let client = &mut replica.client;
    client.check(&[("GET n", "2"), ("PING", REFUSAL)]);
    assert!(client.call("INFO").contains("aof_last_write_status:err"));
    eventually(|| client.info("aof_buffer_length") < MB as _);

    replica.limit_files(None);
    after(&mut replica.log, "can be written again");
    (primary.client()).check(&[("SET n 3", "OK"), ("WAITAOF 0 1 0", "[0, 1]")]);
    drop(replica);
    (folder.start(&[ON]).client()).check(&[("GET n", "3"), ("STRLEN k", &MB.to_string())]);
}

#[test]
fn a_stop_without_room_fails_and_leaves_the_log_as_it_was() {
    let (folder, primary) = (Folder::new(), TestServer::start());
    let mut replica = stranded_replica(&folder, &primary);
    replica.signal(Signal::TERM);
    assert_eq!(replica.status(), Some(1));
    (folder.start(&[ON]).client()).check(&[("MGET n k", "[1, nil]")]);
}

#[test]
fn under_always_a_write_that_was_given_up_is_answered_after_the_rewrite() {
    let folder = Folder::new();
    let mut server = Process::with_log(&folder, "--appendfsync always");
    server.limit_files(Some(1000));
    let mut writer = Client::connect(&server.url);
    let script = format!(r#"redis.call("SET", "k", ("x"):rep({})) return 1"#, 33 * MB);
    writer.send(&format!("EVAL '{script}' 0"));
    after(&mut server.log, GIVEN_UP);
    after(&mut server.log, "Could not rewrite");
    server.limit_files(None);
    assert_eq!(writer.receive(), "1");
    drop(server);
    (folder.start(&[ON]).client()).check(&[("STRLEN k", &(33 * MB).to_string())]);
}

#[test]
fn a_parked_read_gets_no_fill_that_the_disk_lacks() {
    let folder = Folder::new();
    let flags = "--appendfsync always --cache-rule '* coalesce 30s'";
    let mut server = Process::with_log(&folder, flags);
    let (mut loader, mut reader) = (Client::connect(&server.url), Client::connect(&server.url));
    loader.check(&[("GET k", "nil")]);
    reader.send("GET k");
    eventually(|| server.client.info("blocked_clients") == 1);
    server.limit_files(Some(1));
    loader.send("SET k fill");
    after(&mut server.log, "Can't write the append-only log");
    reader.send("PING");
    server.limit_files(None);
    assert_eq!(reader.receive(), "fill");
    drop(server);
    folder.start(&[ON]).client().check(&[("GET k", "fill")]);
}
