//! CACHE.FAULT, and the same in the library.

mod effects;
mod library;
mod matching;
mod misses;
mod transactions;

use crate::support::{Client, TestServer};

/// A server, and a connection that has added these faults.
fn with_faults(faults: &[&str]) -> (TestServer, Client) {
    let server = TestServer::with(&[("test-faults", "yes"), ("test-clock", "yes")]);
    let mut control = server.client();
    faults.iter().for_each(|fault| add(&mut control, fault));
    (server, control)
}

#[track_caller]
fn add(control: &mut Client, fault: &str) {
    let id = control.call(&format!("CACHE.FAULT ADD {fault}"));
    assert!(id.parse::<u64>().is_ok(), "{fault}: {id}");
}

fn fired(server: &TestServer) -> Vec<u64> {
    server.faults().iter().map(|it| it.fired).collect()
}
