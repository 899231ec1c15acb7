use crate::support::TestServer;

const EXHAUSTED: &str = "ERR not enough memory: Lua has reached script-memory-limit";

#[test]
fn there_are_no_files_processes_modules_or_bytecode() {
    let server = TestServer::start();
    let mut client = server.client();
    for name in "io require package dofile loadfile debug getfenv setfenv newproxy print \
         freeze forceset guarded packed"
        .split(' ')
    {
        assert_eq!(
            client.eval(&format!("return {name}")),
            format!(
                "ERR user_script:1: Script attempted to access nonexistent global variable '{name}'"
            )
        );
    }
    client.check_scripts(&[
        (
            "local all = {} for name in pairs(os) do all[#all + 1] = name end return all",
            "[clock]",
        ),
        (r#"return loadstring("return redis.sha1hex ~= nil")()"#, "1"),
        (r#"return (pcall(loadstring("return io")))"#, "nil"),
    ]);
    let bytecode = client.eval("return select(2, loadstring(string.dump(function() end)))");
    assert!(bytecode.contains("unexpected symbol"), "{bytecode}");
    assert!(client.eval("\x1bLua").contains("unexpected symbol"));
}

#[test]
fn a_script_leaves_nothing_for_the_next() {
    let server = TestServer::start();
    let mut client = server.client();
    for script in [
        "x = 1",
        "redis = nil",
        "_G.x = 1",
        "redis.call = nil",
        "cjson.encode = nil",
        r#"rawset(_G, "x", 1)"#,
        r#"rawset(string, "len", 1)"#,
        "setmetatable(_G, nil)",
        "table.insert(math, 1)",
        r#"getmetatable("").__index = nil"#,
        r#"getmetatable("").__index.len = nil"#,
        r#"loadstring("x = 1")()"#,
        r#"coroutine.wrap(function() loadstring("x = 1")() end)()"#,
        "getmetatable(_G).__index = nil",
        r#"setmetatable(getmetatable(""), {})"#,
        "local _, fields = pairs(string) fields.len = nil",
        "KEYS = {}",
    ] {
        let reply = client.eval(script);
        assert!(
            reply.ends_with("Attempt to modify a readonly table"),
            "{script}: {reply}"
        );
    }
    client.check_scripts(&[
        ("return (next(os))", "clock"),
        (r#"return ("abc"):len()"#, "3"),
    ]);
}

#[test]
fn memory_is_capped_and_comes_back() {
    let server = TestServer::with(&[("script-memory-limit", "4mb")]);
    let mut client = server.client();
    let shared = r#"local t = {("x"):rep(1000)} for i = 1, 10 do t = {t, t, t, t, t, t} end"#;
    client.call("SETRANGE big 5000000 x");
    client.call("SETRANGE medium 500000 x");
    for script in [
        r#"local s = "x" while true do s = s .. s end"#,
        "local t = {} for i = 1, 1e9 do t[i] = {} end",
        r#"return #redis.call("get", "big")"#,
        r#"return #cjson.decode("[" .. ("{},"):rep(200000) .. "1]")"#,
        r#"return #cmsgpack.unpack("\221\0\3\13\64" .. ("\144"):rep(200000))"#,
        &format!("{shared} return #cjson.encode(t)"),
        &format!("{shared} return #cmsgpack.pack(t)"),
    ] {
        assert_eq!(client.eval(script), EXHAUSTED, "{script}");
        assert_eq!(client.eval(r#"return #("x"):rep(500000)"#), "500000");
    }
    client.check_scripts(&[
        (
            &format!("{shared} return t"),
            "ERR the script's reply is larger than script-memory-limit",
        ),
        (
            r#"for i = 1, 100 do local s = redis.call("get", "medium") .. i end return 1"#,
            "1",
        ),
    ]);
}

#[test]
fn depth_ends_in_an_error() {
    let server = TestServer::start();
    let mut client = server.client();
    for (script, expected) in [
        (
            "local t = {} t[1] = t return t",
            "a reply may nest 1000 tables",
        ),
        (
            "local t = {} t.map = {a = t} return t",
            "a reply may nest 1000 tables",
        ),
        (
            "cjson.encode_max_depth(1e9) local t = {} t.a = t return cjson.encode(t)",
            "excessive nesting (1001)",
        ),
        (r#"return cjson.decode(("["):rep(1e5))"#, "too many nested"),
        (
            r#"return cmsgpack.unpack(("\145"):rep(1e5))"#,
            "stack overflow",
        ),
        (
            "local function f() return f() + 1 end f()",
            "stack overflow",
        ),
        (
            r#"local function f() ("a"):gsub(".", f) end f()"#,
            "stack overflow",
        ),
        (
            r#"("a"):rep(3e5):find(("a?"):rep(3e5))"#,
            "pattern too complex",
        ),
    ] {
        let reply = client.eval(script);
        assert!(
            reply.starts_with("ERR") && reply.contains(expected),
            "{script}: {reply}"
        );
    }
}
