#[path = "../../../examples/stampede/crowd.rs"]
mod crowd;
mod crowds;
mod leases;
mod rules;
#[path = "../../../examples/stampede/strategies.rs"]
mod strategies;

use crate::support::{Client, TestServer};

const BUSY: &str = "[busy, nil, nil]";

/// The token in a reply, which must start as given.
#[track_caller]
fn token_in(reply: &str, start: &str) -> String {
    let token = reply
        .strip_prefix(start)
        .and_then(|it| it.strip_suffix(']'));
    let token = token.filter(|token| *token != "nil");
    token.unwrap_or_else(|| panic!("got {reply}")).into()
}

/// Sends `CACHE.GET arguments`, which must miss, and returns the token.
#[track_caller]
fn miss(client: &mut Client, arguments: &str) -> String {
    let reply = client.call(&format!("CACHE.GET {arguments}"));
    token_in(&reply, "[miss, nil, ")
}

/// Clients that wait in this order, as the only ones that wait.
fn waiters<const N: usize>(server: &TestServer, request: &str) -> [Client; N] {
    std::array::from_fn(|earlier| {
        let mut client = server.client();
        client.send(request);
        server.wait_for_blocked_clients(earlier as u64 + 1);
        client
    })
}
