"""Mostly refusals on a standalone server. With `--cluster`, keys that do and don't share a slot."""

import re
from collections.abc import Sequence

from differential.family import Family, Template
from differential.rules import leafwise, unordered
from harness.resp import Reply

_NODE_ID = re.compile(rb"[0-9a-f]{40}")
same_but_for_ids = leafwise(lambda a, b: _NODE_ID.sub(b"id", a) == _NODE_ID.sub(b"id", b))


def same_first_lines(_: Sequence[bytes], expected: Reply, actual: Reply) -> bool:
    """Redis 8 goes on with figures on the migration of slots."""
    return expected.kind == actual.kind and expected.data.startswith(actual.data)


FAMILY = Family(
    words={
        "near": "'{a}1' | '{a}2' | 'x{a}{b}' | a || <far>",
        "far": "'{b}1' | b | '{}{a}' | '{a' | '}a{' | '{{a}}' | ''",
        "slot": "15495 | 3300 | 0 || 16383 | 16384 | -1 | ten",
        "bad-slot": "16384 | -1 | ten",
        "step": """SET <near> <value> | GET <near> | MGET <near>... | DEL <near>... | PING
            | RENAME <near> <near> | COPY <near> <near> [DB (0 | 1)] | SPUBLISH <near> hello
            | ZUNIONSTORE <near> #<near> | <eval>""",
        "eval": r"""EVAL (
              'redis.call("get", ARGV[1]) return redis.call("get", ARGV[2])'
            | 'return redis.call("mget", unpack(ARGV))'
            | '#!lua\nredis.call("get", ARGV[1]) return redis.pcall("get", ARGV[2])'
            | '#!lua\nreturn redis.call("spublish", ARGV[1], ARGV[2])'
            | '#!lua flags=allow-cross-slot-keys\nreturn redis.call("exists", unpack(ARGV))'
            | '#!lua flags=allow-cross-slot-keys\nreturn redis.call("get", ARGV[1])'
            || '#!lua flags=no-cluster\nreturn 1'
            ) (0 | #<near>) (<near> | <far>) <near>""",
        "weights": r"""'{a}*' | '{a}*->f' | nosort | '#' | a
            | '{b}*' | '*{a}' | '?{a}*' | '{a*}' | '{}{a}*' | '{a\\}*'""",
        "topology": "CLUSTER SLOTS ; CLUSTER SHARDS ; CLUSTER NODES",
    },
    templates=[
        Template("<step>", weight=8),
        Template("[WATCH <near>... ;] MULTI ; (<step> ;)... EXEC ; UNWATCH", weight=4),
        "@1 (SSUBSCRIBE | SUNSUBSCRIBE) <near>... ; SPUBLISH <near> hello ; @1 PING",
        Template(
            """DEL '{a}list' ; RPUSH '{a}list' 3 ;
            SORT '{a}list' [BY <weights>] [GET <weights>] [STORE <near>]""",
            garble=False,
        ),
        "CLUSTER KEYSLOT (<near> | <far> | <key>)",
        "CLUSTER (COUNTKEYSINSLOT <slot> | GETKEYSINSLOT <slot> (0 | 1000 || -1 | ten))",
        "CLUSTER SLOT-STATS SLOTSRANGE (15494 || 15497 | <bad-slot>) (15496 || <bad-slot>)",
        Template(
            """CLUSTER SLOT-STATS ORDERBY (KEY-COUNT || CPU-USEC) {LIMIT (1..5 || 0 | 16385 | ten)
            [ASC | DESC || ASC DESC | LIMIT | ELSE]}""",
            garble=False,
        ),
        "CLUSTER (INFO | SLOTS | SHARDS | NODES | MYID | MYSHARDID | LINKS | SAVECONFIG)",
        "CLUSTER (REPLICAS | SLAVES | COUNT-FAILURE-REPORTS) nobody",
        "CLUSTER SETSLOT <slot> (STABLE | NODE nobody || ELSE)",
        Template(
            """CLUSTER (ADDSLOTS <bad-slot> | ADDSLOTSRANGE (0 <bad-slot> | 9 1 | 1 2 3)
            | SET-CONFIG-EPOCH (0 | -1 | ten))""",
            garble=False,
        ),
        Template(
            """CONFIG SET cluster-announce-hostname (cache.example | '' || a_b)
                cluster-preferred-endpoint-type (ip | hostname | unknown-endpoint)
                cluster-announce-tls-port (0 | 7443) ; <topology> ;
            CONFIG SET cluster-announce-hostname '' cluster-preferred-endpoint-type ip
                cluster-announce-tls-port 0""",
            weight=0.3,
            garble=False,
        ),
        "READONLY | READWRITE | ASKING",
    ],
    rules={
        "CLUSTER|SLOTS CLUSTER|SHARDS CLUSTER|NODES": same_but_for_ids,
        "CLUSTER|MYID CLUSTER|MYSHARDID": same_but_for_ids,
        "CLUSTER|INFO": same_first_lines,
        "CLUSTER|GETKEYSINSLOT": unordered,
    },
    nestable=False,
)
