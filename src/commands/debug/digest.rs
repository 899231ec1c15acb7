//! Hashes of the data that depend neither on its encoding nor on the order of keys and members.
//! They equal Redis's, so a copy can be compared with its original.

use std::fmt;

use crate::engine::Db;
use crate::keyspace::Entry;
use crate::number::format_float;
use crate::values::Value;

#[derive(Default)]
pub struct Digest([u8; 20]);

impl Digest {
    /// Takes in an item whose place among the others does not matter.
    fn add(&mut self, item: &[u8]) {
        for (byte, other) in self.0.iter_mut().zip(sha1(item)) {
            *byte ^= other;
        }
    }

    /// Takes in the next item of a sequence.
    fn chain(&mut self, item: &[u8]) {
        self.add(item);
        self.0 = sha1(&self.0);
    }

    fn of_pair(first: &[u8], second: &[u8]) -> Self {
        let mut pair = Self::default();
        pair.chain(first);
        pair.chain(second);
        pair
    }

    /// Of a deadline, only its presence counts.
    fn chain_value(&mut self, entry: &Entry) {
        let mut chain_type = |number: u32| self.chain(&number.to_be_bytes());
        match entry.value() {
            None | Some(Value::String(_)) => {
                chain_type(0);
                self.chain(&entry.string().unwrap_or_default());
            }
            Some(Value::List(list)) => {
                chain_type(1);
                list.iter().for_each(|element| self.chain(&element));
            }
            Some(Value::Set(set)) => {
                chain_type(2);
                set.iter().for_each(|member| self.add(&member));
            }
            Some(Value::SortedSet(set)) => {
                chain_type(3);
                for (member, score) in set.iter() {
                    self.add(&Self::of_pair(&member, format_float(score).as_bytes()).0);
                }
            }
            Some(Value::Hash(hash)) => {
                chain_type(4);
                for (field, value) in hash.iter() {
                    let mut pair = Self::of_pair(&field, &value);
                    if hash.deadline(&field).is_some() {
                        pair.add(b"!!hexpire!!");
                    }
                    self.add(&pair.0);
                }
            }
            Some(Value::Stream(stream)) => {
                chain_type(6);
                for item in stream.log().iter() {
                    self.chain(item.id.to_string().replace('-', ".").as_bytes());
                    for (name, value) in item.fields() {
                        self.chain(name);
                        self.chain(value);
                    }
                }
            }
        }
        if entry.deadline().is_some() {
            self.add(b"!!expire!!");
        }
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

fn sha1(bytes: &[u8]) -> [u8; 20] {
    sha1_smol::Sha1::from(bytes).digest().bytes()
}

pub fn of_value(entry: Option<&Entry>) -> Digest {
    let mut digest = Digest::default();
    if let Some(entry) = entry {
        digest.chain_value(entry);
    }
    digest
}

pub fn of_all(db: &mut Db) -> Digest {
    let mut all = Digest::default();
    for number in 0..db.config().databases {
        db.within(number, |db| {
            for (index, entry) in db.all_entries().enumerate() {
                if index == 0 {
                    all.chain(&(number as u32).to_be_bytes());
                }
                let mut key = Digest::default();
                key.chain(entry.key());
                key.chain_value(entry);
                all.add(&key.0);
            }
        });
    }
    all
}
