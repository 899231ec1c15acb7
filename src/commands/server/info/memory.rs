//! The section on memory.

use std::sync::LazyLock;

use super::databases;
use crate::dispatch::Instance;
use crate::engine::{Compression, Db, Exclusive};
use crate::insight::{Fields, Figure, process};

static SYSTEM_MEMORY: LazyLock<Option<usize>> = LazyLock::new(process::system_memory);

pub fn memory(instance: &Instance, db: &mut Db, _: Exclusive, out: &mut Fields) {
    let engine = db.engine;
    let (used, peak) = (engine.used_memory(), engine.peak_memory());
    let dataset: usize = databases(db).iter().map(|it| it.1.entry_bytes).sum();
    let percent = |part, whole| Figure::Percent(part as f64 / whole as f64);
    out.bytes("used_memory", used).metric(
        "redis_memory_used_bytes",
        "Memory that counts against maxmemory.",
    );
    if let Some(resident) = process::resident_bytes() {
        let ratio = Figure::Decimal(resident as f64 / used as f64, 2);
        out.bytes("used_memory_rss", resident).metric(
            "redis_memory_used_rss_bytes",
            "The process's resident memory.",
        );
        out.field("mem_fragmentation_ratio", ratio).metric(
            "redis_mem_fragmentation_ratio",
            "Resident memory over used memory.",
        );
        out.field("mem_fragmentation_bytes", resident as i64 - used as i64)
            .metric(
                "redis_mem_fragmentation_bytes",
                "Resident memory less used memory.",
            );
    }
    out.bytes("used_memory_peak", peak).metric(
        "redis_memory_used_peak_bytes",
        "The most memory that has been in use.",
    );
    out.field("used_memory_peak_perc", percent(used, peak));
    out.field("used_memory_overhead", used.saturating_sub(dataset))
        .metric(
            "redis_memory_used_overhead_bytes",
            "Memory of tables and leases.",
        );
    out.field("used_memory_dataset", dataset).metric(
        "redis_memory_used_dataset_bytes",
        "Memory of keys and values.",
    );
    out.field("used_memory_dataset_perc", percent(dataset, used));
    if let Some(total) = *SYSTEM_MEMORY {
        out.bytes("total_system_memory", total);
    }

    compression(&engine.compression, out);

    let scripts = instance.scripts.counts();
    out.bytes("used_memory_lua", scripts.script_memory)
        .metric("redis_memory_used_lua_bytes", "Memory of Lua scripts.");
    out.field("used_memory_vm_eval", scripts.script_memory);
    out.field("used_memory_vm_functions", scripts.function_memory);
    out.field("number_of_cached_scripts", scripts.cached_scripts)
        .metric(
            "redis_number_of_cached_scripts",
            "Scripts in the script cache.",
        );
    out.field("number_of_functions", scripts.functions);
    out.field("number_of_libraries", scripts.libraries);

    let buffers: usize = engine.clients.all().iter().map(|it| it.memory()).sum();
    out.bytes("maxmemory", db.config().maxmemory)
        .metric("redis_memory_max_bytes", "The memory limit, or 0.")
        .metric("redis_config_maxmemory", "The maxmemory setting.");
    out.field("maxmemory_policy", db.config().maxmemory_policy.to_string())
        .instance_label();
    out.field("mem_clients_normal", buffers)
        .metric("redis_mem_clients_normal", "Bytes in clients' buffers.");
    out.field("mem_tracking_table", engine.tracking.size());
}

fn compression(compression: &Compression, out: &mut Fields) {
    let savings = compression.savings();
    out.field("compressed_values", savings.values).metric(
        "cachesrv_compressed_values",
        "Strings that are stored compressed.",
    );
    out.bytes("compression_saved", savings.saved_bytes())
        .metric(
            "cachesrv_compression_saved_bytes",
            "How much shorter those strings are.",
        );
    let ratio = savings.plain_bytes.max(1) as f64 / savings.frame_bytes.max(1) as f64;
    out.field("compression_ratio", Figure::Decimal(ratio, 2))
        .metric(
            "cachesrv_compression_ratio",
            "Their plain length over their compressed length.",
        );
    out.field("compression_dictionaries", compression.dictionary_count())
        .metric("cachesrv_compression_dictionaries", "Dictionaries in use.");
    out.field("used_memory_dictionaries", compression.memory())
        .metric(
            "cachesrv_memory_used_dictionaries_bytes",
            "Memory of those dictionaries.",
        );
}
