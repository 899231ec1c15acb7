//! Reading a snapshot.

use std::io::{self, BufRead, Read};

use super::format::{CHECKSUM, Checksum, Version, opcode};
use super::modules::{self, KeyMetadata};
use super::source::Source;
use super::{Fault, Result, decode, ensure};
use crate::clock::Millis;
use crate::number::parse_integer;
use crate::packing::Packing;
use crate::values::Value;

const CHECKSUM_LEN: usize = 8;
/// A primary ends a snapshot that it streams with this many random hex digits, and
/// `redis-cli --rdb -` leaves them in.
const MARK_LEN: usize = 40;

pub enum Record {
    Key(SavedKey),
    /// A function library's source code.
    Library(Vec<u8>),
    /// The name of a module that saved something of its own outside any key.
    ModuleData(String),
    /// The database that is selected where a primary's stream goes on after the snapshot.
    StreamDatabase(usize),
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

/// Reads one snapshot, and gives `accept` each record with the count of bytes read so far. The
/// checksum comes last, so nothing can be trusted until this returns.
///
/// Whatever follows the snapshot stays in `input`, and is not waited for. `len` is the length of
/// the whole input, if that is known.
pub fn read<E: From<Fault>>(
    input: &mut impl BufRead,
    len: Option<u64>,
    verifies: bool,
    packing: Packing,
    mut accept: impl FnMut(Record, u64) -> Result<(), E>,
) -> Result<(), E> {
    let mut body = Checksummed {
        input: &mut *input,
        used: 0,
        checksum: Checksum::new(CHECKSUM),
    };
    let mut records = Records::open(Source::new(&mut body, len))?;
    while let Some(record) = records.next(&packing)? {
        accept(record, records.source.position())?;
    }
    body.consume_used().map_err(Fault::from)?;
    let actual = body.checksum.finalize();
    let stated = u64::from_le_bytes(Source::new(input, None).array::<CHECKSUM_LEN>()?);
    // `rdbchecksum no` writes zero.
    if verifies && ![0, actual].contains(&stated) {
        return Err(Fault::Checksum.into());
    }
    Ok(())
}

/// For input that should hold a snapshot alone, once that is read. Nothing but a mark may follow
/// it: other bytes could be data, such as the commands of an append-only file.
pub fn ensure_end(input: impl Read) -> Result {
    let mut rest = Vec::new();
    input.take(MARK_LEN as u64 + 1).read_to_end(&mut rest)?;
    let is_mark = rest.len() == MARK_LEN && rest.iter().all(u8::is_ascii_hexdigit);
    ensure(rest.is_empty() || is_mark, "there are bytes after its end")
}

/// Sums exactly the bytes that are read. They stay in the input's buffer until all of it is used,
/// as the checksum is much faster on a whole buffer than on a few bytes at a time.
struct Checksummed<R> {
    input: R,
    /// How much of the input's buffer has been read.
    used: usize,
    checksum: Checksum,
}

impl<R: BufRead> Checksummed<R> {
    fn consume_used(&mut self) -> io::Result<()> {
        if self.used > 0 {
            self.checksum.update(&self.input.fill_buf()?[..self.used]);
            self.input.consume(std::mem::take(&mut self.used));
        }
        Ok(())
    }
}

impl<R: BufRead> Read for Checksummed<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut unused = &self.input.fill_buf()?[self.used..];
        let len = unused.read(out)?;
        self.used += len;
        if unused.is_empty() {
            self.consume_used()?;
        }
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

    fn next(&mut self, packing: &Packing) -> Result<Option<Record>> {
        let source = &mut self.source;
        let (mut deadline, mut idle_time, mut frequency) = (None, None, None);
        loop {
            match source.byte()? {
                opcode::END => return Ok(None),
                opcode::DATABASE => self.db = source.number()?,
                opcode::DATABASE_SIZES => source.skip_numbers(2)?,
                opcode::SLOT_SIZES => source.skip_numbers(3)?,
                opcode::PROPERTY => {
                    let (name, value) = (source.string()?, source.string()?);
                    if name == b"repl-stream-db"
                        && let Some(Ok(db)) = parse_integer(&value).map(usize::try_from)
                    {
                        return Ok(Some(Record::StreamDatabase(db)));
                    }
                }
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
                    let value = decode::value(source, layout, self.version, packing);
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
