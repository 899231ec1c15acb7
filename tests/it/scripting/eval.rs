use std::thread;

use super::OOM;
use crate::support::{TestServer, eventually};

const RETURN_1: &str = "e0e1f9fabfc9d4800c877a703b823ac0578ff8db";
const NOSCRIPT: &str = "NOSCRIPT No matching script. Please use EVAL.";
const READ_ONLY: &str = "ERR Write commands are not allowed from read-only scripts.";

#[test]
fn a_script_gets_its_keys_and_arguments() {
    TestServer::start().client().check(&[
        ("EVAL 'return {KEYS, ARGV}' 2 a b c", "[[a, b], [c]]"),
        ("EVAL 'return {#KEYS, #ARGV}' 0", "[0, 0]"),
        ("EVAL 'return 1' -1", "ERR Number of keys can't be negative"),
        (
            "EVAL 'return 1' 2 a",
            "ERR Number of keys can't be greater than number of args",
        ),
    ]);
}

#[test]
fn the_redis_crate_loads_a_script_when_it_is_missing() {
    let server = TestServer::start();
    let mut client = server.client();
    let release = redis::Script::new(
        "if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end
        return 0",
    );
    client.call("SET lock mine");
    assert_eq!(release.key("lock").arg("yours").invoke(&mut *client), Ok(0));
    assert_eq!(release.key("lock").arg("mine").invoke(&mut *client), Ok(1));
    assert_eq!(client.call("EXISTS lock"), "0");
}

#[test]
fn returned_values_take_the_shape_of_the_protocol() {
    const SCRIPT: &str = "EVAL \"return {3.9, true, false, {ok='a\\\\nb'}, {err='E x'}, \
        {double=1.5}, {big_number='12'}, {map={a=1}}, {set={a=1}}, \
        {verbatim_string={format='md', string='x'}}, nil, 2}\" 0\r\n";
    const START: &str = "*10\r\n:3\r\n:1\r\n";
    let server = TestServer::start();
    let mut raw = server.raw();
    raw.send(SCRIPT);
    raw.expect(START);
    raw.expect("$-1\r\n+a b\r\n-E x\r\n$3\r\n1.5\r\n$2\r\n12\r\n");
    raw.expect("*2\r\n$1\r\na\r\n:1\r\n*1\r\n$1\r\na\r\n$1\r\nx\r\n");

    raw.send(format!("HELLO 3\r\n{SCRIPT}QUIT\r\n"));
    let rest = "_\r\n+a b\r\n-E x\r\n,1.5\r\n(12\r\n%1\r\n$1\r\na\r\n:1\r\n~1\r\n$1\r\na\r\n\
        =5\r\nmd :x\r\n+OK\r\n";
    assert!(raw.read_to_end().ends_with(&format!("{START}{rest}")));
}

#[test]
fn replies_reach_lua_in_the_protocol_that_the_script_chose() {
    let server = TestServer::start();
    let mut client = server.resp3_client();
    client.pipeline(["HSET h f v", "SADD s m", "ZADD z 1.5 m"].map(String::from));
    client.check_scripts(&[
        (r#"return redis.call("set", "k", "v").ok"#, "OK"),
        (r#"return tostring(redis.call("get", "none"))"#, "false"),
        (r#"return redis.call("hgetall", "h")"#, "[f, v]"),
        (
            r#"redis.setresp(3) return redis.call("hgetall", "h").map.f"#,
            "v",
        ),
        (
            r#"redis.setresp(3) return redis.call("smembers", "s").set.m"#,
            "true",
        ),
        (
            r#"redis.setresp(3) return redis.call("zscore", "z", "m").double * 2"#,
            "3",
        ),
        (
            r#"redis.setresp(3) return tostring(redis.call("get", "none"))"#,
            "nil",
        ),
        (r#"return type(redis.call("zscore", "z", "m"))"#, "string"),
    ]);
    assert_eq!(client.call("HGETALL h"), "{f: v}");
}

#[test]
fn numbers_keep_their_digits_and_calls_take_thousands_of_arguments() {
    TestServer::start().client().check_scripts(&[
        (
            r#"return redis.call("ping", 7364920541184001)"#,
            "7364920541184001",
        ),
        (
            r#"return redis.call("ping", 0.1 + 0.2)"#,
            "0.30000000000000004",
        ),
        (
            r#"local t = {} for i = 1, 7999 do t[i] = "m" .. i end
            return redis.call("rpush", "l", unpack(t))"#,
            "7999",
        ),
    ]);
}

#[test]
fn errors_keep_their_code_and_name_the_line() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("SET k v");
    let script = "'local key = KEYS[1]\nreturn redis.call(\"incr\", key)'";
    let sha = client.call(&format!("SCRIPT LOAD {script}"));
    assert_eq!(
        client.call(&format!("EVAL {script} 1 k")),
        format!("ERR value is not an integer or out of range script: {sha}, on @user_script:2.")
    );
    client.check_scripts(&[
        (r#"error("boom")"#, "ERR user_script:1: boom"),
        (r#"error({err = "MINE boom"})"#, "MINE boom"),
        (r#"return redis.error_reply("boom")"#, "ERR boom"),
        (
            r#"return redis.pcall("lpop", "k").err:sub(1, 9)"#,
            "WRONGTYPE",
        ),
        (
            r#"return select(2, pcall(redis.call, "lpop", "k")):sub(1, 9)"#,
            "WRONGTYPE",
        ),
        (
            r#"redis.call("nope")"#,
            "ERR Unknown Redis command called from script",
        ),
        (
            r#"redis.call("multi")"#,
            "ERR This Redis command is not allowed from script",
        ),
        (
            "return +",
            "ERR Error compiling script (new function): user_script:1: unexpected symbol near '+'",
        ),
    ]);
}

#[test]
fn scripts_are_cached_until_flushed() {
    TestServer::start().client().check(&[
        (&format!("EVALSHA {RETURN_1} 0"), NOSCRIPT),
        ("EVAL 'return 1' 0", "1"),
        (&format!("EVALSHA {} 0", RETURN_1.to_uppercase()), "1"),
        (&format!("SCRIPT EXISTS {RETURN_1} other"), "[1, 0]"),
        ("SCRIPT FLUSH", "OK"),
        (&format!("EVALSHA {RETURN_1} 0"), NOSCRIPT),
        ("SCRIPT LOAD 'return 1'", RETURN_1),
        (&format!("EVALSHA_RO {RETURN_1} 0"), "1"),
    ]);
}

#[test]
fn only_unused_scripts_that_came_by_eval_are_evicted() {
    let server = TestServer::start();
    let mut client = server.client();
    let sha = |script: &str| redis::Script::new(script).get_hash().to_owned();
    client.call("SCRIPT LOAD 'return 1'");
    for number in 2..1000 {
        client.eval(&format!("return {number}"));
        client.eval("return 3");
    }
    let shas = ["return 1", "return 2", "return 3", "return 999"].map(sha);
    let exists = client.call(&format!("SCRIPT EXISTS {}", shas.join(" ")));
    assert_eq!(exists, "[1, 0, 1, 1]");
}

#[test]
fn read_only_scripts_cannot_write() {
    let server = TestServer::start();
    let mut client = server.client();
    let write = r#"return redis.pcall("set", "k", "v")"#;
    client.check(&[
        (&format!("EVAL_RO '{write}' 0"), READ_ONLY),
        (
            &format!("EVAL '#!lua flags=no-writes\n{write}' 0"),
            READ_ONLY,
        ),
        (
            "EVAL_RO '#!lua\nreturn 1' 0",
            "ERR Can not execute a script with write flag using *_ro command.",
        ),
        ("EXISTS k", "0"),
    ]);
}

#[test]
fn a_full_server_refuses_a_script_only_before_its_first_write() {
    let server = TestServer::with(&[("maxmemory", "1"), ("maxmemory-policy", "noeviction")]);
    let mut client = server.client();
    let set = r#"return redis.pcall("set", "k", "v")"#;
    client.check_scripts(&[
        ("return 1", "1"),
        (set, OOM),
        (&format!(r#"redis.call("del", "k") {set}"#), "OK"),
        ("#!lua\nreturn 1", OOM),
        ("#!lua flags=no-writes\nreturn 1", "1"),
        (&format!("#!lua flags=allow-oom\n{set}"), "OK"),
    ]);
    client.check(&[
        ("MULTI", "OK"),
        (&format!("EVAL '{set}' 0"), "QUEUED"),
        ("EXEC", &format!("[{OOM}]")),
    ]);
}

#[test]
fn a_script_neither_blocks_nor_changes_the_connection() {
    TestServer::start().client().check(&[
        (
            r#"EVAL 'redis.call("select", 1) redis.call("set", "k", "v")' 0"#,
            "nil",
        ),
        ("GET k", "nil"),
        ("MULTI", "OK"),
        (r#"EVAL 'return redis.call("blpop", "l", 0)' 0"#, "QUEUED"),
        ("BLPOP l 0", "QUEUED"),
        ("EXEC", "[nil, nil]"),
    ]);
}

#[test]
fn a_blocked_client_is_served_once_the_script_has_ended() {
    let server = TestServer::start();
    let (mut waiter, mut client) = (server.client(), server.client());
    waiter.send("BLPOP queue 0");
    server.wait_for_blocked_clients(1);
    let script = r#"redis.call("rpush", "queue", "a") return redis.call("lpush", "queue", "b")"#;
    assert_eq!(client.eval(script), "2");
    assert_eq!(waiter.receive(), "[queue, b]");
}

#[test]
fn no_client_sees_half_of_a_script() {
    const ADD_TO_BOTH: &str = r#"local next = (redis.call("get", "a") or 0) + 1
        redis.call("set", "a", next) redis.call("set", "b", next)"#;
    let server = TestServer::with(&[("threads", "4")]);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let mut client = server.client();
                for _ in 0..250 {
                    client.eval(ADD_TO_BOTH);
                    let both = client.call("MGET a b");
                    let (a, b) = both.trim_matches(['[', ']']).split_once(", ").unwrap();
                    assert_eq!(a, b);
                }
            });
        }
    });
    assert_eq!(server.client().call("GET b"), "1000");
}

#[test]
fn time_stands_still_to_the_microsecond_and_moves_on_afterwards() {
    let server = TestServer::with(&[("test-clock", "yes")]);
    let mut client = server.client();
    client.check(&[("CACHE.CLOCK RESUME", "OK")]);
    let script = r#"local first = table.concat(redis.call("time"), " ")
        for _ = 1, 500 do
          if table.concat(redis.call("time"), " ") ~= first then return "moved" end
        end
        return first"#;
    let first = client.eval(script);
    assert_ne!(first, "moved");
    eventually(|| {
        let later = client.eval(script);
        assert_ne!(later, "moved");
        later != first
    });
}

#[test]
fn a_script_gets_a_set_in_order_from_sort_by_nosort() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("SADD s c a b 10 9");
    client.check_scripts(&[
        (
            r#"return redis.call("sort", "s", "by", "nosort")"#,
            "[10, 9, a, b, c]",
        ),
        (
            r#"return redis.call("sort_ro", "s", "by", "nosort", "desc", "limit", 0, 2)"#,
            "[c, b]",
        ),
    ]);
}
