//! Errors as a script catches them, as its client reads them, and as INFO counts them.

use crate::support::TestServer;

#[test]
fn the_functions_that_catch_errors_are_luas_own() {
    TestServer::start().client().check_scripts(&[
        (
            r#"return {pcall(error, "a", 2)}"#,
            "[nil, user_script:1: a]",
        ),
        (r#"error("a", 3)"#, "ERR a"),
        (
            "return type(select(2, pcall(error, {err = {}})).err)",
            "table",
        ),
        (
            "return {pcall(coroutine.resume, 1)}",
            "[nil, bad argument #1 to '?' (coroutine expected)]",
        ),
        (
            "xpcall(type)",
            "ERR user_script:1: bad argument #2 to 'xpcall' (value expected)",
        ),
        (
            "return load()",
            "ERR user_script:1: bad argument #1 to 'load' (function expected, got no value)",
        ),
        (
            "return select(2, load(function() return {} end)).err",
            "ERR user_script:1: reader function must return a string",
        ),
    ]);
}

#[test]
fn an_errors_text_is_one_line_and_ends_at_a_zero_byte() {
    let server = TestServer::start();
    for (script, expected) in [
        (r#"return {err = "E a\0b"}"#, "-E a\r\n"),
        (r#"return {err = "E a\r\n"}"#, "-E a\r\n"),
        (r#"return {ok = "a\0b"}"#, "+a\r\n"),
        (r#"return redis.error_reply("E \na\n")"#, "-E a\r\n"),
        (r#"return {big_number = "1\n2"}"#, "$3\r\n1 2\r\n"),
        ("error({err = 12})", "-12 script: "),
    ] {
        let mut raw = server.raw();
        raw.send(format!("EVAL '{script}' 0\r\n"));
        raw.expect(expected);
    }
}

#[test]
fn info_counts_each_error_once() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("SET text a");
    for (script, errors, has_failed) in [
        (r#"redis.pcall("incr", "text")"#, 1, false),
        (r#"redis.pcall("unknown") redis.pcall("get")"#, 2, false),
        (r#"redis.call("incr", "text")"#, 1, true),
        (r#"redis.call("multi")"#, 1, true),
        (r#"return redis.pcall("incr", "text")"#, 1, true),
        (r#"error(redis.pcall("incr", "text"))"#, 1, true),
        (r#"error(redis.pcall("incr", "text").err)"#, 2, true),
        (r#"return {{err = "A a"}, {err = "B b"}}"#, 2, true),
    ] {
        client.call("CONFIG RESETSTAT");
        let mut raw = server.raw();
        raw.send(format!("EVAL '{script}' 0\r\n"));
        raw.stop_sending();
        raw.read_to_end();
        assert_eq!(client.info("total_error_replies"), errors, "{script}");
        let stats = client.call("INFO commandstats");
        let eval = stats.lines().find(|it| it.starts_with("cmdstat_eval:"));
        let failures = format!("failed_calls={}", u8::from(has_failed));
        assert!(eval.unwrap().contains(&failures), "{script}: {stats}");
    }
}
