//! How long the server has been in a state that comes and goes, such as being over `maxmemory`.

use parking_lot::Mutex;

use crate::clock::Millis;

#[derive(Default)]
pub struct Spells(Mutex<State>);

#[derive(Default)]
struct State {
    since: Option<Millis>,
    /// The length of the spells that have ended.
    earlier: Millis,
}

impl Spells {
    pub fn note(&self, is_on: bool, now: Millis) {
        let mut state = self.0.lock();
        if is_on {
            state.since.get_or_insert(now);
        } else if let Some(since) = state.since.take() {
            state.earlier += (now - since).max(0);
        }
    }

    /// The length so far of the spell that is on.
    pub fn current(&self, now: Millis) -> Option<Millis> {
        self.0.lock().since.map(|since| (now - since).max(0))
    }

    pub fn total(&self, now: Millis) -> Millis {
        let current = self.current(now).unwrap_or(0);
        self.0.lock().earlier + current
    }

    pub fn reset(&self, now: Millis) {
        let mut state = self.0.lock();
        (state.since, state.earlier) = (state.since.map(|_| now), 0);
    }
}
