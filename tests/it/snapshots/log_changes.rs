//! The append-only log while its server changes: a full sync, another `dir`, a neighbour.

use super::process::{Process, after};
use super::{Folder, fill};
use crate::support::{TestServer, eventually};

const ON: (&str, &str) = ("appendonly", "yes");

#[test]
fn a_kill_during_a_full_sync_leaves_the_old_data_or_the_new() {
    const KEYS: usize = 100_000;
    let (primary, folder) = (TestServer::start(), Folder::new());
    fill(&mut primary.client(), KEYS, "v");
    let mut replica = Process::start_in(folder.path(), "unlimited", "--appendonly yes");
    let follow = format!("REPLICAOF 127.0.0.1 {}", primary.addresses()[0].port());
    (replica.client).check(&[("SET own 1", "OK"), (&follow, "OK")]);
    eventually(|| replica.client.call("GET own") != "1");
    std::thread::sleep(std::time::Duration::from_millis(50));
    drop(replica);
    let restarted = folder.start(&[ON]);
    let state = ["GET own", "DBSIZE"].map(|it| restarted.client().call(it));
    let new = ["nil", &KEYS.to_string()];
    assert!(state == ["1", "1"] || state == new, "{state:?}");
}

#[test]
fn a_replica_that_is_promoted_once_its_link_is_up_loses_nothing() {
    let (primary, folder) = (TestServer::start(), Folder::new());
    fill(&mut primary.client(), 50_000, "v");
    let flags = format!(
        "--appendonly yes --replicaof 127.0.0.1 {}",
        primary.addresses()[0].port()
    );
    let mut replica = Process::start_in(folder.path(), "unlimited", &flags);
    eventually(|| replica.client.call("ROLE").contains("connected"));
    (replica.client).check(&[("REPLICAOF NO ONE", "OK"), ("SET own 1", "OK")]);
    drop(replica);
    (folder.start(&[ON]).client()).check(&[("DBSIZE", "50001")]);
}

#[test]
fn the_log_moves_with_dir() {
    let (old, new) = (Folder::new(), Folder::new());
    let flags = "--appendonly yes --enable-protected-configs yes";
    let mut server = Process::start_in(old.path(), "unlimited", flags);
    let change = format!("CONFIG SET dir {}", new.path().display());
    (server.client).check(&[("SET a 1", "OK"), (&change, "OK")]);
    eventually(|| (new.path().join("appendonlydir/appendonly.aof.manifest")).exists());
    server.client.check(&[("SET b 2", "OK")]);
    drop(server);
    (new.start(&[ON]).client()).check(&[("MGET a b", "[1, 2]")]);
}

#[test]
fn a_rewrite_leaves_another_running_servers_log_alone() {
    let folder = Folder::new();
    let mut owner = Process::start_in(folder.path(), "unlimited", "--appendonly yes");
    let mut other = Process::start_in(folder.path(), "unlimited", "");
    other.client.call("BGREWRITEAOF");
    let outcome = after(&mut other.log, " the append-only log");
    assert!(outcome.contains("another server is using it"), "{outcome}");
    owner.client.check(&[("SET k 1", "OK")]);
    drop((owner, other));
    folder.start(&[ON]).client().check(&[("GET k", "1")]);
}

#[test]
fn a_missing_manifest_costs_no_data() {
    let folder = Folder::new();
    let file = |suffix| (folder.path()).join(format!("appendonlydir/appendonly.aof.{suffix}"));
    folder.start(&[ON]).client().check(&[("SET k 1", "OK")]);
    _ = std::fs::remove_file(folder.path().join("dump.rdb"));
    std::fs::remove_file(file("manifest")).unwrap();
    folder.start(&[ON]).client().check(&[("GET k", "1")]);

    std::fs::remove_file(file("manifest")).unwrap();
    std::fs::write(file("3.incr.aof"), "").unwrap();
    let refusal = cachesrv::Server::start_with(&[folder.dir(), ON]).err();
    assert!(refusal.unwrap().to_string().contains("it is missing"));
}

#[test]
fn a_log_that_is_turned_off_and_on_stays_whole_once_it_says_so() {
    let folder = Folder::new();
    let server = folder.start(&[ON]);
    let mut client = server.client();
    for _ in 0..30 {
        fill(&mut client, 500, "v");
        client.check(&[("CONFIG SET appendonly no", "OK")]);
        client.check(&[("CONFIG SET appendonly yes", "OK")]);
        super::log::await_rewrite(&mut client);
        let rewrites = client.info("aof_rewrites");
        client.check(&[("SET k v", "OK"), ("WAITAOF 1 0 0", "[1, 0]")]);
        super::log::await_rewrite(&mut client);
        assert_eq!(client.info("aof_rewrites"), rewrites);
    }
}

#[test]
fn computations_that_redis_7_lacks_are_logged_as_their_results() {
    let folder = Folder::new();
    folder.start(&[ON]).client().check(&[
        ("MSET a c b a gone 1", "OK"),
        ("BITOP ONE bits a b", "1"),
        ("BITOP DIFF gone no none", "0"),
        ("ZADD z 5 m", "1"),
        ("ZUNIONSTORE sum 2 z z AGGREGATE COUNT", "1"),
    ]);
    let log = std::fs::read(
        folder
            .path()
            .join("appendonlydir/appendonly.aof.1.incr.aof"),
    );
    let log = log.unwrap().escape_ascii().to_string();
    assert!(
        !log.contains("BITOP") && !log.contains("AGGREGATE"),
        "{log}"
    );
    folder.start(&[ON]).client().check(&[
        ("BITCOUNT bits", "1"),
        ("EXISTS gone", "0"),
        ("ZSCORE sum m", "2"),
    ]);
}
