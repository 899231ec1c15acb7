//! The sections on the process and what it holds.

use std::path::PathBuf;

use super::Report;
use crate::commands::prelude::*;
use crate::commands::server::{REDIS_VERSION, unix_micros};
use crate::insight::process;
use crate::keyspace::Totals;

pub fn server(cx: &mut Context, report: &mut Report) {
    let (config, uptime) = (cx.db.config(), cx.instance.started.elapsed().as_secs());
    let path = |path: Option<PathBuf>| path.unwrap_or_default().display().to_string();
    report.field("redis_version", REDIS_VERSION);
    report.field("cachesrv_version", env!("CARGO_PKG_VERSION"));
    report.field("redis_mode", "standalone");
    report.field("os", process::operating_system());
    report.field("arch_bits", usize::BITS);
    report.field("process_id", std::process::id());
    report.field("run_id", &cx.instance.run_id);
    report.field("tcp_port", config.port);
    report.field("server_time_usec", unix_micros(&cx.db));
    report.field("uptime_in_seconds", uptime);
    report.field("uptime_in_days", uptime / (24 * 60 * 60));
    report.field("threads", cx.db.engine.gates.len());
    report.field("executable", path(std::env::current_exe().ok()));
    report.field("config_file", path(config.file.clone()));
}

pub fn memory(cx: &mut Context, report: &mut Report) {
    let engine = cx.db.engine;
    let (used, peak) = (engine.used_memory(), engine.peak_memory());
    let dataset: usize = databases(&mut cx.db)
        .iter()
        .map(|it| it.1.entry_bytes)
        .sum();
    let percent = |part, whole| format!("{:.2}%", 100.0 * part as f64 / whole as f64);
    report.bytes("used_memory", used);
    if let Some(resident) = process::resident_bytes() {
        report.bytes("used_memory_rss", resident);
        report.field(
            "mem_fragmentation_ratio",
            format!("{:.2}", resident as f64 / used as f64),
        );
        report.field("mem_fragmentation_bytes", resident as i64 - used as i64);
    }
    report.bytes("used_memory_peak", peak);
    report.field("used_memory_peak_perc", percent(used, peak));
    report.field("used_memory_overhead", used.saturating_sub(dataset));
    report.field("used_memory_dataset", dataset);
    report.field("used_memory_dataset_perc", percent(dataset, used));
    let scripts = cx.instance.scripts.counts();
    report.bytes("used_memory_lua", scripts.script_memory);
    report.field("used_memory_vm_eval", scripts.script_memory);
    report.field("used_memory_vm_functions", scripts.function_memory);
    report.field("number_of_cached_scripts", scripts.cached_scripts);
    report.field("number_of_functions", scripts.functions);
    report.field("number_of_libraries", scripts.libraries);
    report.bytes("maxmemory", cx.db.config().maxmemory);
    report.field("maxmemory_policy", cx.db.config().maxmemory_policy);
    let clients = engine.clients.all();
    report.field(
        "mem_clients_normal",
        clients.iter().map(|it| it.memory()).sum::<usize>(),
    );
    report.field("mem_tracking_table", engine.tracking.size());
}

pub fn cpu(_: &mut Context, report: &mut Report) {
    if let Some(time) = process::cpu_time() {
        report.field("used_cpu_sys", format!("{:.6}", time.system.as_secs_f64()));
        report.field("used_cpu_user", format!("{:.6}", time.user.as_secs_f64()));
    }
}

pub fn keyspace(cx: &mut Context, report: &mut Report) {
    for (
        db,
        Totals {
            keys,
            volatile,
            deadline_sum,
            ..
        },
    ) in databases(&mut cx.db)
    {
        let mean_deadline = deadline_sum.checked_div(volatile as i128).unwrap_or(0);
        let mean_ttl = (mean_deadline - i128::from(cx.db.now())).max(0);
        report.field(
            format!("db{db}"),
            format!("keys={keys},expires={volatile},avg_ttl={mean_ttl}"),
        );
    }
}

/// The databases that have keys.
pub fn databases(db: &mut Db) -> Vec<(usize, Totals)> {
    let all = (0..db.config().databases).map(|index| (index, db.totals(index)));
    all.filter(|(_, totals)| totals.keys > 0).collect()
}
