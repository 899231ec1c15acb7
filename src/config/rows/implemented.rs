//! The settings that take effect.

use crate::config::{
    LogLevel, MB,
    bind::Addresses,
    cache_rules::RuleLines,
    cluster::{ENDPOINT_TYPES, Host},
    events::EventLetters,
    formats::*,
    limits::{ClassLimits, SizeOrPercent},
    policy::POLICIES,
    process::{SUPERVISORS, StopWords},
    restrictions::{AUDIENCES, RenameLines},
    save::Schedule,
    setting::{Setting, Support},
    tls::ClientCertificates,
    users::{REQUIREPASS, USER, UserLines},
};

/// A row: the name, the field of `Config` that holds the value, its [`Format`], and the help.
macro_rules! setting {
    ($name:literal, $($field:ident).+, $format:expr, $help:literal) => {{
        let support = Support::Implemented {
            set: |config, text| $format.set(&mut config.$($field).+, text),
            add: |config, text| $format.add(&mut config.$($field).+, text),
            print: |config| $format.print(&config.$($field).+),
        };
        Setting::new($name, &$format, support, $help)
    }};
}

const NATURAL: Count<u32> = Count(0, INT_MAX as u32);

const LOG_LEVELS: Named<LogLevel> = Named(&[
    ("debug", LogLevel::Debug),
    ("verbose", LogLevel::Verbose),
    ("notice", LogLevel::Notice),
    ("warning", LogLevel::Warning),
    ("nothing", LogLevel::Nothing),
]);

const CLIENT_CERTIFICATES: Named<ClientCertificates> = Named(&[
    ("no", ClientCertificates::Unasked),
    ("yes", ClientCertificates::Required),
    ("optional", ClientCertificates::Optional),
]);

const FACILITIES: OneOf = OneOf(&[
    "user", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
]);

#[rustfmt::skip]
pub const ROWS: &[Setting] = &[
    // Network and access
    setting!("port", port, Count(0, u16::MAX),
        "The TCP port. 0 picks a free one or, with `unixsocket` or `tls-port`, turns plain TCP off.").start_only(),
    setting!("bind", bind, Addresses,
        "Where to listen. `*` is all of IPv4, `::*` all of IPv6; a leading `-` makes one optional.").start_only(),
    setting!("unixsocket", unixsocket, Optional(AnyPath),
        "A Unix socket to listen on.").start_only(),
    setting!("unixsocketperm", unixsocketperm, Mode,
        "The Unix socket's permissions, in octal. 0 leaves them to the umask.").start_only(),
    setting!("unixsocketgroup", unixsocketgroup, Optional(Text),
        "The group that owns the Unix socket.").start_only(),
    setting!("socket-mark-id", socket_mark_id, Count(0, u32::MAX),
        "On Linux, a mark on clients' sockets for firewall and routing rules. 0 is none.").start_only(),
    setting!("tcp-backlog", tcp_backlog, NATURAL,
        "How many connections may wait to be accepted.").start_only(),
    setting!("tcp-keepalive", tcp_keepalive, NATURAL,
        "Seconds of silence before TCP probes a client. 0 is off."),
    setting!("protected-mode", protected_mode, YesNo,
        "Refuse clients on other machines while the default user needs no password."),
    Setting::new("requirepass", &Optional(Text), REQUIREPASS,
        "The default user's password."),
    Setting::new("user", &UserLines, USER,
        "An ACL user and its rules. Repeat it for each user.").directive(),
    setting!("aclfile", aclfile, Optional(AnyPath),
        "A file of `user` lines, which ACL LOAD reads again and ACL SAVE writes.").start_only(),
    setting!("acl-pubsub-default", acl_grants_channels, Named(&[("allchannels", true), ("resetchannels", false)]),
        "Whether a new user starts with every channel, or with none."),
    setting!("acllog-max-len", acllog_max_len, Count(0, usize::MAX),
        "How many denials ACL LOG keeps."),

    // TLS
    setting!("tls-port", tls.port, Count(0, u16::MAX),
        "The port for TLS. 0 is off.").start_only(),
    setting!("tls-cert-file", tls.cert_file, Optional(AnyPath),
        "The server's certificate, followed by any intermediate ones, in PEM form."),
    setting!("tls-key-file", tls.key_file, Optional(AnyPath),
        "The certificate's private key, in PEM form."),
    setting!("tls-key-file-pass", tls.key_file_pass, Optional(Text),
        "The key's passphrase, if it is encrypted."),
    setting!("tls-ca-cert-file", tls.ca_cert_file, Optional(AnyPath),
        "The authorities that sign clients' certificates, in PEM form."),
    setting!("tls-ca-cert-dir", tls.ca_cert_dir, Optional(AnyPath),
        "A folder of such authorities, prepared with `openssl rehash`."),
    setting!("tls-auth-clients", tls.auth_clients, CLIENT_CERTIFICATES,
        "Whether clients must show a certificate. With `optional`, one that is shown must be valid."),
    setting!("tls-protocols", tls.protocols, Text,
        "`TLSv1.2`, `TLSv1.3` or both. Empty is both."),
    setting!("tls-ciphers", tls.ciphers, Text,
        "The cipher suites of TLS 1.2, in OpenSSL's syntax. Empty is all: ECDHE with AES-GCM or ChaCha20."),
    setting!("tls-ciphersuites", tls.ciphersuites, Text,
        "The cipher suites of TLS 1.3, with colons between them. Empty is all."),
    setting!("tls-prefer-server-ciphers", tls.prefer_server_ciphers, YesNo,
        "Choose a cipher suite in the server's order, not the client's."),
    setting!("tls-session-caching", tls.session_caching, YesNo,
        "Let clients resume TLS sessions."),
    setting!("tls-auto-reload-interval", tls.reload_interval, NATURAL,
        "Seconds between readings of the certificate and key files. 0 is never."),

    // Cluster mode
    setting!("cluster-enabled", cluster.is_enabled, YesNo,
        "Be a cluster of one node that owns all slots, for cluster clients.").start_only(),
    setting!("cluster-announce-ip", cluster.announced_ip, Host,
        "The address that cluster clients are sent to. Empty is the one that each has reached."),
    setting!("cluster-announce-hostname", cluster.announced_hostname, Host,
        "A host name to announce beside the address."),
    setting!("cluster-preferred-endpoint-type", cluster.endpoint_type, ENDPOINT_TYPES,
        "Send cluster clients to the address, to the host name, or back to the host that they asked."),
    setting!("cluster-announce-port", cluster.announced_port, Count(0, u16::MAX),
        "The port that cluster clients are sent to. 0 is `port`."),
    setting!("cluster-announce-tls-port", cluster.announced_tls_port, Count(0, u16::MAX),
        "The same for clients that use TLS. 0 is `tls-port`."),
    setting!("cluster-port", cluster.bus_port, Count(0, u16::MAX),
        "The bus port that CLUSTER NODES shows, though nothing listens there. 0 is `port` plus 10,000.").start_only(),
    setting!("cluster-announce-bus-port", cluster.announced_bus_port, Count(0, u16::MAX),
        "A bus port to show in place of that one."),

    // Metrics and the live page
    setting!("http-port", http_port, Optional(Count(0, u16::MAX)),
        "A port for `/metrics`, `/health` and a live page. 0 picks a free one; `\"\"` is off.").start_only(),
    setting!("http-bind", http_bind, Addresses,
        "Where that port listens, written as for `bind`.").start_only(),
    setting!("http-hosts", http_hosts, AnyWords,
        "Host names that it answers to, besides `localhost`."),

    // The process
    setting!("threads", threads, Count(0usize, 1024),
        "Worker threads. 0 is one per core.").start_only(),
    setting!("databases", databases, Count(1usize, 16_384),
        "How many databases SELECT can choose from.").start_only(),
    setting!("dir", dir, AnyPath,
        "The working folder, which holds snapshots and where relative paths start.").protected(),
    setting!("logfile", logfile, Optional(AnyPath),
        "A file to append the log to, in place of standard output.").start_only(),
    setting!("loglevel", loglevel, LOG_LEVELS,
        "How much to log."),
    setting!("pidfile", pidfile, Optional(AnyPath),
        "A file that holds the process id while the server runs.").start_only(),
    setting!("daemonize", daemonize, YesNo,
        "Go on in the background once the server is ready.").start_only(),
    setting!("supervised", supervised, SUPERVISORS,
        "The service manager to tell that the server is ready.").start_only(),
    setting!("syslog-enabled", syslog.is_enabled, YesNo,
        "Send the log to syslog as well.").start_only(),
    setting!("syslog-ident", syslog.ident, Text,
        "The program's name in syslog.").start_only(),
    setting!("syslog-facility", syslog.facility, FACILITIES,
        "The facility in syslog.").start_only(),
    setting!("shutdown-on-sigint", shutdown_on_sigint, StopWords,
        "How SIGINT stops the server: `default`, or SHUTDOWN's `save`, `nosave`, `now` and `force`."),
    setting!("shutdown-on-sigterm", shutdown_on_sigterm, StopWords,
        "The same for SIGTERM."),

    // Dangerous commands
    setting!("rename-command", renames, RenameLines,
        "Give a command another name, or take it away with `\"\"`.").directive(),
    setting!("enable-debug-command", enable_debug_command, AUDIENCES,
        "Allow DEBUG; with `local`, only over loopback and the Unix socket.").start_only(),
    setting!("enable-protected-configs", enable_protected_configs, AUDIENCES,
        "Allow CONFIG SET of `dir` and `dbfilename`, in the same way.").start_only(),

    // Memory
    setting!("maxmemory", maxmemory, SizeFrom(0),
        "The memory that keys and values may take. 0 is no limit."),
    setting!("maxmemory-policy", maxmemory_policy, POLICIES,
        "What to evict at the limit."),
    setting!("lfu-log-factor", lfu_log_factor, NATURAL,
        "How slowly a key's LFU counter grows with hits."),
    setting!("lfu-decay-time", lfu_decay_time, NATURAL,
        "Idle minutes that take one off a key's LFU counter. 0 is never."),

    // Limits on clients
    setting!("maxclients", maxclients, Count(1, u32::MAX as usize),
        "How many clients may be connected at once."),
    setting!("timeout", timeout, NATURAL,
        "Seconds after which an idle client is closed. 0 is never."),
    setting!("proto-max-bulk-len", proto_max_bulk_len, SizeFrom(MB),
        "The largest key, value or other argument."),
    setting!("client-query-buffer-limit", client_query_buffer_limit, SizeFrom(MB),
        "How much of one client's requests may wait to be run."),
    setting!("client-output-buffer-limit", client_output_buffer_limit, ClassLimits,
        "Close a `normal` or `pubsub` client whose unsent replies pass HARD, or SOFT for SECONDS."),
    setting!("maxmemory-clients", maxmemory_clients, SizeOrPercent,
        "The memory for all clients' buffers, as a size or a share of `maxmemory`. 0 is no limit."),

    // Snapshots
    setting!("save", save, Schedule,
        "Take a snapshot after SECONDS with at least CHANGES writes. `\"\"` is never."),
    setting!("dbfilename", dbfilename, FileName,
        "The snapshot's name within `dir`.").protected(),
    setting!("stop-writes-on-bgsave-error", stop_writes_on_bgsave_error, YesNo,
        "Refuse writes while scheduled snapshots are failing."),
    setting!("rdbcompression", rdbcompression, YesNo,
        "Compress long strings in snapshots."),
    setting!("rdbchecksum", rdbchecksum, YesNo,
        "Write and verify a checksum at the end of snapshots.").start_only(),

    // Features
    setting!("cache-rule", cache_rules, RuleLines,
        "Protect matching keys from stampedes with `stale`, `lease`, `coalesce`, `grace`, `jitter` and `default-ttl`."),
    setting!("notify-keyspace-events", notify_keyspace_events, EventLetters,
        "Which changes to keys are published, in Redis's letters, such as `Ex`."),
    setting!("tracking-table-max-keys", tracking_table_max_keys, Count(0, usize::MAX),
        "How many keys are remembered for client-side caching. 0 is no limit."),
    setting!("slowlog-log-slower-than", slowlog_log_slower_than, Integer(-1, i64::MAX),
        "Microseconds from which a command enters the slow log. -1 is off.").alias(&["commandlog-execution-slower-than"]),
    setting!("slowlog-max-len", slowlog_max_len, Count(0, usize::MAX),
        "How many commands the slow log keeps.").alias(&["commandlog-slow-execution-max-len"]),
    setting!("slowlog-entry-max-argc", slowlog_entry_max_argc, Count(2, INT_MAX as usize),
        "How many words of a command it keeps."),
    setting!("slowlog-entry-max-string-len", slowlog_entry_max_string_len, SizeFrom(1),
        "How much of a word it keeps."),
    setting!("busy-reply-threshold", busy_reply_threshold, Count(0, u64::MAX),
        "Milliseconds that a script may run before other clients are answered BUSY.").alias(&["lua-time-limit"]),
    setting!("script-memory-limit", script_memory_limit, SizeFrom(MB),
        "The most memory that Lua may use for scripts, and again for functions."),
    setting!("doctor-tracking", doctor_tracking, YesNo,
        "Watch requests for stampedes, locks and hot keys, which the doctor and the web page show."),
    setting!("test-clock", test_clock, YesNo,
        "Let clients move the server's clock with CACHE.CLOCK. For tests only.").start_only(),
];
