//! A server with a frozen clock, and clients whose replies read as one line of text.

mod raw;

use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

use redis::Value;

pub use raw::Raw;

/// Long enough for a loaded machine. It only keeps a broken test from hanging.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct TestServer(cachesrv::Server);

impl TestServer {
    pub fn start() -> Self {
        Self::with(&[])
    }

    pub fn with(settings: &[(&str, &str)]) -> Self {
        let server = cachesrv::Server::start_with(settings).unwrap();
        server.freeze_clock();
        Self(server)
    }

    pub fn client(&self) -> Client {
        Client::connect(&self.url())
    }

    pub fn resp3_client(&self) -> Client {
        Client::connect(&format!("{}?protocol=resp3", self.url()))
    }

    pub fn raw(&self) -> Raw {
        Raw::connect(self.addresses()[0])
    }

    pub fn advance_millis(&self, millis: u64) {
        self.advance_clock(Duration::from_millis(millis));
    }

    pub fn wait_for_blocked_clients(&self, count: u64) {
        let mut client = self.client();
        eventually(|| client.info("blocked_clients") == count);
    }
}

impl Deref for TestServer {
    type Target = cachesrv::Server;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// A connection of the `redis` crate.
pub struct Client(redis::Connection);

impl Client {
    pub fn connect(url: &str) -> Self {
        let connection = redis::Client::open(url).unwrap().get_connection().unwrap();
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(connection)
    }

    /// Runs a command, split at spaces outside 'single quotes', and shows its reply: `OK`, `1`,
    /// `nil`, `text`, `[a, b]`, `{key: value}` or `ERR why`.
    pub fn call(&mut self, line: &str) -> String {
        self.send(line);
        self.receive()
    }

    /// Asserts the reply to each command in turn.
    #[track_caller]
    pub fn check(&mut self, steps: &[(&str, &str)]) {
        for (line, expected) in steps {
            assert_eq!(self.call(line), *expected, "{line}");
        }
    }

    /// Sends a command without waiting for its reply.
    pub fn send(&mut self, line: &str) {
        self.0
            .send_packed_command(&command(line).get_packed_command())
            .unwrap();
    }

    pub fn receive(&mut self) -> String {
        show(&self.0.recv_response().unwrap())
    }

    /// Runs many commands in one pipeline, and shows their replies.
    pub fn pipeline(&mut self, lines: impl IntoIterator<Item = String>) -> Vec<String> {
        let requests: Vec<_> = lines
            .into_iter()
            .map(|it| command(&it).get_packed_command())
            .collect();
        self.0.send_packed_command(&requests.concat()).unwrap();
        requests.iter().map(|_| self.receive()).collect()
    }

    /// A number from INFO.
    #[track_caller]
    pub fn info(&mut self, field: &str) -> u64 {
        let info = self.call("INFO everything");
        let value = info
            .lines()
            .find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value
            .unwrap_or_else(|| panic!("no {field} in {info}"))
            .parse()
            .unwrap()
    }
}

impl Deref for Client {
    type Target = redis::Connection;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Client {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// Waits for something that another thread is about to bring about.
#[track_caller]
pub fn eventually(mut is_true: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_true() {
        assert!(started.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn command(line: &str) -> redis::Cmd {
    let mut command = redis::Cmd::new();
    for (index, part) in line.split('\'').enumerate() {
        match index % 2 {
            0 => part
                .split_whitespace()
                .for_each(|word| _ = command.arg(word)),
            _ => _ = command.arg(part),
        }
    }
    command
}

fn show(value: &Value) -> String {
    let list = |items: &[Value]| items.iter().map(show).collect::<Vec<_>>().join(", ");
    match value {
        Value::Nil => "nil".into(),
        Value::Okay => "OK".into(),
        Value::Int(number) => number.to_string(),
        Value::Double(number) => number.to_string(),
        Value::Boolean(truth) => truth.to_string(),
        Value::BulkString(bytes) => String::from_utf8_lossy(bytes).into(),
        Value::SimpleString(text) | Value::VerbatimString { text, .. } => text.clone(),
        Value::Array(items) | Value::Set(items) => format!("[{}]", list(items)),
        Value::Push { kind, data } => format!("[{kind}, {}]", list(data)),
        Value::Map(pairs) => {
            let pairs = pairs
                .iter()
                .map(|(key, value)| format!("{}: {}", show(key), show(value)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        Value::ServerError(error) => format!("{} {}", error.code(), error.details().unwrap_or("")),
        other => format!("{other:?}"),
    }
}
