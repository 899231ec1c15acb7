//! The section on leases and rules.

use crate::dispatch::Instance;
use crate::engine::{Db, Exclusive, lease_memory_cap};
use crate::insight::Fields;

pub fn stampede(_: &Instance, db: &mut Db, exclusive: Exclusive, out: &mut Fields) {
    let counts = db.total_counters(exclusive).stampede;
    out.field("leases_granted", counts.leases_granted).metric(
        "cachesrv_leases_granted_total",
        "Loads handed to one client.",
    );
    out.field("lease_waits", counts.waits).metric(
        "cachesrv_lease_waits_total",
        "Reads that waited for another client's load.",
    );
    out.field("stale_values_served", counts.stale_served)
        .metric(
            "cachesrv_stale_values_served_total",
            "Reads answered while their key was being refreshed.",
        );
    out.field("fills_refused", counts.fills_refused).metric(
        "cachesrv_fills_refused_total",
        "Loaded values that came too late to be stored.",
    );
    out.field("leases_refused", counts.leases_refused).metric(
        "cachesrv_leases_refused_total",
        "Leases refused at their memory cap.",
    );
    out.field("lease_memory", db.engine.lease_memory())
        .metric("cachesrv_lease_memory_bytes", "Memory of leases.");
    out.field("lease_memory_cap", lease_memory_cap(db.config()));
    out.field("grace_memory", db.engine.grace_memory()).metric(
        "cachesrv_grace_memory_bytes",
        "Memory of the old values that grace keeps.",
    );
    out.field("cache_rules", db.config().cache_rules.all().len());
}
