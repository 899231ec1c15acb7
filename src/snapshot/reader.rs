//! Reading a snapshot file.

use std::io::{self, BufReader, Read};

use crc::{Digest, Table};

use super::format::{CHECKSUM, Version, opcode};
use super::source::Source;
use super::{Fault, Result, decode};
use crate::clock::Millis;
use crate::values::Value;

pub enum Record {
    Key(SavedKey),
    /// A function library's source code.
    Library(Vec<u8>),
    /// The name of a module that saved something of its own outside any key.
    ModuleData(String),
}

pub struct SavedKey {
    pub db: u64,
    pub name: Vec<u8>,
    /// It may be an empty collection, and may have fields that have expired.
    pub value: Value,
    pub deadline: Option<Millis>,
    pub idle_time: Option<Millis>,
    pub frequency: Option<u8>,
}

/// Reads `len` bytes of snapshot, and gives `accept` each record with the bytes read so far.
/// The checksum comes last, so nothing can be trusted until this returns.
pub fn read_file<E: From<Fault>>(
    mut input: impl Read,
    len: u64,
    verifies: bool,
    mut accept: impl FnMut(Record, u64) -> Result<(), E>,
) -> Result<(), E> {
    let body_len = len.checked_sub(8).ok_or(Fault::Truncated)?;
    let body = Checked {
        input: input.by_ref().take(body_len),
        checksum: CHECKSUM.digest(),
    };
    let mut body = BufReader::with_capacity(64 * 1024, body);
    let mut records = Records::open(Source::new(&mut body, body_len))?;
    while let Some(record) = records.next()? {
        accept(record, body_len - records.source.remaining())?;
    }
    let (actual, mut stated) = (body.into_inner().checksum.finalize(), [0; 8]);
    input.read_exact(&mut stated).map_err(Fault::from)?;
    // `rdbchecksum no` writes zero.
    if verifies && ![0, actual].contains(&u64::from_le_bytes(stated)) {
        return Err(Fault::Checksum.into());
    }
    Ok(())
}

struct Checked<R> {
    input: R,
    checksum: Digest<'static, u64, Table<16>>,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.input.read(buffer)?;
        self.checksum.update(&buffer[..len]);
        Ok(len)
    }
}

struct Records<'a> {
    source: Source<'a>,
    version: Version,
    db: u64,
}

impl<'a> Records<'a> {
    fn open(mut source: Source<'a>) -> Result<Self> {
        let header = source.array::<9>()?;
        let digits = header
            .strip_prefix(b"REDIS")
            .or(header.strip_prefix(b"VALKEY"));
        let number = digits.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
        Ok(Self {
            source,
            version: Version::readable(number.ok_or(Fault::NotRdb)?)?,
            db: 0,
        })
    }

    fn next(&mut self) -> Result<Option<Record>> {
        let source = &mut self.source;
        let (mut deadline, mut idle_time, mut frequency) = (None, None, None);
        loop {
            match source.byte()? {
                opcode::END => return source.finish().map(|()| None),
                opcode::DATABASE => self.db = source.number()?,
                opcode::DATABASE_SIZES => source.skip_numbers(2)?,
                opcode::SLOT_SIZES => source.skip_numbers(3)?,
                opcode::PROPERTY => _ = (source.string()?, source.string()?),
                opcode::DEADLINE => deadline = Some(source.time()?),
                opcode::DEADLINE_IN_SECONDS => {
                    deadline = Some(Millis::from(u32::from_le_bytes(source.array()?)) * 1000);
                }
                opcode::IDLE_SECONDS => {
                    idle_time = Some(source.number()?.min(u32::MAX.into()) as Millis * 1000);
                }
                opcode::FREQUENCY => frequency = Some(source.byte()?),
                opcode::LIBRARY => return Ok(Some(Record::Library(source.string()?))),
                opcode::MODULE_DATA => return skip_module_data(source).map(Some),
                layout => {
                    let name = source.string()?;
                    let value = decode::value(source, layout, self.version);
                    return Ok(Some(Record::Key(SavedKey {
                        value: value.map_err(|fault| fault.in_key(&name))?,
                        db: self.db,
                        name,
                        deadline,
                        idle_time,
                        frequency,
                    })));
                }
            }
        }
    }
}

/// A module's data is a run of tagged fields.
fn skip_module_data(source: &mut Source) -> Result<Record> {
    let name = decode::module_name(source.number()?);
    loop {
        match source.number()? {
            0 => return Ok(Record::ModuleData(name)),
            1 | 2 => _ = source.number()?,
            3 => _ = source.array::<4>()?,
            4 => _ = source.array::<8>()?,
            5 => _ = source.string()?,
            _ => return Err(Fault::Damaged("a module's data is malformed")),
        }
    }
}
