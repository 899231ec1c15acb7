//! The live tail, and the lists of rules, slow commands and clients.

use super::*;

fn tail(page: u32, pattern: &str) -> String {
    format!("/api/tail?{page}:{}", BASE64_STANDARD.encode(pattern))
}

/// Each command of a poll as its words, and then those of `fields` that are not zero or the like.
fn lines(poll: &Value, fields: &[&str]) -> Vec<String> {
    let line = |command: &Value| {
        let words = command["words"].as_array().unwrap().iter();
        let words = words.map(|it| it.as_str().map_or_else(|| it.to_string(), String::from));
        let blanks = [json!(0), json!(false), Value::Null];
        let fields = fields.iter().filter(|it| !blanks.contains(&command[it]));
        let fields = fields.map(|it| format!("{it}={}", command[it]));
        words.chain(fields).collect::<Vec<_>>().join(" ")
    };
    Vec::from_iter(poll["commands"].as_array().unwrap().iter().map(line))
}

#[test]
fn a_tail_shows_how_each_command_turned_out() {
    let (site, mut client) = Site::with(&[]);
    client.call("CLIENT SETNAME shop");
    assert_eq!(site.json(&tail(1, ""))["is_new"], true);
    client.pipeline(
        [
            "SET a 1",
            "MGET a a b",
            "LPOP a",
            "EVAL 'redis.call(ARGV[1],ARGV[2])' 0 get b",
            "SELECT 2",
            "MULTI",
            "GET a",
            "EXEC",
            "WATCH a",
            "SET a 2",
            "MULTI",
            "GET a",
            "EXEC",
            "DEL 1 2 3 4 5 6 7 8 9 10 11",
        ]
        .map(String::from),
    );
    client.send("BLPOP queue 0");
    eventually(|| site.json("/api/clients")["clients"][0]["states"] == json!(["blocked"]));
    let poll = site.json(&tail(1, ""));
    let fields = "db hits misses error is_in_script is_waiting is_aborted words_left_out";
    assert_eq!(
        lines(&poll, &Vec::from_iter(fields.split(' '))),
        [
            "SET a 1",
            "MGET a a b hits=2 misses=1",
            "LPOP a error=\"WRONGTYPE\"",
            "EVAL redis.call(ARGV[1],ARGV[2]) 0 get b",
            "get b misses=1 is_in_script=true",
            "SELECT 2",
            "MULTI db=2",
            "GET a db=2 misses=1",
            "EXEC db=2",
            "WATCH a db=2",
            "SET a 2 db=2",
            "MULTI db=2",
            "EXEC db=2 is_aborted=true",
            "DEL 1 2 3 4 5 6 7 8 db=2 words_left_out=3",
            "BLPOP queue 0 db=2 is_waiting=true",
        ]
    );
    assert_eq!(poll["commands"][0]["name"], "shop");
    assert_eq!(site.json(&tail(1, ""))["commands"], json!([]));
}

#[test]
fn each_page_has_its_own_pattern() {
    let (site, mut client) = Site::with(&[]);
    let (glob, part) = (tail(1, "user:*:cart"), tail(2, "art"));
    site.get(&glob);
    site.get(&part);
    client.pipeline(["MGET x user:1:cart", "GET article", "SET x art", "PING"].map(String::from));
    assert_eq!(lines(&site.json(&glob), &[]), ["MGET x user:1:cart"]);
    assert_eq!(
        lines(&site.json(&part), &[]),
        ["MGET x user:1:cart", "GET article"]
    );
    let copied = tail(3, r"\x01:7");
    site.get(&copied);
    client.call("GET \x01:7");
    assert_eq!(lines(&site.json(&copied), &[]), [r"GET \x01:7"]);
    client.call("GET article");
    assert_eq!(
        site.json(&tail(2, "x")),
        json!({"is_new": true, "commands": [], "dropped": 0})
    );
}

#[test]
fn neither_a_tail_nor_the_slow_log_shows_a_password() {
    let (site, mut client) = Site::with(&[("slowlog-log-slower-than", "0")]);
    site.get(&tail(1, ""));
    for line in [
        "COMMAND GETKEYS MIGRATE host 0 key 0 1 AUTH hunter2",
        "COMMAND GETKEYSANDFLAGS MIGRATE host 0 key 0 1 AUTH hunter2",
        "ACL DRYRUN default AUTH hunter2",
        "EVAL 'redis.call(unpack(ARGV))' 0 MIGRATE 127.0.0.1 0 absent 0 1 AUTH hunter2",
        "EVAL 'redis.call([[AUTH]], [[hunter2]])' 0",
        "EVAL 'return 1' 0 harmless",
        "AUTH hunter2",
        "AUTH nobody hunter2",
        "HELLO 2 AUTH nobody hunter2",
        "HELLO 2 AUTH hunter2",
        "HELLO 2 hunter2",
        "HELLO hunter2",
        "HELLO 2 AUTH nobody my hunter2",
        "ATUH hunter2",
        "CONFIG SET masterauth my hunter2",
        "CONFIG SET masterauth my long hunter2",
        "CONFIG SET masterauth hunter2",
        "CONFIG SET requirepass hunter2 no-such-setting 1",
        "CONFIG SET user 'app >hunter2'",
        "ACL SETUSER app >hunter2",
        "MIGRATE 127.0.0.1 0 absent 0 1 AUTH hunter2",
        "MIGRATE 127.0.0.1 0 absent 0 1 AUTH2 app hunter2",
        "MULTI",
        "AUTH hunter2",
        "EXEC",
    ] {
        client.call(line);
    }
    for shown in [site.get(&tail(1, "")), site.get("/api/slowlog")] {
        assert!(shown.contains(r#"["AUTH","(redacted)"]"#), "{shown}");
        assert!(shown.contains(r#"["EVAL","(redacted)"]"#), "{shown}");
        assert!(shown.contains("harmless"), "{shown}");
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn long_words_are_cut_between_characters_and_binary_ones_early() {
    let (site, mut client) = Site::with(&[("slowlog-log-slower-than", "0")]);
    site.get(&tail(1, "k"));
    let (text, binary) = ("न".repeat(100), "\x01".repeat(100));
    client.call(&format!("MSET k {text} {} {binary}", &binary[..16]));
    let escaped = r"\x01".repeat(16);
    for (path, letters) in [(&*tail(1, "k"), 256 / 3), ("/api/slowlog", 128 / 3)] {
        assert_eq!(
            site.json(path)["commands"][0]["words"],
            json!([
                "MSET",
                "k",
                { "start": "न".repeat(letters), "bytes": 300 },
                escaped,
                { "start": escaped, "bytes": 100 },
            ])
        );
    }
}

#[test]
fn what_a_hidden_command_would_show_stays_hidden() {
    let (site, mut client) = Site::with(&[
        ("rename-command", r#"MONITOR """#),
        ("rename-command", "SLOWLOG secret"),
        ("rename-command", r#"GET """#),
    ]);
    for (path, status) in [
        (&*tail(1, ""), 403),
        ("/api/slowlog", 403),
        ("/api/clients", 200),
    ] {
        assert_eq!(site.get_as(path, "default:").0, status, "{path}");
    }
    client.call("SET a 1");
    let found = &site.json(&search("a"))["keys"][0];
    assert_eq!(json!([found["key"], found["value"]]), json!(["a", null]));
}

#[test]
fn a_full_tail_keeps_the_first_commands_and_counts_the_rest() {
    let (site, _) = Site::with(&[("threads", "4")]);
    let mut clients = Vec::from_iter((0..4).map(|_| site.server.client()));
    site.get(&tail(1, "n:"));
    for (turn, client) in clients.iter_mut().enumerate() {
        client.pipeline((0..300).map(|id| format!("GET n:{}", 300 * turn + id)));
        client.call("GET other");
    }
    let poll = site.json(&tail(1, "n:"));
    let first = Vec::from_iter((0..500).map(|id| format!("GET n:{id}")));
    assert_eq!((lines(&poll, &[]), &poll["dropped"]), (first, &json!(700)));

    clients[0].call(&format!("SET n:0 {}", "x".repeat(100_000)));
    assert!(site.get(&tail(1, "n:")).len() < 1000);
}

#[test]
fn tails_are_few_and_close_unless_polled() {
    let (site, _) = Site::with(&[]);
    let status = |path: &str| site.get_as(path, "default:").0;
    assert_eq!(status("/api/tail?x"), 400);
    assert_eq!(status(&tail(1, &"x".repeat(257))), 400);
    assert_eq!(site.json("/api/vitals")["has_tails"], false);
    let mut statuses = std::thread::scope(|scope| {
        let polls = (0..9).map(|page| scope.spawn(move || status(&tail(page, ""))));
        Vec::from_iter(
            Vec::from_iter(polls)
                .into_iter()
                .map(|it| it.join().unwrap()),
        )
    });
    statuses.sort();
    assert_eq!(statuses, [200, 200, 200, 200, 200, 200, 200, 200, 429]);
    assert_eq!(site.json("/api/vitals")["has_tails"], true);
    std::thread::sleep(std::time::Duration::from_secs(5));
    assert_eq!(site.json("/api/vitals")["has_tails"], false);
    assert_eq!(site.json(&tail(9, ""))["is_new"], true);
}

#[test]
fn a_tail_closes_when_its_user_loses_monitor() {
    let (site, mut client) = Site::with(&[("user", "dev on >pw +monitor")]);
    for loss in ["SETUSER dev -monitor", "SETUSER dev off", "DELUSER dev"] {
        assert_eq!(site.get_as(&tail(1, ""), "dev:pw").0, 200);
        client.call(&format!("ACL {loss}"));
        assert_eq!(site.json("/api/vitals")["has_tails"], false);
        client.call("GET unseen");
        client.call("ACL SETUSER dev on >pw +monitor");
        let (_, poll) = site.get_as(&tail(1, ""), "dev:pw");
        assert!(poll.contains(r#""is_new":true"#), "{poll}");
    }
    // Another user's page of the same number is another page.
    client.call("GET seen");
    assert_eq!(site.json(&tail(1, ""))["commands"], json!([]));
    assert!(site.get_as(&tail(1, ""), "dev:pw").1.contains("seen"));
}

#[test]
fn each_list_needs_the_command_that_shows_the_same() {
    let (site, mut client) = Site::with(&[]);
    let needs = [
        ("/api/tail?1:", "monitor"),
        ("/api/rules", "cache.rule|stats"),
        ("/api/slowlog", "slowlog|get"),
        ("/api/clients", "client|list"),
    ];
    for (path, command) in needs {
        client.check(&[(&format!("ACL SETUSER dev on >pw +@all -{command}"), "OK")]);
        assert_eq!(site.get_as(path, "dev:pw").0, 403, "{path}");
        client.check(&[(&format!("ACL SETUSER dev -@all +{command}"), "OK")]);
        assert_eq!(site.get_as(path, "dev:pw").0, 200, "{path}");
    }
}

#[test]
fn the_lists_have_rules_slow_commands_and_the_latest_clients() {
    let (site, mut client) = Site::with(&[
        ("cache-rule", "page:* stale 30s"),
        ("slowlog-log-slower-than", "0"),
    ]);
    let _idlers = Vec::from_iter((0..100).map(|_| site.server.client()));
    eventually(|| site.json("/api/clients")["total"] == 101);
    site.server.advance_millis(2000);
    client.call("CLIENT SETNAME shop");
    client.pipeline((0..60).map(|id| format!("GET page:{id}")));

    let rule = &site.json("/api/rules")["rules"][0];
    assert_eq!(
        json!([rule["rule"], rule["matches"]]),
        json!(["page:* stale 30s", 60])
    );
    let slow = lines(&site.json("/api/slowlog"), &["name"]);
    assert_eq!((slow.len(), &*slow[0]), (50, "GET page:59 name=\"shop\""));
    let clients = &site.json("/api/clients")["clients"];
    let fields = ["name", "user", "last_command", "age_ms", "idle_ms"];
    assert_eq!(
        json!(fields.map(|it| &clients[0][it])),
        json!(["shop", "default", "get", 2000, 0])
    );
    assert_eq!(clients.as_array().unwrap().len(), 100);
}
