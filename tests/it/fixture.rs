//! `test-fixture yes`: the binary as the child process of a test.

use std::fs::{self, File};
use std::process::Stdio;

use rustix::process::{Pid, Signal, getpgid, getpgrp};
use tempfile::TempDir;

use crate::cli::{Process, cachesrv};
use crate::support::eventually;

/// Starts with standard input open, and all that is printed in the file `out`.
fn start_in(folder: TempDir, flags: &str) -> Process {
    let out = File::create(folder.path().join("out")).unwrap();
    let flags = format!("--test-fixture yes --port 0 {flags}");
    let child = cachesrv(folder.path(), &Vec::from_iter(flags.split_whitespace()))
        .stdin(Stdio::piped())
        .stdout(out.try_clone().unwrap())
        .stderr(out)
        .spawn()
        .unwrap();
    Process { child, folder }
}

fn start(flags: &str) -> Process {
    start_in(TempDir::new().unwrap(), flags)
}

fn exit_status(server: &mut Process) -> Option<i32> {
    eventually(|| server.child.try_wait().unwrap().is_some());
    server.child.wait().unwrap().code()
}

#[test]
fn it_exits_when_standard_input_closes_even_during_an_endless_script() {
    let mut server = start("--daemonize yes --busy-reply-threshold 1");
    let (mut looping, mut other) = (server.client(), server.client());
    looping.send("EVAL while(1)do(type)(1)end 0");
    eventually(|| other.call("PING").contains("BUSY"));

    drop(server.child.stdin.take());
    assert_eq!(exit_status(&mut server), Some(0));
}

#[test]
fn it_is_out_of_reach_of_the_ctrl_c_that_stops_its_test() {
    let mut server = start("");
    server.client().check(&[("PING", "PONG")]);
    let group = getpgid(Some(Pid::from_child(&server.child))).unwrap();
    assert_ne!(group, getpgrp());
}

#[test]
fn it_prints_a_port_that_it_was_given() {
    let mut first = start("");
    let (port, mut client) = (first.port(), first.client());
    // The connection keeps other tests from being handed the port.
    client.check(&[("PING", "PONG")]);
    drop(first);
    let mut second = start(&format!("--port {port} --loglevel nothing"));
    assert_eq!(second.port(), port);
}

#[test]
fn it_uses_files_only_in_a_dir_that_it_was_given() {
    let mut ordinary = Process::start(&[]);
    ordinary.client().check(&[("SET k v", "OK")]);
    ordinary.stop(Signal::TERM);
    let folder = TempDir::new().unwrap();
    let saved = ordinary.folder.path();
    fs::copy(saved.join("dump.rdb"), folder.path().join("dump.rdb")).unwrap();

    let mut beside_a_snapshot = start_in(folder, "");
    beside_a_snapshot.client().check(&[("DBSIZE", "0")]);
    let mut given_it = start(&format!("--dir {}", saved.display()));
    given_it.client().check(&[("DBSIZE", "1"), ("SAVE", "OK")]);
}

#[test]
fn it_refuses_a_log_in_the_directory_that_tests_share() {
    let mut server = start("--appendonly yes");
    assert_eq!(exit_status(&mut server), Some(1));
    assert!(server.read("out").contains("needs a 'dir' of its own"));
}

#[test]
fn it_gets_a_free_port_beside_other_listeners() {
    let mut server = start("--unixsocket socket");
    server.client().check(&[("PING", "PONG")]);
    assert!(server.folder.path().join("socket").exists());
}
