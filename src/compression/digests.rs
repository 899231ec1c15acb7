//! Taking hashes and UUIDs out of a string before it is compressed, and putting them back.
//!
//! They are random, so no dictionary helps, and zstd spends five or six bits on each hex digit
//! among other text. Set aside as bytes, a digit takes four. What stays in its place is a mark
//! and a length, which repeat from record to record.

use std::cell::RefCell;

use memchr::memchr;

thread_local! {
    /// Room for a string without its digests.
    pub static REST: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// No UTF-8 text has this byte. A string that does is left as it is.
const MARK: u8 = 0xff;
/// After a mark, this stands for a UUID. Any other byte is the number of bytes in a run of hex.
const UUID: u8 = 0;
/// The bytes in each part of a UUID.
const UUID_GROUPS: [usize; 5] = [4, 2, 2, 2, 6];
const UUID_LEN: usize = 36;
/// Every run that is worth taking out has this many digits, as has the last part of a UUID.
const PROBE: usize = 12;
const SHORTEST_RUN: usize = 16;

const NOT_HEX: u8 = 16;
const DIGITS: &[u8; 16] = b"0123456789abcdef";
const VALUES: [u8; 256] = {
    let (mut values, mut value) = ([NOT_HEX; 256], 0);
    while value < NOT_HEX {
        values[DIGITS[value as usize] as usize] = value;
        value += 1;
    }
    values
};

/// Appends the digests in `text` to `packed`, and returns the rest, which `scratch` may hold.
pub fn take_out<'a>(text: &'a [u8], packed: &mut Vec<u8>, scratch: &'a mut Vec<u8>) -> &'a [u8] {
    if memchr(MARK, text).is_some() {
        return text;
    }
    scratch.clear();
    let (mut copied, mut from) = (0, 0);
    while let Some((start, len)) = next_run(text, from) {
        from = start + len;
        let uuid = (start + PROBE).checked_sub(UUID_LEN);
        let (start, end, kind) = match uuid {
            Some(uuid) if uuid >= copied && is_uuid(&text[uuid..][..UUID_LEN]) => {
                (uuid, uuid + UUID_LEN, UUID)
            }
            _ if is_digest(&text[start..from]) => {
                let bytes = u8::try_from(len / 2).unwrap_or(u8::MAX);
                (start, start + 2 * usize::from(bytes), bytes)
            }
            _ => continue,
        };
        scratch.extend_from_slice(&text[copied..start]);
        scratch.extend([MARK, kind]);
        for group in text[start..end].split(|it| kind == UUID && *it == b'-') {
            let (pairs, _) = group.as_chunks();
            packed.extend((pairs.iter()).map(|[high, low]| value(*high) << 4 | value(*low)));
        }
        (copied, from) = (end, end);
    }
    if copied == 0 {
        return text;
    }
    scratch.extend_from_slice(&text[copied..]);
    scratch
}

/// Appends to `text` the string from which `packed` was taken out, leaving `rest`.
pub fn put_back(mut rest: &[u8], mut packed: &[u8], text: &mut Vec<u8>) {
    let mut write_hex = |len: usize, text: &mut Vec<u8>| {
        let bytes = packed.split_off(..len).expect("each mark has its bytes");
        let digits = |byte: &u8| [byte >> 4, byte & 15].map(|it| DIGITS[usize::from(it)]);
        text.extend(bytes.iter().flat_map(digits));
    };
    while let Some(at) = memchr(MARK, rest) {
        text.extend_from_slice(&rest[..at]);
        match rest[at + 1] {
            UUID => {
                for len in UUID_GROUPS {
                    write_hex(len, text);
                    text.push(b'-');
                }
                text.pop();
            }
            len => write_hex(len.into(), text),
        }
        rest = &rest[at + 2..];
    }
    text.extend_from_slice(rest);
}

/// The start and length of the next run of at least [`PROBE`] digits. It looks at a window from
/// its end, so that in ordinary text it skips most bytes.
fn next_run(text: &[u8], mut start: usize) -> Option<(usize, usize)> {
    let is_other = |byte: &u8| value(*byte) == NOT_HEX;
    while let Some(other) = text.get(start..start + PROBE)?.iter().rposition(is_other) {
        start += other + 1;
    }
    let after = &text[start + PROBE..];
    let more = after.iter().position(is_other).unwrap_or(after.len());
    Some((start, PROBE + more))
}

fn is_uuid(text: &[u8]) -> bool {
    let is_in_place = |(at, byte): (usize, &u8)| match at {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => value(*byte) != NOT_HEX,
    };
    text.iter().enumerate().all(is_in_place)
}

/// Long numbers and padding are not random, and zstd does better with them.
fn is_digest(run: &[u8]) -> bool {
    const LETTERS: u16 = !0 << 10;
    let seen = (run.iter()).fold(0u16, |seen, digit| seen | 1 << value(*digit));
    run.len() >= SHORTEST_RUN && seen & LETTERS != 0 && seen.count_ones() >= 7
}

fn value(digit: u8) -> u8 {
    VALUES[usize::from(digit)]
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    const AN_ID: &str = "3f2b8c1e-9a4d-4e7f-b6a0-51c2d8e9f7a3";

    /// The lengths of the rest and of the digests.
    fn round_trip(text: &[u8]) -> (usize, usize) {
        let (mut packed, mut scratch, mut back) = (Vec::new(), Vec::new(), Vec::new());
        let rest = take_out(text, &mut packed, &mut scratch);
        match packed.is_empty() {
            true => back.extend(rest),
            false => put_back(rest, &packed, &mut back),
        }
        assert_eq!(back, text);
        (rest.len(), packed.len())
    }

    #[test]
    fn hashes_and_uuids_take_four_bits_a_digit_and_other_digits_stay() {
        assert_eq!(round_trip(format!("id={AN_ID};").as_bytes()), (6, 16));
        assert_eq!(
            round_trip(b"etag: 2ffca7e7c45e20f656d0323b731662df"),
            (8, 16)
        );
        assert_eq!(round_trip(b"1798761600123456789"), (19, 0));
        assert_eq!(round_trip(b"00000000000000000000000a"), (24, 0));
        assert_eq!(
            round_trip(b"\xff 2ffca7e7c45e20f656d0323b731662df"),
            (34, 0)
        );
    }

    #[test]
    fn any_mix_of_digests_and_text_comes_back_whole() {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..5000 {
            let mut text = Vec::new();
            for _ in 0..random.random_range(0..8) {
                let len = *[1, 8, 11, 12, 17, 32, 511, 1100]
                    .choose(&mut random)
                    .unwrap();
                match random.random_range(0..5) {
                    0 => text.extend(AN_ID.as_bytes()),
                    1 => text.extend(&AN_ID.as_bytes()[random.random_range(0..UUID_LEN)..]),
                    2 => text.push(*b"-- \0A\xff".choose(&mut random).unwrap()),
                    _ => text.extend((0..len).map(|_| DIGITS.choose(&mut random).unwrap())),
                }
            }
            round_trip(&text);
        }
    }
}
