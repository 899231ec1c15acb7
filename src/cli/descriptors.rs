//! The process's limit on open files, of which each client takes one.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::Result;
use crate::config::Config;
use crate::server::MAX_LINGERING;

/// Listeners, the log, a snapshot and the like, and connections that are being sent away.
const RESERVED: u64 = 32 + MAX_LINGERING as u64;

/// Raises the limit as far as allowed, and lowers `maxclients` if that is not far enough.
pub fn make_room(config: &mut Config) -> Result<()> {
    let limit = raise();
    let room = limit.saturating_sub(RESERVED.min(limit / 2).max(16));
    if room == 0 {
        return Err(
            format!("the limit of {limit} open files is too low: raise `ulimit -n`").into(),
        );
    }
    config.room_for_clients = room.try_into().unwrap_or(usize::MAX);
    if config.maxclients > config.room_for_clients {
        tracing::warn!(
            "Lowered maxclients to {room}, as the process may open only {limit} files. For {} \
             clients, raise `ulimit -n` to {}",
            config.maxclients,
            config.maxclients as u64 + RESERVED,
        );
        config.maxclients = config.room_for_clients;
    }
    Ok(())
}

fn raise() -> u64 {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let before = current.unwrap_or(u64::MAX);
    // macOS reports no maximum, yet refuses what is above one of its own.
    let halves = std::iter::successors(maximum.or(Some(1 << 20)), |wanted| Some(wanted / 2));
    let granted = halves.take_while(|wanted| *wanted > before).find(|wanted| {
        let current = Some(*wanted);
        setrlimit(Resource::Nofile, Rlimit { current, maximum }).is_ok()
    });
    granted.unwrap_or(before)
}
