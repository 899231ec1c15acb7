//! A flat, resumable reader of requests.
//!
//! Bytes are parsed once, where they were read: an argument is a range of the buffer. A length
//! that a client claims reserves nothing.

use std::ops::Range;

use crate::number::parse_integer;
use crate::words;

/// The longest inline request, and the longest line that may hold a length.
const MAX_LINE: usize = 64 * 1024;
const MIN_READ: usize = 16 * 1024;
/// The memory that a larger request took is given back after it.
const KEPT_CAPACITY: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Limits {
    pub max_bulk_len: usize,
    /// Clients that have not logged in may send only what a login takes.
    pub is_authenticated: bool,
}

impl Limits {
    const LOGIN_ARGUMENTS: i64 = 10;
    const LOGIN_BULK_LEN: usize = 16 * 1024;
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ProtocolError {
    #[error("invalid multibulk length")]
    ArgumentCount,
    #[error("invalid bulk length")]
    BulkLength,
    #[error("unauthenticated multibulk length")]
    ArgumentCountBeforeLogin,
    #[error("unauthenticated bulk length")]
    BulkLengthBeforeLogin,
    #[error("expected '$', got '{}'", .0.escape_ascii())]
    NotBulk(u8),
    #[error("invalid CRLF in request")]
    Terminator,
    #[error("too big inline request")]
    InlineTooLong,
    #[error("unbalanced quotes in request")]
    UnbalancedQuotes,
}

#[derive(Default)]
pub struct Reader {
    buffer: Vec<u8>,
    /// Where parsing goes on.
    cursor: usize,
    /// The arguments of the parsed requests, then those of the request under way.
    arguments: Vec<Range<usize>>,
    /// Each parsed request, as a range of `arguments`.
    requests: Vec<Range<usize>>,
    /// How many of `requests` are done with.
    consumed: usize,
    /// How many arguments the request under way still lacks.
    missing: usize,
    /// How many bytes have been cleared away.
    discarded: u64,
}

impl Reader {
    /// The buffer to append received bytes to, with room for a good read.
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        if self.buffer.capacity() - self.buffer.len() < MIN_READ / 2 {
            self.buffer.reserve(MIN_READ);
        }
        &mut self.buffer
    }

    /// How many parsed requests are waiting.
    pub fn ready(&self) -> usize {
        self.requests.len() - self.consumed
    }

    /// The words of all waiting requests, one request after another.
    #[inline]
    pub fn words(&self) -> impl Iterator<Item = &[u8]> {
        let end = self.parsed_arguments();
        let start = self.requests.get(self.consumed).map_or(end, |it| it.start);
        let words = self.arguments[start..end].iter();
        words.map(|word| &self.buffer[word.clone()])
    }

    /// How many of the words each waiting request has. There is always at least one.
    #[inline]
    pub fn word_counts(&self) -> impl Iterator<Item = usize> {
        self.requests[self.consumed..].iter().map(Range::len)
    }

    pub fn consume(&mut self, requests: usize) {
        self.consumed += requests;
        if self.ready() == 0 {
            self.discard_consumed();
        }
    }

    /// The memory that unread requests take.
    pub fn backlog(&self) -> usize {
        self.filled() - self.first_live_byte()
    }

    /// The same, with the requests that are done with but not yet cleared away.
    pub fn filled(&self) -> usize {
        self.buffer.len() + size_of_val(&self.arguments[..])
    }

    pub fn capacity(&self) -> usize {
        self.buffer.capacity() + self.arguments.capacity() * size_of::<Range<usize>>()
    }

    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty() && self.missing == 0
    }

    /// How many bytes have ever been parsed.
    pub fn position(&self) -> u64 {
        self.discarded + self.cursor as u64
    }

    /// The first byte of the next request, if it is here and parsing has not gone past it.
    pub fn next_type(&self) -> Option<u8> {
        (self.buffer.get(self.cursor).copied()).filter(|_| self.missing == 0)
    }

    /// Parses until `wanted` requests are waiting or the bytes run out.
    ///
    /// A broken frame is reported only once the requests before it have been consumed.
    pub fn parse(&mut self, wanted: usize, limits: Limits) -> Result<(), ProtocolError> {
        while self.ready() < wanted && self.cursor < self.buffer.len() {
            if self.parse_short_request().is_some() {
                continue;
            }
            match self.parse_request(limits) {
                Ok(true) => {}
                Err(error) if self.ready() == 0 => return Err(error),
                Ok(false) | Err(_) => break,
            }
        }
        // Blank lines make no request, so nothing else would clear them away.
        self.consume(0);
        Ok(())
    }

    /// The words of the input, if that is exactly one request and smaller than any limit.
    #[inline]
    pub fn parse_lone_request(&mut self) -> Option<impl Iterator<Item = &[u8]>> {
        let limits = Limits {
            max_bulk_len: MIN_READ,
            is_authenticated: true,
        };
        // An error comes up again when the request is parsed to be run.
        let is_parsed = self.buffer.len() <= MIN_READ && self.parse(1, limits).is_ok();
        (is_parsed && self.ready() == 1 && self.cursor == self.buffer.len()).then(|| self.words())
    }

    /// Takes a request that is all there and has only short arguments, as nearly all are. No limit
    /// is that low.
    #[inline(always)]
    fn parse_short_request(&mut self) -> Option<()> {
        let (buffer, first) = (&self.buffer[..], self.arguments.len());
        let (count, mut cursor) = short_length(b'*', buffer, self.cursor)?;
        if self.missing > 0 || !(1..=Limits::LOGIN_ARGUMENTS as usize).contains(&count) {
            return None;
        }
        for _ in 0..count {
            let argument = short_length(b'$', buffer, cursor)
                .map(|(length, start)| start..start + length)
                .filter(|it| buffer.get(it.end..it.end + 2) == Some(b"\r\n"));
            let Some(argument) = argument else {
                self.arguments.truncate(first);
                return None;
            };
            cursor = argument.end + 2;
            self.arguments.push(argument);
        }
        self.cursor = cursor;
        self.requests.push(first..first + count);
        Some(())
    }

    /// Whether it got to the end of a request, which may have been an empty one.
    #[inline(never)]
    fn parse_request(&mut self, limits: Limits) -> Result<bool, ProtocolError> {
        if self.missing == 0 {
            if self.buffer[self.cursor] != b'*' {
                return self.parse_inline();
            }
            let Some((count, end)) = self.length_line(ProtocolError::ArgumentCount)? else {
                return Ok(false);
            };
            if count > i32::MAX.into() {
                return Err(ProtocolError::ArgumentCount);
            }
            if count > Limits::LOGIN_ARGUMENTS && !limits.is_authenticated {
                return Err(ProtocolError::ArgumentCountBeforeLogin);
            }
            self.cursor = end;
            self.missing = count.max(0) as usize;
        }
        while self.missing > 0 {
            let Some(argument) = self.bulk(limits)? else {
                return Ok(false);
            };
            self.cursor = argument.end + 2;
            self.arguments.push(argument);
            self.missing -= 1;
        }
        self.finish_request();
        Ok(true)
    }

    #[inline]
    fn bulk(&self, limits: Limits) -> Result<Option<Range<usize>>, ProtocolError> {
        match self.buffer.get(self.cursor) {
            None => return Ok(None),
            Some(b'$') => {}
            Some(&other) => return Err(ProtocolError::NotBulk(other)),
        }
        let Some((length, start)) = self.length_line(ProtocolError::BulkLength)? else {
            return Ok(None);
        };
        let length = usize::try_from(length)
            .ok()
            .filter(|length| *length <= limits.max_bulk_len)
            .ok_or(ProtocolError::BulkLength)?;
        if length > Limits::LOGIN_BULK_LEN && !limits.is_authenticated {
            return Err(ProtocolError::BulkLengthBeforeLogin);
        }
        let end = start + length;
        match self.buffer.get(end..end + 2) {
            None => Ok(None),
            Some(b"\r\n") => Ok(Some(start..end)),
            Some(_) => Err(ProtocolError::Terminator),
        }
    }

    /// The number after the type byte at the cursor, and where its line ends.
    #[inline]
    fn length_line(&self, invalid: ProtocolError) -> Result<Option<(i64, usize)>, ProtocolError> {
        const LONGEST_NUMBER: usize = 20;
        if let Some((length, end)) =
            short_length(self.buffer[self.cursor], &self.buffer, self.cursor)
        {
            return Ok(Some((length as i64, end)));
        }
        let start = self.cursor + 1;
        let line = &self.buffer[start..];
        match line
            .iter()
            .take(LONGEST_NUMBER + 2)
            .position(|byte| *byte == b'\n')
        {
            None if line.len() < LONGEST_NUMBER + 2 => Ok(None),
            None => Err(invalid),
            Some(end) => {
                let number = line[..end].strip_suffix(b"\r").and_then(parse_integer);
                Ok(Some((number.ok_or(invalid)?, start + end + 1)))
            }
        }
    }

    #[cold]
    fn parse_inline(&mut self) -> Result<bool, ProtocolError> {
        let rest = &self.buffer[self.cursor..];
        let Some(length) = memchr::memchr(b'\n', &rest[..rest.len().min(MAX_LINE + 1)]) else {
            return if rest.len() > MAX_LINE {
                Err(ProtocolError::InlineTooLong)
            } else {
                Ok(false)
            };
        };
        let words = words::split(&rest[..length]).ok_or(ProtocolError::UnbalancedQuotes)?;
        // Unquoting only shortens, so the words fit where the line was.
        let mut start = self.cursor;
        for word in words {
            let place = start..start + word.len();
            start = place.end;
            self.buffer[place.clone()].copy_from_slice(&word);
            self.arguments.push(place);
        }
        self.cursor += length + 1;
        self.finish_request();
        Ok(true)
    }

    fn finish_request(&mut self) {
        let request = self.parsed_arguments()..self.arguments.len();
        if !request.is_empty() {
            self.requests.push(request);
        }
    }

    fn parsed_arguments(&self) -> usize {
        self.requests.last().map_or(0, |request| request.end)
    }

    fn first_live_byte(&self) -> usize {
        self.arguments
            .first()
            .map_or(self.cursor, |argument| argument.start)
    }

    fn discard_consumed(&mut self) {
        self.arguments.drain(..self.parsed_arguments());
        self.requests.clear();
        self.consumed = 0;
        // Moving no more than was consumed keeps a long pipeline linear.
        let dead = self.first_live_byte();
        if dead > 0 && dead >= self.buffer.len() - dead {
            self.buffer.drain(..dead);
            self.cursor -= dead;
            self.discarded += dead as u64;
            for argument in &mut self.arguments {
                *argument = argument.start - dead..argument.end - dead;
            }
            if !self.buffer.is_empty() && self.capacity() > KEPT_CAPACITY {
                self.buffer.shrink_to_fit();
                self.arguments.shrink_to_fit();
            }
        }
    }
}

/// A length of one or two digits after the type byte at `start`, and where its line ends.
#[inline(always)]
fn short_length(kind: u8, buffer: &[u8], start: usize) -> Option<(usize, usize)> {
    let digit = |byte: u8| usize::from(byte - b'0');
    match *buffer.get(start..)?.first_chunk::<5>()? {
        [first, ..] if first != kind => None,
        [_, ones @ b'0'..=b'9', b'\r', b'\n', _] => Some((digit(ones), start + 4)),
        [_, tens @ b'1'..=b'9', ones @ b'0'..=b'9', b'\r', b'\n'] => {
            Some((digit(tens) * 10 + digit(ones), start + 5))
        }
        _ => None,
    }
}
