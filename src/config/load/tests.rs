use std::fs;

use tempfile::TempDir;

use super::*;
use crate::config::Setting;

/// Loads the first of `files`, and gives an error without the name of the temporary folder.
fn load_files(files: &[(&str, &[u8])], flags: &[&str]) -> Result<Config, String> {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let (flags, others) = take_flags(flags.iter().map(Into::into), &[]);
    assert!(others.is_empty());
    let prefix = format!("{}/", folder.path().display());
    Config::load(
        Vec::new(),
        Some(&folder.path().join(files[0].0)),
        flags,
        crate::acl::Vocabulary::Unchecked,
    )
    .map_err(|error| error.to_string().replace(&prefix, ""))
}

fn load(text: impl AsRef<[u8]>, flags: &[&str]) -> Config {
    load_files(&[("a.conf", text.as_ref())], flags).unwrap()
}

fn error(text: impl AsRef<[u8]>, flags: &[&str]) -> String {
    let outcome = load_files(&[("a.conf", text.as_ref())], flags);
    outcome.err().expect("the load should fail")
}

fn get(config: &Config, name: &str) -> String {
    let value = Setting::find(name.as_bytes()).unwrap().get(config);
    String::from_utf8(value.unwrap()).unwrap()
}

fn values(config: &Config) -> Vec<(&'static str, String)> {
    let with_value = Setting::all().filter(|setting| setting.get(config).is_some());
    with_value
        .map(|setting| (setting.name, get(config, setting.name)))
        .collect()
}

#[test]
fn every_way_to_write_settings_gives_the_same() {
    let plain = "maxmemory 512mb\nmaxmemory-policy allkeys-lru\nsave 60 1\nsave 10 5\n\
                 bind 127.0.0.2 -::1\nprotected-mode no\nrequirepass \"a #b\"\nunixsocketperm 770\n";
    let toml = "# maxmemory 1\nMaxMemory = '512MB'\nmaxmemory_policy=\"allkeys-lru\" # why\n\
                save = ['60 1',\n'10 5']\nbind = ['127.0.0.2', '-::1']\nprotected-mode = false\n\
                \"requirepass\" = 'a #b'\nunixsocketperm = 0o770\n";
    let untidy = "# a = 1\n\n  MAXMEMORY\t'512Mb' # it's plenty\nmaxmemory_policy ALLKEYS-LRU  \n\
                  save \"60 1 10 5\"\nbind \"127.0.0.2\" -::1\n\"protected-mode\" NO\n\
                  requirepass 'a #b' #\nunixsocketperm 0770";
    let expected = load(plain, &[]);
    assert_eq!(expected.maxmemory, 512 << 20);
    assert_eq!(expected.requirepass.as_deref(), Some(&b"a #b"[..]));
    assert_eq!(get(&expected, "save"), "60 1 10 5");

    for text in [plain, toml, untidy] {
        let marked = format!("\u{feff}{text}");
        let saved_forms: [Vec<u8>; 6] = [
            text.into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.into(),
            [b"# caf\xe9\n", text.as_bytes()].concat(),
        ];
        for form in saved_forms {
            assert_eq!(values(&load(form, &[])), values(&expected), "{text}");
        }
    }

    #[rustfmt::skip]
    let flags = [
        "--maxmemory=512mb", "--maxmemory_policy allkeys-lru", "--save", "60 1", "--save", "10", "5",
        "--bind", "127.0.0.2", "-::1", "--protected-mode", "no", "--requirepass", "a #b",
        "--unixsocketperm", "770",
    ];
    assert_eq!(values(&load("", &flags)), values(&expected));
}

#[test]
fn values_read_back_as_redis_prints_them() {
    for (line, name, value) in [
        ("maxmemory 1k", "maxmemory", "1000"),
        ("maxmemory 2GB", "maxmemory", "2147483648"),
        ("maxmemory = 1_024", "maxmemory", "1024"),
        ("bind * -::*", "bind", "0.0.0.0 -::"),
        ("bind localhost 127.0.0.1 ::1", "bind", "127.0.0.1 ::1"),
        ("save 60 1\nsave \"\"", "save", ""),
        ("save = []", "save", ""),
        ("save = [60, 1]", "save", "60 1"),
        ("port\u{a0}=\u{a0}1", "port", "1"),
        ("requirepass\u{a0}'a\u{a0}b'", "requirepass", "a\u{a0}b"),
        ("requirepass #1", "requirepass", "#1"),
        ("port 1\nrequirepass =1", "requirepass", "=1"),
        ("requirepass =1", "requirepass", "=1"),
        ("requirepass =a\nport 1", "requirepass", "=a"),
        ("port =1", "port", "1"),
        ("requirepass ='a'\nport =1", "requirepass", "a"),
        ("primaryauth a", "masterauth", "a"),
        (
            "shutdown-on-sigint force NOSAVE",
            "shutdown-on-sigint",
            "nosave force",
        ),
        ("lua-time-limit 7", "busy-reply-threshold", "7"),
        (
            "hash-max-ziplist-value 1kb",
            "hash-max-listpack-value",
            "1024",
        ),
        (
            "notify-keyspace-events Egx",
            "notify-keyspace-events",
            "gxE",
        ),
        (
            "notify-keyspace-events KEA",
            "notify-keyspace-events",
            "AKE",
        ),
        ("maxmemory-clients 5%", "maxmemory-clients", "5%"),
        ("appendonly = false", "appendonly", "no"),
        (
            "client-output-buffer-limit normal 1kb 2 3\nclient-output-buffer-limit replica 4 5 6",
            "client-output-buffer-limit",
            "normal 1024 2 3 slave 4 5 6 pubsub 33554432 8388608 60",
        ),
    ] {
        assert_eq!(get(&load(line, &[]), name), value, "{line}");
    }
}

#[test]
fn flags_win() {
    let file = "port 1\nsave 60 1\ndaemonize yes\nrequirepass old";
    let config = load(file, &["--port", "2", "--save", "5 5", "--daemonize", "no"]);
    assert_eq!((config.port, get(&config, "save")), (2, "5 5".into()));

    let config = load(file, &["--save", "--daemonize=no", "--requirepass", "--x"]);
    assert!(config.save.is_empty());
    assert_eq!(get(&config, "requirepass"), "--x");
}

#[test]
fn errors_give_the_place_and_the_cause() {
    #[rustfmt::skip]
    let cases = [
        ("\n# note\nmaxmemroy 1mb", "a.conf:3: unknown setting 'maxmemroy'; did you mean 'maxmemory'?"),
        ("port = 1\nprot = 2", "a.conf:2: unknown setting 'prot'; did you mean 'port'?"),
        ("maxmemory 1.5gb", "a.conf:1: maxmemory: argument must be a memory value (for example: 512mb)"),
        ("maxmemory 99999999999gb", "a.conf:1: maxmemory: argument must be a memory value"),
        ("maxmemory 512 mb", "a.conf:1: maxmemory: takes one value, not 2 (for example: 512mb)"),
        ("port", "a.conf:1: port: needs a value"),
        ("port 65536", "a.conf:1: port: argument must be between 0 and 65535 inclusive"),
        ("hz fast", "a.conf:1: hz: argument couldn't be parsed into an integer"),
        ("maxmemory-policy allkeys-ttl", "a.conf:1: maxmemory-policy: argument(s) must be one of"),
        ("dbfilename ../x.rdb", "a.conf:1: dbfilename: argument must be a file name"),
        ("loadmodule a.so", "a.conf:1: loadmodule: not supported. There are no modules."),
        ("rename-command KEYS", "a.conf:1: rename-command: takes a command and its new name"),
        ("port 1\nmaxmemory = 1", "a.conf:2: write 'maxmemory VALUE'"),
        ("```toml\nport = 1", "a.conf:1: a line must start with a setting's name"),
        ("[server]\nport = 1", "a.conf:1: settings stand at the top level"),
        ("requirepass = false", "a.conf:1: requirepass: can't be true or false"),
        ("bind \"\"", "nowhere to listen"),
        ("include a.conf", "a.conf:1: a.conf includes itself"),
        ("\ninclude absent.conf", "a.conf:2: can't read absent.conf: No such file"),
    ];
    for (text, expected) in cases {
        let message = error(text, &[]);
        assert!(message.starts_with(expected), "{message}");
    }
    assert_eq!(
        error("", &["--max-memory", "1"]),
        "unknown setting '--max-memory'; did you mean '--maxmemory'?"
    );
    assert!(error(b"requirepass caf\xe9", &[]).contains("a.conf:1: this line is not valid UTF-8"));
    assert!(error("#".repeat(5 << 20), &[]).ends_with("4 MB at most"));
}

#[test]
fn every_problem_is_listed_at_once() {
    let places = |text: &str| {
        let message = error(text, &["--hz", "x", "--dir", ""]);
        Vec::from_iter(
            message
                .lines()
                .map(|it| it.split(": ").next().unwrap().to_owned()),
        )
    };
    assert_eq!(
        places("port x\nloadmodule a\nhz \"1\ntimeout 1\nprot 1\ninclude absent"),
        [
            "a.conf:1", "a.conf:3", "a.conf:5", "a.conf:6", "--dir", "--hz", "a.conf:2"
        ]
    );
    assert_eq!(
        places("port = 'x'\nprot = 1\nhz = \ntimeout = 1\ndir = /a"),
        [
            "a.conf:1", "a.conf:2", "a.conf:3", "a.conf:5", "--dir", "--hz"
        ]
    );
    assert_eq!(places(&"what 1\n".repeat(10_000)).len(), 51);
}

#[test]
fn errors_never_show_a_password() {
    for text in [
        "requirepass hunter2 hunter2",
        "requirepass \"hunter2",
        "requirepas hunter2",
        "requirepass,hunter2",
        "requirepass: hunter2",
        "requirepass = hunter2",
        "requirepass = \"hunter2",
        "port 1\nrequirepass=hunter2",
        "user default on hunter2",
    ] {
        assert!(!error(text, &[]).contains("hunter2"), "{text}");
    }
    for flag in ["--requirepas=hunter2", "--requirepass hunter2 hunter2"] {
        assert!(!error("", &[flag]).contains("hunter2"), "{flag}");
    }
}

#[test]
fn includes_apply_in_place_and_in_either_syntax() {
    let main = b"port 1\ntimeout 1\ninclude part*\ninclude none/*.conf\ndatabases 1";
    let files: &[(&str, &[u8])] = &[
        ("main.conf", main),
        ("part1", b"port 2\ntimeout 2"),
        ("part2", b"port = 3\ndatabases = 3"),
    ];
    let config = load_files(files, &[]).unwrap();
    assert_eq!((config.port, config.timeout, config.databases), (3, 2, 1));

    let bracketed = load_files(&[("main", b"include a[1]"), ("a[1]", b"port 4")], &[]);
    assert_eq!(bracketed.unwrap().port, 4);

    let broken = load_files(&[("main.conf", main), ("part", b"\nport x")], &[]);
    assert!(broken.err().unwrap().starts_with("part:2: port: "));
}

#[test]
fn every_row_takes_its_own_default() {
    let defaults = Config::default();
    let mut config = defaults.clone();
    for (name, value) in values(&defaults) {
        let setting = Setting::find(name.as_bytes()).unwrap();
        assert_eq!(setting.set(&mut config, value.as_bytes()), Ok(()), "{name}");
    }
    assert_eq!(values(&config), values(&defaults));
}

#[test]
fn no_two_rows_share_a_name() {
    let mut names = HashSet::new();
    for name in Setting::all().flat_map(Setting::names) {
        assert!(names.insert(name), "{name}");
    }
}

#[test]
fn the_shipped_files_are_twins() {
    let conf = load(include_str!("../../../conf/cache.conf"), &[]);
    let toml = load(include_str!("../../../conf/cache.toml"), &[]);
    assert_eq!(values(&conf), values(&toml));
    assert_eq!(conf.maxmemory, 512 << 20);
    assert!(conf.save.is_empty());
}

#[test]
fn the_image_listens_everywhere_but_stays_protected() {
    let config = load(include_str!("../../../conf/docker.conf"), &[]);
    assert_eq!(get(&config, "bind"), "0.0.0.0 -::");
    assert!(config.protected_mode);
}

#[test]
fn flags_win_over_a_file_that_a_flag_includes() {
    let folder = TempDir::new().unwrap();
    let more = "maxmemory 2000\nsave 7 7\ntimeout 9";
    fs::write(folder.path().join("more.conf"), more).unwrap();
    let dir = folder.path().to_str().unwrap();
    let include = ["--dir", dir, "--include", "more.conf"];
    let flags = ["--maxmemory", "1000", "--save", "5 5"];
    for flags in [
        [&include[..], &flags].concat(),
        [&flags[..], &include].concat(),
    ] {
        let config = load("timeout 1", &flags);
        let values = ["maxmemory", "save", "timeout"].map(|name| get(&config, name));
        assert_eq!(values, ["1000", "5 5", "9"]);
    }
}
