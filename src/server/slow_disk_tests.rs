//! Writers that wait for no reply, beside a log whose file is a pipe that is read slowly.

use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::thread;
use std::time::Duration;

use redis::cmd;
use tempfile::TempDir;

use super::Server;

const VALUE_LEN: usize = 64 << 10;
const WRITES: usize = 512;
/// Room for the log's lead and a batch, and a quarter of what is written.
const MOST_IN_MEMORY: u64 = 8 << 20;

fn start_with_log(folder: &TempDir, primary: Option<&Server>) -> Server {
    let primary = primary.map(|it| format!("127.0.0.1 {}", it.addresses()[0].port()));
    let mut settings = vec![
        ("dir", folder.path().to_str().unwrap()),
        ("appendonly", "yes"),
        // A pipe can't be synced.
        ("appendfsync", "no"),
    ];
    settings.extend(primary.as_deref().map(|it| ("replicaof", it)));
    Server::start_with(&settings).unwrap()
}

/// Writes to `target`, and checks that `logger` never gets far ahead of its disk.
fn check_that_writes_wait_for_the_disk(target: &Server, logger: &Server) {
    let (mut disk, file) = std::io::pipe().unwrap();
    let start = logger.exclusively(|instance, db, exclusive| {
        let (cursor, folder) = (db.follow_feed(exclusive), db.config().log_folder());
        let start = cursor.offset();
        (instance.log).resume(File::from(OwnedFd::from(file)), folder, 0, cursor);
        start
    });
    let mut client = TcpStream::connect(target.addresses()[0]).unwrap();
    let writer = thread::spawn(move || {
        let set = (cmd("SET").arg("k").arg(vec![0u8; VALUE_LEN])).get_packed_command();
        client.write_all(b"CLIENT REPLY OFF\r\n").unwrap();
        (0..WRITES).for_each(|_| client.write_all(&set).unwrap());
    });

    let (start, mut stored, mut buffer) = (start.unwrap(), 0, vec![0; VALUE_LEN]);
    while stored < (WRITES * VALUE_LEN) as u64 {
        thread::sleep(Duration::from_millis(2));
        let waiting = logger.instance.engine.feed.end() - start - stored;
        assert!(
            waiting < MOST_IN_MEMORY,
            "{waiting} bytes wait for the disk"
        );
        let len = disk.read(&mut buffer).unwrap();
        assert_ne!(len, 0, "the log was given up");
        stored += len as u64;
    }
    writer.join().unwrap();
}

#[test]
fn a_client_without_replies_waits_for_a_slow_disk() {
    let folder = TempDir::new().unwrap();
    let server = start_with_log(&folder, None);
    check_that_writes_wait_for_the_disk(&server, &server);
}

#[test]
fn a_replica_waits_for_a_slow_disk() {
    let (folder, primary) = (TempDir::new().unwrap(), Server::start().unwrap());
    let replica = start_with_log(&folder, Some(&primary));
    let client = redis::Client::open(primary.url()).unwrap();
    let mut client = client.get_connection().unwrap();
    // An acknowledgement of a write comes after the sync, and the rewrite that follows it.
    cmd("SET").arg("k").arg(1).exec(&mut client).unwrap();
    assert_eq!(
        cmd("WAITAOF").arg(&[0, 1, 60_000]).query(&mut client),
        Ok((0, 1))
    );
    check_that_writes_wait_for_the_disk(&primary, &replica);
}
