//! Keeps the memory that the process holds near the memory that it uses.
//!
//! Only the binary runs this: it alone owns its process and knows that the allocator is mimalloc.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use super::background::work_in_slices;
use crate::commands::Instance;
use crate::engine::{Compaction, Engine};
use crate::insight::process::resident_bytes;

/// Huge pages make lookups in a large cache faster, but would double a small one's size.
const HUGE_PAGES_FROM: usize = 12 << 20;
const LEAST_LIMIT_FOR_HUGE_PAGES: usize = 64 << 20;
/// Code, buffers, stacks and part-filled pages may take this much, whatever is stored.
const OVERHEAD: usize = 12 << 20;
const BUSY_INTERVAL: Duration = Duration::from_millis(50);
const IDLE_INTERVAL: Duration = Duration::from_secs(1);
/// Compaction gets at most one part in this many of one worker's time.
const REST_PER_WORK: u32 = 10;

/// To be called before anything is allocated.
pub fn prepare() {
    // By default, free memory is kept unless a whole huge page of it is free.
    mimalloc::option_set(mimalloc::sys::mi_option_allow_thp, 1);
    allow_huge_pages(false);
}

pub async fn tend(instance: Arc<Instance>) {
    let engine = &instance.engine;
    let (mut takes_huge_pages, mut next_compaction) = (false, Instant::now());
    // The excess that the last compaction left: clients' buffers, say, or large collections.
    let mut stubborn = 0;
    loop {
        let has_moved = timeout(IDLE_INTERVAL, engine.memory_moved()).await.is_ok();
        let (used, limit) = (engine.used_memory(), engine.config().maxmemory);
        let may_grow_large = limit == 0 || limit >= LEAST_LIMIT_FOR_HUGE_PAGES;
        // At rest, the kernel would only go on making huge pages out of mostly empty ones.
        let wants_huge_pages = has_moved && may_grow_large && used > HUGE_PAGES_FROM;
        if std::mem::replace(&mut takes_huge_pages, wants_huge_pages) != wants_huge_pages {
            allow_huge_pages(wants_huge_pages);
            if !wants_huge_pages {
                return_free_pages().await;
            }
        }
        let excess_over = |allowed: usize| {
            let resident = resident_bytes().unwrap_or(0);
            resident.saturating_sub(OVERHEAD + allowed + allowed / 16)
        };
        if excess_over(used) > 0 {
            return_free_pages().await;
        }
        // A few survivors in each page can pin memory that values of another size cannot use.
        if limit != 0 && Instant::now() >= next_compaction {
            let excess = excess_over(limit.max(used));
            stubborn = excess.min(stubborn);
            if excess > stubborn + stubborn / 4 {
                let worked = compact(engine).await;
                return_free_pages().await;
                stubborn = excess_over(limit.max(used));
                next_compaction = Instant::now() + worked * REST_PER_WORK;
            }
        }
        sleep(BUSY_INTERVAL).await;
    }
}

async fn compact(engine: &Engine) -> Duration {
    let mut compaction = Compaction::default();
    work_in_slices(engine, |db| compaction.step(db)).await
}

async fn return_free_pages() {
    // This worker gives up its empty pages; handing them to the kernel can take a while.
    mimalloc::collect(false);
    _ = spawn_blocking(|| mimalloc::collect(true)).await;
}

fn allow_huge_pages(allow: bool) {
    // Where this fails, the system's own choice stands.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(!allow);
    #[cfg(not(target_os = "linux"))]
    let _ = allow;
}
