//! The sections on the process and its role.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::config::Config;
use crate::dispatch::Instance;
use crate::engine::{Db, Exclusive};
use crate::insight::{Fields, Figure, process};
use crate::version::REDIS_VERSION;

static SYSTEM: LazyLock<String> = LazyLock::new(process::operating_system);
static EXECUTABLE: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::current_exe().ok());

pub fn server(instance: &Instance, db: &mut Db, _: Exclusive, out: &mut Fields) {
    let (config, uptime) = (db.config(), instance.started.elapsed().as_secs());
    let path = |path: Option<PathBuf>| path.unwrap_or_default().display().to_string();
    out.field("redis_version", REDIS_VERSION).instance_label();
    out.field("cachesrv_version", env!("CARGO_PKG_VERSION"))
        .instance_label();
    out.field("redis_mode", config.cluster.mode())
        .instance_label();
    out.field("os", SYSTEM.as_str()).instance_label();
    out.field("arch_bits", usize::BITS);
    let api = if cfg!(target_os = "linux") {
        "epoll"
    } else {
        "kqueue"
    };
    out.field("multiplexing_api", api);
    out.field("process_id", std::process::id())
        .metric("redis_process_id", "The server's process id.")
        .instance_label();
    out.field("process_supervised", config.supervisor.name());
    out.field("run_id", &*instance.run_id).instance_label();
    out.field("tcp_port", config.port).instance_label();
    out.field("server_time_usec", db.now_micros());
    out.field("uptime_in_seconds", uptime)
        .metric("redis_uptime_in_seconds", "Time since the server started.");
    out.field("uptime_in_days", uptime / (24 * 60 * 60));
    out.field("threads", db.engine.workers.len());
    out.field("executable", path(EXECUTABLE.clone()));
    out.field("config_file", path(config.file.clone()));
    listeners(config, out);
}

/// Each kind has a fixed number, as in Redis.
fn listeners(config: &Config, out: &mut Fields) {
    for (number, name, port) in [(0, "tcp", config.port), (2, "tls", config.tls.port)] {
        if port != 0 {
            out.record(format!("listener{number}"), |out| {
                out.field("name", name);
                (config.bind.iter()).for_each(|it| _ = out.field("bind", it.ip.to_string()));
                out.field("port", port);
            });
        }
    }
    if let Some(path) = &config.unixsocket {
        out.record("listener1".into(), |out| {
            out.field("name", "unix");
            out.field("bind", path.display().to_string());
        });
    }
}

pub fn cpu(_: &Instance, _: &mut Db, _: Exclusive, out: &mut Fields) {
    let Some(times) = process::cpu_times() else {
        return;
    };
    let [[system, user], [children_system, children_user]] =
        times.map(|it| [it.system, it.user].map(|it| Figure::Decimal(it.as_secs_f64(), 6)));
    out.field("used_cpu_sys", system)
        .metric("redis_cpu_sys_seconds_total", "CPU time in the kernel.");
    out.field("used_cpu_user", user).metric(
        "redis_cpu_user_seconds_total",
        "CPU time outside the kernel.",
    );
    out.field("used_cpu_sys_children", children_system).metric(
        "redis_cpu_sys_children_seconds_total",
        "CPU time of child processes in the kernel.",
    );
    out.field("used_cpu_user_children", children_user).metric(
        "redis_cpu_user_children_seconds_total",
        "Their CPU time outside the kernel.",
    );
}

pub fn cluster(_: &Instance, db: &mut Db, _: Exclusive, out: &mut Fields) {
    out.field("cluster_enabled", db.config().cluster.is_enabled)
        .metric(
            "redis_cluster_enabled",
            "Whether the server is part of a cluster.",
        );
}
