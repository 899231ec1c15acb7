//! The one node: who it is, and where the client that asks can reach it.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::Ordering::Relaxed;

use super::require_cluster;
use crate::commands::prelude::*;
use crate::config::EndpointType;

/// Redis's bus listens this far above its port, unless it is told otherwise.
const BUS_OFFSET: u32 = 10_000;

pub struct Node {
    pub id: String,
    pub epoch: u64,
    pub ip: String,
    pub hostname: Option<String>,
    pub endpoint_type: EndpointType,
    /// 0 if there is none, as for the next.
    pub tcp_port: u16,
    pub tls_port: u16,
    /// Whichever of the two speaks as the client does.
    pub port: u16,
    /// Nothing listens there, but the format of CLUSTER NODES needs one.
    pub bus_port: u32,
}

impl Node {
    pub fn of(cx: &Context) -> Result<Self> {
        require_cluster(&cx.db)?;
        let (config, cluster) = (cx.db.config(), &cx.db.config().cluster);
        // A client of the Unix socket is on this machine.
        let loopback = SocketAddr::from((Ipv4Addr::LOCALHOST, config.port));
        let dialled = (cx.session.client.endpoints.local.parse()).unwrap_or(loopback);
        let or = |port: u16, default: u16| if port == 0 { default } else { port };
        let tcp_port = or(cluster.client_port, or(cluster.announced_port, config.port));
        let tls_port = or(
            cluster.client_tls_port,
            or(cluster.announced_tls_port, config.tls.port),
        );
        let client_ip = match dialled.ip().to_canonical().is_ipv4() {
            true => &cluster.client_ipv4,
            false => &cluster.client_ipv6,
        };
        let is_tls = config.tls.port != 0 && dialled.port() == config.tls.port;
        let named = |name: &String| Some(name.clone()).filter(|it| !it.is_empty());
        // A restart keeps the id, with no file to hold it.
        let home = std::path::absolute(&config.dir).unwrap_or_default();
        Ok(Self {
            id: digest(&format!("{home:?} {} {}", config.port, config.tls.port)),
            epoch: cx.instance.cluster_epoch.load(Relaxed),
            ip: named(client_ip)
                .or_else(|| named(&cluster.announced_ip))
                .unwrap_or_else(|| dialled.ip().to_canonical().to_string()),
            hostname: named(&cluster.announced_hostname),
            endpoint_type: cluster.endpoint_type,
            tcp_port,
            tls_port,
            port: if is_tls { tls_port } else { tcp_port },
            bus_port: match or(cluster.announced_bus_port, cluster.bus_port) {
                0 => u32::from(dialled.port()) + BUS_OFFSET,
                port => port.into(),
            },
        })
    }

    /// The node, if a request has named it.
    pub fn named(cx: &Context, id: &[u8]) -> Result<Self> {
        let node = Some(Self::of(cx)?).filter(|node| node.id.as_bytes() == id);
        node.ok_or_else(|| Error::other(format!("Unknown node {}", id.shown())))
    }

    pub fn shard_id(&self) -> String {
        digest(&self.id)
    }

    /// The host that clients should connect to.
    pub fn endpoint(&self) -> Option<&str> {
        match self.endpoint_type {
            EndpointType::Ip => Some(&self.ip),
            EndpointType::Hostname => Some(self.hostname.as_deref().unwrap_or("?")),
            EndpointType::Unknown => None,
        }
    }
}

fn digest(text: &str) -> String {
    sha1_smol::Sha1::from(text).digest().to_string()
}
