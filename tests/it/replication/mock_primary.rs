//! A replica of a primary that sends just what the test says.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use super::await_info;
use crate::support::TestServer;

/// Answers one replica's handshake, and then sends `answer` to its PSYNC.
fn play_primary(listener: &TcpListener, answer: &[u8]) -> TcpStream {
    let (mut link, _) = listener.accept().unwrap();
    for line in BufReader::new(link.try_clone().unwrap()).lines() {
        match &*line.unwrap() {
            "REPLCONF" => link.write_all(b"+OK\r\n").unwrap(),
            "PSYNC" => break,
            _ => {}
        }
    }
    link.write_all(answer).unwrap();
    link
}

#[test]
fn what_a_replica_lacks_breaks_the_link_and_costs_no_data() {
    let (listener, replica) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        TestServer::start(),
    );
    let (port, mut reader) = (listener.local_addr().unwrap().port(), replica.client());
    reader.check(&[
        ("SET own 1", "OK"),
        (&format!("REPLICAOF 127.0.0.1 {port}"), "OK"),
    ]);
    let sync = |snapshot: &[u8], stream: &str| {
        let head = format!("+FULLRESYNC id 0\r\n\n${}\r\n", snapshot.len());
        play_primary(
            &listener,
            &[head.as_bytes(), snapshot, stream.as_bytes()].concat(),
        )
    };
    let _link = sync(include_bytes!("../snapshots/fixtures/array.rdb"), "");
    await_info(&mut reader, "which cachesrv does not have");
    assert_eq!(reader.call("GET own"), "1");

    let incr = "*2\r\n$4\r\nINCR\r\n$1\r\nn\r\n";
    let _link = sync(
        b"REDIS0009\xff\0\0\0\0\0\0\0\0",
        &format!("{incr}*1\r\n$3\r\nNEW\r\n{incr}"),
    );
    await_info(&mut reader, "unknown command 'NEW'");
    assert_eq!(reader.call("MGET own n"), "[nil, 1]");
    assert_eq!(reader.info("slave_repl_offset"), incr.len() as u64);
}

#[test]
fn info_follows_a_sync_whether_or_not_its_size_is_known() {
    let streamed = format!("$EOF:{}\r\nREDIS0011", "a".repeat(40));
    for (snapshot, [read, total, left, percent]) in [
        ("", ["0", "0", "0", "0.00"]),
        (&streamed, ["9", "0", "0", "0.00"]),
        ("$1000\r\nREDIS0011", ["9", "1000", "991", "0.90"]),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, replica) = (listener.local_addr().unwrap().port(), TestServer::start());
        let mut reader = replica.client();
        reader.call(&format!("REPLICAOF 127.0.0.1 {port}"));
        let answer = format!("+FULLRESYNC id 0\r\n{snapshot}");
        let _link = play_primary(&listener, answer.as_bytes());
        await_info(&mut reader, &format!("master_sync_read_bytes:{read}\r"));
        let info = reader.call("INFO replication");
        for line in [
            format!("master_sync_total_bytes:{total}\r"),
            format!("master_sync_left_bytes:{left}\r"),
            format!("master_sync_perc:{percent}\r"),
        ] {
            assert!(info.contains(&line), "{line} is not in {info}");
        }
        assert!(!info.contains("master_sync_last_io_seconds_ago:-1"));
    }
}
