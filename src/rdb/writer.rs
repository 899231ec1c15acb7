//! Writing a snapshot.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};

use super::format::{CHECKSUM, Checksum, Version, opcode};
use super::sink::Sink;
use crate::clock::Millis;
use crate::config::{Config, Policy, Ranking};
use crate::keyspace::{Entry, Meter};
use crate::values::{Feature, Value};

const BUFFER: usize = 64 * 1024;
/// A string up to this long is written in one piece, and so can be compressed.
const WHOLE_STRING: usize = 1 << 20;

/// Changes the version in what has been written, and returns the new checksum if one is wanted.
type RewriteHeader<W> = fn(&mut W, Version, bool) -> io::Result<Option<Checksum>>;

pub struct Writer<W> {
    output: W,
    sink: Sink,
    checksum: Option<Checksum>,
    rewrite_header: Option<RewriteHeader<W>>,
    db: Option<usize>,
    now: Millis,
    /// Present under the policies for which Redis saves each key's usage.
    meter: Option<Meter>,
}

impl<W: Read + Write + Seek> Writer<W> {
    /// Like [`Self::new`], but states the oldest version that can hold the data, so that older
    /// releases of Redis can load it. That is known only at the end, so `output` must be able to
    /// seek, and must start empty.
    pub fn with_oldest_version(output: W, config: &Config, now: Millis) -> Self {
        let mut writer = Self::new(output, config, now);
        writer.state(Version::REDIS_5);
        writer.rewrite_header = Some(rewrite_header);
        writer
    }
}

impl<W: Write> Writer<W> {
    /// Writes straight through, as a socket needs, and states the version of Redis 7.4 unless told
    /// otherwise. `now` is the snapshot's moment: keys that had expired by then are left out.
    pub fn new(output: W, config: &Config, now: Millis) -> Self {
        let mut sink = Sink::new(config.rdbcompression);
        sink.raw(&header(Version::REDIS_7_4));
        let created = (now / 1000).to_string();
        for (name, value) in [
            ("cachesrv-ver", env!("CARGO_PKG_VERSION")),
            ("ctime", &created),
        ] {
            sink.byte(opcode::PROPERTY);
            sink.string(name.as_bytes());
            sink.string(value.as_bytes());
        }
        let saves_usage = matches!(
            config.maxmemory_policy,
            Policy::AllKeys(Ranking::Lru | Ranking::Lrm | Ranking::Lfu)
                | Policy::Volatile(Ranking::Lru | Ranking::Lrm | Ranking::Lfu)
        );
        Self {
            output,
            sink,
            checksum: config.rdbchecksum.then(|| Checksum::new(CHECKSUM)),
            rewrite_header: None,
            db: None,
            now,
            meter: saves_usage.then(|| Meter::new(config, now, 0)),
        }
    }

    /// For a snapshot that commands will follow, which say when each key goes.
    pub fn keep_expired_keys(&mut self) {
        self.now = Millis::MIN;
    }

    /// States the last version that Valkey shares with Redis, since it refuses later ones. It then
    /// loads all but hashes with field deadlines, at which it stops. Nothing may be written yet.
    pub fn address_to_valkey(&mut self) {
        self.state(Version::REDIS_7_2);
    }

    /// States a version that has `feature`. A Redis that lacks it then refuses the snapshot, where
    /// it would end at the first such key. Nothing may be written yet.
    pub fn announce(&mut self, feature: Feature) {
        self.state(match feature {
            Feature::FieldDeadlines => Version::REDIS_7_4,
            Feature::Producers => Version::REDIS_8_6,
            Feature::Releases => Version::REDIS_8_8,
        });
    }

    fn state(&mut self, version: Version) {
        let header = header(version);
        self.sink.bytes[..header.len()].copy_from_slice(&header);
    }

    pub fn add_library(&mut self, source: &[u8]) {
        self.sink.library(source);
    }

    /// Buffers the part of an entry that starts at `position`, which is 0 for the first, and
    /// returns where the next one starts. It does no I/O, so a lock may be held.
    pub fn add(&mut self, db: usize, entry: &Entry, position: usize) -> Option<usize> {
        if position == 0 {
            if entry.is_expired(self.now) {
                return None;
            }
            self.add_key(db, entry);
        }
        match entry.value() {
            Some(Value::String(text)) if text.len() <= WHOLE_STRING => self.sink.string(text),
            Some(value) => return self.sink.part(value, position),
            None => self.sink.value(entry),
        }
        None
    }

    pub fn write_if_full(&mut self) -> io::Result<()> {
        if self.sink.bytes.len() < BUFFER {
            return Ok(());
        }
        self.write()
    }

    /// Ends the snapshot, and gives the output back.
    pub fn finish(mut self) -> io::Result<W> {
        self.sink.byte(opcode::END);
        self.write()?;
        let version = self.sink.version;
        if let Some(rewrite) = self.rewrite_header.filter(|_| version != Version::REDIS_5) {
            self.checksum = rewrite(&mut self.output, version, self.checksum.is_some())?;
        }
        let checksum = self.checksum.map_or(0, |it| it.finalize());
        self.output.write_all(&checksum.to_le_bytes())?;
        self.output.flush()?;
        Ok(self.output)
    }

    /// Writes all that comes before an entry's value.
    fn add_key(&mut self, db: usize, entry: &Entry) {
        let sink = &mut self.sink;
        if self.db.replace(db) != Some(db) {
            sink.byte(opcode::DATABASE);
            sink.count(db);
        }
        if let Some(deadline) = entry.deadline() {
            sink.byte(opcode::DEADLINE);
            sink.time(deadline);
        }
        if let Some(idle) = self.meter.and_then(|it| it.idle_time(entry.usage())) {
            sink.byte(opcode::IDLE_SECONDS);
            sink.number(idle.unsigned_abs() / 1000);
        }
        if let Some(frequency) = self.meter.and_then(|it| it.frequency(entry.usage())) {
            sink.raw(&[opcode::FREQUENCY, frequency as u8]);
        }
        sink.layout_of(entry);
        sink.string(entry.key());
    }

    fn write(&mut self) -> io::Result<()> {
        let bytes = &mut self.sink.bytes;
        if let Some(checksum) = &mut self.checksum {
            checksum.update(bytes);
        }
        self.output.write_all(bytes)?;
        bytes.clear();
        Ok(())
    }
}

fn header(version: Version) -> Vec<u8> {
    format!("REDIS{:04}", version.0).into()
}

fn rewrite_header(
    output: &mut (impl Read + Write + Seek),
    version: Version,
    wants_checksum: bool,
) -> io::Result<Option<Checksum>> {
    let header = header(version);
    output.rewind()?;
    output.write_all(&header)?;
    if !wants_checksum {
        return output.seek(io::SeekFrom::End(0)).map(|_| None);
    }
    let mut checksum = Checksum::new(CHECKSUM);
    checksum.update(&header);
    let mut rest = BufReader::with_capacity(BUFFER, output);
    while let bytes @ [_, ..] = rest.fill_buf()? {
        checksum.update(bytes);
        let len = bytes.len();
        rest.consume(len);
    }
    Ok(Some(checksum))
}
