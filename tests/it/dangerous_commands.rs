//! `rename-command`, DEBUG and `enable-protected-configs`.

use tempfile::TempDir;

use crate::support::{TestServer, eventually};

const DEBUG_ON: (&str, &str) = ("enable-debug-command", "local");

fn renaming(lines: &[&'static str]) -> Vec<(&'static str, &'static str)> {
    lines.iter().map(|line| ("rename-command", *line)).collect()
}

#[test]
fn a_renamed_command_answers_to_its_new_name_only() {
    let lines = [
        "FLUSHALL ''",
        "config Secret-Cfg",
        "HSCAN walk",
        "GET read",
        "MIGRATE ''",
        "MODULE ''",
    ];
    let server = TestServer::with(&renaming(&lines));
    let mut client = server.client();
    client.check(&[
        ("FLUSHALL", "ERR unknown command 'FLUSHALL'"),
        (
            "CONFIG GET",
            "ERR unknown command 'CONFIG', with args beginning with: 'GET' ",
        ),
        ("SECRET-CFG GET hz rename-command", "[hz, 10]"),
        ("HSET h f v", "1"),
        ("WALK h 0 NOVALUES", "[0, [f]]"),
        ("SET k v", "OK"),
        ("EVAL 'return redis.call(\"read\", \"k\")' 0", "v"),
        ("COMMAND GETKEYS read k", "[k]"),
        ("COMMAND LIST FILTERBY PATTERN flush*", "[flushdb]"),
    ]);
    assert!(client.call("secret-cfg HELP").contains("CONFIG has these"));
    let in_script = client.call("EVAL 'return redis.call(\"flushall\")' 0");
    assert!(in_script.contains("Unknown Redis command"), "{in_script}");
    // Its name is as long as "config|get".
    let pipeline = ["secret-cfg GET hz", "secret-cfg RESETSTAT"].map(String::from);
    assert_eq!(client.pipeline(pipeline), ["[hz, 10]", "OK"]);
    TestServer::start().client().check(&[("FLUSHALL", "OK")]);
}

#[test]
fn a_mistaken_rename_stops_the_start() {
    let outcome = cachesrv::Server::start_with(&renaming(&["FLUSHAL ''", "KEYS get"]));
    assert_eq!(
        outcome.err().unwrap().to_string(),
        "rename-command FLUSHAL: there is no such command\n\
         rename-command KEYS: another command has the new name"
    );
}

#[test]
fn debug_is_off_by_default() {
    let reply = TestServer::start().client().call("DEBUG SLEEP 0");
    assert!(
        reply.starts_with("ERR DEBUG command not allowed."),
        "{reply}"
    );
}

#[test]
fn digests_are_those_of_redis_and_survive_a_reload() {
    let folder = TempDir::new().unwrap();
    let server = TestServer::with(&[DEBUG_ON, ("dir", folder.path().to_str().unwrap())]);
    let mut client = server.client();
    client.check(&[("DEBUG DIGEST", &"0".repeat(40))]);
    let writes = [
        "SET s text EX 1000",
        "RPUSH l 1 two",
        "SADD set b a 3",
        "ZADD z 1.5 a 2 b",
        "HSET h f 1 g two",
        "HEXPIRE h 1000 FIELDS 1 f",
        "XADD x 1-2 name value",
        "SELECT 3",
        "SET n 7",
    ];
    client.pipeline(writes.map(String::from));
    // Redis 8.8 gave these.
    let digest = ("DEBUG DIGEST", "3d68fb1ff80c68d4385133b938f4ec4aa8d3c33c");
    let of_value = (
        "DEBUG DIGEST-VALUE n",
        "[53f1b03080b3509c7cdba884ac0dba4a1a925453]",
    );
    assert!(client.call("DEBUG RELOAD NOSAVE").contains("No such file"));
    client.check(&[
        digest,
        ("DEBUG RELOAD", "OK"),
        digest,
        ("SET n 8", "OK"),
        ("DEBUG RELOAD NOSAVE", "OK"),
        of_value,
        ("DEBUG OBJECT absent", "ERR no such key"),
        ("DEBUG SLEEP 0.001", "OK"),
    ]);
    let object = client.call("DEBUG OBJECT n");
    assert!(
        object.contains(" encoding:int serializedlength:2 lru:"),
        "{object}"
    );
}

#[test]
fn without_active_expiry_a_key_goes_when_it_is_named() {
    let server = TestServer::with(&[DEBUG_ON]);
    let mut client = server.client();
    client.check(&[
        ("DEBUG SET-ACTIVE-EXPIRE 0", "OK"),
        ("SET a v PX 1", "OK"),
        ("SET b v PX 1", "OK"),
    ]);
    server.advance_millis(10);
    assert_eq!(client.info("expired_keys"), 0);
    client.check(&[("EXISTS a", "0")]);
    assert_eq!(client.info("expired_keys"), 1);
    client.check(&[("DEBUG SET-ACTIVE-EXPIRE 1", "OK")]);
    eventually(|| client.info("expired_keys") == 2);
}

#[test]
fn protected_settings_can_be_opened() {
    let (first, second) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let dir = ("dir", first.path().to_str().unwrap());
    let server = TestServer::with(&[("enable-protected-configs", "yes"), dir]);
    let mut client = server.client();
    let change = format!(
        "CONFIG SET dir {} dbfilename a.rdb",
        second.path().display()
    );
    client.check(&[(&change, "OK"), ("SAVE", "OK")]);
    assert!(second.path().join("a.rdb").exists());
    let to_file = format!("CONFIG SET dir {}/a.rdb", second.path().display());
    assert!(client.call(&to_file).contains("Not a directory"));
}

#[test]
fn the_slow_log_shortens_commands_as_set() {
    let server = TestServer::with(&[
        ("commandlog-execution-slower-than", "0"),
        ("slowlog-entry-max-argc", "3"),
        ("slowlog-entry-max-string-len", "4"),
    ]);
    let mut client = server.client();
    client.check(&[("DEL abcdef b c", "0")]);
    let log = client.call("SLOWLOG GET 1");
    assert!(
        log.contains("[DEL, abcd... (2 more bytes), ... (2 more arguments)]"),
        "{log}"
    );
}
