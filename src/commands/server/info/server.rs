//! The sections on the process and its role.

use std::path::PathBuf;

use crate::dispatch::Instance;
use crate::engine::{Db, Exclusive};
use crate::insight::{Fields, Figure, process};
use crate::version::REDIS_VERSION;

pub fn server(instance: &Instance, db: &mut Db, _: Exclusive, out: &mut Fields) {
    let (config, uptime) = (db.config(), instance.started.elapsed().as_secs());
    let path = |path: Option<PathBuf>| path.unwrap_or_default().display().to_string();
    out.field("redis_version", REDIS_VERSION).instance_label();
    out.field("cachesrv_version", env!("CARGO_PKG_VERSION"))
        .instance_label();
    out.field("redis_mode", config.cluster.mode())
        .instance_label();
    out.field("os", process::operating_system())
        .instance_label();
    out.field("arch_bits", usize::BITS);
    out.field("process_id", std::process::id())
        .metric("redis_process_id", "The server's process id.")
        .instance_label();
    out.field("run_id", &*instance.run_id).instance_label();
    out.field("tcp_port", config.port).instance_label();
    out.field("server_time_usec", db.now_micros());
    out.field("uptime_in_seconds", uptime)
        .metric("redis_uptime_in_seconds", "Time since the server started.");
    out.field("uptime_in_days", uptime / (24 * 60 * 60));
    out.field("threads", db.engine.workers.len());
    out.field("executable", path(std::env::current_exe().ok()));
    out.field("config_file", path(config.file.clone()));
}

pub fn cpu(_: &Instance, _: &mut Db, _: Exclusive, out: &mut Fields) {
    let Some(time) = process::cpu_time() else {
        return;
    };
    let [system, user] = [time.system, time.user].map(|it| Figure::Decimal(it.as_secs_f64(), 6));
    out.field("used_cpu_sys", system)
        .metric("redis_cpu_sys_seconds_total", "CPU time in the kernel.");
    out.field("used_cpu_user", user).metric(
        "redis_cpu_user_seconds_total",
        "CPU time outside the kernel.",
    );
}

pub fn cluster(_: &Instance, db: &mut Db, _: Exclusive, out: &mut Fields) {
    out.field("cluster_enabled", db.config().cluster.is_enabled)
        .metric(
            "redis_cluster_enabled",
            "Whether the server is part of a cluster.",
        );
}
