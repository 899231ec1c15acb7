//! Settings, and the files and flags that set them.
//!
//! To add a setting, give [`Config`] a field and a default, and write one row in
//! `rows/implemented.rs`. Files, flags, `--help`, CONFIG and the docs all follow from the row.

mod bind;
mod cache_rules;
mod cluster;
mod events;
mod formats;
mod latency;
mod limits;
mod load;
mod log;
mod policy;
mod process;
#[cfg(test)]
mod reference;
mod replication;
mod restrictions;
mod rows;
mod save;
mod setting;
pub mod tls;
mod tls_ciphers;
mod tls_client;
mod tls_users;
mod users;

use std::{collections::BTreeMap, net::IpAddr, path::PathBuf, sync::Arc};

pub use bind::BindAddress;
pub use cache_rules::{LONGEST_LEASE, Protection, Rule, Rules, percentage};
pub use cluster::EndpointType;
pub use events::EventClasses;
pub use formats::Shape;
pub use limits::{ClientMemory, OutputLimit, OutputLimits};
pub use load::{INCLUDE, STANDARD_INPUT, take_flags};
pub use log::{Fsync, LogSettings};
pub use policy::{Policy, Ranking};
pub use process::{StopOptions, Supervisor, Syslog};
pub use replication::{Address, Replication, host_name};
pub use restrictions::{Audience, Rename};
pub use save::SavePoints;
pub use setting::{Change, Setting, Support};

use crate::acl::{Users, Vocabulary};
use crate::packing::Packing;

const MB: usize = 1 << 20;

/// The value of every setting. It has no `Debug`, so that a password cannot slip into a log.
#[derive(Clone)]
pub struct Config {
    /// The file that the settings were loaded from.
    pub file: Option<PathBuf>,
    /// The one that `supervised` has found.
    pub supervisor: Supervisor,
    pub(crate) start: Arc<load::Start>,

    /// 0 picks a free port, or with `unixsocket` or `tls-port` turns plain TCP off.
    pub port: u16,
    pub bind: Vec<BindAddress>,
    pub unixsocket: Option<PathBuf>,
    /// 0 leaves the mode to the umask.
    pub unixsocketperm: u32,
    pub unixsocketgroup: Option<Vec<u8>>,
    /// 0 is none.
    pub socket_mark_id: u32,
    pub tcp_backlog: u32,
    /// In seconds; 0 is off.
    pub tcp_keepalive: u32,
    pub protected_mode: bool,
    /// As last set. Logins go by `users`.
    pub requirepass: Option<Vec<u8>>,
    pub users: Users,
    /// The words of each `user` line, which a start makes `users` from.
    pub user_lines: Vec<Vec<Vec<u8>>>,
    /// What those lines are checked against as they are read.
    pub(crate) vocabulary: Vocabulary,
    pub aclfile: Option<PathBuf>,
    pub acl_grants_channels: bool,
    pub acllog_max_len: usize,
    /// 0 picks a free port.
    pub http_port: Option<u16>,
    pub http_bind: Vec<BindAddress>,
    pub http_hosts: Vec<Vec<u8>>,
    pub tls: tls::Tls,
    pub cluster: cluster::Cluster,

    /// 0 is one per core.
    pub threads: usize,
    pub databases: usize,
    pub dir: PathBuf,
    pub logfile: Option<PathBuf>,
    pub loglevel: LogLevel,
    pub pidfile: Option<PathBuf>,
    pub daemonize: bool,
    pub supervised: Supervisor,
    pub syslog: Syslog,
    pub shutdown_on_sigint: StopOptions,
    pub shutdown_on_sigterm: StopOptions,

    pub renames: Vec<Rename>,
    pub enable_debug_command: Audience,
    pub enable_protected_configs: Audience,
    /// It has no row: DEBUG SET-ACTIVE-EXPIRE changes it.
    pub expires_actively: bool,

    /// 0 is no limit.
    pub maxmemory: usize,
    pub maxmemory_policy: Policy,
    pub compression: bool,
    pub lfu_log_factor: u32,
    /// In minutes; 0 is never.
    pub lfu_decay_time: u32,
    pub packing: Packing,

    pub maxclients: usize,
    /// The most that the process's limit on open files allows `maxclients` to be.
    pub room_for_clients: usize,
    /// In seconds; 0 is never.
    pub timeout: u32,
    pub proto_max_bulk_len: usize,
    pub client_query_buffer_limit: usize,
    pub client_output_buffer_limit: OutputLimits,
    pub maxmemory_clients: ClientMemory,

    pub save: SavePoints,
    pub dbfilename: PathBuf,
    pub stop_writes_on_bgsave_error: bool,
    pub rdbcompression: bool,
    pub rdbchecksum: bool,
    pub log: LogSettings,

    pub replication: Replication,

    pub cache_rules: Rules,
    pub notify_keyspace_events: EventClasses,
    /// 0 is no limit.
    pub tracking_table_max_keys: usize,
    /// In microseconds; -1 is off.
    pub latency: latency::LatencySettings,
    pub slowlog_log_slower_than: i64,
    pub slowlog_max_len: usize,
    pub slowlog_entry_max_argc: usize,
    pub slowlog_entry_max_string_len: usize,
    /// In milliseconds; 0 is never.
    pub busy_reply_threshold: u64,
    pub script_memory_limit: usize,
    pub doctor_tracking: bool,
    pub test_clock: bool,
    pub test_compression: bool,
    pub test_faults: bool,
    pub test_fixture: bool,

    /// What settings without effect were set to, kept only for CONFIG GET.
    pub(crate) inert: BTreeMap<&'static str, Vec<u8>>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            file: None,
            supervisor: Supervisor::None,
            start: Arc::default(),

            port: 6379,
            bind: BindAddress::LOOPBACK.into(),
            unixsocket: None,
            unixsocketperm: 0,
            unixsocketgroup: None,
            socket_mark_id: 0,
            tcp_backlog: 511,
            tcp_keepalive: 300,
            protected_mode: true,
            requirepass: None,
            users: Users::default(),
            user_lines: Vec::new(),
            vocabulary: Vocabulary::Unchecked,
            aclfile: None,
            acl_grants_channels: false,
            acllog_max_len: 128,
            http_port: None,
            http_bind: BindAddress::LOOPBACK.into(),
            http_hosts: Vec::new(),
            tls: tls::Tls::default(),
            cluster: cluster::Cluster {
                databases: 1,
                ..Default::default()
            },

            threads: 0,
            databases: 16,
            dir: ".".into(),
            logfile: None,
            loglevel: LogLevel::Notice,
            pidfile: None,
            daemonize: false,
            supervised: Supervisor::None,
            syslog: Syslog::default(),
            shutdown_on_sigint: StopOptions::empty(),
            shutdown_on_sigterm: StopOptions::empty(),

            renames: Vec::new(),
            enable_debug_command: Audience::Nobody,
            enable_protected_configs: Audience::Nobody,
            expires_actively: true,

            maxmemory: 0,
            maxmemory_policy: Policy::NoEviction,
            compression: false,
            lfu_log_factor: 10,
            lfu_decay_time: 1,
            packing: Packing::DEFAULT,

            maxclients: 10_000,
            room_for_clients: usize::MAX,
            timeout: 0,
            proto_max_bulk_len: 512 * MB,
            client_query_buffer_limit: 1024 * MB,
            client_output_buffer_limit: OutputLimits::default(),
            maxmemory_clients: ClientMemory::default(),

            save: SavePoints::built_in(),
            dbfilename: "dump.rdb".into(),
            stop_writes_on_bgsave_error: true,
            rdbcompression: true,
            rdbchecksum: true,
            log: LogSettings::default(),

            replication: Replication::default(),

            cache_rules: Rules::default(),
            notify_keyspace_events: EventClasses::empty(),
            tracking_table_max_keys: 1_000_000,
            latency: Default::default(),
            slowlog_log_slower_than: 10_000,
            slowlog_max_len: 128,
            slowlog_entry_max_argc: 32,
            slowlog_entry_max_string_len: 128,
            busy_reply_threshold: 5000,
            script_memory_limit: 512 * MB,
            doctor_tracking: true,
            test_clock: false,
            test_faults: false,
            test_compression: false,
            test_fixture: false,

            inert: BTreeMap::new(),
        }
    }
}

impl Config {
    pub fn snapshot_path(&self) -> PathBuf {
        self.dir.join(&self.dbfilename)
    }

    /// Whether protected mode refuses a client at this address.
    pub fn is_protected_from(&self, remote: IpAddr) -> bool {
        self.protected_mode
            && self.users.default_user().needs_no_password
            && !remote.to_canonical().is_loopback()
    }

    /// `maxmemory-clients` in bytes. 0 is no limit.
    pub fn client_memory_limit(&self) -> usize {
        const SMALLEST: usize = 128 * 1024;
        match self.maxmemory_clients {
            ClientMemory::Bytes(0) | ClientMemory::Percent(0) => 0,
            ClientMemory::Bytes(bytes) => bytes.max(SMALLEST),
            ClientMemory::Percent(_) if self.maxmemory == 0 => 0,
            ClientMemory::Percent(share) => {
                (self.maxmemory / 100 * usize::from(share)).max(SMALLEST)
            }
        }
    }
}

/// How much is logged, from most to least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LogLevel {
    Debug,
    Verbose,
    #[default]
    Notice,
    Warning,
    Nothing,
}
