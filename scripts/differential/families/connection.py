from differential.family import Family, Template
from differential.rules import normalised, pairs, same_shape, same_type, unordered_pairs
from harness.resp import Reply


def greeting(reply: Reply) -> object:
    """HELLO's map, less the values that differ by server or connection."""
    return reply.kind, [
        (name, value.kind if name.data in (b"version", b"id", b"modules") else value)
        for name, value in pairs(reply)
    ]


FAMILY = Family(
    words={
        "name": r"app | worker-1 | '' || 'two words' | 'line\n' | '\xff'",
        "user": "default || nobody",
        "protocol": "2 | 3 || 1 | 4 | three",
        "setting": "maxmemory | maxmemory-policy | databases | requirepass | MAXMEMORY || unknown",
        "policy": """noeviction | allkeys-lru | allkeys-lfu | allkeys-random | volatile-lru
            | volatile-lfu | volatile-random | volatile-ttl | allkeys-lrm | volatile-lrm
            || ALLKEYS-LRU | unknown""",
        "size": "0 | 1gb | 900MB | 2g | 1000000kb | 4000000000 || -1 | 1.5gb | lots",
    },
    templates=[
        "PING [<value>]",
        "ECHO <value>",
        "TIME",
        # Redis 8.8 can stall on an AUTH in the middle of a pipeline.
        Template("@1 AUTH [<user>] secret", weight=0.3),
        "UNKNOWN [<value>...]",
        "CLIENT (ID | INFO | GETNAME)",
        "CLIENT LIST [TYPE (normal | pubsub || unknown) | ID (987654321 || ten)]",
        "CLIENT SETNAME <name> ; CLIENT GETNAME",
        "CLIENT SETINFO (LIB-NAME | LIB-VER || LIB-OTHER) <name>",
        "CLIENT KILL (127.0.0.1:1 | (ID (987654321 || 0 | ten) | ADDR 127.0.0.1:1) [SKIPME no])",
        # Cut short, these would list every command, and Redis has more.
        Template(
            """COMMAND (COUNT | INFO get | DOCS get | LIST FILTERBY PATTERN getr*)
            | COMMAND GETKEYS (GET <key> | MSET (<key> <value>)... || GET | PING | UNKNOWN)""",
            garble=False,
        ),
        Template("COMMAND GETKEYSANDFLAGS GET <key>", garble=False),
        "INFO [server | memory | keyspace | unknown]",
        "CONFIG GET (<setting>... | maxmemory-pol*)",
        "CONFIG (RESETSTAT | REWRITE)",
        """CONFIG SET (maxmemory <size> | maxmemory-policy <policy> || unknown 1) ;
            CONFIG GET maxmemory maxmemory-policy ;
            CONFIG SET maxmemory 0 maxmemory-policy noeviction""",
        Template(
            """@1 HELLO [<protocol> {[AUTH <user> secret] [SETNAME <name>]}] ;
                @1 CLIENT GETNAME ; @1 GET missing""",
            weight=0.5,
        ),
        Template(
            """@1 SELECT <db> ; @1 CLIENT SETNAME <name> ; @1 RESET ;
                @1 CLIENT GETNAME ; @1 DBSIZE""",
            weight=0.2,
        ),
        Template("@1 QUIT", weight=0.1),
    ],
    rules={
        "HELLO": normalised(greeting),
        "CONFIG|GET": unordered_pairs,
        "TIME INFO CLIENT|ID CLIENT|INFO CLIENT|LIST COMMAND|COUNT": same_shape,
        # Our command table has its own flags and summaries.
        "COMMAND|INFO COMMAND|DOCS": same_type,
    },
)
