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

    /// The arguments of a waiting request, counted from the oldest. There is always at least one.
    #[inline]
    pub fn request(&self, index: usize) -> impl ExactSizeIterator<Item = &[u8]> {
        let arguments = &self.arguments[self.requests[self.consumed + index].clone()];
        arguments
            .iter()
            .map(|argument| &self.buffer[argument.clone()])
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

    /// Parses until `wanted` requests are waiting or the bytes run out.
    ///
    /// A broken frame is reported only once the requests before it have been consumed.
    pub fn parse(&mut self, wanted: usize, limits: Limits) -> Result<(), ProtocolError> {
        while self.ready() < wanted && self.cursor < self.buffer.len() {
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

    /// Whether it got to the end of a request, which may have been an empty one.
    #[inline]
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
    #[inline(always)]
    fn length_line(&self, invalid: ProtocolError) -> Result<Option<(i64, usize)>, ProtocolError> {
        const LONGEST_NUMBER: usize = 20;
        let start = self.cursor + 1;
        let line = &self.buffer[start..];
        let digit = |byte: u8| i64::from(byte - b'0');
        // Nearly every length has one or two digits.
        match *line {
            [ones @ b'0'..=b'9', b'\r', b'\n', ..] => return Ok(Some((digit(ones), start + 3))),
            [tens @ b'1'..=b'9', ones @ b'0'..=b'9', b'\r', b'\n', ..] => {
                return Ok(Some((digit(tens) * 10 + digit(ones), start + 4)));
            }
            _ => {}
        }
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
