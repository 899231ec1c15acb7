//! Whole commands: each has one well-formed reply, every value that results can be saved and
//! loaded, and FLUSHALL gives all the memory back.

#![no_main]

use cachesrv_fuzz::client::{Client, start_server};
use cachesrv_fuzz::episode::{Episode, OPENING};
use cachesrv_fuzz::frame::Frame;
use cachesrv_fuzz::{Request, words};

libfuzzer_sys::fuzz_target!(|episode: Episode| {
    let server = start_server();
    let mut inspector = Client::connect(&server);
    inspector.must("CACHE.CLOCK FREEZE");
    let at_start = inspector.used_memory();
    for line in OPENING {
        inspector.must(line);
    }

    let mut players = [(); 2].map(|()| Player {
        client: Client::connect(&server),
        owed: Some(0),
    });
    for (player, request) in &episode.0 {
        players[*player].send(request);
    }
    for player in &mut players {
        player.send(&words("RESET"));
        assert_eq!(player.owed.unwrap_or(0), 0, "a request had no reply");
    }

    inspector.must("CONFIG SET maxmemory 0 proto-max-bulk-len 512mb");
    inspector.for_each_key(Client::check_restores);
    inspector.check_flush_returns_to(at_start);
});

struct Player {
    client: Client,
    /// How many replies are due, until a request ends the rule of one reply for each.
    owed: Option<usize>,
}

impl Player {
    fn send(&mut self, request: &Request) {
        let start = request[..request.len().min(2)].join(&b' ');
        if request[0].ends_with(b"subscribe")
            || request[0] == b"monitor"
            || start == b"client reply"
        {
            self.owed = None;
        }
        let frames = self.client.send(request);
        let replies = frames.iter().filter(|it| !matches!(it, Frame::Push(_)));
        if let Some(owed) = &mut self.owed {
            *owed = (*owed + 1)
                .checked_sub(replies.count())
                .expect("no reply too many");
        }
    }
}
