//! What clients and tools ask in order to find their way round a cluster.

use super::node::Node;
use super::require_cluster;
use crate::commands::prelude::*;
use crate::config::EndpointType;
use crate::slot::Slot;

command!("cluster|info", arity 2, CLUSTER, ANYTIME | RANDOM, keys [], info,
    "", "Describes the state of the cluster.");

fn info(cx: &mut Context, _: Args) -> Result {
    let (epoch, slots) = (Node::of(cx)?.epoch, Slot::LAST + 1);
    cx.reply.verbatim(format!(
        "cluster_state:ok\r\n\
         cluster_slots_assigned:{slots}\r\n\
         cluster_slots_ok:{slots}\r\n\
         cluster_slots_pfail:0\r\n\
         cluster_slots_fail:0\r\n\
         cluster_known_nodes:1\r\n\
         cluster_size:1\r\n\
         cluster_current_epoch:{epoch}\r\n\
         cluster_my_epoch:{epoch}\r\n\
         cluster_stats_messages_sent:0\r\n\
         cluster_stats_messages_received:0\r\n\
         total_cluster_links_buffer_limit_exceeded:0\r\n"
    ));
    Ok(())
}

command!("cluster|myid", arity 2, CLUSTER, ANYTIME, keys [], id,
    "", "Returns the node's id.");

fn id(cx: &mut Context, _: Args) -> Result {
    let node = Node::of(cx)?;
    cx.reply.bulk(node.id);
    Ok(())
}

command!("cluster|myshardid", arity 2, CLUSTER, ANYTIME | RANDOM, keys [], shard_id,
    "", "Returns the id of the node's shard.");

fn shard_id(cx: &mut Context, _: Args) -> Result {
    let node = Node::of(cx)?;
    cx.reply.bulk(node.shard_id());
    Ok(())
}

command!("cluster|nodes", arity 2, CLUSTER, ANYTIME | RANDOM, keys [], nodes,
    "", "Describes the one node in a line of text.");

fn nodes(cx: &mut Context, _: Args) -> Result {
    let node = Node::of(cx)?;
    let mut address = format!("{}:{}@{}", node.ip, node.port, node.bus_port);
    address.extend(node.hostname.map(|name| format!(",{name}")));
    let (id, epoch, last) = (node.id, node.epoch, Slot::LAST);
    cx.reply.verbatim(format!(
        "{id} {address} myself,master - 0 0 {epoch} connected 0-{last}\n"
    ));
    Ok(())
}

command!("cluster|slots", arity 2, CLUSTER, ANYTIME | RANDOM, keys [], slots,
    "", "Returns the one range of slots, and its node.");

fn slots(cx: &mut Context, _: Args) -> Result {
    let (node, reply) = (Node::of(cx)?, &mut *cx.reply);
    reply.array(1);
    reply.array(3);
    reply.integer(0);
    reply.integer(Slot::LAST);
    reply.array(4);
    reply.optional_bulk(node.endpoint());
    reply.integer(node.port);
    reply.bulk(&node.id);
    let names = [
        (EndpointType::Ip, "ip", Some(&node.ip)),
        (EndpointType::Hostname, "hostname", node.hostname.as_ref()),
    ];
    let others = names.iter().filter(|it| it.0 != node.endpoint_type);
    let others = others.filter_map(|&(_, field, name)| Some((field, name?)));
    reply.map(others.clone().count());
    others.for_each(|(field, name)| reply.field(field).bulk(name));
    Ok(())
}

command!("cluster|shards", arity 2, CLUSTER, ANYTIME | RANDOM, keys [], shards,
    "", "Returns the one shard, with its slots and its node.");

fn shards(cx: &mut Context, _: Args) -> Result {
    let (node, reply) = (Node::of(cx)?, &mut *cx.reply);
    reply.array(1);
    reply.map(2);
    reply.field("slots").array(2);
    reply.integer(0);
    reply.integer(Slot::LAST);
    reply.field("nodes").array(1);

    let ports = [("port", node.tcp_port), ("tls-port", node.tls_port)];
    let ports = ports.iter().filter(|it| it.1 != 0);
    reply.map(6 + ports.clone().count() + node.hostname.iter().len());
    reply.field("id").bulk(&node.id);
    ports.for_each(|&(field, port)| reply.field(field).integer(port));
    reply.field("ip").bulk(&node.ip);
    (reply.field("endpoint")).bulk(node.endpoint().unwrap_or_default());
    if let Some(name) = &node.hostname {
        reply.field("hostname").bulk(name);
    }
    reply.field("role").bulk("master");
    reply.field("replication-offset").integer(0);
    reply.field("health").bulk("online");
    Ok(())
}

command!("cluster|links", arity 2, CLUSTER, ANYTIME | RANDOM, keys [], links,
    "", "Returns nothing: there is no other node to have a link to.");

fn links(cx: &mut Context, _: Args) -> Result {
    require_cluster(&cx.db)?;
    cx.reply.array(0);
    Ok(())
}

command!("cluster|replicas", arity 3, CLUSTER, ADMIN | ANYTIME | RANDOM, keys [], replicas,
    "node-id", "Returns nothing: no other node is a replica.");
command!("cluster|slaves", arity 3, CLUSTER, ADMIN | ANYTIME | RANDOM, keys [], replicas,
    "node-id", "The old name of CLUSTER REPLICAS.");

fn replicas(cx: &mut Context, args: Args) -> Result {
    Node::named(cx, args[2])?;
    cx.reply.array(0);
    Ok(())
}

command!("cluster|count-failure-reports", arity 3, CLUSTER, ADMIN | ANYTIME | RANDOM, keys [],
    failure_reports,
    "node-id", "Returns 0: there is no other node to report a failure.");

fn failure_reports(cx: &mut Context, args: Args) -> Result {
    Node::named(cx, args[2])?;
    cx.reply.integer(0);
    Ok(())
}
