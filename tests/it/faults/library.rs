//! Faults and restarts through `Server`.

use std::time::Duration;

use cachesrv::{Fault, Server};

use crate::support::{Client, Raw};

#[tokio::test]
async fn the_library_adds_lists_and_removes_faults_without_a_setting() {
    let server = Server::start().unwrap();
    let mut client = Client::connect(&server.url());
    let fault = Fault::error("LOADING not yet")
        .command("GET")
        .key("a*")
        .times(1);
    let id = server.add_fault(fault.clone()).unwrap();
    server.add_fault(Fault::miss()).unwrap();
    client.check(&[
        ("SET a v", "OK"),
        ("GET a", "LOADING not yet"),
        ("GET a", "nil"),
    ]);
    let first = server.faults().remove(0);
    assert_eq!((first.id, first.fault, first.fired), (id, fault, 1));
    assert_eq!(
        [server.remove_fault(id), server.remove_fault(id)],
        [true, false]
    );
    server.clear_faults();
    client.check(&[("GET a", "v")]);

    let refusal = server.add_fault(Fault::miss().command("gte")).unwrap_err();
    assert_eq!(refusal.to_string(), "invalid fault: 'gte' is not a command");
}

#[test]
fn the_library_seeds_the_rate() {
    let server = Server::start().unwrap();
    let mut client = Client::connect(&server.url());
    server.add_fault(Fault::error("no").rate(50)).unwrap();
    let [first, other, again] = [1, 2, 1].map(|seed| {
        server.seed_faults(seed);
        client.pipeline((0..64).map(|_| "PING".into()))
    });
    assert!(first == again && first != other);
}

#[tokio::test]
async fn a_restart_comes_back_empty_on_the_same_port() {
    let mut server = Server::start_with(&[("maxmemory", "10mb")]).unwrap();
    let (url, mut raw) = (server.url(), Raw::connect(server.addresses()[0]));
    server.freeze_clock();
    server.advance_clock(Duration::from_secs(3600));
    let time = Client::connect(&url).call("TIME");
    let hang = Fault::delay(Duration::from_secs(3600)).command("get");
    server.add_fault(hang).unwrap();
    raw.send("SET k v\r\nCONFIG SET maxmemory 20mb\r\nGET k\r\n");
    raw.expect("+OK\r\n+OK\r\n");

    server.restart().unwrap();
    assert_eq!((raw.read_to_end(), server.url()), ("".into(), url.clone()));
    Client::connect(&url).check(&[
        ("GET k", "nil"),
        ("TIME", &time),
        ("CONFIG GET maxmemory", "[maxmemory, 10485760]"),
    ]);
}

#[test]
fn a_server_that_keeps_files_loads_them_again() {
    let dir = tempfile::tempdir().unwrap();
    let settings = [("dir", dir.path().to_str().unwrap()), ("appendonly", "yes")];
    let mut server = Server::start_with(&settings).unwrap();
    Client::connect(&server.url()).check(&[("SET k v", "OK")]);
    server.restart().unwrap();
    Client::connect(&server.url()).check(&[("GET k", "v")]);
}
