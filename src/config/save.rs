//! The schedule of snapshots.

use std::ops::Deref;

use super::formats::{Format, Result, Shape, integer, split};

/// A snapshot is due once this many seconds have passed with at least this many changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SavePoint {
    pub seconds: u64,
    pub changes: u64,
}

impl SavePoint {
    pub const fn new(seconds: u64, changes: u64) -> Self {
        Self { seconds, changes }
    }

    fn parse(words: &[Vec<u8>]) -> Option<Self> {
        let [seconds, changes] = words else {
            return None;
        };
        Some(Self::new(integer(seconds)?, integer(changes)?)).filter(|point| point.seconds > 0)
    }
}

/// The value of `save`. Its `Default` is the empty one, which never saves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SavePoints {
    points: Vec<SavePoint>,
    /// Whether nobody has set it.
    pub is_built_in: bool,
}

impl SavePoints {
    pub fn built_in() -> Self {
        let points = [(3600, 1), (300, 100), (60, 10_000)];
        Self {
            points: points
                .map(|(seconds, changes)| SavePoint::new(seconds, changes))
                .into(),
            is_built_in: true,
        }
    }
}

impl Deref for SavePoints {
    type Target = [SavePoint];

    fn deref(&self) -> &[SavePoint] {
        &self.points
    }
}

pub struct Schedule;

impl Format for Schedule {
    type Value = SavePoints;
    const SHAPE: Shape = Shape::Lines;
    const PLACEHOLDER: &str = "SECONDS CHANGES...";
    const EXAMPLE: Option<&str> = Some("3600 1 300 100");

    fn set(&self, value: &mut Self::Value, text: &[u8]) -> Result<()> {
        *value = SavePoints::default();
        self.add(value, text)
    }

    fn add(&self, value: &mut Self::Value, text: &[u8]) -> Result<()> {
        let words = split(text)?;
        if words.iter().all(Vec::is_empty) {
            value.points.clear();
            return Ok(());
        }
        for pair in words.chunks(2) {
            value
                .points
                .push(SavePoint::parse(pair).ok_or("Invalid save parameters")?);
        }
        Ok(())
    }

    fn print(&self, value: &Self::Value) -> Vec<u8> {
        let print = |point: &SavePoint| format!("{} {}", point.seconds, point.changes);
        value.iter().map(print).collect::<Vec<_>>().join(" ").into()
    }
}
