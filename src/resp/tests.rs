//! The reader and the writer, against `redis-protocol` as the reference.

use bytes::BytesMut;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use redis_protocol::resp2::{self, types::BytesFrame, types::OwnedFrame};
use redis_protocol::resp3::{self, types::OwnedFrame as Frame3};

use super::reader::ProtocolError;
use super::*;

const LIMITS: Limits = Limits {
    max_bulk_len: 512 << 20,
    is_authenticated: true,
};

type Request = Vec<Vec<u8>>;

fn drain(reader: &mut Reader, into: &mut Vec<Request>) -> Result<(), ProtocolError> {
    loop {
        reader.parse(3, LIMITS)?;
        if reader.ready() == 0 {
            return Ok(());
        }
        into.push(
            reader
                .words()
                .take(reader.word_counts().next().unwrap())
                .map(<[u8]>::to_vec)
                .collect(),
        );
        reader.consume(1);
    }
}

fn read(input: &[u8]) -> (Vec<Request>, Result<(), ProtocolError>) {
    let (mut reader, mut requests) = (Reader::default(), Vec::new());
    reader.buffer().extend_from_slice(input);
    let outcome = drain(&mut reader, &mut requests);
    (requests, outcome)
}

fn random_bytes(rng: &mut SmallRng) -> Vec<u8> {
    let len = [0, 3, 12, 150][rng.random_range(0..4)];
    (0..rng.random_range(0..=len))
        .map(|_| b"\r\n*$a1\0\xff"[rng.random_range(0..8)])
        .collect()
}

#[test]
fn requests_split_at_any_byte_read_the_same() {
    let mut rng = SmallRng::seed_from_u64(1);
    for _ in 0..300 {
        let sent: Vec<Request> = (0..rng.random_range(1..12))
            .map(|_| {
                (0..rng.random_range(1..14))
                    .map(|_| random_bytes(&mut rng))
                    .collect()
            })
            .collect();
        let mut wire = BytesMut::new();
        for request in &sent {
            let bulks = request
                .iter()
                .map(|bytes| BytesFrame::BulkString(bytes.clone().into()));
            let frame = BytesFrame::Array(bulks.collect());
            resp2::encode::extend_encode(&mut wire, &frame, false).unwrap();
        }
        let (mut reader, mut received) = (Reader::default(), Vec::new());
        for piece in wire.chunks([1, 2, 7, 64, 1000][rng.random_range(0..5)]) {
            reader.buffer().extend_from_slice(piece);
            drain(&mut reader, &mut received).unwrap();
        }
        assert_eq!(received, sent);
        assert!(reader.is_empty());
    }
}

#[test]
fn inline_requests_are_unquoted_and_empty_ones_skipped() {
    let (requests, outcome) = read(b"\r\n*0\r\n*-1\r\nSET k \"a b\\n\"\r\nPING\n");
    let set = vec![b"SET".to_vec(), b"k".to_vec(), b"a b\n".to_vec()];
    assert_eq!(
        (requests, outcome),
        (vec![set, vec![b"PING".to_vec()]], Ok(()))
    );
}

#[test]
fn a_broken_frame_is_reported_after_the_requests_before_it() {
    for (broken, expected) in [
        (&b"*x\r\n"[..], ProtocolError::ArgumentCount),
        (b"*3000000000\r\n", ProtocolError::ArgumentCount),
        (b"*11111111111111111111111111", ProtocolError::ArgumentCount),
        (b"*1\r\n*1\r\n", ProtocolError::NotBulk(b'*')),
        (b"*1\r\n$-1\r\n", ProtocolError::BulkLength),
        (b"*1\r\n$536870913\r\n", ProtocolError::BulkLength),
        (b"*1\r\n$1\r\nabc", ProtocolError::Terminator),
        (b"GET \"k\r\n", ProtocolError::UnbalancedQuotes),
        (&[b'a'; 70_000], ProtocolError::InlineTooLong),
    ] {
        let (requests, outcome) = read(&[b"PING\r\n", broken].concat());
        assert_eq!((requests.len(), outcome), (1, Err(expected)));
    }
}

#[test]
fn a_claimed_length_allocates_nothing() {
    let mut reader = Reader::default();
    reader
        .buffer()
        .extend_from_slice(b"*2000000000\r\n$500000000\r\nabc");
    reader.parse(1, LIMITS).unwrap();
    reader.buffer();
    assert!(reader.capacity() < 64 * 1024);
}

fn write_random(reply: &mut Reply, rng: &mut SmallRng, depth: u32) -> OwnedFrame {
    match rng.random_range(0..if depth == 0 { 3 } else { 4 }) {
        0 => {
            let value = rng.random::<i64>() >> rng.random_range(0..64);
            reply.integer(value);
            OwnedFrame::Integer(value)
        }
        1 => {
            let value = random_bytes(rng);
            reply.bulk(&value);
            OwnedFrame::BulkString(value)
        }
        2 => {
            reply.null();
            OwnedFrame::Null
        }
        _ => {
            let (array, len) = (reply.open_array(), rng.random_range(0..12));
            let items = (0..len)
                .map(|_| write_random(reply, rng, depth - 1))
                .collect();
            reply.close_array(array, len);
            OwnedFrame::Array(items)
        }
    }
}

#[test]
fn replies_decode_to_what_was_written() {
    let mut rng = SmallRng::seed_from_u64(2);
    for _ in 0..1000 {
        let mut reply = Reply::new(Protocol::Resp2);
        let written = write_random(&mut reply, &mut rng, 3);
        let decoded = resp2::decode::decode(&reply.bytes).unwrap();
        assert_eq!(decoded, Some((written, reply.bytes.len())));
    }
}

#[test]
fn resp3_has_its_own_shapes() {
    let mut reply = Reply::new(Protocol::Resp3);
    reply.map(1);
    reply.null();
    reply.double(1.5);
    let (frame, _) = resp3::decode::complete::decode(&reply.bytes)
        .unwrap()
        .unwrap();
    let Frame3::Map { data, .. } = frame else {
        panic!("{frame:?}")
    };
    assert_eq!(
        data[&Frame3::Null],
        Frame3::Double {
            data: 1.5,
            attributes: None
        }
    );
}

#[test]
fn an_error_stays_on_one_line() {
    let mut reply = Reply::default();
    reply.error("ERR a\r\n+OK");
    assert_eq!(reply.bytes, b"-ERR a  +OK\r\n");
}

#[test]
fn a_collection_stops_growing_at_the_limit() {
    for protocol in [super::Protocol::Resp2, super::Protocol::Resp3] {
        let mut reply = super::Reply::new(protocol);
        reply.limit = 100;
        for _ in 0..1000 {
            reply.array(2);
            reply.map(1);
            reply.pair();
            reply.bulk("member");
            reply.double(0.5);
            reply.null();
        }
        assert!(reply.has_overflowed() && reply.bytes.len() < 132);
    }
}
