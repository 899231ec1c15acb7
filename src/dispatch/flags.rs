//! How a row classifies its command: flags, ACL categories, and its group in the documentation.

pub use crate::acl::Categories;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Flags: u64 {
        // Redis's flags, which COMMAND shows.

        /// May change data.
        const WRITE = 1 << 0;
        /// Reads data and changes none.
        const READONLY = 1 << 1;
        /// May add memory, so it is refused when there is no room.
        const DENYOOM = 1 << 2;
        const ADMIN = 1 << 3;
        const PUBSUB = 1 << 4;
        const NOSCRIPT = 1 << 5;
        const BLOCKING = 1 << 6;
        /// Works while data is being loaded.
        const LOADING = 1 << 7;
        /// Works on a replica that has lost its primary.
        const STALE = 1 << 8;
        /// Takes constant or logarithmic time.
        const FAST = 1 << 9;
        /// Works before login.
        const NO_AUTH = 1 << 10;
        /// Refused while a replica loads a new copy of the data beside its old one.
        const NO_ASYNC_LOADING = 1 << 11;
        /// Refused inside MULTI.
        const NO_MULTI = 1 << 12;
        /// Works while a script is running past its threshold. No shard is locked for it then.
        const ALLOW_BUSY = 1 << 13;

        // The rest tell dispatch what to do.

        /// Runs with every other worker stopped. `exclusive` before a handler sets it too.
        const EXCLUSIVE = 1 << 14;
        /// Locks shards by itself, in their order.
        const WALKS_SHARDS = 1 << 15;
        /// Runs at once inside MULTI, where others are queued.
        const UNQUEUED = 1 << 16;
        /// Works on a RESP2 connection that has subscriptions.
        const SUBSCRIBED = 1 << 17;
        /// Runs the commands of a transaction.
        const RUNS_QUEUE = 1 << 18;
        /// Runs the commands that a script asks for.
        const RUNS_SCRIPT = 1 << 19;
        /// Can change something that others see, if not data. WRITE implies it.
        const MAY_WRITE = 1 << 20;
        /// Takes no longer than its request and reply are large. FAST implies it.
        const CHEAP = 1 << 21;
        /// Client-side caching remembers its keys. READONLY implies it.
        const TRACKED = 1 << 22;
        /// Fails when writes do, so that health checks notice.
        const HEALTH_CHECK = 1 << 23;
        /// Counts as a use of its keys even under CLIENT NO-TOUCH.
        const TOUCHES = 1 << 24;
        /// Leaves CLIENT CACHING in force for the command after it.
        const KEEPS_CACHING = 1 << 25;
        /// Can turn replies off, which inside MULTI would leave holes in EXEC's array.
        const MUTES = 1 << 26;
        /// Its reply can differ between two servers with the same data.
        const RANDOM = 1 << 27;
        /// The same for the order of its reply's elements only.
        const UNORDERED = 1 << 28;
        /// Starts a transaction.
        const OPENS_QUEUE = 1 << 29;
        /// No fault of CACHE.FAULT hits it.
        const NO_FAULT = 1 << 30;
        /// A MISS fault applies although it may write: it changes no key that is hidden.
        const MAY_MISS = 1 << 31;
        /// Implies ASKING, which only a cluster of several nodes needs.
        const ASKING = 1 << 32;
    }
}

impl Flags {
    pub const NONE: Self = Self::empty();
    /// Needs no data, so it works whatever state they are in.
    pub const ANYTIME: Self = Self::LOADING.union(Self::STALE);

    pub(super) fn with_implied(mut self) -> Self {
        for (flag, implied) in [
            (Self::WRITE, Self::MAY_WRITE),
            (Self::FAST, Self::CHEAP),
            (Self::READONLY, Self::TRACKED),
        ] {
            self.set(implied, self.intersects(flag | implied));
        }
        self
    }
}

/// `categories!(KEYSPACE | DANGEROUS)`, for a row, where `|` itself can't be used.
macro_rules! categories {
    ($($name:ident)|+) => {
        $crate::dispatch::Categories::empty()$(.union($crate::dispatch::Categories::$name))+
    };
}
pub(crate) use categories;

impl Categories {
    pub(super) fn implied_by(flags: Flags) -> Self {
        let is_read = flags.contains(Flags::READONLY) && !flags.contains(Flags::RUNS_SCRIPT);
        let implied = [
            (Self::READ, is_read),
            (Self::WRITE, flags.contains(Flags::WRITE)),
            (Self::ADMIN | Self::DANGEROUS, flags.contains(Flags::ADMIN)),
            (Self::PUBSUB, flags.contains(Flags::PUBSUB)),
            (Self::BLOCKING, flags.contains(Flags::BLOCKING)),
            (Self::FAST, flags.contains(Flags::FAST)),
            (Self::SLOW, !flags.contains(Flags::FAST)),
        ];
        implied.iter().filter(|it| it.1).map(|it| it.0).collect()
    }
}

/// Where the documentation lists a command.
#[derive(Clone, Copy)]
pub struct Group {
    pub name: &'static str,
    /// The ACL category of its commands, unless a row names others.
    pub(super) category: Categories,
}

impl Group {
    pub const GENERIC: Self = Self::new("generic", Categories::KEYSPACE);
    pub const STRING: Self = Self::new("string", Categories::STRING);
    pub const HASH: Self = Self::new("hash", Categories::HASH);
    pub const LIST: Self = Self::new("list", Categories::LIST);
    pub const SET: Self = Self::new("set", Categories::SET);
    pub const SORTED_SET: Self = Self::new("sorted-set", Categories::SORTEDSET);
    pub const BITMAP: Self = Self::new("bitmap", Categories::BITMAP);
    pub const HYPERLOGLOG: Self = Self::new("hyperloglog", Categories::HYPERLOGLOG);
    pub const GEO: Self = Self::new("geo", Categories::GEO);
    pub const STREAM: Self = Self::new("stream", Categories::STREAM);
    pub const CONNECTION: Self = Self::new("connection", Categories::CONNECTION);
    pub const TRANSACTIONS: Self = Self::new("transactions", Categories::TRANSACTION);
    pub const SCRIPTING: Self = Self::new("scripting", Categories::SCRIPTING);
    pub const PUBSUB: Self = Self::new("pubsub", Categories::empty());
    pub const SERVER: Self = Self::new("server", Categories::empty());
    pub const CLUSTER: Self = Self::new("cluster", Categories::empty());
    pub const STAMPEDE: Self = Self::new("stampede", Categories::empty());

    const fn new(name: &'static str, category: Categories) -> Self {
        Self { name, category }
    }
}
