//! The figures that monitoring tools read.

use crate::support::{Client, TestServer};

/// A number in a line such as `db0:keys=1,expires=0`, or 0 if there is no such line.
fn part(client: &mut Client, line: &str, name: &str) -> u64 {
    let info = client.call("INFO everything");
    let Some(parts) = info
        .lines()
        .find_map(|it| it.strip_prefix(line)?.strip_prefix(':'))
    else {
        return 0;
    };
    let value = parts
        .split(',')
        .find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
    value.unwrap().parse().unwrap()
}

#[test]
fn subexpiry_follows_the_hashes_with_field_deadlines() {
    let server = TestServer::start();
    let mut client = server.client();
    for (line, count) in [
        ("HSET a f 1 g 1", 0),
        ("HEXPIRE a 100 FIELDS 2 f g", 1),
        ("HPERSIST a FIELDS 1 g", 1),
        ("COPY a b", 2),
        ("COPY a b REPLACE", 2),
        ("SET b text", 1),
        ("RENAME a b", 1),
        ("COPY b c", 2),
        ("HDEL c f", 1),
        ("HSETEX d EX 100 FIELDS 1 f 1", 2),
        ("HDEL d f", 1),
        ("HSETEX d EX 100 FIELDS 1 f 1", 2),
        ("MOVE d 1", 1),
        ("HSETEX d EX 100 FIELDS 1 f 1", 2),
    ] {
        client.call(line);
        assert_eq!(part(&mut client, "db0", "subexpiry"), count, "{line}");
    }
    assert_eq!(part(&mut client, "db1", "subexpiry"), 1);
    server.advance_millis(101_000);
    assert_eq!(part(&mut client, "db0", "keys"), 2);
    assert_eq!(part(&mut client, "db0", "subexpiry"), 0);
}
