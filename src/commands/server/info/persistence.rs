//! The section on snapshots.

use std::time::Duration;

use crate::dispatch::Instance;
use crate::engine::{Db, Exclusive};
use crate::insight::{Fields, Figure};

pub fn persistence(instance: &Instance, db: &mut Db, exclusive: Exclusive, out: &mut Fields) {
    let changes = instance.snapshots.unsaved_changes(db, exclusive);
    let status = instance.snapshots.status();
    let running = status.running_since.map(|since| since.elapsed());
    let outcome = Figure::Success(status.failed_at.is_none());
    let seconds = |time: Option<Duration>| time.map_or(-1, |time| time.as_secs().cast_signed());
    out.field("loading", instance.roles.is_loading()).metric(
        "redis_loading_dump_file",
        "Whether a snapshot is being loaded.",
    );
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
    out.field("rdb_last_bgsave_time_sec", seconds(status.last_duration));
    out.field("rdb_current_bgsave_time_sec", seconds(running));
    out.field("rdb_saves", status.saves)
        .metric("redis_rdb_saves_total", "Snapshots taken.");
    out.field("rdb_last_load_keys_expired", status.keys_expired_at_load);
    out.field("rdb_last_load_keys_loaded", status.keys_loaded);
    out.field("aof_enabled", false)
        .metric("redis_aof_enabled", "Whether there is an append-only file.");
    out.field("aof_rewrite_in_progress", false);
}
