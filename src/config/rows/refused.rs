//! Redis's settings for features that we lack. Turning one on is an error.

use crate::config::{
    formats::AnyWords,
    setting::{Setting, Support},
};

const fn refused(
    name: &'static str,
    except: &'static [&'static str],
    why: &'static str,
) -> Setting {
    Setting::new(name, &AnyWords, Support::Refused { except }, why)
}

const NO: &[&str] = &["no"];
const EMPTY: &[&str] = &[""];

const REPLICATION: &str = "There is no replication.";
const MODULES: &str = "There are no modules.";
const SIGNALS: &str = "A signal stops the server as a plain SHUTDOWN does.";
const SLOW_LOG: &str = "The slow log shortens commands at a fixed size.";

#[rustfmt::skip]
pub const ROWS: &[Setting] = &[
    refused("appendonly", NO, "There is no append-only file."),
    refused("replicaof", &["", "no one"], REPLICATION).alias(&["slaveof"]).start_only(),
    refused("min-replicas-to-write", &["0"], REPLICATION).alias(&["min-slaves-to-write"]),
    refused("sentinel", &[], "There is no Sentinel mode."),
    refused("rename-command", &[], "Commands can't be renamed or hidden."),
    refused("loadmodule", &[], MODULES),
    refused("enable-module-command", NO, MODULES).start_only(),
    refused("enable-debug-command", NO, "There is no DEBUG command.").start_only(),
    refused("enable-protected-configs", NO, "Clients can never change `dir` or `dbfilename`.").start_only(),
    refused("tls-key-file-pass", EMPTY, "The key must not be encrypted; `openssl pkey` decrypts it."),
    refused("tls-ciphers", EMPTY, "TLS 1.2 always uses ECDHE with AES-GCM or ChaCha20-Poly1305."),
    refused("tls-auth-clients-user", &["off"], "A certificate does not log a client in; AUTH does."),
    refused("socket-mark-id", &["0"], "Sockets are not marked.").start_only(),
    refused("daemonize", NO, "The server stays in the foreground; start it with `&` or a service manager.").start_only(),
    refused("supervised", NO, "The server does not signal its supervisor; with systemd, use `Type=exec`.").start_only(),
    refused("syslog-enabled", NO, "The log goes to standard output or `logfile`.").start_only(),
    refused("shutdown-on-sigint", &["default"], SIGNALS),
    refused("shutdown-on-sigterm", &["default"], SIGNALS),
    refused("locale-collate", &["", "C", "POSIX"], "Strings are compared byte by byte."),
    refused("slowlog-entry-max-argc", &["32"], SLOW_LOG),
    refused("slowlog-entry-max-string-len", &["128"], SLOW_LOG),
];
