//! The binary in redis-server's place: under its name, as a daemon, and under a service manager.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::os::unix::process::CommandExt;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::cli::{Process, cachesrv, run};
use crate::support::{Client, eventually};

#[test]
fn under_redis_name_the_version_has_redis_form() {
    for name in ["/usr/bin/redis-server", "valkey-server"] {
        let output = cachesrv(".".as_ref(), &["--version"]).arg0(name).output();
        let printed = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(
            printed.starts_with("Redis server v=8.6.0 sha="),
            "{printed}"
        );
        assert!(printed.contains(" build=cachesrv-"), "{printed}");
    }
}

struct Daemon(Pid);

impl Drop for Daemon {
    fn drop(&mut self) {
        if std::thread::panicking() {
            _ = kill_process(self.0, Signal::KILL);
        }
    }
}

#[test]
fn a_daemon_is_ready_when_its_parent_exits_and_saves_under_repeated_sigterm() {
    let folder = TempDir::new().unwrap();
    let flags = "--daemonize yes --port 0 --pidfile pid --logfile log --enable-debug-command local";
    let (status, printed) = run(folder.path(), &Vec::from_iter(flags.split(' ')));
    assert_eq!(status, 0, "{printed}");
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let daemon = Daemon(Pid::from_raw(read("pid").trim().parse().unwrap()).unwrap());
    let port = printed.trim().strip_prefix("Listening on port ").unwrap();
    let mut client = Client::connect(&format!("redis://127.0.0.1:{port}"));
    client.check(&[("SET k v", "OK")]);

    // It holds up the snapshot for longer than a second signal would wait.
    client.send("DEBUG SLEEP 1");
    eventually(|| {
        std::thread::sleep(Duration::from_millis(100));
        _ = kill_process(daemon.0, Signal::TERM);
        !folder.path().join("pid").exists()
    });
    assert!(!read("log").contains("second signal"), "{}", read("log"));
    assert!(folder.path().join("dump.rdb").exists());
}

#[test]
fn a_daemon_that_fails_says_so_to_its_caller_and_its_log() {
    let (folder, owner) = (
        TempDir::new().unwrap(),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let port = owner.local_addr().unwrap().port().to_string();
    let flags = [
        "--daemonize=yes",
        "--logfile=log",
        "--pidfile=pid",
        "--port",
        &port,
    ];
    let (status, printed) = run(folder.path(), &flags);
    let log = fs::read_to_string(folder.path().join("log")).unwrap();
    assert_eq!(status, 1);
    assert!(printed.contains("already in use") && log.contains("already in use"));
}

#[test]
fn systemd_hears_of_readiness_and_keeps_its_process() {
    for supervised in ["systemd", "auto"] {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("notify");
        let systemd = UnixDatagram::bind(&path).unwrap();
        systemd
            .set_read_timeout(Some(Duration::from_secs(30)))
            .unwrap();
        let flags = [
            "--supervised",
            supervised,
            "--daemonize=yes",
            "--pidfile=pid",
        ];
        let mut command = cachesrv(folder.path(), &flags);
        command.env("NOTIFY_SOCKET", path);
        let mut server = Process::spawn(folder, command, "");

        let mut message = [0; 100];
        let len = systemd.recv(&mut message).unwrap();
        assert!(message[..len].ends_with(b"READY=1\n"));
        assert_eq!(server.read("pid").trim(), server.child.id().to_string());
        server.client().check(&[("PING", "PONG")]);
    }
}

#[test]
fn each_signal_saves_as_its_setting_says() {
    for (save, on_sigterm, signal, is_saved) in [
        ("60 1", "nosave", Signal::TERM, false),
        ("60 1", "nosave", Signal::INT, true),
        ("", "save now", Signal::TERM, true),
        ("", "save", Signal::INT, false),
    ] {
        let mut server = Process::start(&["--save", save, "--shutdown-on-sigterm", on_sigterm]);
        server.client().check(&[("SET k v", "OK")]);
        server.stop(signal);
        assert_eq!(server.folder.path().join("dump.rdb").exists(), is_saved);
    }
}

#[test]
fn force_stops_although_the_save_fails() {
    let mut server = Process::start(&["--shutdown-on-sigterm", "force"]);
    server.client().check(&[("SET k v", "OK")]);
    fs::create_dir(server.folder.path().join("dump.rdb")).unwrap();
    server.stop(Signal::TERM);
    assert!(server.read("out").contains("Could not save"));
}

#[test]
fn the_log_has_the_words_that_fixtures_wait_for() {
    let mut server = Process::start(&[]);
    assert_eq!(
        server.wait_for("out", "* Ready to accept connections"),
        " tcp"
    );
    let log = server.read("out");
    assert!(log.contains("The server is now ready to accept connections"));
    assert_eq!(log.matches("Ready to accept connections").count(), 1);
}

#[test]
fn settings_come_from_standard_input_even_if_it_is_a_socket_or_comes_last() {
    for args in [&["-"][..], &["/dev/null", "-"], &["", "--hz", "5", "-"]] {
        // Node gives its children sockets for pipes.
        let (mut ours, theirs) = UnixStream::pair().unwrap();
        ours.write_all(b"port 0\ntimeout 77\n").unwrap();
        drop(ours);
        let folder = TempDir::new().unwrap();
        let out = fs::File::create(folder.path().join("out")).unwrap();
        let mut command = cachesrv(folder.path(), args);
        let child = command.stdin(OwnedFd::from(theirs)).stdout(out).spawn();
        let child = child.unwrap();
        let mut server = Process { child, folder };
        (server.client()).check(&[("CONFIG GET timeout", "[timeout, 77]")]);
    }
}

#[test]
fn a_misspelt_command_in_a_user_line_is_listed_with_its_line_and_the_other_problems() {
    let folder = TempDir::new().unwrap();
    let text = "port x\nuser app on >hunter2 +cache.get -flushal\n";
    fs::write(folder.path().join("a.conf"), text).unwrap();
    let (status, printed) = run(folder.path(), &["a.conf"]);
    assert_eq!(status, 1);
    assert!(printed.contains("a.conf:1: port"), "{printed}");
    assert!(printed.contains("a.conf:2: user: Error in applying operation '-flushal'"));
    assert!(!printed.contains("hunter2"));
}

#[test]
fn a_rotated_log_starts_anew_and_sighup_is_ignored() {
    let mut server = Process::start(&["--logfile", "a.log"]);
    server.wait_for("a.log", "* Ready");
    let folder = server.folder.path();
    fs::rename(folder.join("a.log"), folder.join("a.log.1")).unwrap();
    kill_process(Pid::from_child(&server.child), Signal::HUP).unwrap();
    server.client().check(&[("PING", "PONG")]);
    server.stop(Signal::TERM);
    assert!(server.read("a.log").contains("Stopped"));
}
