//! The section on snapshots and the append-only log.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::dispatch::Instance;
use crate::engine::{Db, Exclusive};
use crate::insight::{Fields, Figure};

pub fn persistence(instance: &Instance, db: &mut Db, exclusive: Exclusive, out: &mut Fields) {
    let changes = instance.snapshots.unsaved_changes(db, exclusive);
    let is_rewriting = instance.log.status().rewriting_since.is_some();
    let status = instance.snapshots.status();
    let running = status
        .running_since
        .filter(|_| !is_rewriting)
        .map(|since| since.elapsed());
    let outcome = Figure::Success(status.failed_at.is_none());
    out.field("loading", instance.loading.is_on())
        .metric("redis_loading_dump_file", "Whether data is being loaded.");
    if let (loaded, total @ 1..) = instance.loading.bytes() {
        out.field("loading_total_bytes", total);
        out.field("loading_loaded_bytes", loaded);
        out.field(
            "loading_loaded_perc",
            Figure::Decimal(instance.loading.percent(), 2),
        );
        let spent = instance.loading.elapsed().as_secs_f64();
        let left = spent * total.saturating_sub(loaded) as f64 / loaded.max(1) as f64;
        out.field("loading_start_time", db.now() / 1000 - spent as i64);
        out.field("loading_eta_seconds", left as u64);
    }
    out.zeros("async_loading module_fork_in_progress module_fork_last_cow_size");
    let progress = &db.engine.snapshot;
    let (taken, all) = (
        progress.taken_keys.load(Relaxed),
        progress.all_keys.load(Relaxed),
    );
    let percent = 100.0 * taken.min(all) as f64 / all.max(1) as f64;
    out.field("current_fork_perc", Figure::Decimal(percent, 2));
    out.field("current_save_keys_processed", taken);
    out.field("current_save_keys_total", all);
    out.field("rdb_changes_since_last_save", changes).metric(
        "redis_rdb_changes_since_last_save",
        "Writes that no snapshot holds.",
    );
    out.field("rdb_bgsave_in_progress", running.is_some())
        .metric(
            "redis_rdb_bgsave_in_progress",
            "Whether a snapshot is being saved.",
        );
    out.field("rdb_last_save_time", status.saved_at / 1000)
        .metric(
            "redis_rdb_last_save_timestamp_seconds",
            "When the last snapshot was saved.",
        );
    out.field("rdb_last_bgsave_status", outcome).metric(
        "redis_rdb_last_bgsave_status",
        "Whether the last snapshot succeeded.",
    );
    out.field("rdb_last_bgsave_time_sec", seconds(status.last_duration))
        .metric(
            "redis_rdb_last_bgsave_duration_sec",
            "How long the last snapshot took, or -1.",
        );
    out.field("rdb_current_bgsave_time_sec", seconds(running))
        .metric(
            "redis_rdb_current_bgsave_duration_sec",
            "How long this one has taken, or -1.",
        );
    out.field("rdb_saves", status.saves)
        .metric("redis_rdb_saves_total", "Snapshots taken.");
    out.field("rdb_saves_consecutive_failures", status.failed_saves);
    out.field("rdb_last_load_keys_expired", status.keys_expired_at_load)
        .metric(
            "redis_rdb_last_load_expired_keys",
            "Keys that had expired when loaded.",
        );
    out.field("rdb_last_load_keys_loaded", status.keys_loaded)
        .metric(
            "redis_rdb_last_load_loaded_keys",
            "Keys loaded from the snapshot.",
        );
    drop(status);
    log(instance, db, out);
}

fn log(instance: &Instance, db: &Db, out: &mut Fields) {
    let (log, is_on) = (&instance.log, db.config().log.is_on);
    let is_wanted = log.rewrite_due_in(db.config());
    // One that nothing holds up begins within a moment.
    let is_beginning = is_wanted == Some(Duration::ZERO) && !instance.snapshots.is_busy();
    let (size, status) = (log.size(), log.status());
    let running = status.rewriting_since.map(|since| since.elapsed());
    out.field("aof_enabled", is_on)
        .metric("redis_aof_enabled", "Whether there is an append-only log.");
    out.field("aof_rewrite_in_progress", running.is_some() || is_beginning)
        .metric(
            "redis_aof_rewrite_in_progress",
            "Whether the log is being rewritten.",
        );
    out.field(
        "aof_rewrite_scheduled",
        is_wanted.is_some() && !is_beginning,
    )
    .metric(
        "redis_aof_rewrite_scheduled",
        "Whether a rewrite is waiting to begin.",
    );
    out.field(
        "aof_last_rewrite_time_sec",
        seconds(status.last_rewrite_duration),
    )
    .metric(
        "redis_aof_last_rewrite_duration_sec",
        "How long the last rewrite took, or -1.",
    );
    out.field("aof_current_rewrite_time_sec", seconds(running))
        .metric(
            "redis_aof_current_rewrite_duration_sec",
            "How long this one has taken, or -1.",
        );
    out.field(
        "aof_last_bgrewrite_status",
        Figure::Success(status.failed_rewrites == 0),
    )
    .metric(
        "redis_aof_last_bgrewrite_status",
        "Whether the last rewrite succeeded.",
    );
    out.field("aof_rewrites", status.rewrites);
    out.field(
        "aof_rewrites_consecutive_failures",
        u64::from(status.failed_rewrites),
    );
    out.field("aof_last_write_status", Figure::Success(!log.is_failing()))
        .metric(
            "redis_aof_last_write_status",
            "Whether the log can be written.",
        );
    if is_on {
        out.field("aof_current_size", size).metric(
            "redis_aof_current_size_bytes",
            "The size of the log's files.",
        );
        out.field("aof_base_size", status.base_size).metric(
            "redis_aof_base_size_bytes",
            "Their size after the last rewrite.",
        );
        out.field("aof_pending_rewrite", is_wanted.is_some() && !is_beginning)
            .metric(
                "redis_aof_pending_rewrite",
                "Whether a rewrite is waiting to begin.",
            );
        let unwritten = db.engine.feed.end().saturating_sub(log.written());
        out.field(
            "aof_buffer_length",
            if log.is_open() { unwritten } else { 0 },
        )
        .metric(
            "redis_aof_buffer_length",
            "Bytes that the log has yet to write.",
        );
        out.field("aof_pending_bio_fsync", log.is_syncing()).metric(
            "redis_aof_pending_bio_fsync",
            "Whether the log is being synced.",
        );
        out.field("aof_delayed_fsync", 0).metric(
            "redis_aof_delayed_fsync",
            "No write waits for a sync to end.",
        );
    }
}

fn seconds(time: Option<Duration>) -> i64 {
    time.map_or(-1, |time| time.as_secs().cast_signed())
}
