//! A small blocking client, for the subcommands that ask a running server.

use std::{
    ffi::OsString,
    io::{self, ErrorKind, Read, Write},
    net::{TcpStream, ToSocketAddrs},
    os::unix::{ffi::OsStrExt, net::UnixStream},
    path::{Path, PathBuf},
    time::Duration,
};

use bytes::{Bytes, BytesMut};
use clap::{Arg, ArgAction, ArgMatches, value_parser};
use redis_protocol::resp2::{decode::decode_bytes_mut, encode::extend_encode, types::BytesFrame};
use tokio_rustls::rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use super::Result;
use crate::config::tls::{cryptography, read_certificates, read_key};

const TIMEOUT: Duration = Duration::from_secs(3);

/// The flags that say which server to ask.
pub fn args() -> [Arg; 9] {
    let flag = |name, value_name| Arg::new(name).long(name).value_name(value_name);
    let file = |name| {
        flag(name, "FILE")
            .requires("tls")
            .value_parser(value_parser!(PathBuf))
    };
    [
        flag("host", "HOST")
            .default_value("127.0.0.1")
            .help("The server's address"),
        flag("port", "N")
            .short('p')
            .default_value("6379")
            .value_parser(value_parser!(u16))
            .help("The server's port"),
        flag("socket", "PATH")
            .short('s')
            .conflicts_with_all(["host", "port"])
            .value_parser(value_parser!(PathBuf))
            .help("The server's Unix socket"),
        flag("user", "NAME")
            .value_parser(value_parser!(OsString))
            .help("The ACL user to log in as"),
        flag("password", "TEXT")
            .short('a')
            .env("REDISCLI_AUTH")
            .hide_env_values(true)
            .allow_hyphen_values(true)
            .value_parser(value_parser!(OsString))
            .help("The user's password"),
        Arg::new("tls")
            .long("tls")
            .action(ArgAction::SetTrue)
            .requires("cacert")
            .conflicts_with("socket")
            .help("Connect with TLS"),
        file("cacert").help("The authority that signed the server's certificate"),
        file("cert")
            .requires("key")
            .help("A certificate to show to the server"),
        file("key")
            .requires("cert")
            .help("That certificate's private key"),
    ]
}

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

pub struct Client {
    /// Where the server is, for messages.
    address: String,
    stream: Box<dyn Stream>,
    unread: BytesMut,
}

impl Client {
    /// Connects to the server that [`args`] name, and logs in if they hold a user or a password.
    pub fn connect(matches: &ArgMatches) -> Result<Self> {
        let host: &String = matches.get_one("host").expect("it has a default");
        let port: u16 = *matches.get_one("port").expect("it has a default");
        let (address, stream) = match matches.get_one::<PathBuf>("socket") {
            Some(path) => (path.display().to_string(), connect_unix(path)),
            None => (format!("{host}:{port}"), connect_tcp(host, port)),
        };
        let mut stream = stream.map_err(|cause| format!("can't connect to {address}: {cause}"))?;
        if matches.get_flag("tls") {
            stream = Box::new(StreamOwned::new(start_tls(matches, host)?, stream));
        }
        let mut client = Self {
            stream,
            address,
            unread: BytesMut::new(),
        };
        let given = |flag| matches.get_one::<OsString>(flag).map(|it| it.as_bytes());
        let login: &[&[u8]] = match (given("user"), given("password").unwrap_or_default()) {
            (Some(user), password) => &[b"AUTH", user, password],
            (None, b"") => &[],
            (None, password) => &[b"AUTH", password],
        };
        if !login.is_empty()
            && let BytesFrame::Error(error) = client.call(login)?
        {
            // A server that lacks AUTH quotes its arguments in the error.
            let cause = error.split(", with args").next().unwrap_or_default();
            return Err(format!("can't log in to {}: {cause}", client.address).into());
        }
        Ok(client)
    }

    /// Runs one command. An error reply is a frame like any other.
    pub fn call(&mut self, words: &[&[u8]]) -> Result<BytesFrame> {
        self.exchange(words)
            .map_err(|cause| format!("no answer from {}: {cause}", self.address).into())
    }

    fn exchange(&mut self, words: &[&[u8]]) -> Result<BytesFrame> {
        let bulk = |word: &&[u8]| BytesFrame::BulkString(Bytes::copy_from_slice(word));
        let mut request = BytesMut::new();
        extend_encode(
            &mut request,
            &BytesFrame::Array(words.iter().map(bulk).collect()),
            false,
        )?;
        self.stream.write_all(&request)?;

        let mut chunk = [0; 16 * 1024];
        loop {
            match self.stream.read(&mut chunk) {
                Ok(0) => return Err("it closed the connection".into()),
                Ok(length) => self.unread.extend_from_slice(&chunk[..length]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    return Err("timed out".into());
                }
                Err(error) => return Err(error.into()),
            }
            let decoded = decode_bytes_mut(&mut self.unread);
            if let Some((frame, ..)) = decoded.map_err(|_| "it does not speak Redis's protocol")? {
                return Ok(frame);
            }
        }
    }
}

fn start_tls(matches: &ArgMatches, host: &str) -> Result<ClientConnection> {
    let path = |flag| matches.get_one::<PathBuf>(flag);
    let about = |flag| move |cause| format!("can't use the file of --{flag}: {cause}");
    let mut authorities = RootCertStore::empty();
    let found = read_certificates(path("cacert").expect("--tls requires it"));
    authorities.add_parsable_certificates(found.map_err(about("cacert"))?);
    let config = ClientConfig::builder_with_provider(cryptography().into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(authorities);
    let config = match path("cert").zip(path("key")) {
        None => config.with_no_client_auth(),
        Some((cert, key)) => config.with_client_auth_cert(
            read_certificates(cert).map_err(about("cert"))?,
            read_key(key, None).map_err(about("key"))?,
        )?,
    };
    Ok(ClientConnection::new(
        config.into(),
        host.to_owned().try_into()?,
    )?)
}

fn connect_unix(path: &Path) -> io::Result<Box<dyn Stream>> {
    let stream = UnixStream::connect(path)?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    Ok(Box::new(stream))
}

fn connect_tcp(host: &str, port: u16) -> io::Result<Box<dyn Stream>> {
    let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
    for address in (host, port).to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
    }
    let stream = outcome?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    Ok(Box::new(stream))
}
