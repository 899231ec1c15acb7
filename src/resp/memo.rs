//! A part of a reply that never changes, and is much quicker to copy than to make.

use std::sync::OnceLock;

use super::{Protocol, Reply};

#[derive(Default)]
pub struct Memo {
    resp2: OnceLock<Box<[u8]>>,
    resp3: OnceLock<Box<[u8]>>,
}

impl Memo {
    /// Adds what `make` writes. That runs once for each protocol.
    pub fn write(&self, reply: &mut Reply, make: impl FnOnce(&mut Reply)) {
        let kept = match reply.protocol {
            Protocol::Resp2 => &self.resp2,
            Protocol::Resp3 => &self.resp3,
        };
        let bytes = kept.get_or_init(|| {
            let mut part = Reply::new(reply.protocol);
            make(&mut part);
            part.bytes.into()
        });
        if !reply.has_overflowed() {
            reply.bytes.extend_from_slice(bytes);
        }
    }
}
