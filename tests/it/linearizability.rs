//! Concurrent clients on several workers see what one client at a time could have seen.
//!
//! Clients record when each call began and ended. The checker of `todc-utils` then searches for an
//! order of the calls that agrees with those times and with the model here.

use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::{env, thread};

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use todc_utils::linearizability::WGLChecker;
use todc_utils::linearizability::history::{Action, History};
use todc_utils::specifications::Specification;

use crate::support::{Client, TestServer};

const CLIENTS: usize = 6;
const CALLS_PER_CLIENT: usize = 25;
const KEYS: usize = 3;

type Key = usize;

#[derive(Clone, Debug)]
enum Command {
    Get(Key),
    Set(Key, i64),
    Incr(Key),
    Del(Key),
    MGet,
    MSet([i64; KEYS]),
    Multi(Vec<Command>),
    /// A script that increments every key, and so runs alone.
    Script,
    CacheGet(Key),
    CacheSet(Key, i64, String),
    CacheRelease(Key, String),
}

impl Command {
    /// Each history has keys of its own, so that they fall into different shards.
    fn lines(&self, seed: u64) -> Vec<String> {
        let name = |key: &Key| format!("{seed}:{key}");
        let all = || {
            (0..KEYS)
                .map(|key| name(&key))
                .collect::<Vec<_>>()
                .join(" ")
        };
        vec![match self {
            Self::Get(key) => format!("GET {}", name(key)),
            Self::Set(key, value) => format!("SET {} {value}", name(key)),
            Self::Incr(key) => format!("INCR {}", name(key)),
            Self::Del(key) => format!("DEL {}", name(key)),
            Self::MGet => format!("MGET {}", all()),
            Self::MSet(values) => {
                let pair = |key| format!(" {} {}", name(&key), values[key]);
                format!("MSET{}", (0..KEYS).map(pair).collect::<String>())
            }
            Self::Multi(commands) => {
                let queued = commands.iter().flat_map(|it| it.lines(seed)).collect();
                return [vec!["MULTI".into()], queued, vec!["EXEC".into()]].concat();
            }
            Self::Script => {
                let script = "local r = {} for i, k in ipairs(KEYS) do \
                    r[i] = redis.call(\"INCR\", k) end return r";
                format!("EVAL '{script}' {KEYS} {}", all())
            }
            Self::CacheGet(key) => format!("CACHE.GET {}", name(key)),
            Self::CacheSet(key, value, token) => format!("CACHE.SET {} {value} {token}", name(key)),
            Self::CacheRelease(key, token) => format!("CACHE.RELEASE {} {token}", name(key)),
        }]
    }
}

/// The server as one thread. Its clock is frozen, so no lease runs out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Model {
    values: [Option<i64>; KEYS],
    leases: [Option<String>; KEYS],
}

impl Model {
    /// Gives the right reply. A new token cannot be foreseen, so it is taken from the `seen` one.
    fn run(&mut self, command: &Command, seen: &str) -> String {
        let mut run_all = |commands: &[Command]| {
            let replies: Vec<_> = commands.iter().map(|it| self.run(it, "")).collect();
            format!("[{}]", replies.join(", "))
        };
        match *command {
            Command::MGet => run_all(&std::array::from_fn::<_, KEYS, _>(Command::Get)),
            Command::Script => run_all(&std::array::from_fn::<_, KEYS, _>(Command::Incr)),
            Command::Multi(ref commands) => run_all(commands),
            Command::Get(key) => self.values[key].map_or("nil".into(), |it| it.to_string()),
            Command::Set(key, value) => {
                self.write(key, Some(value));
                "OK".into()
            }
            Command::Incr(key) => {
                let value = self.values[key].unwrap_or(0) + 1;
                self.write(key, Some(value));
                value.to_string()
            }
            Command::Del(key) => u8::from(self.write(key, None).is_some()).to_string(),
            Command::MSet(values) => {
                (0..KEYS).for_each(|key| _ = self.write(key, Some(values[key])));
                "OK".into()
            }
            Command::CacheGet(key) => match (self.values[key], &self.leases[key]) {
                (Some(value), _) => format!("[hit, {value}, nil]"),
                (None, Some(_)) => "[busy, nil, nil]".into(),
                (None, None) => {
                    let token = token_in(seen).unwrap_or("a token");
                    self.leases[key] = Some(token.into());
                    format!("[miss, nil, {token}]")
                }
            },
            Command::CacheSet(key, value, ref token) => match &self.leases[key] {
                Some(live) if live == token => self.run(&Command::Set(key, value), ""),
                _ => "nil".into(),
            },
            Command::CacheRelease(key, ref token) => {
                u8::from(self.leases[key].take_if(|live| live == token).is_some()).to_string()
            }
        }
    }

    fn write(&mut self, key: Key, value: Option<i64>) -> Option<i64> {
        self.leases[key] = None;
        std::mem::replace(&mut self.values[key], value)
    }
}

fn token_in(reply: &str) -> Option<&str> {
    reply.strip_prefix("[miss, nil, ")?.strip_suffix(']')
}

impl Specification for Model {
    type State = Self;
    type Operation = Call;

    fn init() -> Self {
        Self::default()
    }

    fn apply(call: &Call, before: &Self) -> (bool, Self) {
        let mut after = before.clone();
        (after.run(&call.command, &call.reply) == call.reply, after)
    }
}

#[derive(Clone, Debug)]
struct Call {
    began: u64,
    ended: u64,
    command: Command,
    reply: String,
}

/// Takes each client's calls.
fn is_linearizable(clients: &[Vec<Call>]) -> bool {
    let mut events = Vec::new();
    for (client, calls) in clients.iter().enumerate() {
        for call in calls {
            events.push((call.began, (client, Action::Call(call.clone()))));
            events.push((call.ended, (client, Action::Response(call.clone()))));
        }
    }
    events.sort_by_key(|(time, _)| *time);
    let actions = events.into_iter().map(|(_, action)| action).collect();
    WGLChecker::<Model>::is_linearizable(History::from_actions(actions))
}

fn plain_command(rng: &mut SmallRng) -> Command {
    let key = rng.random_range(0..KEYS);
    match rng.random_range(0..10) {
        0 => Command::Get(key),
        1 => Command::Set(key, rng.random::<u32>().into()),
        2 => Command::Incr(key),
        3 => Command::MSet(rng.random::<[u32; KEYS]>().map(i64::from)),
        4 | 5 => Command::MGet,
        _ => Command::Del(key),
    }
}

fn next_command(rng: &mut SmallRng, lease: &mut Option<(Key, String)>) -> Command {
    match lease.take_if(|_| rng.random_bool(0.7)) {
        Some((key, token)) if rng.random_bool(0.3) => Command::CacheRelease(key, token),
        Some((key, token)) => Command::CacheSet(key, rng.random::<u32>().into(), token),
        None => match rng.random_range(0..20) {
            0 => Command::Script,
            1..5 => Command::Multi((0..3).map(|_| plain_command(rng)).collect()),
            5..11 => Command::CacheGet(rng.random_range(0..KEYS)),
            _ => plain_command(rng),
        },
    }
}

/// Has all clients send at once. `seed` decides their choices, and the scheduler their order.
fn record(
    clients: &mut [Client],
    seed: u64,
    send: fn(&mut Client, &Command, u64) -> String,
) -> Vec<Vec<Call>> {
    let (time, start) = (AtomicU64::new(0), Barrier::new(clients.len()));
    let play = |client: &mut Client, mut rng: SmallRng| {
        let (mut calls, mut lease) = (Vec::new(), None);
        start.wait();
        for _ in 0..CALLS_PER_CLIENT {
            let command = next_command(&mut rng, &mut lease);
            let began = time.fetch_add(1, SeqCst);
            let reply = send(client, &command, seed);
            let ended = time.fetch_add(1, SeqCst);
            if let (Command::CacheGet(key), Some(token)) = (&command, token_in(&reply)) {
                lease = Some((*key, token.into()));
            }
            calls.push(Call {
                began,
                ended,
                command,
                reply,
            });
        }
        calls
    };
    let mut seeds = SmallRng::seed_from_u64(seed);
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for client in clients {
            let rng = SmallRng::from_rng(&mut seeds);
            threads.push(scope.spawn(|| play(client, rng)));
        }
        threads.into_iter().map(|it| it.join().unwrap()).collect()
    })
}

fn send(client: &mut Client, command: &Command, seed: u64) -> String {
    client.pipeline(command.lines(seed)).pop().unwrap()
}

fn start() -> (TestServer, Vec<Client>) {
    let server = TestServer::with(&[("threads", "4")]);
    let clients = (0..CLIENTS).map(|_| server.client()).collect();
    (server, clients)
}

#[test]
fn concurrent_histories_are_linearizable() {
    let histories = env::var("HISTORIES").map_or(30, |count| count.parse().unwrap());
    let (server, mut clients) = start();
    for seed in 0..histories {
        let history = record(&mut clients, seed, send);
        assert!(is_linearizable(&history), "seed {seed}: {history:#?}");
    }
    let mut client = server.client();
    assert!(client.info("fills_refused") > 0, "no write raced a fill");
}

#[test]
fn a_script_that_is_sent_as_separate_commands_is_caught() {
    fn send_torn(client: &mut Client, command: &Command, seed: u64) -> String {
        let Command::Script = command else {
            return send(client, command, seed);
        };
        let increment = |key| send(client, &Command::Incr(key), seed);
        let replies: Vec<_> = (0..KEYS).map(increment).collect();
        format!("[{}]", replies.join(", "))
    }
    let (_server, mut clients) = start();
    assert!((0..1000).any(|seed| !is_linearizable(&record(&mut clients, seed, send_torn))));
}

#[test]
fn wrong_histories_are_refused_and_their_right_twins_accepted() {
    use Command::*;
    let accepts = |calls: &[(u64, u64, Command, &str)]| {
        let call = |(began, ended, command, reply): &(_, _, Command, &str)| Call {
            began: *began,
            ended: *ended,
            command: command.clone(),
            reply: (*reply).into(),
        };
        is_linearizable(&calls.iter().map(|it| vec![call(it)]).collect::<Vec<_>>())
    };
    let old_read = |began| accepts(&[(0, 2, Set(0, 7), "OK"), (began, 4, Get(0), "nil")]);
    assert!(old_read(1) && !old_read(3));

    let increments = |second| accepts(&[(0, 2, Incr(0), "1"), (1, 3, Incr(0), second)]);
    assert!(increments("2") && !increments("1"));

    let beside_mset = |read| accepts(&[(0, 3, MSet([1, 2, 3]), "OK"), (1, 2, MGet, read)]);
    assert!(beside_mset("[1, 2, 3]") && !beside_mset("[1, nil, nil]"));

    let granted = || (0, 2, CacheGet(0), "[miss, nil, t]");
    let second_loader = |reply| accepts(&[granted(), (1, 3, CacheGet(0), reply)]);
    assert!(second_loader("[busy, nil, nil]") && !second_loader("[miss, nil, u]"));

    let fill = || CacheSet(0, 1, "t".into());
    let late_fill = |reply| accepts(&[granted(), (3, 4, Del(0), "0"), (5, 6, fill(), reply)]);
    assert!(late_fill("nil") && !late_fill("OK"));
}
