//! Snapshots.

use crate::support::TestServer;

#[test]
fn a_dump_restores_under_another_name() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("HSET from a 1 b two");
    let payload: Vec<u8> = redis::cmd("DUMP").arg("from").query(&mut *client).unwrap();
    let mut restore = redis::cmd("RESTORE");
    restore
        .arg(("to", 500, payload))
        .exec(&mut *client)
        .unwrap();
    client.check(&[("HGETALL to", "[a, 1, b, two]"), ("PTTL to", "500")]);
}
