mod coalesce;
#[path = "../../../examples/stampede/crowd.rs"]
mod crowd;
mod crowds;
mod delete;
mod fence;
mod grace;
mod leases;
mod rules;
mod shared;
#[path = "../../../examples/stampede/strategies.rs"]
mod strategies;

use crate::support::{Client, TestServer};

const BUSY: &str = "[busy, nil, nil]";

fn with_rule(rule: &str) -> (TestServer, Client) {
    let server = TestServer::with(&[("cache-rule", rule)]);
    let client = server.client();
    (server, client)
}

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

#[test]
fn info_counts_leases_and_rules_together() {
    let server = TestServer::with(&[("cache-rule", "hot stale 10s")]);
    let mut client = server.client();
    client.call("SET hot v EX 100");
    server.advance_millis(95_000);
    client.check(&[("GET hot", "nil"), ("GET hot", "v"), ("GET hot", "v")]);
    miss(&mut client, "k");
    let [mut waiter] = waiters(&server, &format!("CACHE.GET k WAIT {}", i64::MAX));
    client.check(&[("CACHE.SET k v guess", "nil"), ("SET k v", "OK")]);
    assert_eq!(waiter.receive(), "[hit, v, nil]");
    let expected = "# Stampede leases_granted:2 lease_waits:1 stale_values_served:2 \
        fills_refused:1 leases_refused:0 lease_memory:328 lease_memory_cap:67108864 \
        grace_memory:0 cache_rules:1";
    let info = client.call("INFO stampede");
    assert_eq!(Vec::from_iter(info.lines()).join(" "), expected);
    client.call("CONFIG RESETSTAT");
    assert_eq!(client.info("leases_granted"), 0);
}
