//! Keeps the memory that the process holds near the memory that it uses.
//!
//! Only the binary runs this: it alone owns its process and knows that the allocator is mimalloc.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use crate::dispatch::Instance;
use crate::engine::{Compaction, Engine, work_in_slices};
use crate::insight::process::resident_bytes;

/// Code, buffers, stacks and part-filled pages may take this much, whatever is stored.
const OVERHEAD: usize = 12 << 20;
const BUSY_INTERVAL: Duration = Duration::from_millis(50);
const IDLE_INTERVAL: Duration = Duration::from_secs(1);
const REST_AFTER_REGROWTH: Duration = Duration::from_secs(2);
/// Compaction gets at most one part in this many of one worker's time.
const REST_PER_WORK: u32 = 10;

pub async fn tend(instance: Arc<Instance>) {
    instance.uses_mimalloc.store(true, Relaxed);
    let engine = &instance.engine;
    let (mut purger, mut compactor) = (Purger::default(), Compactor::default());
    let mut was_moving = false;
    loop {
        let is_moving = timeout(IDLE_INTERVAL, engine.memory_moved()).await.is_ok();
        let has_settled = std::mem::replace(&mut was_moving, is_moving) && !is_moving;
        if has_settled || purger.is_due(engine) {
            purger.purge().await;
        }
        compactor.compact_if_useful(engine).await;
        sleep(BUSY_INTERVAL).await;
    }
}

/// Hands free pages back, but seldom if they keep being needed again. A page that comes back from
/// the kernel costs several times as much as filling it does.
#[derive(Default)]
struct Purger {
    /// When the last purge ended, and what the process held then.
    last: Option<(Instant, usize)>,
}

impl Purger {
    fn is_due(&self, engine: &Engine) -> bool {
        let (used, limit) = (engine.used_memory(), engine.config().maxmemory);
        match self.was_undone() {
            true => limit != 0 && excess_over(limit.max(used)) > 0,
            false => excess_over(used) > 0,
        }
    }

    fn was_undone(&self) -> bool {
        const NOISE: usize = 1 << 20;
        self.last.is_some_and(|(ended, held)| {
            ended.elapsed() < REST_AFTER_REGROWTH && resident_bytes().unwrap_or(0) > held + NOISE
        })
    }

    async fn purge(&mut self) {
        return_free_pages().await;
        self.last = resident_bytes().map(|held| (Instant::now(), held));
    }
}

/// A few survivors in each page can pin memory that values of another size cannot use.
#[derive(Default)]
struct Compactor {
    /// The excess that the last compaction left: clients' buffers, say, or large collections.
    stubborn: usize,
    rests_until: Option<Instant>,
}

impl Compactor {
    async fn compact_if_useful(&mut self, engine: &Engine) {
        let limit = engine.config().maxmemory;
        if limit == 0 || self.rests_until.is_some_and(|end| Instant::now() < end) {
            return;
        }
        let allowed = limit.max(engine.used_memory());
        let excess = excess_over(allowed);
        self.stubborn = excess.min(self.stubborn);
        if excess > self.stubborn + self.stubborn / 4 {
            let mut compaction = Compaction::default();
            engine.compactions.note(true, engine.clock.now());
            let worked = work_in_slices(engine, |db| compaction.step(db)).await;
            engine.compactions.note(false, engine.clock.now());
            return_free_pages().await;
            self.stubborn = excess_over(allowed);
            self.rests_until = Some(Instant::now() + worked * REST_PER_WORK);
        }
    }
}

/// What the process holds beyond a fair size for `allowed` bytes of data.
fn excess_over(allowed: usize) -> usize {
    let resident = resident_bytes().unwrap_or(0);
    resident.saturating_sub(OVERHEAD + allowed + allowed / 16)
}

async fn return_free_pages() {
    // This worker gives up its empty pages; handing them to the kernel can take a while.
    mimalloc::collect(false);
    _ = spawn_blocking(|| mimalloc::collect(true)).await;
}
