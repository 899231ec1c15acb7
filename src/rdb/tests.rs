//! Snapshots as streams. tests/it/snapshots has the files and the formats.

use std::io::{self, BufRead, BufReader, Cursor, Read, Write};

use super::*;
use crate::config::Config;
use crate::keyspace::{Expiry, Key, Keyspace, OpContext};
use crate::values::Value;

type Strings = Vec<(Vec<u8>, Vec<u8>)>;

fn strings() -> Strings {
    let string = |len: usize| {
        (
            len.to_string().into(),
            (0..len).map(|it| it as u8).collect(),
        )
    };
    [0, 5, 1000, 1_500_000].map(string).into()
}

fn write<W: Write>(mut writer: Writer<W>, strings: &[(Vec<u8>, Vec<u8>)]) -> W {
    let (mut keyspace, mut op) = (Keyspace::default(), OpContext::default());
    for (name, text) in strings {
        let key = Key::new(0, name);
        keyspace.set_string(key, text, Expiry::Never, &mut op);
        let (entry, mut position) = (keyspace.read(key, &mut op).unwrap(), Some(0));
        while let Some(at) = position {
            position = writer.add(0, entry, at);
            writer.write_if_full().unwrap();
        }
    }
    writer.finish().unwrap()
}

fn streamed(strings: &[(Vec<u8>, Vec<u8>)]) -> Vec<u8> {
    write(Writer::new(Vec::new(), &Config::default(), 0), strings)
}

fn read_stream(input: &mut impl BufRead) -> Result<Strings> {
    let mut strings = Vec::new();
    read::<Fault>(
        input,
        None,
        true,
        crate::packing::Packing::DEFAULT,
        |record, _| {
            if let Record::Key(SavedKey {
                name,
                value: Value::String(text),
                ..
            }) = record
            {
                strings.push((name, text));
            }
            Ok(())
        },
    )?;
    Ok(strings)
}

#[test]
fn what_follows_a_stream_is_left_unread() {
    let bytes = [&streamed(&strings())[..], b"SET a 1"].concat();
    assert!(bytes.starts_with(b"REDIS0012"));
    for buffer in [1, 7, 4096, bytes.len()] {
        let mut input = BufReader::with_capacity(buffer, &bytes[..]);
        assert!(read_stream(&mut input).unwrap() == strings());
        assert_eq!(io::read_to_string(input).unwrap(), "SET a 1");
    }
}

#[test]
fn nothing_after_a_stream_is_waited_for() {
    struct Silent;
    impl Read for Silent {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::TimedOut.into())
        }
    }
    let strings = &strings()[..3];
    let mut input = BufReader::new(Cursor::new(streamed(strings)).chain(Silent));
    assert_eq!(read_stream(&mut input).unwrap(), strings);
}

#[test]
fn a_stream_that_is_cut_short_or_changed_is_refused() {
    let mut bytes = streamed(&strings()[..3]);
    let fault = |mut bytes: &[u8]| read_stream(&mut bytes).unwrap_err().to_string();
    for len in 0..bytes.len() {
        assert!(fault(&bytes[..len]).contains("ends too soon"), "at {len}");
    }
    assert!(fault(b"REDIS0009\0\x80\xff\xff\xff\xffa").contains("ends too soon"));
    bytes[12] ^= 1;
    assert!(fault(&bytes).contains("checksum"));
}

#[test]
fn output_that_can_seek_gets_the_oldest_version() {
    for (has_library, header) in [(false, b"REDIS0009"), (true, b"REDIS0010")] {
        for rdbchecksum in [false, true] {
            let config = Config {
                rdbchecksum,
                ..Config::default()
            };
            let mut writer = Writer::with_oldest_version(Cursor::new(Vec::new()), &config, 0);
            if has_library {
                writer.add_library(b"code");
            }
            let bytes = write(writer, &strings()).into_inner();
            assert!(bytes.starts_with(header));
            assert_eq!(bytes.ends_with(&[0; 8]), !rdbchecksum);
            assert!(read_stream(&mut &bytes[..]).unwrap() == strings());
        }
    }
}

#[test]
fn a_payload_with_fewer_rows_than_it_states_is_refused() {
    use super::format::layout::{HASH, LIST, SET, SORTED_SET};
    for layout in [LIST, SET, SORTED_SET, HASH] {
        for rows in [&b""[..], b"\x01a", b"\x3fa", b"\x40\xffa"] {
            let body = [&[layout, 0x81][..], &[0xFF; 8], rows, b"\x09\0"].concat();
            let bytes = payload::with_checksum(body);
            let payload = payload::Payload::open(&bytes).unwrap();
            let value = payload.value(&crate::packing::Packing::DEFAULT);
            assert!(matches!(value, Err(Fault::Truncated)));
        }
    }
}
