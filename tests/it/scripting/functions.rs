use crate::support::TestServer;

const COUNTERS: &str = r#"'#!lua name=counters
    local function add(keys, args) return redis.call("incrby", keys[1], args[1]) end
    redis.register_function("add", add)
    redis.register_function{
        function_name = "peek",
        callback = function(keys) return redis.call("get", keys[1]) end,
        flags = {"no-writes"},
        description = "Reads a counter",
    }'"#;

fn library(name: &str, function: &str, result: u32) -> String {
    format!(
        "'#!lua name={name}\nredis.register_function(\"{function}\", function() return {result} end)'"
    )
}

#[test]
fn functions_are_loaded_called_listed_and_deleted() {
    TestServer::start().client().check(&[
        (&format!("FUNCTION LOAD {COUNTERS}"), "counters"),
        ("FCALL add 1 visits 5", "5"),
        ("FCALL_RO PEEK 1 visits", "5"),
        (
            "FCALL_RO add 1 visits 5",
            "ERR Can not execute a script with write flag using *_ro command.",
        ),
        (
            "FCALL add 1 visits five",
            "ERR value is not an integer or out of range script: add, on @user_function:2.",
        ),
        (
            "FUNCTION LIST LIBRARYNAME count*",
            "[[library_name, counters, engine, LUA, functions, [[name, add, description, nil, \
             flags, []], [name, peek, description, Reads a counter, flags, [no-writes]]]]]",
        ),
        ("FUNCTION LIST LIBRARYNAME other", "[]"),
        ("SCRIPT FLUSH", "OK"),
        ("FLUSHALL", "OK"),
        (
            "FUNCTION STATS",
            "[running_script, nil, engines, [LUA, [libraries_count, 1, functions_count, 2]]]",
        ),
        ("FUNCTION DELETE counters", "OK"),
        ("FCALL add 1 visits 5", "ERR Function not found"),
    ]);
}

#[test]
fn a_load_that_fails_changes_nothing() {
    TestServer::start().client().check(&[
        (&format!("FUNCTION LOAD {}", library("a", "f", 1)), "a"),
        (&format!("FUNCTION LOAD {}", library("b", "g", 2)), "b"),
        (
            &format!("FUNCTION LOAD {}", library("a", "h", 3)),
            "ERR Library 'a' already exists",
        ),
        (
            &format!("FUNCTION LOAD REPLACE {}", library("a", "g", 3)),
            "ERR Function g already exists",
        ),
        (
            "FUNCTION LOAD REPLACE '#!lua name=a\nreturn'",
            "ERR No functions registered",
        ),
        (
            "FUNCTION LOAD REPLACE '#!lua name=a\nwhile true do end'",
            "ERR Error registering functions: ERR FUNCTION LOAD timeout",
        ),
        ("FCALL f 0", "1"),
        (
            &format!("FUNCTION LOAD REPLACE {}", library("a", "f", 4)),
            "a",
        ),
        ("FCALL f 0", "4"),
        ("FUNCTION FLUSH", "OK"),
        ("FUNCTION LIST", "[]"),
    ]);
}

#[test]
fn a_library_cannot_run_commands_as_it_loads() {
    TestServer::start().client().check(&[(
        "FUNCTION LOAD '#!lua name=a\nredis.call(\"ping\")'",
        "ERR Error registering functions: ERR user_function:2: Script attempted to access \
         nonexistent global variable 'call'",
    )]);
}

#[test]
fn a_dump_is_restored_whole_or_not_at_all() {
    let (source, target) = (TestServer::start(), TestServer::start());
    let (mut source, mut target) = (source.client(), target.client());
    source.call(&format!("FUNCTION LOAD {}", library("a", "f", 1)));
    source.call(&format!("FUNCTION LOAD {}", library("b", "g", 2)));
    target.call(&format!("FUNCTION LOAD {}", library("b", "g", 3)));
    target.call(&format!("FUNCTION LOAD {}", library("c", "h", 4)));
    let dump: Vec<u8> = redis::cmd("FUNCTION")
        .arg("DUMP")
        .query(&mut *source)
        .unwrap();

    const NONE: &str = "ERR Function not found";
    for (policy, is_restored, results) in [
        ("APPEND", false, [NONE, "3", "4"]),
        ("REPLACE", true, ["1", "2", "4"]),
        ("FLUSH", true, ["1", "2", NONE]),
    ] {
        let mut restore = redis::cmd("FUNCTION");
        restore.arg("RESTORE").arg(&dump).arg(policy);
        assert_eq!(restore.exec(&mut *target).is_ok(), is_restored, "{policy}");
        let calls = ["f", "g", "h"].map(|name| format!("FCALL {name} 0"));
        assert_eq!(target.pipeline(calls), results, "{policy}");
    }
}

#[test]
fn info_counts_scripts_and_functions_even_for_a_script() {
    let server = TestServer::start();
    let mut client = server.client();
    assert_eq!(client.info("used_memory_lua"), 0);
    client.call(&format!("FUNCTION LOAD {COUNTERS}"));
    let script = r#"return redis.call("info"):match("number_of_cached_scripts:(%d+)")"#;
    assert_eq!(client.eval(script), "1");
    assert_eq!(client.info("number_of_functions"), 2);
    assert_eq!(client.info("rdb_changes_since_last_save"), 1);
    assert!(client.info("used_memory_lua") > 0);
}
