//! What Redis and its modules have and cachesrv lacks, and why.

pub struct Gap {
    /// As COMMAND LIST spells them. `json.*` stands for a module's commands.
    pub commands: &'static str,
    /// Ends the error that they get, and stands beside them in docs/commands.md.
    pub reason: &'static str,
}

const fn gap(commands: &'static str, reason: &'static str) -> Gap {
    Gap { commands, reason }
}

#[rustfmt::skip]
pub const GAPS: &[Gap] = &[
    gap("arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems arlen armget \
         armset arnext arop arring arscan arseek arset",
        "cachesrv has no arrays, which came with Redis 8.8"),
    gap("vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim",
        "cachesrv has no vector sets, which are a module of Redis"),
    gap("json.*", "cachesrv has no JSON type, which is a module of Redis"),
    gap("ft.* _ft.* search.*", "cachesrv has no search, which is a module of Redis"),
    gap("bf.* cf.* cms.* tdigest.* topk.*",
        "cachesrv has no Bloom filters or other sketches, which are a module of Redis"),
    gap("ts.* timeseries.*", "cachesrv has no time series, which are a module of Redis"),
    gap("module|load module|loadex module|unload",
        "cachesrv loads no modules, as they are written against Redis's insides"),
    gap("cluster|migration cluster|syncslots trimslots",
        "a cachesrv cluster has one node, so it has no slots to move"),
    gap("failover", "cachesrv does not swap roles by itself: use Sentinel, or REPLICAOF on both servers"),
];

/// Why there is no command of this name, which is in lower case.
pub fn reason(name: &str) -> Option<&'static str> {
    let covers = |it: &str| {
        it.strip_suffix('*')
            .map_or(it == name, |prefix| name.starts_with(prefix))
    };
    let gap = GAPS
        .iter()
        .find(|gap| gap.commands.split_whitespace().any(covers));
    gap.map(|gap| gap.reason)
}
