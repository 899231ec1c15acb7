//! A connection in one line, for CLIENT LIST and ACL LOG.

use std::sync::atomic::Ordering::Relaxed;

use super::Context;
use crate::clients::Client;

impl Context<'_> {
    /// Has every field of Redis 7.4's line, since client libraries parse it by name. Those for
    /// buffers that we do not have are zero.
    pub fn describe_client(&self, client: &Client) -> String {
        let Self { db, instance, .. } = self;
        let (profile, ends) = (client.profile.lock().clone(), &client.endpoints);
        let tracker = db.engine.tracking.tracker(client.id);
        let route = tracker.as_ref().map(|it| it.route.lock().clone());
        let flags = [
            ('S', instance.roles.is_replica(client.id)),
            ('M', instance.roles.is_primary(client.id)),
            ('O', instance.monitors.contains(client.id)),
            ('P', profile.is_subscribed()),
            ('x', profile.queued.is_some()),
            ('b', db.engine.blocked.contains(client.id)),
            ('t', tracker.is_some()),
            ('R', route.as_ref().is_some_and(|it| it.is_broken)),
            ('B', tracker.is_some_and(|it| it.is_broadcast)),
            ('U', ends.is_unix),
            ('r', profile.reads_replicas),
            ('e', client.account.no_evict.load(Relaxed)),
            ('T', profile.no_touch),
        ];
        let flags: String = flags.iter().filter(|it| it.1).map(|it| it.0).collect();
        let seconds_since = |then: i64| (db.now() - then).max(0) / 1000;
        let [channels, patterns, shard_channels] = profile.subscriptions;
        let output = client.output_bytes();
        format!(
            "id={id} addr={remote} laddr={local} fd={descriptor} name={name} age={age} idle={idle} \
             flags={flags} db={selected} sub={channels} psub={patterns} ssub={shard_channels} \
             multi={queued} watch={watched} qbuf={input} qbuf-free=0 argv-mem=0 \
             multi-mem={queued_bytes} rbs=0 rbp=0 obl=0 oll=0 omem={output} omem-shared=0 \
             omem-unshared=0 tot-mem={memory} \
             events={events} cmd={command} user={user} redir={redirect} resp={protocol} \
             lib-name={library} lib-ver={library_version} tot-net-in={bytes_in} \
             tot-net-out={bytes_out} tot-cmds={commands} read-events={reads} \
             avg-pipeline-len-sum={commands} avg-pipeline-len-cnt={pipelines}",
            id = client.id,
            remote = ends.remote,
            local = ends.local,
            descriptor = ends.descriptor,
            name = profile.name,
            age = seconds_since(client.connected_at),
            idle = seconds_since(profile.last_active),
            flags = if flags.is_empty() { "N" } else { &flags },
            selected = profile.db,
            queued = profile.queued.map_or(-1, |count| count as i64),
            watched = profile.watched,
            input = client.input_bytes(),
            queued_bytes = profile.queued_bytes,
            memory = client.memory(),
            events = if output > 0 { "rw" } else { "r" },
            command = profile.last_command.unwrap_or("NULL"),
            user = String::from_utf8_lossy(profile.user_name()),
            redirect = route.map_or(-1, |it| it.redirect_id() as i64),
            protocol = client.mailbox.protocol() as u8,
            library = profile.library,
            library_version = profile.library_version,
            bytes_in = client.activity.bytes_in.get(),
            bytes_out = client.activity.bytes_out.get(),
            reads = client.activity.reads.get(),
            pipelines = client.activity.pipelines.get(),
            commands = client.activity.commands.get(),
        )
    }
}
