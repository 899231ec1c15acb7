//! Showing requests to monitors, the slow log, LATENCY and HOTKEYS.

use std::fmt::Write;
use std::time::{Duration, Instant};

use super::admission::Origin;
use super::{Command, Context, Flags};
use crate::args::Args;
use crate::insight::{Cost, Excerpt, SlowCommand};

const REDACTED: &[u8] = b"(redacted)";

impl Context<'_> {
    /// Runs an admitted command of a transaction or script, and puts its time down to it.
    /// Returns when it ended.
    pub(super) fn call_timed(
        &mut self,
        origin: Origin,
        command: &'static Command,
        args: Args,
    ) -> Instant {
        let started = Instant::now();
        self.call_from(origin, command, args);
        let ended = Instant::now();
        let duration = ended - started;
        self.count_time(command, 1, duration);
        if self.is_slow(duration) {
            self.log_slow(command, args, duration);
        }
        ended
    }

    /// Counts the time that some requests for one command have taken together.
    #[inline]
    pub(super) fn count_time(&mut self, command: &Command, requests: usize, time: Duration) {
        let settings = &self.db.config().latency;
        let (is_tracking, threshold) = (settings.is_tracking, settings.monitor_threshold);
        let counters = self.db.counters();
        let counts = counters.command(command.id);
        counts.time += time;
        if is_tracking {
            let calls = counts.calls;
            counters.latencies.record(command.id, calls, requests, time);
        }
        if threshold != 0 && time >= Duration::from_millis(threshold) {
            self.note_spike(command, time);
        }
    }

    #[cold]
    fn note_spike(&self, command: &Command, time: Duration) {
        let event = if command.is(Flags::FAST) {
            "fast-command"
        } else {
            "command"
        };
        self.instance.note_latency(event, time);
    }

    #[inline]
    pub(super) fn is_slow(&self, duration: Duration) -> bool {
        let threshold = u64::try_from(self.db.config().slowlog_log_slower_than);
        threshold.is_ok_and(|micros| duration >= Duration::from_micros(micros))
    }

    #[cold]
    pub(super) fn log_slow(&self, command: &Command, args: Args, duration: Duration) {
        let (client, config) = (&self.session.client, self.db.config());
        let slow = SlowCommand {
            finished_at: self.db.now(),
            duration,
            request: Excerpt::new(
                &self.as_run_without_secrets(command, args),
                config.slowlog_entry_max_argc,
                config.slowlog_entry_max_string_len,
            ),
            client_address: client.endpoints.remote.clone(),
            client_name: client.profile.lock().name.clone(),
        };
        self.instance
            .slow_log
            .lock()
            .add(command.id, slow, self.db.config().slowlog_max_len);
    }

    /// For the request that has just run. A script's password may be in its text or any argument.
    pub(super) fn as_run_without_secrets<'a>(
        &self,
        command: &Command,
        args: Args<'a>,
    ) -> Vec<&'a [u8]> {
        match command.is(Flags::RUNS_SCRIPT) && self.has_script_used_secret {
            true => vec![args[0], REDACTED],
            false => without_secrets(command, args),
        }
    }

    pub(super) fn charge_keys(
        &self,
        command: &Command,
        args: Args,
        time: Duration,
        reply_start: usize,
    ) {
        let header = |len: usize| "$\r\n".len() + itoa::Buffer::new().format(len).len();
        let words = args
            .iter()
            .map(|it| header(it.len()) + it.len() + "\r\n".len());
        let reply = self.reply.bytes.len().saturating_sub(reply_start);
        let bytes = (header(args.len()) + words.sum::<usize>() + reply) as u64;
        let keys = Vec::from_iter(command.keys(args));
        (self.instance.key_costs).add(&keys, Cost { time, bytes }, self.db.now());
    }

    /// The command's locks are held, so monitors see the writes to a key in their true order.
    pub(super) fn show_to_monitors(&mut self, command: &Command, args: Args) {
        if !self.instance.monitors.has_any() || command.is(Flags::ADMIN) {
            return;
        }
        let (micros, ends) = (self.db.now_micros(), &self.session.client.endpoints);
        let origin = match ends.remote.strip_suffix(":0") {
            _ if matches!(self.origin, Origin::Script(_)) => "lua".into(),
            Some(path) if ends.is_unix => format!("unix:{path}"),
            _ => ends.remote.clone(),
        };
        let (seconds, micros, db) = (micros / 1_000_000, micros % 1_000_000, self.db.selected());
        let mut line = format!("{seconds}.{micros:06} [{db} {origin}]");
        for word in without_secrets(command, args) {
            line += " \"";
            word.iter().for_each(|byte| escape(*byte, &mut line));
            line += "\"";
        }
        let monitors = self.instance.monitors.clone();
        self.db.send_in_order(move |_| monitors.show(&line));
    }
}

impl Command {
    #[inline]
    pub(super) fn has_secret(&self, args: Args) -> bool {
        (self.secret_if).is_some_and(|is_secret| (0..args.len()).any(|it| is_secret(args, it)))
    }

    /// [`Self::secret_if`] for a command whose words from `START` on are another request.
    pub fn quotes_secret<const START: usize>(args: Args, index: usize) -> bool {
        // An unknown name may be a renamed command's.
        index > START && Self::of(&args[START..]).is_none_or(|it| it.secret_if.is_some())
    }
}

/// As redis-cli reads it back.
fn escape(byte: u8, line: &mut String) {
    match byte {
        b'\'' => line.push('\''),
        7 => line.push_str("\\a"),
        8 => line.push_str("\\b"),
        _ => _ = write!(line, "{}", byte.escape_ascii()),
    }
}

/// A request as others may see it.
fn without_secrets<'a>(command: &Command, args: Args<'a>) -> Vec<&'a [u8]> {
    let shown = |index| match command.secret_if {
        Some(is_secret) if is_secret(args, index) => REDACTED,
        _ => args[index],
    };
    (0..args.len()).map(shown).collect()
}
