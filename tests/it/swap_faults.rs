//! Faults that other stand-ins for Redis have had, with the bytes that Redis 8.8 answers.

use serde::Deserialize;

use crate::support::TestServer;

#[derive(Deserialize)]
struct Case {
    fault: String,
    commands: Vec<Vec<String>>,
    replies: Vec<String>,
}

#[test]
fn none_of_them_is_ours() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("swap_faults.json")).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        println!("{}", case.fault);
        let server = TestServer::start();
        let mut raw = server.raw();
        for (command, reply) in case.commands.iter().zip(&case.replies) {
            raw.send(redis::Cmd::new().arg(command).get_packed_command());
            raw.expect(reply);
        }
    }
}
