//! The settings of a primary and of a replica.

use std::fmt;

use super::MB;
use super::formats::{Format, Result, Shape, integer, split};

#[derive(Clone)]
pub struct Replication {
    /// The server that this one follows. REPLICAOF changes it.
    pub primary: Option<Address>,
    pub user: Option<Vec<u8>>,
    pub password: Option<Vec<u8>>,
    pub is_read_only: bool,
    pub serves_stale_data: bool,
    pub priority: u32,
    pub is_announced: bool,
    pub announced_ip: Option<Vec<u8>>,
    /// 0 is the port that it listens on.
    pub announced_port: u16,

    pub backlog_size: usize,
    /// In seconds, as are the next three. 0 is for ever.
    pub backlog_ttl: u64,
    pub ping_period: u64,
    pub timeout: u64,
    pub max_lag: u64,
    pub min_replicas: usize,
    /// In seconds.
    pub shutdown_timeout: u64,
}

impl Default for Replication {
    fn default() -> Self {
        Self {
            primary: None,
            user: None,
            password: None,
            is_read_only: true,
            serves_stale_data: true,
            priority: 100,
            is_announced: true,
            announced_ip: None,
            announced_port: 0,
            backlog_size: MB,
            backlog_ttl: 3600,
            ping_period: 10,
            timeout: 60,
            max_lag: 10,
            min_replicas: 0,
            shutdown_timeout: 10,
        }
    }
}

impl Replication {
    #[inline]
    pub fn is_replica(&self) -> bool {
        self.primary.is_some()
    }

    /// Whether writes need `min_replicas`. Either setting at 0 turns that off.
    pub fn needs_replicas(&self) -> bool {
        self.min_replicas != 0 && self.max_lag != 0
    }
}

#[derive(Clone, PartialEq)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl Address {
    pub fn parse(host: &[u8], port: &[u8]) -> Result<Self> {
        Ok(Self {
            port: integer(port).ok_or("Invalid master port")?,
            host: host_name(host).ok_or("Invalid master host")?,
        })
    }
}

/// A name or an IP address. Anything else could pass for more fields in INFO.
pub fn host_name(text: &[u8]) -> Option<String> {
    let is_fit = |byte: &u8| byte.is_ascii_alphanumeric() || b".:-_%".contains(byte);
    ((1..256).contains(&text.len()) && text.iter().all(is_fit))
        .then(|| String::from_utf8_lossy(text).into())
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

pub struct HostAndPort;

impl Format for HostAndPort {
    type Value = Option<Address>;
    const SHAPE: Shape = Shape::Words;
    const PLACEHOLDER: &str = "HOST PORT";
    const EXAMPLE: Option<&str> = Some("127.0.0.1 6379");

    fn set(&self, value: &mut Self::Value, text: &[u8]) -> Result<()> {
        *value = match &split(text)?[..] {
            [] => None,
            [no, one] if no.eq_ignore_ascii_case(b"no") && one.eq_ignore_ascii_case(b"one") => None,
            [host, port] => Some(Address::parse(host, port)?),
            _ => return Err("it takes a host and a port, or 'no one'".into()),
        };
        Ok(())
    }

    fn print(&self, value: &Self::Value) -> Vec<u8> {
        let printed = value.as_ref().map(|it| format!("{} {}", it.host, it.port));
        printed.unwrap_or_default().into()
    }
}
