//! The channels and messages of keyspace notifications.

use super::Broker;
use crate::config::EventClasses;
use crate::keyspace::Change;

impl Broker {
    /// Publishes a change on the kinds of channel that `notify-keyspace-events` asks for.
    pub fn notify(&self, wanted: EventClasses, Change { key, event, fields }: &Change) {
        let (name, event) = (&*key.name, event.name.as_bytes());
        let send = |class, kind, subject: &[&[u8]], message: &[&[u8]]| {
            if wanted.contains(class) {
                let mut channel = format!("__{kind}@{}__:", key.db).into_bytes();
                subject.iter().for_each(|it| channel.extend_from_slice(it));
                self.publish(&channel, &message.concat());
            }
        };
        send(EventClasses::KEYSPACE, "keyspace", &[name], &[event]);
        send(EventClasses::KEYEVENT, "keyevent", &[event], &[name]);
        if fields.is_empty() {
            return;
        }
        let list = &Vec::from_iter(fields.iter().map(|it| with_length(it))).join(&b',');
        send(
            EventClasses::SUBKEYSPACE,
            "subkeyspace",
            &[name],
            &[event, b"|", list],
        );
        send(
            EventClasses::SUBKEYEVENT,
            "subkeyevent",
            &[event],
            &[&with_length(name), b"|", list],
        );
        // A line break in the key would leave open where the field starts.
        for field in fields.iter().filter(|_| !name.contains(&b'\n')) {
            send(
                EventClasses::SUBKEYSPACE_ITEM,
                "subkeyspaceitem",
                &[name, b"\n", field],
                &[event],
            );
        }
        send(
            EventClasses::SUBKEYSPACE_EVENT,
            "subkeyspaceevent",
            &[event, b"|", name],
            &[list],
        );
    }
}

fn with_length(name: &[u8]) -> Vec<u8> {
    [format!("{}:", name.len()).as_bytes(), name].concat()
}
