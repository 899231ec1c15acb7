//! The section on memory.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use crate::dispatch::Instance;
use crate::engine::{Compression, Db, Exclusive};
use crate::insight::{Fields, Figure, process};

static SYSTEM_MEMORY: LazyLock<Option<usize>> = LazyLock::new(process::system_memory);

/// Memory that `used_memory` leaves out.
pub struct Buffers {
    pub clients: usize,
    pub replicas: usize,
    pub backlog: usize,
    /// What the append-only log has yet to write.
    pub log: u64,
}

impl Buffers {
    pub fn of(instance: &Instance) -> Self {
        let (engine, log) = (&instance.engine, &instance.log);
        let replicas = (instance.roles.replicas().all.iter())
            .map(|replica| replica.client.memory())
            .sum();
        let clients = engine.clients.census().sums.memory.saturating_sub(replicas);
        let has_backlog = instance.roles.replicas().history.has_backlog();
        let unwritten = engine.feed.end().saturating_sub(log.written());
        Self {
            clients,
            replicas,
            backlog: if has_backlog { engine.feed.size() } else { 0 },
            log: if log.is_open() { unwritten } else { 0 },
        }
    }
}

pub fn memory(instance: &Instance, db: &mut Db, _: Exclusive, out: &mut Fields) {
    let engine = db.engine;
    let (used, peak) = (engine.used_memory(), engine.peak_memory());
    let dataset: usize = db
        .databases()
        .iter()
        .map(|it| it.1.totals.entry_bytes)
        .sum();
    let percent = |part, whole| Figure::Percent(part as f64 / whole as f64);
    out.bytes("used_memory", used).metric(
        "redis_memory_used_bytes",
        "Memory that counts against maxmemory.",
    );
    if let Some(resident) = process::recent_resident_bytes() {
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
    out.field(
        "used_memory_peak_time",
        engine.peak_time.load(Relaxed) / 1000,
    );
    out.field("used_memory_peak_perc", percent(used, peak));
    out.field("used_memory_overhead", used.saturating_sub(dataset))
        .metric(
            "redis_memory_used_overhead_bytes",
            "Memory of tables and leases.",
        );
    out.field("used_memory_startup", instance.startup_memory)
        .metric(
            "redis_memory_used_startup_bytes",
            "Memory in use before any key was.",
        );
    out.field("used_memory_dataset", dataset).metric(
        "redis_memory_used_dataset_bytes",
        "Memory of keys and values.",
    );
    out.field("used_memory_dataset_perc", percent(dataset, used));
    if let Some(total) = *SYSTEM_MEMORY {
        out.bytes("total_system_memory", total)
            .metric("redis_total_system_memory_bytes", "The machine's memory.");
    }

    compression(&engine.compression, out);

    let scripts = instance.scripts.counts();
    out.bytes("used_memory_lua", scripts.script_memory)
        .metric("redis_memory_used_lua_bytes", "Memory of Lua scripts.");
    out.field("used_memory_vm_eval", scripts.script_memory)
        .metric(
            "redis_memory_used_vm_eval_bytes",
            "Memory of the Lua state of EVAL.",
        );
    out.field("used_memory_vm_functions", scripts.function_memory)
        .metric(
            "redis_memory_used_vm_functions_bytes",
            "Memory of the Lua state of FCALL.",
        );
    out.bytes(
        "used_memory_vm_total",
        scripts.script_memory + scripts.function_memory,
    );
    out.field("number_of_cached_scripts", scripts.cached_scripts)
        .metric(
            "redis_number_of_cached_scripts",
            "Scripts in the script cache.",
        );
    out.field("number_of_functions", scripts.functions)
        .metric("redis_number_of_functions", "Functions loaded.");
    out.field("number_of_libraries", scripts.libraries)
        .metric("redis_number_of_libraries", "Libraries loaded.");

    out.bytes("maxmemory", db.config().maxmemory)
        .metric("redis_memory_max_bytes", "The memory limit, or 0.")
        .metric("redis_config_maxmemory", "The maxmemory setting.");
    out.field("maxmemory_policy", db.config().maxmemory_policy.to_string())
        .instance_label();
    buffers(&Buffers::of(instance), out);
    out.field("mem_tracking_table", engine.tracking.size());
    if instance.uses_mimalloc.load(Relaxed) {
        out.field("mem_allocator", "mimalloc");
    }
    let is_compacting = engine.compactions.current(db.now()).is_some();
    out.field("active_defrag_running", is_compacting).metric(
        "redis_active_defrag_running",
        "Whether entries are being moved together.",
    );
    out.zeros(
        "mem_clients_normal_shared mem_clients_normal_unshared mem_replica_full_sync_buffer \
         mem_cluster_links mem_cluster_slot_migration_output_buffer \
         mem_cluster_slot_migration_input_buffer mem_cluster_slot_migration_input_buffer_peak \
         mem_overhead_db_hashtable_rehashing",
    );
    out.field("lazyfree_pending_objects", engine.garbage.pending())
        .metric(
            "redis_lazyfree_pending_objects",
            "Values that wait to be freed.",
        );
    out.field("lazyfreed_objects", engine.garbage.freed())
        .metric("redis_lazyfreed_objects", "Values freed in the background.");
}

fn buffers(buffers: &Buffers, out: &mut Fields) {
    // Tools subtract this from `used_memory`, all of which counts here.
    out.field("mem_not_counted_for_evict", 0).metric(
        "redis_mem_not_counted_for_eviction_bytes",
        "Used memory that maxmemory overlooks.",
    );
    out.field("mem_replication_backlog", buffers.backlog)
        .metric(
            "redis_mem_replication_backlog_bytes",
            "Memory of the changes kept for replicas.",
        );
    out.field(
        "mem_total_replication_buffers",
        buffers.backlog + buffers.replicas,
    )
    .metric(
        "redis_mem_total_replication_buffers_bytes",
        "That, and replicas' buffers.",
    );
    out.field("mem_clients_slaves", buffers.replicas)
        .metric("redis_mem_clients_slaves", "Bytes in replicas' buffers.");
    out.field("mem_clients_normal", buffers.clients)
        .metric("redis_mem_clients_normal", "Bytes in clients' buffers.");
    out.field("mem_aof_buffer", buffers.log).metric(
        "redis_mem_aof_buffer_bytes",
        "Bytes that the log has yet to write.",
    );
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
