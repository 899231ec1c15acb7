//! Sets.

use std::collections::{HashMap, HashSet};

use redis::Commands;

use crate::support::TestServer;

#[test]
fn algebra_treats_a_missing_key_as_empty() {
    TestServer::start().client().check(&[
        ("SADD a 3 1 2 1", "3"),
        ("SADD b 4 3 2", "3"),
        ("SMEMBERS a", "[1, 2, 3]"),
        ("SINTER a b", "[2, 3]"),
        ("SINTER a a", "[1, 2, 3]"),
        ("SINTER a a b a", "[2, 3]"),
        ("SUNION b none a", "[1, 2, 3, 4]"),
        ("SDIFF a none b", "[1]"),
        ("SINTERCARD 2 a b LIMIT 1", "1"),
        ("SET stored text EX 100", "OK"),
        (
            "SINTER none stored",
            "WRONGTYPE Operation against a key holding the wrong kind of value",
        ),
        ("SDIFFSTORE stored b a", "1"),
        ("TTL stored", "-1"),
        ("SMOVE stored a 4", "1"),
        ("SMISMEMBER a 4 5", "[1, 0]"),
        ("SINTERSTORE a a stored", "0"),
        ("EXISTS a stored", "0"),
    ]);
}

#[test]
fn random_members_are_fair_and_distinct_when_asked() {
    let server = TestServer::start();
    let mut client = server.client();
    for (prefix, len) in [("", 100), ("m", 100), ("m", 600)] {
        let members: HashSet<_> = (0..len).map(|n| format!("{prefix}{n}")).collect();
        assert_eq!(client.sadd("s", &members), Ok(len));

        let mut counts = HashMap::<String, usize>::new();
        let picks: Vec<String> = client
            .srandmember_multiple("s", len as isize * -200)
            .unwrap();
        picks
            .into_iter()
            .for_each(|member| *counts.entry(member).or_default() += 1);
        // Eight standard deviations each way.
        assert!(
            members
                .iter()
                .all(|member| (87..313).contains(&counts[member]))
        );

        let distinct: HashSet<String> = client.srandmember_multiple("s", 70).unwrap();
        assert!(distinct.len() == 70 && distinct.is_subset(&members));
        let popped: HashSet<String> = redis::cmd("SPOP")
            .arg(("s", 70))
            .query(&mut *client)
            .unwrap();
        let left: HashSet<String> = client.smembers("s").unwrap();
        assert_eq!((left.len(), &popped | &left), (len - 70, members));
        client.call("DEL s");
    }
}
