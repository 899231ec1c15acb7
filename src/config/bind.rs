//! The addresses to listen on.

use std::{
    fmt,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, ToSocketAddrs},
};

use super::formats::{Format, Result, Shape, split};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindAddress {
    pub ip: IpAddr,
    /// Whether the server may start on a machine that lacks this address. Written as a leading `-`.
    pub optional: bool,
}

impl BindAddress {
    pub const LOOPBACK: [Self; 2] = [
        Self {
            ip: IpAddr::V4(Ipv4Addr::LOCALHOST),
            optional: false,
        },
        Self {
            ip: IpAddr::V6(Ipv6Addr::LOCALHOST),
            optional: true,
        },
    ];

    /// Gives the addresses that one word of `bind` stands for.
    fn resolve(word: &str) -> Result<Vec<Self>> {
        let host = word.strip_prefix('-').unwrap_or(word);
        let optional = host != word;
        let ip = match host.to_ascii_lowercase().as_str() {
            "localhost" => return Ok(Self::LOOPBACK.into()),
            "*" => Ipv4Addr::UNSPECIFIED.into(),
            "::*" => Ipv6Addr::UNSPECIFIED.into(),
            _ => {
                let found = (host, 0).to_socket_addrs().ok();
                let first = found.and_then(|found| found.min_by_key(|found| found.is_ipv6()));
                let unknown = || format!("{host:?} is not an IP address or a known host name");
                first.ok_or_else(unknown)?.ip()
            }
        };
        Ok(vec![Self { ip, optional }])
    }
}

impl fmt::Display for BindAddress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.optional { "-" } else { "" }, self.ip)
    }
}

pub struct Addresses;

impl Format for Addresses {
    type Value = Vec<BindAddress>;
    const SHAPE: Shape = Shape::Words;
    const PLACEHOLDER: &str = "ADDRESS...";

    fn set(&self, value: &mut Self::Value, text: &[u8]) -> Result<()> {
        value.clear();
        for word in split(text)? {
            for address in BindAddress::resolve(&String::from_utf8_lossy(&word))? {
                // Listening twice on one address would fail as if the port were taken.
                match value.iter_mut().find(|known| known.ip == address.ip) {
                    Some(known) => known.optional &= address.optional,
                    None => value.push(address),
                }
            }
        }
        Ok(())
    }

    fn print(&self, value: &Self::Value) -> Vec<u8> {
        let addresses: Vec<_> = value.iter().map(BindAddress::to_string).collect();
        addresses.join(" ").into()
    }
}
