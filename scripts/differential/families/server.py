from collections.abc import Sequence

from differential.family import Family, Template
from differential.rules import pairs, same_shape, same_type
from harness.resp import Reply


def same_measures(_: Sequence[bytes], expected: Reply, actual: Reply) -> bool:
    """HOTKEYS GET has the same fields, of the same types."""

    def fields(reply: Reply) -> object:
        return reply.kind, [(name, value.kind) for it in reply.items for name, value in pairs(it)]

    return fields(expected) == fields(actual)


FAMILY = Family(
    words={"switch": "ON | OFF || MAYBE", "user": "default || nobody"},
    templates=[
        "@1 CLIENT (NO-EVICT | NO-TOUCH) <switch>",
        "CLIENT REPLY (ON || MAYBE)",
        Template("@1 CLIENT PAUSE (0 || -1 | ten) [WRITE | ALL || READ]", garble=False),
        "CLIENT UNPAUSE",
        "CLIENT UNBLOCK (987654321 || ten) [TIMEOUT | ERROR || LATER]",
        "SLOWLOG (GET (0 || -2 | ten) | LEN | RESET)",
        "LATENCY (LATEST | HISTORY command | RESET [command] | DOCTOR)",
        Template("LATENCY (GRAPH command | HISTOGRAM unknown)", garble=False),
        Template(
            """CONFIG SET latency-tracking-info-percentiles ('0 99.90 100' | '' || 101 | x) ;
            CONFIG GET latency-tracking-info-percentiles ;
            CONFIG SET latency-tracking-info-percentiles '50 99 99.9' """,
            garble=False,
        ),
        "MEMORY (STATS | DOCTOR | PURGE | MALLOC-STATS)",
        Template(
            """HOTKEYS START METRICS (1 NET | 2 CPU NET | 1 CPU || 3 CPU | 2 NET NET | 1 DISK)
            {[COUNT (1..64 || 0 | 65)] [DURATION (900 || 0)] [SAMPLE (1 || 0)]} (|| SLOTS 1 1) ;
            [HOTKEYS RESET ;] HOTKEYS STOP ; HOTKEYS GET ; HOTKEYS RESET ; HOTKEYS (GET | STOP)""",
            garble=False,
        ),
        "ROLE",
        Template("WAIT (0 | -1 || ten) (0 | 5 || -1 | ten)", garble=False),
        Template("WAITAOF (0 || 1 | 2) (0 || -1) (0 | 5 || -1 | ten)", garble=False),
        Template("(REPLICAOF | SLAVEOF) NO [ONE]", garble=False),
        "MODULE LIST",
        Template("LOLWUT [VERSION (5 || ten)]", garble=False),
        "ACL (WHOAMI | USERS | LIST | GETUSER <user> | GENPASS [1..4096 || 0 | 4097 | ten])",
        "ACL CAT [string || unknown]",
        Template(
            """COMMAND GETKEYSANDFLAGS (GET <key> | STRLEN | PING | SET <key> v [GET | IFEQ v | NX]
            | DELEX <key> [IFEQ v] | BITFIELD <key> [GET u8 0] [OVERFLOW SAT] [SET u8 0 1]
            | SORT <key> [BY w_*] [STORE <key>] | ZUNIONSTORE <key> 2 <key> <key>
            | GEORADIUS <key> 0 0 1 m [STORE <key>] | RENAME <key> <key> | SPUBLISH news hello
            | XREAD [COUNT 1] STREAMS <key> <key> 0 0 | EVAL_RO script (0 | 1) <key>)""",
            garble=False,
        ),
    ],
    rules={
        "HOTKEYS|GET": same_measures,
        "ACL|GENPASS SLOWLOG|LEN LOLWUT LATENCY|DOCTOR MEMORY|DOCTOR": same_shape,
        "ACL|CAT MEMORY|STATS MEMORY|MALLOC-STATS MODULE|LIST SLOWLOG|GET": same_type,
    },
    nestable=False,
)
