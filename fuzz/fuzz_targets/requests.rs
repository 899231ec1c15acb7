//! The request reader: bytes read the same however they are split, and requests read as written.

#![no_main]

use cachesrv::offline::{Limits, Reader};
use cachesrv_fuzz::{Request, encode};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&[login, window, ref sizes @ ..], bytes)) = input.split_first_chunk::<6>() else {
        return;
    };
    let limits = Limits {
        max_bulk_len: 1 << 20,
        is_authenticated: login != 0,
    };
    let mut rest = bytes;
    let pieces = sizes.iter().cycle().map_while(|size| {
        let len = rest.len().min(usize::from(*size) + 1);
        rest.split_off(..len).filter(|piece| !piece.is_empty())
    });

    let whole = read([bytes], usize::MAX, limits);
    assert_eq!(read(pieces, usize::from(window) + 1, limits), whole);
    assert_eq!(read(bytes.chunks(1), 1, limits), whole);

    let (requests, _) = whole;
    let written: Vec<_> = requests.iter().map(|request| encode(request)).collect();
    let limits = Limits {
        is_authenticated: true,
        ..limits
    };
    let read_back = read(written.iter().map(Vec::as_slice), 32, limits);
    assert_eq!(read_back, (requests, None));
});

/// The requests, and the error that ended them.
fn read<'a>(
    pieces: impl IntoIterator<Item = &'a [u8]>,
    window: usize,
    limits: Limits,
) -> (Vec<Request>, Option<String>) {
    let (mut reader, mut requests) = (Reader::default(), Vec::new());
    for piece in pieces {
        reader.buffer().extend_from_slice(piece);
        loop {
            if let Err(error) = reader.parse(window, limits) {
                return (requests, Some(error.to_string()));
            }
            if reader.ready() == 0 {
                break;
            }
            // A batch may end after any request.
            requests.push(
                reader
                    .words()
                    .take(reader.word_counts().next().unwrap())
                    .map(Vec::from)
                    .collect(),
            );
            reader.consume(1);
        }
    }
    (requests, None)
}
