//! The settings of cluster mode.

use std::net::IpAddr;

use super::formats::{Format, Named, Result};

/// An empty name or a port of 0 is not announced.
#[derive(Clone, Default)]
pub struct Cluster {
    pub is_enabled: bool,
    /// In place of `databases`.
    pub databases: usize,
    pub bus_port: u16,
    pub announced_ip: String,
    pub announced_hostname: String,
    pub announced_port: u16,
    pub announced_tls_port: u16,
    pub announced_bus_port: u16,
    /// Valkey's settings for what clients are told. They win over those above.
    pub client_ipv4: String,
    pub client_ipv6: String,
    pub client_port: u16,
    pub client_tls_port: u16,
    pub endpoint_type: EndpointType,
}

impl Cluster {
    /// As HELLO and INFO name it.
    pub fn mode(&self) -> &'static str {
        match self.is_enabled {
            true => "cluster",
            false => "standalone",
        }
    }
}

/// What clients are told to connect to.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum EndpointType {
    #[default]
    Ip,
    Hostname,
    /// Nothing, which means the host that they have just asked.
    Unknown,
}

pub const ENDPOINT_TYPES: Named<EndpointType> = Named(&[
    ("ip", EndpointType::Ip),
    ("hostname", EndpointType::Hostname),
    ("unknown-endpoint", EndpointType::Unknown),
]);

/// A host's name or address. It is never looked up.
pub struct Host;

impl Format for Host {
    type Value = String;
    const PLACEHOLDER: &str = "HOST";

    fn set(&self, value: &mut String, text: &[u8]) -> Result<()> {
        const TOO_LONG: usize = 256;
        let host = String::from_utf8_lossy(text);
        let fits_name = |sign: char| sign.is_ascii_alphanumeric() || "-.".contains(sign);
        if host.len() >= TOO_LONG {
            return Err(format!("Hostnames must be less than {TOO_LONG} characters").into());
        }
        if !host.chars().all(fits_name) && host.parse::<IpAddr>().is_err() {
            return Err(
                "Hostnames may only contain alphanumeric characters, hyphens or dots".into(),
            );
        }
        *value = host.into();
        Ok(())
    }

    fn print(&self, value: &String) -> Vec<u8> {
        value.as_bytes().into()
    }
}
