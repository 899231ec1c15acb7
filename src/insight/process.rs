//! What the operating system says about this process.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};

#[derive(Clone, Copy)]
pub struct CpuTime {
    pub user: Duration,
    pub system: Duration,
}

pub fn operating_system() -> String {
    let names = rustix::system::uname();
    let parts = [names.sysname(), names.release(), names.machine()];
    parts.map(|part| part.to_string_lossy()).join(" ")
}

pub fn resident_bytes() -> Option<usize> {
    memory_stats::memory_stats().map(|stats| stats.physical_mem)
}

/// The same, but up to a tenth of a second old, as Redis's is. Asking the kernel takes as long as
/// twenty commands.
pub fn recent_resident_bytes() -> Option<usize> {
    const MAX_AGE: Duration = Duration::from_millis(100);
    static LATEST: Mutex<Option<(Instant, Option<usize>)>> = Mutex::new(None);
    let mut latest = LATEST.lock();
    latest.take_if(|(read_at, _)| read_at.elapsed() > MAX_AGE);
    let read = || (Instant::now(), resident_bytes());
    latest.get_or_insert_with(read).1
}

/// The CPU time of all threads, from the scheduler's clock, which is finer than its ticks.
pub fn cpu_clock() -> Duration {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    Duration::try_from(time).unwrap_or_default()
}

pub fn cpu_time() -> Option<CpuTime> {
    cpu_times().map(|[own, _]| own)
}

/// The process's own, and that of its children. Known on Linux only.
pub fn cpu_times() -> Option<[CpuTime; 2]> {
    // Opening the file costs more than reading it.
    static STAT: LazyLock<Option<File>> = LazyLock::new(|| File::open("/proc/self/stat").ok());
    let mut buffer = [0; 512];
    let len = STAT.as_ref()?.read_at(&mut buffer, 0).ok()?;
    let stat = String::from_utf8_lossy(&buffer[..len]);
    // The program's name comes in brackets, and may hold anything.
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace().skip(11);
    let ticks_per_second = rustix::param::clock_ticks_per_second() as u32;
    let mut next = || Some(Duration::from_secs(fields.next()?.parse().ok()?) / ticks_per_second);
    let mut pair = || {
        Some(CpuTime {
            user: next()?,
            system: next()?,
        })
    };
    Some([pair()?, pair()?])
}

/// Known on Linux only.
pub fn system_memory() -> Option<usize> {
    let info = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kilobytes = info.strip_prefix("MemTotal:")?.split_whitespace().next()?;
    Some(kilobytes.parse::<usize>().ok()? * 1024)
}
