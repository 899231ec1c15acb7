//! The doctor finds what ails a cache, and nothing in a healthy one.

mod keys;
mod loads;
mod stampedes;
mod state;
mod subcommand;

use std::process::Command;

use serde_json::Value;

use crate::support::{Client, TestServer};

fn report(client: &mut Client) -> Value {
    client.check(&[("CACHE.DOCTOR START", "OK")]);
    let report = std::iter::repeat_with(|| client.call("CACHE.DOCTOR STEP")).find(|it| it != "nil");
    serde_json::from_str(&report.unwrap()).unwrap()
}

pub fn findings(client: &mut Client) -> Vec<Value> {
    report(client)["findings"].as_array().unwrap().clone()
}

#[track_caller]
fn assert_healthy(client: &mut Client) {
    assert_eq!(findings(client), [] as [Value; 0]);
}

/// Asserts the one finding's severity, summary and cure.
#[track_caller]
fn assert_finds(client: &mut Client, expected: [&str; 3]) {
    let findings = findings(client);
    let brief = |it: &Value| ["severity", "summary", "cure"].map(|field| it[field].clone());
    assert_eq!(findings.iter().map(brief).collect::<Vec<_>>(), [expected]);
}

/// Runs a command once for each number, which stands in for `#`.
fn repeat(client: &mut Client, times: usize, line: &str) {
    client.pipeline((0..times).map(|index| line.replace('#', &index.to_string())));
}

/// Reads 2,000 keys five times each, as a cache's are.
fn read_often(client: &mut Client, key: &str) {
    (0..5).for_each(|_| repeat(client, 2000, &format!("GET {key}")));
}

fn cures(client: &mut Client) -> Vec<Value> {
    findings(client)
        .iter()
        .map(|it| it["cure"].clone())
        .collect()
}

fn stampede(crowd: &mut [Client], key: &str) {
    all(crowd, &format!("GET {key}"));
    all(crowd, &format!("SET {key} v EX 600"));
}

fn crowd(server: &TestServer, size: usize) -> Vec<Client> {
    (0..size).map(|_| server.client()).collect()
}

fn all(crowd: &mut [Client], line: &str) {
    crowd.iter_mut().for_each(|client| _ = client.call(line));
}

/// Gives the exit status of `cachesrv doctor`, and all that it printed.
fn doctor(server: &TestServer, args: &[&str], password: &str) -> (i32, String) {
    let port = server.addresses()[0].port().to_string();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cachesrv"));
    command.args(["doctor", "--port", &port]).args(args);
    crate::cli::finish(command.env("REDISCLI_AUTH", password))
}
