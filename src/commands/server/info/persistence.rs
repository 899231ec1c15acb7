//! INFO's section on snapshots.

use std::time::Duration;

use super::Report;
use crate::commands::Context;

pub fn section(cx: &mut Context, report: &mut Report) {
    let changes = cx.instance.unsaved_changes(&mut cx.db);
    let status = cx.instance.snapshots.status();
    let running = status.running_since.map(|since| since.elapsed());
    let seconds = |time: Option<Duration>| time.map_or(-1, |time| time.as_secs().cast_signed());
    // Connections are taken only once loading is over.
    report.field("loading", 0);
    report.field("rdb_changes_since_last_save", changes);
    report.field("rdb_bgsave_in_progress", u8::from(running.is_some()));
    report.field("rdb_last_save_time", status.saved_at / 1000);
    let outcome = status.failed_at.map_or("ok", |_| "err");
    report.field("rdb_last_bgsave_status", outcome);
    report.field("rdb_last_bgsave_time_sec", seconds(status.last_duration));
    report.field("rdb_current_bgsave_time_sec", seconds(running));
    report.field("rdb_saves", status.saves);
    report.field("rdb_last_load_keys_expired", status.keys_expired_at_load);
    report.field("rdb_last_load_keys_loaded", status.keys_loaded);
    report.field("aof_enabled", 0);
    report.field("aof_rewrite_in_progress", 0);
}
