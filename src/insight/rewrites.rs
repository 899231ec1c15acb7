//! Finds keys that are read and then written back, as a rate limiter's or a session's are.
//!
//! They hold state that cannot be loaded again, so a nil or a longer TTL from a rule changes what
//! the app does. One of them stands for all keys of its form.

use hashbrown::HashMap;

use super::names;
use super::text::clipped;
use crate::keyspace::KeyHash;

const MAX_FORMS: usize = 64;
/// One may be an update that happened to follow a read.
const LEAST_REWRITES: u64 = 2;
/// A limiter rewrites its key on every hit, except while it refuses requests.
pub const HITS_PER_REWRITE: u64 = 20;

/// The forms of key that have been rewritten. Counts are of samples.
#[derive(Default)]
pub struct Rewrites(HashMap<[u64; 2], Form>);

#[derive(Default)]
struct Form {
    example: Box<[u8]>,
    hits: u64,
    rewrites: u64,
}

/// Keys of one form differ only by their id.
fn form_of(name: &[u8]) -> [u64; 2] {
    let name = clipped(name);
    let (before, after) = names::split_at_id(name).unwrap_or((name, b""));
    [before, after].map(|part| KeyHash::of(part).0)
}

impl Rewrites {
    pub fn count_hit(&mut self, name: &[u8]) {
        if !self.0.is_empty()
            && let Some(form) = self.0.get_mut(&form_of(name))
        {
            form.hits += 1;
        }
    }

    /// When there is no room, the least rewritten form is replaced.
    pub fn count_rewrite(&mut self, name: &[u8]) {
        let id = form_of(name);
        if self.0.len() >= MAX_FORMS
            && !self.0.contains_key(&id)
            && let Some((&least, _)) = self.0.iter().min_by_key(|it| it.1.rewrites)
        {
            self.0.remove(&least);
        }
        self.form(id, name).rewrites += 1;
    }

    pub fn absorb(&mut self, other: &Self) {
        for (id, theirs) in &other.0 {
            let ours = self.form(*id, &theirs.example);
            ours.hits += theirs.hits;
            ours.rewrites += theirs.rewrites;
        }
    }

    fn form(&mut self, id: [u64; 2], name: &[u8]) -> &mut Form {
        self.0.entry(id).or_insert_with(|| Form {
            example: clipped(name).into(),
            ..Form::default()
        })
    }

    fn find(&self, name: &[u8]) -> Option<&Form> {
        if self.0.is_empty() {
            return None;
        }
        (self.0.get(&form_of(name))).filter(|it| it.rewrites >= LEAST_REWRITES)
    }

    /// Whether keys like this one are ever rewritten, which makes a rule unsafe.
    pub fn has(&self, name: &[u8]) -> bool {
        self.find(name).is_some()
    }

    /// Whether that is their ordinary use, so that their writes are no loads at all.
    pub fn is_usual_for(&self, name: &[u8]) -> bool {
        (self.find(name)).is_some_and(|it| it.hits <= HITS_PER_REWRITE * it.rewrites)
    }

    pub fn examples(&self) -> impl Iterator<Item = &[u8]> {
        let forms = self.0.values().filter(|it| it.rewrites >= LEAST_REWRITES);
        forms.map(|it| &*it.example)
    }
}
