//! Commands with a number filled in. `;` parts commands, and a word may end in a placeholder:
//!
//! - `{n}` is the request's number, and `{random:N}` a random one below N, both in 12 digits;
//! - `{cycle:STEP:N}` is the request's number times STEP, modulo N, in 12 digits too;
//! - `{between:LOW:HIGH}` is a random number in that range, without padding.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;

use crate::Result;

const DIGITS: usize = 12;

pub struct Template {
    commands: Vec<Vec<Word>>,
}

struct Word {
    text: String,
    suffix: Option<Placeholder>,
}

#[derive(Clone, Copy)]
enum Placeholder {
    Number,
    Random { below: u64 },
    Cycle { step: u64, modulus: u64 },
    Between { low: u64, high: u64 },
}

impl Template {
    pub fn parse(words: &[&str]) -> Result<Self> {
        let commands = words
            .split(|&word| word == ";")
            .map(|command| command.iter().copied().map(Word::parse).collect())
            .collect::<Result<_>>()?;
        Ok(Self { commands })
    }

    pub fn commands(&self) -> usize {
        self.commands.len()
    }

    pub fn write(&self, request: u64, out: &mut Vec<u8>) {
        for (index, command) in self.commands.iter().enumerate() {
            // Each command gets a number of its own, so that repeating one reaches new keys.
            let number = request * self.commands.len() as u64 + index as u64;
            write!(out, "*{}\r\n", command.len()).expect("a Vec takes any write");
            for word in command {
                word.write(number, out).expect("a Vec takes any write");
            }
        }
    }
}

impl Word {
    fn parse(word: &str) -> Result<Self> {
        let Some((text, placeholder)) = word.strip_suffix('}').and_then(|w| w.split_once('{'))
        else {
            return Ok(Self {
                text: word.into(),
                suffix: None,
            });
        };
        let suffix = match placeholder.split(':').collect::<Vec<_>>()[..] {
            ["n"] => Placeholder::Number,
            ["random", below] => Placeholder::Random {
                below: below.parse()?,
            },
            ["cycle", step, modulus] => Placeholder::Cycle {
                step: step.parse()?,
                modulus: modulus.parse()?,
            },
            ["between", low, high] => Placeholder::Between {
                low: low.parse()?,
                high: high.parse()?,
            },
            _ => return Err(format!("unknown placeholder in {word}").into()),
        };
        Ok(Self {
            text: text.into(),
            suffix: Some(suffix),
        })
    }

    fn write(&self, number: u64, out: &mut Vec<u8>) -> std::io::Result<()> {
        let text = &self.text;
        let (value, width) = match self.suffix {
            None => return write!(out, "${}\r\n{text}\r\n", text.len()),
            Some(Placeholder::Number) => (number, DIGITS),
            Some(Placeholder::Random { below }) => (scramble(number) % below, DIGITS),
            Some(Placeholder::Cycle { step, modulus }) => (number * step % modulus, DIGITS),
            Some(Placeholder::Between { low, high }) => {
                let value = low + scramble(!number) % (high - low + 1);
                (value, value.max(1).ilog10() as usize + 1)
            }
        };
        write!(out, "${}\r\n{text}{value:0width$}\r\n", text.len() + width)
    }
}

/// The same on every run, so that all servers get the same load.
fn scramble(number: u64) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(number)
}
