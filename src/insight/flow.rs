//! A count of bytes that tasks add to without a worker's lock, with its rate.

use parking_lot::Mutex;

use crate::clock::Millis;

#[derive(Default)]
pub struct Flow(Mutex<State>);

#[derive(Default)]
struct State {
    total: u64,
    second: i64,
    in_second: u64,
    in_second_before: u64,
}

impl State {
    fn move_to(&mut self, now: Millis) -> &mut Self {
        let second = now / 1000;
        if second > self.second {
            let ended = std::mem::take(&mut self.in_second);
            self.in_second_before = if second == self.second + 1 { ended } else { 0 };
            self.second = second;
        }
        self
    }
}

impl Flow {
    pub fn add(&self, bytes: usize, now: Millis) {
        let mut state = self.0.lock();
        state.move_to(now).in_second += bytes as u64;
        state.total += bytes as u64;
    }

    pub fn total(&self) -> u64 {
        self.0.lock().total
    }

    /// The bytes of the last whole second.
    pub fn pace(&self, now: Millis) -> u64 {
        self.0.lock().move_to(now).in_second_before
    }

    pub fn reset(&self) {
        *self.0.lock() = State::default();
    }
}
