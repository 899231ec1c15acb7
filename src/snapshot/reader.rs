//! Reading a snapshot file.

use std::io::{self, BufReader, Read};

use crc::{Digest, Table};

use super::format::{CHECKSUM, Version, opcode};
use super::modules::{self, KeyMetadata};
use super::source::Source;
use super::{Fault, Result, decode, ensure};
use crate::clock::Millis;
use crate::values::Value;

const CHECKSUM_LEN: usize = 8;
/// A primary ends a snapshot that it streams with this many random hex digits, and
/// `redis-cli --rdb -` leaves them in.
const MARK_LEN: usize = 40;
const LONGEST_TRAILER: u64 = (CHECKSUM_LEN + MARK_LEN) as u64;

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
    /// The classes of modules' metadata that it had.
    pub left_out: Vec<String>,
}

/// Reads `len` bytes of snapshot, and gives `accept` each record with the bytes read so far.
/// The checksum comes last, so nothing can be trusted until this returns.
pub fn read_file<E: From<Fault>>(
    input: impl Read,
    len: u64,
    verifies: bool,
    mut accept: impl FnMut(Record, u64) -> Result<(), E>,
) -> Result<(), E> {
    let input = Checked {
        input: input.take(len),
        checksum: CHECKSUM.digest(),
        tail: Vec::new(),
    };
    let mut input = BufReader::with_capacity(64 * 1024, input);
    let mut records = Records::open(Source::new(&mut input, len))?;
    while let Some(record) = records.next()? {
        accept(record, len - records.source.remaining())?;
    }
    let trailer_len = records.source.remaining();
    let stated = read_trailer(&mut records.source)?;
    let actual = input.into_inner().checksum_before(trailer_len as usize);
    // `rdbchecksum no` writes zero.
    if verifies && ![0, actual].contains(&stated) {
        return Err(Fault::Checksum.into());
    }
    Ok(())
}

/// Returns the checksum. Nothing but a mark may follow it: other bytes could be data, such as the
/// commands of an append-only file.
fn read_trailer(source: &mut Source) -> Result<u64> {
    let checksum = source.array::<CHECKSUM_LEN>()?;
    if source.remaining() == MARK_LEN as u64 {
        let is_mark = source
            .array::<MARK_LEN>()?
            .iter()
            .all(u8::is_ascii_hexdigit);
        ensure(is_mark, "there are bytes after its end")?;
    }
    source.finish().map(|()| u64::from_le_bytes(checksum))
}

/// Sums what is read, but for the last bytes, until it is known how many of them are the trailer.
struct Checked<R> {
    input: io::Take<R>,
    checksum: Digest<'static, u64, Table<16>>,
    tail: Vec<u8>,
}

impl<R> Checked<R> {
    fn checksum_before(mut self, trailer_len: usize) -> u64 {
        self.tail.truncate(self.tail.len() - trailer_len);
        self.checksum.update(&self.tail);
        self.checksum.finalize()
    }
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let before_tail = self.input.limit().saturating_sub(LONGEST_TRAILER);
        let len = self.input.read(buffer)?;
        let (body, tail) = buffer[..len].split_at(before_tail.min(len as u64) as usize);
        self.checksum.update(body);
        self.tail.extend(tail);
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
                opcode::END => return Ok(None),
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
                opcode::MODULE_DATA => {
                    return Ok(Some(Record::ModuleData(modules::skip_data(source)?)));
                }
                first => {
                    let (metadata, layout) = KeyMetadata::read(source, first, self.version)?;
                    let name = source.string()?;
                    let value = decode::value(source, layout, self.version);
                    return Ok(Some(Record::Key(SavedKey {
                        value: value.map_err(|fault| fault.in_key(&name))?,
                        left_out: metadata.leave_out().map_err(|fault| fault.in_key(&name))?,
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
