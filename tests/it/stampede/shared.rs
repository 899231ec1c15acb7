//! `coalesce` on a connection that has several requests in flight.

use super::{waiters, with_rule};
use crate::support::{TestServer, eventually};

const RULE: &str = "p:* coalesce 10m";

#[test]
fn the_fill_passes_the_reads_that_wait_for_it_and_replies_stay_in_order() {
    let (server, mut other) = with_rule(RULE);
    let mut shared = server.raw();
    shared.send("GET p:1\r\nGET p:1\r\nINCR n\r\nMGET n p:1\r\nINCR n\r\nGET p:1\r\n");
    shared.expect("$-1\r\n");
    eventually(|| other.call("GET n") == "2");
    assert_eq!(other.info("blocked_clients"), 1);
    shared.send("SET p:1 v\r\nPING\r\n");
    shared.expect("$1\r\nv\r\n:1\r\n*2\r\n$1\r\n1\r\n$1\r\nv\r\n:2\r\n$1\r\nv\r\n+OK\r\n+PONG\r\n");
    assert_eq!(other.info("blocked_clients"), 0);
}

#[test]
fn loads_that_end_out_of_order_are_answered_in_order() {
    let (server, mut loader) = with_rule(RULE);
    loader.call("MGET p:1 p:2");
    let mut shared = server.raw();
    shared.send("GET p:1\r\nGET p:2\r\nSELECT 1\r\nPING\r\n");
    eventually(|| loader.info("lease_waits") == 2);
    loader.check(&[("SET p:2 b", "OK"), ("SET p:1 a", "OK")]);
    shared.expect("$1\r\na\r\n$1\r\nb\r\n+OK\r\n+PONG\r\n");
}

#[test]
fn waits_on_one_connection_run_together_and_do_not_add_up() {
    let (server, mut loader) = with_rule(RULE);
    loader.call("MGET p:1 p:2 p:3");
    let mut shared = server.raw();
    shared.send("GET p:1\r\nGET p:2\r\nGET p:3\r\nGET p:4\r\nGET p:4\r\nPING\r\n");
    eventually(|| loader.info("lease_waits") == 4);
    server.advance_millis(600_000);
    shared.expect(&format!("{}+PONG\r\n", "$-1\r\n".repeat(5)));
}

#[test]
fn a_pipeline_does_not_read_its_own_later_write() {
    let (server, mut loader) = with_rule(RULE);
    loader.call("MGET p:1 p:2");
    let mut client = server.raw();
    client.send("GET p:1\r\nSET p:1 v\r\nGET p:2\r\nLPUSH p:2 v\r\nGET p:1\r\n");
    client.expect("$-1\r\n+OK\r\n$-1\r\n:1\r\n$1\r\nv\r\n");
}

#[test]
fn a_connection_that_takes_turns_never_waits_out_its_own_load() {
    let (_server, mut client) = with_rule(RULE);
    for _ in 0..50 {
        client.check(&[("GET p:1", "nil")]);
    }
}

#[test]
fn a_pipeline_does_not_make_the_connections_next_borrower_wait_out_its_load() {
    let (server, _) = with_rule(RULE);
    let mut pooled = server.raw();
    pooled.send("GET a\r\nGET b\r\n");
    pooled.expect("$-1\r\n$-1\r\n");
    for _ in 0..3 {
        pooled.send("GET p:1\r\n");
        pooled.expect("$-1\r\n");
    }
}

#[test]
fn with_a_library_that_pools_no_pipeline_waits_out_its_connections_load() {
    let (server, _) = with_rule(RULE);
    let mut pooled = server.raw();
    pooled.send("CLIENT SETINFO LIB-NAME go-redis(,go1.25)\r\n");
    pooled.expect("+OK\r\n");
    for _ in 0..3 {
        pooled.send("GET a\r\nGET p:1\r\nGET p:1\r\nGET b\r\n");
        pooled.expect(&"$-1\r\n".repeat(4));
    }
}

#[test]
fn a_connection_whose_fill_has_passed_a_read_is_trusted_with_a_lone_one() {
    let (server, mut other) = with_rule(RULE);
    let mut shared = server.raw();
    shared.send("GET p:1\r\nGET p:1\r\n");
    server.wait_for_blocked_clients(1);
    shared.send("SET p:1 v\r\n");
    shared.expect("$-1\r\n$1\r\nv\r\n+OK\r\n");
    shared.send("GET p:2\r\n");
    shared.expect("$-1\r\n");
    shared.send("GET p:2\r\n");
    server.wait_for_blocked_clients(1);
    // Longer than a trial.
    std::thread::sleep(std::time::Duration::from_millis(50));
    other.call("SET p:2 v");
    shared.expect("$1\r\nv\r\n");
}

#[test]
fn with_a_library_that_shares_every_read_waits_for_a_while() {
    let (_server, mut client) = with_rule(RULE);
    client.call("CLIENT SETINFO LIB-NAME ioredis");
    client.check(&[("GET p:1", "nil"); 4]);
    assert_eq!(client.info("lease_waits"), 3);
}

#[test]
fn a_blocking_command_and_quit_keep_their_places_behind_a_waiting_read() {
    let (server, mut loader) = with_rule(RULE);
    loader.call("GET p:1");
    let mut shared = server.raw();
    shared.send("GET p:1\r\nINCR n\r\nBLPOP list 0\r\nINCR n\r\nQUIT\r\n");
    eventually(|| loader.call("GET n") == "1");
    loader.call("RPUSH list x");
    eventually(|| loader.call("GET n") == "2");
    loader.call("SET p:1 v");
    let popped = "*2\r\n$4\r\nlist\r\n$1\r\nx\r\n";
    let expected = format!("$1\r\nv\r\n:1\r\n{popped}:2\r\n+OK\r\n");
    assert_eq!(shared.read_to_end(), expected);
}

#[test]
fn a_wait_ends_rather_than_hold_back_replies_without_limit() {
    let (server, mut loader) = with_rule(RULE);
    loader.call("GET p:1");
    loader.call("SETRANGE large 999999 x");
    let requests = std::iter::once("GET p:1").chain(["GET large"; 10]);
    let replies = server.client().pipeline(requests.map(String::from));
    assert_eq!((replies.len(), &*replies[0]), (11, "nil"));
}

#[test]
fn an_mget_over_the_output_limit_gets_a_whole_error_in_place_of_its_gaps() {
    let (server, mut loader) = with_rule(RULE);
    loader.call("GET p:1");
    loader.call("SETRANGE large 999999 x");
    loader.call("CONFIG SET client-output-buffer-limit 'normal 100kb 0 0'");
    let mut client = server.raw();
    client.send("MGET p:1 large\r\n");
    let error = "-ERR closing the connection: the reply is over client-output-buffer-limit\r\n";
    assert_eq!(client.read_to_end(), error);
}

#[test]
fn a_client_that_leaves_takes_its_waits_along() {
    let (server, mut loader) = with_rule(RULE);
    loader.call("MGET p:1 p:2");
    let mut shared = server.raw();
    shared.send("GET p:1\r\nGET p:2\r\n");
    eventually(|| loader.info("lease_waits") == 2);
    drop(shared);
    server.wait_for_blocked_clients(0);
}

#[test]
fn a_client_that_stops_sending_has_all_its_requests_run_and_answered() {
    let (server, mut loader) = with_rule(RULE);
    loader.call("GET p:1");
    let mut client = server.raw();
    client.send("GET p:1\r\nINCR n\r\nQUIT\r\n");
    client.stop_sending();
    eventually(|| loader.call("GET n") == "1");
    loader.call("SET p:1 v");
    assert_eq!(client.read_to_end(), "$-1\r\n:1\r\n+OK\r\n");

    let mut client = server.raw();
    let writes = "SET p:2 v\r\n".repeat(1000);
    client.send(format!("GET p:2\r\nGET p:2\r\n{writes}"));
    client.stop_sending();
    let expected = "$-1\r\n".repeat(2) + &"+OK\r\n".repeat(1000);
    assert_eq!(client.read_to_end(), expected);
}

#[test]
fn a_client_that_stops_sending_gets_the_replies_before_its_blocking_command() {
    let (server, mut loader) = with_rule(RULE);
    loader.call("GET p:1");
    let mut client = server.raw();
    client.send("GET p:1\r\nINCR n\r\nBLPOP list 0\r\n");
    client.stop_sending();
    assert_eq!(client.read_to_end(), "$-1\r\n:1\r\n");
}

#[test]
fn becoming_a_replica_ends_a_wait_with_nil() {
    let (server, mut loader) = with_rule(RULE);
    let primary = TestServer::start();
    loader.call("GET p:1");
    let [mut waiter] = waiters(&server, "MGET other p:1");
    loader.call(&format!(
        "REPLICAOF 127.0.0.1 {}",
        primary.addresses()[0].port()
    ));
    assert_eq!(waiter.receive(), "[nil, nil]");
}
