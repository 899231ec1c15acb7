//! A strict reader of replies in both protocols. It panics on whatever is not well formed.

#[derive(Debug, PartialEq)]
pub enum Frame {
    Null,
    Text(Vec<u8>),
    Error(String),
    /// An array, a set, or a map's names and values in turn.
    List(Vec<Frame>),
    Push(Vec<Frame>),
}

impl Frame {
    pub fn read_all(mut bytes: &[u8]) -> Vec<Self> {
        std::iter::from_fn(|| (!bytes.is_empty()).then(|| Self::read(&mut bytes))).collect()
    }

    fn read(bytes: &mut &[u8]) -> Self {
        let end = bytes.iter().position(|byte| b"\r\n".contains(byte));
        let line = take(bytes, end.expect("a reply is cut short"));
        let (kind, rest) = (line[0], &line[1..]);
        let text = || String::from_utf8_lossy(rest);
        let length = || text().parse::<usize>().expect("a length");
        let mut items = |count| (0..count).map(|_| Self::read(bytes)).collect();
        match (kind, rest) {
            (b'$' | b'*', b"-1") | (b'_', b"") => Self::Null,
            (b'+' | b'(', _) | (b'#', b"t" | b"f") => Self::Text(rest.into()),
            (b':', _) if text().parse::<i64>().is_ok() => Self::Text(rest.into()),
            (b',', _) if text().parse::<f64>().is_ok() => Self::Text(rest.into()),
            (b'-', _) => Self::Error(text().into()),
            (b'*' | b'~', _) => Self::List(items(length())),
            (b'%', _) => Self::List(items(2 * length())),
            (b'>', _) => Self::Push(items(length())),
            (b'$' | b'=', _) => Self::Text(take(bytes, length()).into()),
            _ => panic!("not RESP: {}", line.escape_ascii()),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(bytes) => bytes,
            other => panic!("not text: {other:?}"),
        }
    }

    pub fn text(&self) -> &str {
        str::from_utf8(self.bytes()).unwrap()
    }

    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            other => panic!("not a list: {other:?}"),
        }
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &Self)> {
        let pairs = self.items().chunks(2);
        pairs.map(|pair| (pair[0].text(), &pair[1]))
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        self.pairs().find(|it| it.0 == name).map(|it| it.1)
    }
}

/// Takes `len` bytes and the line end after them.
fn take<'a>(bytes: &mut &'a [u8], len: usize) -> &'a [u8] {
    let (taken, rest) = bytes.split_at(len);
    *bytes = rest.strip_prefix(b"\r\n").expect("a line ends with CRLF");
    taken
}
