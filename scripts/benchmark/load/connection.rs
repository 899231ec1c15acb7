//! A blocking RESP2 connection that reads just enough of each reply. Errors but OOM are fatal.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use crate::Result;

const REPLY_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(PartialEq)]
pub enum Reply {
    Null,
    Integer(i64),
    Text,
    /// Redis says this now and then although it could evict, when its sample finds no key.
    OutOfMemory,
}

pub struct Connection {
    stream: BufReader<TcpStream>,
    line: String,
    awaited: usize,
}

impl Connection {
    /// Returns once the server has answered on the new connection.
    pub fn open(port: u16) -> Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(REPLY_TIMEOUT))?;
        let mut connection = Self {
            stream: BufReader::new(stream),
            line: String::new(),
            awaited: 0,
        };
        connection.send(b"PING\r\n", 1)?;
        connection.next_reply()?;
        Ok(connection)
    }

    pub fn send(&mut self, requests: &[u8], count: usize) -> io::Result<()> {
        self.awaited += count;
        self.stream.get_mut().write_all(requests)
    }

    pub fn count_keys(&mut self) -> Result<u64> {
        self.send(b"*1\r\n$6\r\nDBSIZE\r\n", 1)?;
        match self.next_reply()? {
            Some(Reply::Integer(size)) => Ok(size.try_into()?),
            _ => Err("DBSIZE gave no number".into()),
        }
    }

    /// `None` once every request has been answered.
    pub fn next_reply(&mut self) -> Result<Option<Reply>> {
        if self.awaited == 0 {
            return Ok(None);
        }
        self.awaited -= 1;
        self.line.clear();
        self.stream.read_line(&mut self.line)?;
        Ok(Some(match self.line.trim_end().split_at_checked(1) {
            Some(("+", _)) => Reply::Text,
            Some((":", number)) => Reply::Integer(number.parse()?),
            Some(("$", "-1")) => Reply::Null,
            Some(("$", length)) => {
                let mut body = (&mut self.stream).take(length.parse::<u64>()? + 2);
                io::copy(&mut body, &mut io::sink())?;
                Reply::Text
            }
            Some(("-", error)) if error.starts_with("OOM") => Reply::OutOfMemory,
            _ => return Err(format!("the server replied {:?}", self.line).into()),
        }))
    }
}
