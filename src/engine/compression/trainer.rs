//! Training one dictionary at a time, on a thread that gives way to the workers.
//!
//! zstd trains in one call of tens of milliseconds. On a core that it shares with a worker, an
//! ordinary thread would hold requests up for milliseconds at a time, however nice it is. One of
//! Linux's idle class is interrupted at once, but gets nowhere on a core that is never idle. So that
//! is tried first, and an ordinary thread takes over if it is late.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::lesson::{Lesson, Trained};

const PATIENCE: Duration = Duration::from_millis(500);
/// Renewals take at most one part in this many of a core's time.
const REST_PER_TRAINING: u32 = 100;
/// A training that seems to take longer has been waiting for a core.
const LONGEST_TRAINING: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Trainer {
    training: Option<Training>,
    /// A thread that was late. While it lasts, the cores are taken to be busy still.
    overtaken: Option<JoinHandle<Option<Trained>>>,
    rests_until: Option<Instant>,
}

struct Training {
    prefix: Vec<u8>,
    lesson: Arc<Lesson>,
    thread: JoinHandle<Option<Trained>>,
    gives_way: bool,
    started: Instant,
}

impl Trainer {
    /// The prefix whose dictionary is being trained.
    pub fn prefix(&self) -> Option<&[u8]> {
        self.training.as_ref().map(|it| &it.prefix[..])
    }

    pub fn has_rested(&self) -> bool {
        self.rests_until.is_none_or(|it| it <= Instant::now())
    }

    /// The lesson is lost if the system has no thread to spare.
    pub fn start(&mut self, prefix: Vec<u8>, lesson: Lesson, is_awaited: bool) {
        self.overtaken.take_if(|it| it.is_finished());
        let gives_way = !is_awaited && self.overtaken.is_none();
        self.training = Training::start(prefix, Arc::new(lesson), gives_way);
    }

    /// Once a training has ended: its prefix, and the dictionary if that is clearly better.
    pub fn finish(&mut self, is_awaited: bool) -> Option<(Vec<u8>, Option<Trained>)> {
        let is_late = |it: &mut Training| {
            it.gives_way
                && !it.thread.is_finished()
                && (is_awaited || it.started.elapsed() > PATIENCE)
        };
        if let Some(late) = self.training.take_if(is_late) {
            self.overtaken = Some(late.thread);
            self.training = Training::start(late.prefix, late.lesson, false);
        }
        let ended = (self.training).take_if(|it| is_awaited || it.thread.is_finished())?;
        let trained = ended.thread.join().unwrap_or_default();
        let worked = ended.started.elapsed().min(LONGEST_TRAINING);
        self.rests_until = Some(Instant::now() + worked * REST_PER_TRAINING);
        Some((ended.prefix, trained))
    }
}

impl Training {
    fn start(prefix: Vec<u8>, lesson: Arc<Lesson>, gives_way: bool) -> Option<Self> {
        let studied = lesson.clone();
        let train = move || {
            if gives_way {
                join_idle_class();
            }
            studied.train()
        };
        let thread = thread::Builder::new().name("train".into()).spawn(train);
        Some(Self {
            prefix,
            lesson,
            thread: thread.ok()?,
            gives_way: gives_way && cfg!(target_os = "linux"),
            started: Instant::now(),
        })
    }
}

fn join_idle_class() {
    #[cfg(target_os = "linux")]
    {
        use thread_priority::{NormalThreadSchedulePolicy::Idle, ThreadPriority::Min};
        use thread_priority::{ThreadSchedulePolicy::Normal, thread_native_id};
        _ = thread_priority::set_thread_priority_and_policy(thread_native_id(), Min, Normal(Idle));
    }
}
