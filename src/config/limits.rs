//! Limits on the memory that clients' buffers may take.

use std::fmt;

use super::{
    MB,
    formats::{Format, Result, Shape, integer, size, split},
};

/// A client is closed when its unsent replies pass `hard` bytes, or stay above `soft` bytes for
/// `soft_seconds`. A size of 0 is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OutputLimit {
    pub hard: usize,
    pub soft: usize,
    pub soft_seconds: u64,
}

impl OutputLimit {
    fn parse(hard: &[u8], soft: &[u8], soft_seconds: &[u8]) -> Option<Self> {
        Some(Self {
            hard: size(hard)?,
            soft: size(soft)?,
            soft_seconds: integer(soft_seconds)?,
        })
    }
}

impl fmt::Display for OutputLimit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {} {}", self.hard, self.soft, self.soft_seconds)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputLimits {
    pub normal: OutputLimit,
    pub replica: OutputLimit,
    pub pubsub: OutputLimit,
}

impl Default for OutputLimits {
    fn default() -> Self {
        let limit = |hard, soft| OutputLimit {
            hard,
            soft,
            soft_seconds: 60,
        };
        Self {
            normal: OutputLimit::default(),
            replica: limit(256 * MB, 64 * MB),
            pubsub: limit(32 * MB, 8 * MB),
        }
    }
}

/// Limits by class of client. A class that is not named keeps its limit.
pub struct ClassLimits;

impl Format for ClassLimits {
    type Value = OutputLimits;
    const SHAPE: Shape = Shape::Lines;
    const PLACEHOLDER: &str = "CLASS HARD SOFT SECONDS";
    const EXAMPLE: Option<&str> = Some("pubsub 32mb 8mb 60");

    fn set(&self, value: &mut OutputLimits, text: &[u8]) -> Result<()> {
        let words = split(text)?;
        let (groups @ [_, ..], []) = words.as_chunks() else {
            return Err("Wrong number of arguments in buffer limit configuration.".into());
        };
        for [class, hard, soft, seconds] in groups {
            let limit = match class.to_ascii_lowercase().as_slice() {
                b"normal" => Some(&mut value.normal),
                b"replica" | b"slave" => Some(&mut value.replica),
                b"pubsub" => Some(&mut value.pubsub),
                _ => None,
            }
            .ok_or("Invalid client class specified in buffer limit configuration.")?;
            *limit = OutputLimit::parse(hard, soft, seconds).ok_or(
                "Error in hard, soft or soft_seconds setting in buffer limit configuration.",
            )?;
        }
        Ok(())
    }

    fn print(&self, value: &OutputLimits) -> Vec<u8> {
        let (normal, replica, pubsub) = (value.normal, value.replica, value.pubsub);
        format!("normal {normal} slave {replica} pubsub {pubsub}").into()
    }
}

/// The limit on all clients' buffers together. Zero is no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClientMemory {
    Bytes(usize),
    /// A share of `maxmemory`.
    Percent(u8),
}

impl Default for ClientMemory {
    /// Room for a full query buffer beside a reply with the largest value.
    fn default() -> Self {
        Self::Bytes(1536 * MB)
    }
}

pub struct SizeOrPercent;

impl Format for SizeOrPercent {
    type Value = ClientMemory;
    const PLACEHOLDER: &str = "SIZE|N%";

    fn set(&self, value: &mut ClientMemory, text: &[u8]) -> Result<()> {
        const MALFORMED: &str = "argument must be a memory or percent value";
        *value = match text.strip_suffix(b"%") {
            None => ClientMemory::Bytes(size(text).ok_or(MALFORMED)?),
            Some(digits) => match integer::<u64>(digits).ok_or(MALFORMED)? {
                percent @ ..=100 => ClientMemory::Percent(percent as u8),
                _ => return Err("percentage argument must be less or equal to 100".into()),
            },
        };
        Ok(())
    }

    fn print(&self, value: &ClientMemory) -> Vec<u8> {
        match value {
            ClientMemory::Bytes(bytes) => bytes.to_string().into(),
            ClientMemory::Percent(percent) => format!("{percent}%").into(),
        }
    }
}
