//! The binary, started as a user or a container would start it.

use std::fs::{self, File};
use std::io::Write;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::support::{Client, eventually};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const READY: &str = "Ready to accept connections";

pub fn cachesrv(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cachesrv"));
    command.args(args).current_dir(folder);
    command.env_remove("REDISCLI_AUTH");
    command
}

/// Runs to the end, and gives the exit status and all that was printed.
pub fn run(folder: &Path, args: &[&str]) -> (i32, String) {
    finish(&mut cachesrv(folder, args))
}

/// The same for any command. One that does not end is killed, and fails the test.
pub fn finish(command: &mut Command) -> (i32, String) {
    let folder = TempDir::new().unwrap();
    let [out, err] = ["out", "err"].map(|name| File::create(folder.path().join(name)).unwrap());
    let child = command.stdin(Stdio::null()).stdout(out).stderr(err).spawn();
    let mut process = Process {
        child: child.unwrap(),
        folder,
    };
    eventually(|| process.child.try_wait().unwrap().is_some());
    let status = process.child.wait().unwrap().code().unwrap();
    (status, process.read("out") + &process.read("err"))
}

/// A server process in a folder of its own, with its standard output in the file `out`.
pub struct Process {
    pub child: Child,
    pub folder: TempDir,
}

impl Process {
    pub fn start(args: &[&str]) -> Self {
        Self::start_in(TempDir::new().unwrap(), args, "")
    }

    /// Starts after a line of shell, such as `ulimit -n 100`.
    pub fn start_after(prelude: &str) -> Self {
        let (folder, mut shell) = (TempDir::new().unwrap(), Command::new("sh"));
        let line = format!(r#"{prelude} && exec "$0" "$@""#);
        shell.args(["-c", &line, env!("CARGO_BIN_EXE_cachesrv")]);
        shell.current_dir(folder.path());
        Self::spawn(folder, shell, "")
    }

    pub fn start_in(folder: TempDir, args: &[&str], input: &str) -> Self {
        let command = cachesrv(folder.path(), args);
        Self::spawn(folder, command, input)
    }

    pub fn spawn(folder: TempDir, mut command: Command, input: &str) -> Self {
        command.args(["--port", "0"]).stdin(Stdio::piped());
        command.stdout(File::create(folder.path().join("out")).unwrap());
        let mut child = command.spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        Self { child, folder }
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.path().join(file)).unwrap_or_default()
    }

    /// Gives the rest of the line, once `file` has one with `text`.
    pub fn wait_for(&mut self, file: &str, text: &str) -> String {
        let mut rest = None;
        eventually(|| {
            assert_eq!(self.child.try_wait().unwrap(), None, "the server ended");
            let printed = self.read(file);
            let line = printed
                .split_once(text)
                .and_then(|it| it.1.split_once('\n'));
            rest = line.map(|it| it.0.to_owned());
            rest.is_some()
        });
        rest.unwrap()
    }

    pub fn port(&mut self) -> String {
        self.wait_for("out", "Listening on port ")
    }

    pub fn client(&mut self) -> Client {
        Client::connect(&format!("redis://127.0.0.1:{}", self.port()))
    }

    pub fn stop(&mut self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        eventually(|| self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn serves_with_either_shipped_file() {
    let (conf, toml) = (
        format!("{ROOT}/conf/cache.conf"),
        format!("{ROOT}/conf/cache.toml"),
    );
    for args in [
        &["--conf", &conf][..],
        &[&toml],
        &[&format!("--conf={toml}")],
    ] {
        let mut server = Process::start(args);
        server.wait_for("out", READY);
        server.client().check(&[
            ("SET k v EX 100 NX", "OK"),
            (
                "CONFIG GET maxmemory maxmemory-policy",
                "[maxmemory, 536870912, maxmemory-policy, allkeys-lru]",
            ),
        ]);
        assert!(!server.read("out").contains("WARN"));
    }
}

#[test]
fn reads_settings_from_standard_input() {
    let folder = TempDir::new().unwrap();
    let mut server = Process::start_in(folder, &["-", "--hz", "7"], "databases 3\nhz 5\n");
    server
        .client()
        .check(&[("CONFIG GET databases hz", "[databases, 3, hz, 7]")]);
}

#[test]
fn signals_stop_it_cleanly() {
    for signal in [Signal::INT, Signal::TERM] {
        let mut server = Process::start(&["--pidfile", "pid", "--unixsocket", "socket"]);
        assert_eq!(
            server.wait_for("out", "now ready to accept connections"),
            " on socket"
        );
        assert_eq!(server.read("pid"), format!("{}\n", server.child.id()));
        let folder = server.folder.path().to_owned();
        assert_eq!(
            run(&folder, &["ping", "--socket", "socket"]),
            (0, "PONG\n".into())
        );

        server.stop(signal);
        assert!(!folder.join("pid").exists() && !folder.join("socket").exists());
        assert_eq!(run(&folder, &["ping", "--socket", "socket"]).0, 1);
    }
}

#[test]
fn logs_to_a_file_in_dir_at_a_level_that_can_change() {
    let folder = TempDir::new().unwrap();
    let dir = folder.path().canonicalize().unwrap().join("data");
    fs::create_dir(&dir).unwrap();
    fs::write(dir.join("log"), "earlier\n").unwrap();
    let args = [
        "--dir=data",
        "--logfile=log",
        "--loglevel=warning",
        "--pidfile=no/pid",
    ];
    let mut server = Process::start_in(folder, &args, "");
    server.client().check(&[
        ("CONFIG GET dir", &format!("[dir, {}]", dir.display())),
        ("CONFIG SET loglevel notice requirepass hunter2", "OK"),
    ]);
    server.stop(Signal::TERM);

    let log = server.read("data/log");
    assert!(
        log.starts_with("earlier\n") && log.contains("Can't write the pidfile"),
        "{log}"
    );
    assert!(
        log.contains("Received SIGTERM") && !log.contains(" pid "),
        "{log}"
    );
    assert!(!log.contains("hunter2"));
    assert_eq!(server.read("out").lines().count(), 1);
}

#[test]
fn a_failed_start_prints_one_line_logs_it_and_touches_nothing() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("bad.conf"), "port 0\nloadmodule x").unwrap();
    let owner = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = owner.local_addr().unwrap().port().to_string();
    for (args, cause) in [
        (
            &["--bind", "127.0.0.1"][..],
            "choose another port with --port",
        ),
        (&["bad.conf"], "bad.conf:2: loadmodule: not supported"),
        (&["--conf", "absent.conf"], "can't read absent.conf"),
        (&["--maxmemroy", "1mb"], "did you mean '--maxmemory'?"),
        (&["--dir", "absent"], "can't use absent as 'dir'"),
        (
            &["--logfile", "absent/log"],
            "can't open the logfile absent/log",
        ),
    ] {
        let args = [args, &["--port", &port, "--pidfile", "pid"]].concat();
        let (status, printed) = run(folder.path(), &args);
        assert_eq!((status, printed.lines().count()), (1, 2), "{printed}");
        assert!(printed.lines().all(|it| it.contains(cause)), "{printed}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[test]
fn help_and_completions_list_the_settings() {
    for args in [
        &["--help"][..],
        &["--port", "1", "-h"],
        &["completions", "bash"],
    ] {
        let (status, printed) = run(ROOT.as_ref(), args);
        assert_eq!(status, 0);
        assert!(printed.contains("--maxmemory-policy") && printed.contains("volatile-ttl"));
    }
    let version = format!("cachesrv {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(run(ROOT.as_ref(), &["--version"]), (0, version));
}

#[test]
fn ping_needs_no_password_but_checks_one_that_is_given() {
    let mut server = Process::start(&["--requirepass", "hunter2"]);
    let port = server.port();
    let health = |extra: &[&str]| run(ROOT.as_ref(), &[&["ping", "--port", &port], extra].concat());
    assert_eq!(health(&[]), (0, "Up, and asks for a password\n".into()));
    assert_eq!(health(&["--password", "hunter2"]), (0, "PONG\n".into()));
    let (status, printed) = health(&["--password", "wrong"]);
    assert!(status == 1 && printed.contains("WRONGPASS"), "{printed}");
    server.stop(Signal::TERM);
}
