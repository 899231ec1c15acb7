//! How far a load has come, for the clients that wait for it.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const REPORT_EVERY: Duration = Duration::from_secs(2);

/// While it is on, commands that need the data are answered LOADING.
#[derive(Default)]
pub struct Loading {
    is_on: AtomicBool,
    total_bytes: AtomicU64,
    read_bytes: AtomicU64,
    started: Mutex<Option<Instant>>,
    reported_at: Mutex<Option<Instant>>,
}

impl Loading {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    /// No batch may be under way when it is turned on.
    pub fn set(&self, is_on: bool) {
        self.is_on.store(is_on, Relaxed);
        self.expect(0);
    }

    pub fn expect(&self, bytes: u64) {
        self.total_bytes.store(bytes, Relaxed);
        self.read_bytes.store(0, Relaxed);
        *self.started.lock() = Some(Instant::now());
        *self.reported_at.lock() = Some(Instant::now());
    }

    pub fn elapsed(&self) -> Duration {
        self.started
            .lock()
            .map_or(Duration::ZERO, |it| it.elapsed())
    }

    /// The bytes that have been read, and all that are to be.
    pub fn bytes(&self) -> (u64, u64) {
        (
            self.read_bytes.load(Relaxed),
            self.total_bytes.load(Relaxed),
        )
    }

    pub fn percent(&self) -> f64 {
        let (read, total) = self.bytes();
        100.0 * read as f64 / total.max(1) as f64
    }

    /// Counts what is read from `input`, and fails once `must_stop`.
    pub fn watch<'a>(
        &'a self,
        input: impl Read + 'a,
        must_stop: &'a dyn Fn() -> bool,
    ) -> impl Read + 'a {
        Watched {
            input,
            loading: self,
            must_stop,
        }
    }
}

struct Watched<'a, R> {
    input: R,
    loading: &'a Loading,
    must_stop: &'a dyn Fn() -> bool,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if (self.must_stop)() {
            return Err(io::Error::other("the server is stopping"));
        }
        let len = self.input.read(out)?;
        self.loading.read_bytes.fetch_add(len as u64, Relaxed);
        if let Some(at) = &mut *self.loading.reported_at.lock()
            && at.elapsed() > REPORT_EVERY
        {
            *at = Instant::now();
            tracing::info!("Loading: {:.0}%", self.loading.percent());
        }
        Ok(len)
    }
}
