//! The ways in which projects start Redis, with this binary in its place.

use std::fs::{self, File};
use std::os::unix::{fs::symlink, net::UnixStream};
use std::process::{Child, Command};

use tempfile::TempDir;

use crate::support::{Client, eventually};

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Runs a line of shell in a folder that has `file` as redis.conf, and checks the replies.
fn check(line: &str, file: &str, steps: &[(&str, &str)]) {
    let folder = TempDir::new().unwrap();
    let path = |name| folder.path().join(name);
    symlink(env!("CARGO_BIN_EXE_cachesrv"), path("redis-server")).unwrap();
    fs::write(path("redis.conf"), file).unwrap();
    fs::create_dir(path("state")).unwrap();
    let log = File::create(path("out")).unwrap();
    let socket = path("test.sock");
    let line = format!("exec ./{line} --port 0 --unixsocket '{}'", socket.display());
    let mut shell = Command::new("sh");
    shell.args(["-c", &line]).current_dir(folder.path());
    shell.stdout(log.try_clone().unwrap()).stderr(log);
    let mut server = Server(shell.spawn().unwrap());
    eventually(|| {
        let printed = fs::read_to_string(path("out")).unwrap();
        assert_eq!(server.0.try_wait().unwrap(), None, "{line}: {printed}");
        UnixStream::connect(&socket).is_ok()
    });
    Client::connect(&format!("redis+unix://{}", socket.display())).check(steps);
}

#[test]
fn flags_of_compose_files_and_procfiles() {
    for (flags, setting, value) in [
        (r#"--appendonly "no" --save ''"#, "save", ""),
        ("--loglevel warning --save 30 2", "save", "30 2"),
        (
            "--maxmemory-policy allkeys-lfu --maxmemory 2g",
            "maxmemory",
            "2000000000",
        ),
        ("--bind localhost --bind 127.0.0.1", "bind", "127.0.0.1"),
        (
            "--protected-mode no --tls-auth-clients optional",
            "protected-mode",
            "no",
        ),
    ] {
        let (ask, reply) = (
            format!("CONFIG GET {setting}"),
            format!("[{setting}, {value}]"),
        );
        check(&format!("redis-server {flags}"), "", &[(&ask, &reply)]);
    }
}

#[test]
fn a_password_flag() {
    let steps = [("AUTH sesame", "OK"), ("PING", "PONG")];
    check("redis-server --requirepass sesame", "", &steps);
}

#[test]
fn a_harness_that_spells_out_every_default() {
    let line = "redis-server --dir state --logfile test.log --pidfile test.pid --dbfilename test.rdb \
                --daemonize no --syslog-enabled no --appendonly no --rdbchecksum no --databases 4 \
                '--save 120 5'";
    let steps = [("CONFIG GET save", "[save, 120 5]"), ("SELECT 3", "OK")];
    check(line, "", &steps);
}

#[test]
fn a_file_on_standard_input() {
    let steps = [("CONFIG GET timeout", "[timeout, 45]")];
    check("redis-server - < redis.conf", "timeout 45\n", &steps);
}

#[test]
fn a_file_that_tunes_features_which_are_off() {
    let file = "requirepass ''\nlogfile \"\"\ndir ./\nsave 600 1  \nsave 30 500\n\
                appendonly no\nappendfsync always\ncluster-node-timeout 9000\n\
                replica-read-only yes\nhash-max-ziplist-entries 256\nlua-time-limit 2000\n\
                activedefrag yes\nproc-title-template \"{title} {port}\"\n\
                client-output-buffer-limit replica 1gb 128mb 30\nnotify-keyspace-events Ex$";
    let steps = [("CONFIG GET save", "[save, 600 1 30 500]")];
    check("redis-server redis.conf", file, &steps);
}

#[test]
fn a_file_with_a_database_for_each_job() {
    let steps = [
        ("SELECT 9999", "OK"),
        ("SET job running", "OK"),
        ("SWAPDB 0 9999", "OK"),
        ("SELECT 0", "OK"),
        ("GET job", "running"),
    ];
    check("redis-server redis.conf", "databases 10000", &steps);
}
