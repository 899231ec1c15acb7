//! What `vendor/lua` changes, and what it must keep.

use crate::support::TestServer;

#[test]
fn unpack_refuses_a_count_that_overflows() {
    let server = TestServer::start();
    let mut client = server.client();
    // The search for a table's length doubles and then halves, and so meets only these keys.
    let fields: String = (0..=28)
        .map(|power| format!("[3 * 2^{power}] = 1,"))
        .collect();
    let sparse = format!("local t = {{1, 1, {fields} [9 * 2^27] = 1}}");
    assert_eq!(client.eval(&format!("{sparse} return #t")), "1207959552");
    for arguments in [
        "t",
        "t, -2^30",
        "t, -2^30 + 1",
        "t, 0, 2^31 - 1",
        "t, -2^31, 2^31 - 1",
    ] {
        assert_eq!(
            client.eval(&format!("{sparse} return unpack({arguments})")),
            "ERR user_script:1: too many results to unpack",
            "{arguments}"
        );
    }
    client.check_scripts(&[
        (
            "return {unpack({[2^31 - 1] = 7}, 2^31 - 1, 2^31 - 1)}",
            "[7]",
        ),
        ("return {unpack({[-2^31] = 7}, -2^31, -2^31)}", "[7]"),
    ]);
}

/// Keys with one hash share a chain, and come out of `pairs` in an order that depends only on when
/// they went in. So a byte that the hash skips gives the same order whatever its values are.
#[test]
fn every_byte_of_a_string_is_hashed() {
    let script = r#"
        local function order(len, place, first)
          local keys, found = {}, {}
          local before, after = ("x"):rep(place - 1), ("x"):rep(len - place)
          for i = 1, 100 do keys[before .. string.char(first + i * 37 % 101) .. after] = i end
          for _, i in pairs(keys) do found[#found + 1] = i end
          return table.concat(found, " ")
        end
        local skipped = 0
        for _, len in ipairs({40, 100, 259}) do
          for place = 1, len do
            local one = order(len, place, 0)
            if one == order(len, place, 7) and one == order(len, place, 150) then
              skipped = skipped + 1
            end
          end
        end
        return skipped"#;
    assert_eq!(TestServer::start().client().eval(script), "0");
}

#[test]
fn no_script_tunes_the_collector_for_the_next() {
    let server = TestServer::with(&[("script-memory-limit", "4mb")]);
    let mut client = server.client();
    let makes_garbage =
        r#"local s = ("x"):rep(1e5) for i = 1, 500 do local _ = s .. i end return 1"#;
    for option in ["stop", "setpause", "setstepmul"] {
        for ending in ["", r"\0", r"\0x"] {
            let value = if option == "setpause" { 100_000 } else { 1 };
            let tune =
                format!(r#"collectgarbage() return collectgarbage("{option}{ending}", {value})"#);
            let before = if option == "stop" { "0" } else { "200" };
            assert_eq!(client.eval(&tune), before, "{tune}");
            assert_eq!(client.eval(makes_garbage), "1", "{tune}");
        }
    }
}

/// Scripts written for Redis rely on these, and other runtimes for Lua 5.1 differ in each.
#[test]
fn the_dialect_is_that_of_redis() {
    let server = TestServer::start();
    server.client().check_scripts(&[
        (
            "local keys = {} for key in pairs({id = 1, name = 2, queue = 3, args = 4}) do \
             keys[#keys + 1] = key end return keys",
            "[id, args, name, queue]",
        ),
        (r#"return {"a\.b", "\x41"}"#, "[a.b, x41]"),
        ("local function f(...) return arg.n end return f(1, 2)", "2"),
        (r#"return error("boom")"#, "ERR user_script:1: boom"),
        (
            "return string.find()",
            "ERR user_script:1: bad argument #1 to 'find' (string expected, got no value)",
        ),
    ]);
}

#[test]
fn as_many_values_as_in_redis_pass_through_unpack_and_a_protected_call() {
    let values = "local t = {} for i = 1, 7999 do t[i] = i end";
    let server = TestServer::start();
    let mut client = server.client();
    for (rest, expected) in [
        ("return #{pcall(unpack, t)}", "8000"),
        (
            "return #{xpcall(function() return unpack(t) end, error)}",
            "8000",
        ),
        (r#"return redis.call("rpush", "list", unpack(t))"#, "7999"),
        (
            r#"return #{struct.unpack(("c"):rep(7997), ("a"):rep(8000))}"#,
            "7998",
        ),
        (r#"return #{cmsgpack.unpack(("\161a"):rep(7999))}"#, "7999"),
        (
            r#"return ("a"):rep(7998):byte(1, -1)"#,
            "ERR user_script:1: stack overflow (string slice too long)",
        ),
        (
            "t[8000] = 1 return unpack(t)",
            "ERR user_script:1: too many results to unpack",
        ),
    ] {
        assert_eq!(client.eval(&format!("{values} {rest}")), expected, "{rest}");
    }
}

#[test]
fn integers_become_text_as_other_numbers_do() {
    TestServer::start().client().check_scripts(&[(
        r#"for _, n in ipairs({0, 1, -1, 9, 10, 1.5, 2^32, 1e14 - 1, 1e14, 2^63, 1/0}) do
             if n .. "" ~= ("%.14g"):format(n) then return n .. "" end
           end"#,
        "nil",
    )]);
}

#[test]
fn numbers_reach_a_command_with_all_their_digits_and_in_their_places() {
    TestServer::start().client().check_scripts(&[(
        r#"redis.call("rpush", "list", 0, 0 * -1, -1, 0.5, "a", 1e15 - 1, 1e15, -2^62, 1/0, 10)
           return redis.call("lrange", "list", 0, -1)"#,
        "[0, 0, -1, 0.5, a, 999999999999999, 1000000000000000, -4611686018427387904, inf, 10]",
    )]);
}

#[test]
fn garbage_leaves_half_of_the_smallest_memory_limit() {
    let server = TestServer::with(&[("script-memory-limit", "1mb")]);
    server.client().check_scripts(&[(
        r#"local kept = {} for i = 1, 300 do kept[i] = ("x"):rep(1000) .. i end
           for i = 1, 1e5 do local _ = {i .. "", cjson.decode("[1, {}]")} end return #kept"#,
        "300",
    )]);
}

/// Arguments are packed into 4 KB, and those that do not fit are not.
#[test]
fn arguments_reach_a_command_whole_wherever_the_packing_ends() {
    TestServer::start().client().check_scripts(&[
        (
            r#"for len = 4050, 4110 do
                 local long = ("x"):rep(len)
                 redis.call("rpush", "list", long, 0.1, "", "\255\0", -2^53)
                 local found = table.concat(redis.call("lpop", "list", 9), ",")
                 if found ~= long .. ",0.1,,\255\0,-9007199254740992" then return len end
               end"#,
            "nil",
        ),
        (r#"return #redis.call("echo", ("x"):rep(65535))"#, "65535"),
        (
            r#"return redis.call("set", "k", "v", nil)"#,
            "ERR Lua redis lib command arguments must be strings or integers",
        ),
    ]);
}
