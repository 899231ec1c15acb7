//! When a script with flags is refused, and what goes with it.

use super::OOM;
use crate::support::{Client, TestServer};

const ABORTED: &str = "EXECABORT Transaction discarded because of previous errors.";
const TOO_FEW: &str = "NOREPLICAS Not enough good replicas to write.";
const SCRIPT: &str = "'#!lua\nreturn 1'";
const OBSTACLES: [(&str, &str); 2] = [("maxmemory", OOM), ("min-replicas-to-write", TOO_FEW)];

/// Returns every way to run a script that may write.
fn load_scripts(client: &mut Client) -> [String; 3] {
    let library = r#"redis.register_function("f", function() return 1 end)"#;
    client.check(&[
        ("CONFIG SET maxmemory-policy noeviction", "OK"),
        (&format!("FUNCTION LOAD '#!lua name=l\n{library}'"), "l"),
    ]);
    let sha = client.call(&format!("SCRIPT LOAD {SCRIPT}"));
    [
        format!("EVAL {SCRIPT} 0"),
        format!("EVALSHA {sha} 0"),
        "FCALL f 0".into(),
    ]
}

#[test]
fn it_is_refused_when_it_is_queued() {
    for (setting, refusal) in OBSTACLES {
        let server = TestServer::start();
        let mut client = server.client();
        let requests = load_scripts(&mut client);
        client.check(&[(&format!("CONFIG SET {setting} 1"), "OK")]);
        for request in &requests {
            client.check(&[("MULTI", "OK"), (request, refusal), ("EXEC", ABORTED)]);
        }
        client.check(&[
            ("MULTI", "OK"),
            ("EVAL '#!lua flags=no-writes\nreturn 1' 0", "QUEUED"),
            ("EVAL 'return 2' 0", "QUEUED"),
            ("EXEC", "[1, 2]"),
        ]);
    }
}

#[test]
fn it_is_refused_at_exec_before_any_command_runs() {
    for (setting, refusal) in OBSTACLES {
        let server = TestServer::start();
        let (mut client, mut admin) = (server.client(), server.client());
        let aborted = format!("EXECABORT Transaction discarded because of: {refusal}");
        for request in &load_scripts(&mut client) {
            client.check(&[
                ("SET kept 1", "OK"),
                ("MULTI", "OK"),
                ("DEL kept", "QUEUED"),
                (request, "QUEUED"),
            ]);
            admin.check(&[(&format!("CONFIG SET {setting} 1"), "OK")]);
            client.check(&[("EXEC", &aborted), ("GET kept", "1")]);
            admin.check(&[(&format!("CONFIG SET {setting} 0"), "OK")]);
        }
    }
}

#[test]
fn alone_it_counts_as_rejected_and_is_not_compiled() {
    for (setting, refusal) in OBSTACLES {
        let server = TestServer::start();
        let mut client = server.client();
        let requests = load_scripts(&mut client);
        client.check(&[(&format!("CONFIG SET {setting} 1"), "OK")]);
        for request in &requests {
            client.check(&[("CONFIG RESETSTAT", "OK"), (request, refusal)]);
            let counts = client.call("INFO commandstats");
            assert!(
                counts.contains("rejected_calls=1,failed_calls=0"),
                "{counts}"
            );
        }
        client.check(&[("EVAL '#!lua\nreturn 2' 0", refusal)]);
        assert_eq!(client.info("number_of_cached_scripts"), 1);
    }
}

#[test]
fn a_pause_does_not_hold_one_that_is_refused_anyway() {
    let server = TestServer::start();
    let mut client = server.client();
    let requests = load_scripts(&mut client);
    client.check(&[
        ("CONFIG SET min-replicas-to-write 1", "OK"),
        ("CLIENT PAUSE 600000 WRITE", "OK"),
    ]);
    for request in &requests {
        client.check(&[(request, TOO_FEW)]);
    }
}

#[test]
fn a_lack_of_memory_comes_before_a_lack_of_replicas_except_inside_a_script() {
    let server = TestServer::start();
    let mut client = server.client();
    let requests = load_scripts(&mut client);
    client.check(&[
        ("CONFIG SET maxmemory 1 min-replicas-to-write 1", "OK"),
        ("SET k v", OOM),
        ("DEL k", TOO_FEW),
        (r#"EVAL 'return redis.pcall("SET", "k", "v")' 0"#, TOO_FEW),
    ]);
    for request in &requests {
        client.check(&[(request, OOM)]);
    }
}
