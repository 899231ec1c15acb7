//! A server that does nothing, for `scripts/bench floor`: what the kernel alone costs.
//!
//! It takes `--port PORT` as its first arguments, and ignores the others. Every `*` that it reads
//! counts as a request, and gets the same 64-byte value.

use std::collections::HashMap;
use std::env;
use std::error::Error;
use std::io::{self, Read, Write};
use std::net::Ipv4Addr;

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token};

const LISTENER: Token = Token(0);

fn main() -> Result<(), Box<dyn Error>> {
    let port = env::args().nth(2).ok_or("usage: floor --port PORT")?;
    let mut listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.parse()?).into())?;
    let (mut poll, mut events) = (Poll::new()?, Events::with_capacity(1024));
    (poll.registry()).register(&mut listener, LISTENER, Interest::READABLE)?;
    let (mut clients, mut accepted, mut buffers) = (HashMap::new(), 0, Buffers::new());
    loop {
        poll.poll(&mut events, None)?;
        for token in events.iter().map(|event| event.token()) {
            if token == LISTENER {
                while let Ok((mut client, _)) = listener.accept() {
                    accepted += 1;
                    client.set_nodelay(true)?;
                    (poll.registry()).register(&mut client, Token(accepted), Interest::READABLE)?;
                    clients.insert(Token(accepted), client);
                }
            } else if buffers.answer(&clients[&token]).is_err() {
                clients.remove(&token);
            }
        }
    }
}

/// Larger than any pipeline of the benchmark, so that each takes one read and one write.
const INPUT_SIZE: usize = 16 * 1024;

struct Buffers {
    input: Vec<u8>,
    replies: String,
}

impl Buffers {
    fn new() -> Self {
        Self {
            input: vec![0; INPUT_SIZE],
            replies: format!("$64\r\n{:64}\r\n", "").repeat(INPUT_SIZE),
        }
    }

    fn answer(&mut self, mut client: &TcpStream) -> io::Result<()> {
        let input = match client.read(&mut self.input) {
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(()),
            length => &self.input[..length?],
        };
        let requests = memchr::memchr_iter(b'*', input).count();
        if input.starts_with(b"*3\r\n$6\r\nCONFIG") {
            // redis-benchmark warns unless it gets a name and a value for each setting.
            return client.write_all(&b"*2\r\n$0\r\n\r\n$0\r\n\r\n".repeat(requests));
        }
        let reply_size = self.replies.len() / INPUT_SIZE;
        client.write_all(&self.replies.as_bytes()[..requests * reply_size])
    }
}
