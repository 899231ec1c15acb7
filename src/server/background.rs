//! The task that expires, evicts and frees while no command does.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use crate::dispatch::Instance;
use crate::engine::{Engine, work_in_slices};

/// The rest after a round is this many times its work, within the bounds below. Longer rests make
/// a round cheaper for each key, as more of them are found in the same groups.
const REST_PER_WORK: u32 = 50;
const SHORTEST_REST: Duration = Duration::from_millis(2);
const LONGEST_REST: Duration = Duration::from_millis(100);
/// The system's clock can jump, as when a laptop wakes.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

pub async fn run(instance: Arc<Instance>) {
    let engine = &instance.engine;
    loop {
        wait_for_alarm(engine).await;
        let mut round = engine.start_round();
        let worked = work_in_slices(engine, |db| round.step(db)).await;
        sleep((worked * REST_PER_WORK).clamp(SHORTEST_REST, LONGEST_REST)).await;
    }
}

async fn wait_for_alarm(engine: &Engine) {
    while let Ok(millis) = u64::try_from(engine.alarm.due().saturating_sub(engine.clock.now())) {
        let nap = Duration::from_millis(millis + 1).min(LONGEST_SLEEP);
        _ = timeout(nap, engine.alarm.moved()).await;
    }
}
