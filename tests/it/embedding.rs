//! The library, as an application's tests use it.

use std::net::TcpStream;
use std::time::Duration;

use cachesrv::Server;

use crate::support::Client;

#[tokio::test]
async fn a_server_starts_and_stops_inside_an_async_test() {
    let server = Server::start().unwrap();
    let mut client = Client::connect(&server.url());
    assert_eq!(client.call("SET k v EX 600"), "OK");
    server.advance_clock(Duration::from_secs(601));
    assert_eq!(client.call("GET k"), "nil");

    let port = server.addresses()[0].port().to_string();
    let refusal = Server::start_with(&[("port", &port)]).err().unwrap();
    assert!(refusal.to_string().contains("already in use"));
}

#[test]
fn dropping_a_server_closes_its_connections() {
    let server = Server::start().unwrap();
    let mut raw = crate::support::Raw(TcpStream::connect(server.addresses()[0]).unwrap());
    raw.send("PING\r\nBLPOP queue 0\r\n");
    raw.expect("+PONG\r\n");
    drop(server);
    assert_eq!(raw.read_to_end(), "");
}

#[test]
fn servers_have_their_own_data_limits_and_clocks() {
    let servers = [&[("maxmemory", "1")][..], &[], &[]].map(|it| Server::start_with(it).unwrap());
    let [mut full, mut early, mut late] = servers.each_ref().map(|it| Client::connect(&it.url()));
    assert!(full.call("SET k v EX 600").starts_with("OOM"));
    early.call("SET k v EX 600");
    late.call("SET k v EX 600");
    servers[2].advance_clock(Duration::from_secs(601));
    assert_eq!([early.call("GET k"), late.call("GET k")], ["v", "nil"]);
}

#[test]
fn a_bad_setting_is_named() {
    let refusal = Server::start_with(&[("maxmemory", "lots")]).err().unwrap();
    assert!(refusal.to_string().starts_with("maxmemory: "));
}
