//! The section on databases.

use crate::dispatch::Instance;
use crate::engine::{Db, Exclusive};
use crate::insight::{Field, Fields};
use crate::keyspace::Totals;

pub fn keyspace(_: &Instance, db: &mut Db, _: Exclusive, out: &mut Fields) {
    let databases = db.databases();
    if databases.is_empty() {
        // A dashboard should show an empty cache as 0 keys, not as a gap.
        database(out, 0, Totals::default(), None, 0).metrics_only();
    }
    for (index, contents) in databases {
        let (totals, hashes) = (contents.totals, contents.with_field_deadlines);
        let mean_deadline = totals.deadline_sum.checked_div(totals.volatile as i128);
        let mean_ttl = (mean_deadline.unwrap_or(0) - i128::from(db.now())).max(0);
        database(out, index, totals, Some(mean_ttl), hashes);
    }
}

fn database(
    out: &mut Fields,
    index: usize,
    totals: Totals,
    mean_ttl: Option<i128>,
    with_field_deadlines: usize,
) -> &mut Field {
    let name = format!("db{index}");
    out.record(name.clone(), |out| {
        out.field("keys", totals.keys)
            .metric("redis_db_keys", "Keys in a database.");
        out.field("expires", totals.volatile)
            .metric("redis_db_keys_expiring", "Keys with a TTL.");
        if let Some(millis) = mean_ttl {
            out.field("avg_ttl", millis).scaled_metric(
                "redis_db_avg_ttl_seconds",
                1e3,
                "The mean time that those have left.",
            );
        }
        out.field("subexpiry", with_field_deadlines).metric(
            "redis_db_keys_with_expiring_items",
            "Hashes that have a field with a TTL.",
        );
    })
    .label("db", name)
}
