//! What DUMP and FUNCTION DUMP reply with: `| body | version:2 | checksum:8 |`.

use super::format::{CHECKSUM, Version, opcode};
use super::modules::KeyMetadata;
use super::sink::Sink;
use super::source::Source;
use super::{Fault, Result, decode, ensure};
use crate::keyspace::Entry;
use crate::packing::Packing;
use crate::values::Value;

pub fn of_value(entry: &Entry, compresses: bool) -> Vec<u8> {
    let mut sink = Sink::new(compresses);
    sink.layout_of(entry);
    sink.value(entry);
    seal(sink)
}

/// Takes each library's source code.
pub fn of_libraries(sources: impl IntoIterator<Item: AsRef<[u8]>>, compresses: bool) -> Vec<u8> {
    let mut sink = Sink::new(compresses);
    sink.require(Version::REDIS_7);
    for source in sources {
        sink.library(source.as_ref());
    }
    seal(sink)
}

impl Sink {
    pub fn library(&mut self, source: &[u8]) {
        self.require(Version::REDIS_7);
        self.byte(opcode::LIBRARY);
        self.string(source);
    }
}

fn seal(mut sink: Sink) -> Vec<u8> {
    sink.raw(&sink.version.0.to_le_bytes());
    with_checksum(sink.bytes)
}

/// Makes a payload of a body that ends with its version.
pub fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc_fast::checksum(CHECKSUM, &bytes).to_le_bytes());
    bytes
}

/// A payload whose version and checksum are right.
pub struct Payload<'a> {
    body: &'a [u8],
    version: Version,
}

impl<'a> Payload<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let (checked, checksum) = bytes.split_last_chunk().ok_or(Fault::Truncated)?;
        if crc_fast::checksum(CHECKSUM, checked) != u64::from_le_bytes(*checksum) {
            return Err(Fault::Checksum);
        }
        let (body, version) = checked.split_last_chunk().ok_or(Fault::Truncated)?;
        let version = Version::readable(u16::from_le_bytes(*version))?;
        Ok(Self { body, version })
    }

    /// It may have fields that have expired.
    pub fn value(self, packing: &Packing) -> Result<Value> {
        let mut source = Source::in_memory(self.body);
        let first = source.byte()?;
        let (metadata, layout) = KeyMetadata::read(&mut source, first, self.version)?;
        metadata.leave_out()?;
        let value = decode::value(&mut source, layout, self.version, packing)?;
        ensure(source.is_at_end(), "there are bytes after its end")?;
        ensure(!value.must_be_deleted(), "a collection is empty")?;
        Ok(value)
    }

    /// Each library's source code.
    pub fn libraries(self) -> Result<Vec<Vec<u8>>> {
        let (mut source, mut libraries) = (Source::in_memory(self.body), Vec::new());
        while !source.is_at_end() {
            if source.byte()? != opcode::LIBRARY {
                return Err(Fault::Unsupported("something other than a library".into()));
            }
            libraries.push(source.string()?);
        }
        Ok(libraries)
    }
}
