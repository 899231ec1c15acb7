//! Writes replies by meaning; the protocol decides their shape.

use crate::number::format_float;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    #[default]
    Resp2 = 2,
    Resp3 = 3,
}

pub struct Reply {
    pub bytes: Vec<u8>,
    pub protocol: Protocol,
    /// No string is written past this length. The first that would be sets it to 0, so that a
    /// command that names a large value many times over finishes at no further cost. What comes
    /// between a collection's strings stops there too.
    pub limit: usize,
}

impl Default for Reply {
    fn default() -> Self {
        Self::new(Protocol::default())
    }
}

/// The start of an array whose length is not known yet.
#[must_use]
pub struct OpenArray(usize);

impl Reply {
    pub fn new(protocol: Protocol) -> Self {
        Self {
            bytes: Vec::new(),
            protocol,
            limit: usize::MAX,
        }
    }

    /// Whether the limit has been passed, so that what was last written may have holes.
    #[inline]
    pub fn has_overflowed(&self) -> bool {
        self.bytes.len() >= self.limit
    }

    #[inline]
    pub fn ok(&mut self) {
        self.bytes.extend_from_slice(b"+OK\r\n");
    }

    pub fn status(&mut self, text: impl AsRef<[u8]>) {
        self.line(b'+', text.as_ref());
    }

    /// `text` starts with the error's code, such as `ERR`.
    pub fn error(&mut self, text: impl AsRef<[u8]>) {
        self.line(b'-', text.as_ref());
    }

    /// Takes any integer type or a bool. What does not fit the protocol's range saturates.
    #[inline]
    pub fn integer(&mut self, value: impl TryInto<i64>) {
        self.header(b':', value.try_into().unwrap_or(i64::MAX));
    }

    #[inline]
    pub fn bulk(&mut self, value: impl AsRef<[u8]>) {
        self.blob(b'$', value.as_ref());
    }

    #[inline]
    pub fn optional_bulk(&mut self, value: Option<impl AsRef<[u8]>>) {
        match value {
            Some(value) => self.bulk(value),
            None => self.null(),
        }
    }

    /// An integer written as a string, as cursors are.
    pub fn bulk_integer(&mut self, value: impl itoa::Integer) {
        self.bulk(itoa::Buffer::new().format(value));
    }

    /// An array of strings.
    pub fn bulks<T: AsRef<[u8]>>(
        &mut self,
        values: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    ) {
        let values = values.into_iter();
        self.array(values.len());
        values.for_each(|value| self.bulk(value));
    }

    pub fn double(&mut self, value: f64) {
        if !self.has_overflowed() {
            self.double_text(&format_float(value));
        }
    }

    /// A double that the caller has already printed.
    pub fn double_text(&mut self, text: &str) {
        match self.protocol {
            Protocol::Resp2 => self.bulk(text),
            Protocol::Resp3 => self.line(b',', text.as_bytes()),
        }
    }

    /// Text for people, such as INFO's.
    pub fn verbatim(&mut self, text: impl AsRef<[u8]>) {
        self.verbatim_as(*b"txt", text.as_ref());
    }

    pub fn verbatim_as(&mut self, format: [u8; 3], text: &[u8]) {
        match self.protocol {
            Protocol::Resp2 => self.bulk(text),
            Protocol::Resp3 => self.blob(b'=', &[&format[..], b":", text].concat()),
        }
    }

    pub fn big_number(&mut self, digits: &[u8]) {
        match self.protocol {
            Protocol::Resp2 => self.bulk(digits),
            Protocol::Resp3 => self.line(b'(', digits),
        }
    }

    pub fn boolean(&mut self, truth: bool) {
        match self.protocol {
            Protocol::Resp2 => self.integer(truth),
            Protocol::Resp3 => self.line(b'#', if truth { b"t" } else { b"f" }),
        }
    }

    #[inline]
    pub fn null(&mut self) {
        self.either(b"$-1\r\n", b"_\r\n");
    }

    pub fn null_array(&mut self) {
        self.either(b"*-1\r\n", b"_\r\n");
    }

    #[inline]
    pub fn array(&mut self, len: usize) {
        if !self.has_overflowed() {
            self.header(b'*', len as i64);
        }
    }

    pub fn open_array(&mut self) -> OpenArray {
        OpenArray(self.bytes.len())
    }

    pub fn close_array(&mut self, array: OpenArray, len: usize) {
        self.close(array, |reply| reply.array(len));
    }

    pub fn close_nested_map(&mut self, array: OpenArray, len: usize) {
        self.close(array, |reply| reply.nested_map(len));
    }

    /// Puts what `write_header` writes before the array's elements.
    pub fn close(&mut self, OpenArray(start): OpenArray, write_header: impl FnOnce(&mut Self)) {
        let end = self.bytes.len();
        write_header(self);
        let header = self.bytes.len() - end;
        self.bytes[start..].rotate_right(header);
    }

    /// To be followed by `len` keys, each with its value.
    pub fn map(&mut self, len: usize) {
        self.aggregate(b'%', len, 2 * len);
    }

    /// Writes the name of a map's entry, whose value comes next.
    pub fn field(&mut self, name: &str) -> &mut Self {
        self.bulk(name);
        self
    }

    pub fn set(&mut self, len: usize) {
        self.aggregate(b'~', len, len);
    }

    /// A message that answers no request.
    pub fn push(&mut self, len: usize) {
        self.aggregate(b'>', len, len);
    }

    /// A list of pairs, flat in RESP2, as WITHSCORES gives. Start each with [`Self::pair`].
    pub fn pairs(&mut self, len: usize) {
        self.aggregate(b'*', len, 2 * len);
    }

    pub fn pair(&mut self) {
        self.either(b"", b"*2\r\n");
    }

    /// A map that RESP2 nests, as XREAD gives. Start each entry with [`Self::nested_map_entry`].
    pub fn nested_map(&mut self, len: usize) {
        self.aggregate(b'%', len, len);
    }

    pub fn nested_map_entry(&mut self) {
        self.either(b"*2\r\n", b"");
    }

    fn aggregate(&mut self, resp3_kind: u8, resp3_len: usize, resp2_len: usize) {
        match self.protocol {
            Protocol::Resp2 => self.array(resp2_len),
            Protocol::Resp3 if self.has_overflowed() => {}
            Protocol::Resp3 => self.header(resp3_kind, resp3_len as i64),
        }
    }

    #[inline]
    fn either(&mut self, resp2: &[u8], resp3: &[u8]) {
        match self.protocol {
            _ if self.has_overflowed() => {}
            Protocol::Resp2 => self.bytes.extend_from_slice(resp2),
            Protocol::Resp3 => self.bytes.extend_from_slice(resp3),
        }
    }

    #[inline(always)]
    fn blob(&mut self, kind: u8, value: &[u8]) {
        const LONGEST_FRAMING: usize = 32;
        if self.bytes.len() + value.len() > self.limit {
            self.limit = 0;
            return;
        }
        self.bytes.reserve(value.len() + LONGEST_FRAMING);
        self.header(kind, value.len() as i64);
        self.bytes.extend_from_slice(value);
        self.bytes.extend_from_slice(b"\r\n");
    }

    #[inline(always)]
    fn header(&mut self, kind: u8, number: i64) {
        let digit = |value: i64| b'0' + value as u8;
        match number {
            0..=9 => self
                .bytes
                .extend_from_slice(&[kind, digit(number), b'\r', b'\n']),
            10..=99 => {
                let (tens, ones) = (digit(number / 10), digit(number % 10));
                self.bytes
                    .extend_from_slice(&[kind, tens, ones, b'\r', b'\n']);
            }
            _ => self.long_header(kind, number),
        }
    }

    fn long_header(&mut self, kind: u8, number: i64) {
        self.bytes.push(kind);
        self.bytes
            .extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        self.bytes.extend_from_slice(b"\r\n");
    }

    /// Line breaks become spaces, so that a client's bytes cannot forge a second reply.
    fn line(&mut self, kind: u8, text: &[u8]) {
        self.bytes.push(kind);
        self.bytes.extend(text.iter().map(|&byte| match byte {
            b'\r' | b'\n' => b' ',
            other => other,
        }));
        self.bytes.extend_from_slice(b"\r\n");
    }
}
