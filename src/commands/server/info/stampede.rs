//! The section on leases and rules.

use super::Report;
use crate::commands::prelude::*;
use crate::engine::lease_memory_cap;

pub fn section(cx: &mut Context, report: &mut Report) {
    let counts = cx.db.counters().stampede;
    report.field("leases_granted", counts.leases_granted);
    report.field("lease_waits", counts.waits);
    report.field("stale_values_served", counts.stale_served);
    report.field("fills_refused", counts.fills_refused);
    report.field("leases_refused", counts.leases_refused);
    report.field("lease_memory", cx.db.engine.lease_memory());
    report.field("lease_memory_cap", lease_memory_cap(cx.db.config()));
    report.field("cache_rules", cx.db.config().cache_rules.all().len());
}
