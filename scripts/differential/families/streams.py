from collections.abc import Sequence

from differential.family import DataType, Family, Template
from differential.grammar import Draw, Mark
from differential.rules import pairs, ticking_milliseconds
from harness.resp import Reply

# Fields that came after Redis 7.4, and those that describe each server's own insides.
IGNORED_FIELDS = (b"idmp-", b"pids-", b"iids-", b"nacked-", b"radix-tree-")
TIME_FIELDS = (b"idle", b"inactive")
A_RECENT_TIME = 1_000_000_000_000


def comparable(reply: Reply) -> object:
    """An XINFO reply without what may differ. Of a time, only whether there is one counts."""
    if reply.kind == ":" and int(reply.data) > A_RECENT_TIME:
        return "a time"
    if not reply.items or reply.items[0].data not in (b"length", b"name"):
        return reply.kind, reply.data, [comparable(item) for item in reply.items]
    return reply.kind, [
        (name, value.data == b"-1" if name.data in TIME_FIELDS else comparable(value))
        for name, value in pairs(reply)
        if not name.data.startswith(IGNORED_FIELDS)
    ]


def same_information(_: Sequence[bytes], expected: Reply, actual: Reply) -> bool:
    return comparable(expected) == comparable(actual)


def same_pending(command: Sequence[bytes], expected: Reply, actual: Reply) -> bool:
    """Only the idle times may differ."""

    def timeless(reply: Reply) -> object:
        return [(row.items[:2], row.items[3:]) if row.items else row for row in reply.items]

    return timeless(expected) == timeless(actual) and ticking_milliseconds(
        command, expected, actual
    )


def backlog(draw: Draw) -> list[bytes]:
    """Enough XADDs to fill a few blocks."""
    add = [b"XADD", b"long", b"1-*", b"n", b"v", Mark(b";")]
    return add * draw.random.randrange(90, 320)


FAMILY = Family(
    data_type=DataType(
        "stream",
        create="XADD <stream> 1..3 f v ; XADD <=stream> 3-* f w ; XGROUP CREATE <=stream> g1 0",
        read=["XINFO STREAM {key} FULL COUNT 0"],
    ),
    words={
        "id": "1..6 | 3-0 | 3-1 | 3-2 | 3-3 | 4-1 | 5-1 | 0 || 0-0 | 03-01 | <bad-id>",
        "bad-id": "- | + | 1- | -1 | 1-2-3 | 1-* | x | '' | 18446744073709551616",
        "last-id": "18446744073709551615-18446744073709551615",
        "new-id": "3-* | 3-* | 3-* | 4-* | 5-* | <id> || 0-* | 4-18446744073709551615",
        "start": """- | <id> | '(3-0' | '(3'
            || + | '(-' | '(' | '(18446744073709551615-18446744073709551615'""",
        "end": "+ | + | <id> | '(3-2' | '(4' || - | '(+' | '(0-0'",
        "fields": "f <value> | ((f | g | '') <value>)...",
        "threshold": "MAXLEN [=] (2..9 || 0 | -1 | x) | MINID [=] <id>",
        "trim": "<threshold> || [<threshold>] LIMIT <count> | <threshold> <threshold>",
        "rough-trim": "(MAXLEN ~ 0..300 | MINID ~ (1-99 | 1-100 | 1-250 | 2)) [LIMIT (0..250 | 0)]",
        "backlog": backlog,
        "group": "g1 | g1 | g1 | g2 || nobody",
        "consumer": "ann | bob | ''",
        "member": "GROUP <group> <consumer>",
        "from": "<id> | $ | + || >",
        "group-from": "> | > | <id> || $ | +",
        "entries-read": "ENTRIESREAD (0..5 || -1 | -2 | x)",
        # Nothing in between, which would race the clock.
        "min-idle": "0 | 0 | 500000 || -1 | x",
        "claim-option": """FORCE | JUSTID | IDLE (1000000 | 0 || -5 | x) | LASTID <id>
            | RETRYCOUNT (0..5 || -1 | x) | TIME (1000000000001 | 99999999999999 || -1 | x)""",
    },
    rules={"XINFO": same_information, "XPENDING": same_pending},
    templates=[
        Template("XADD <stream> {[NOMKSTREAM] [<trim>]} <new-id> <fields>", weight=7),
        Template(
            "XADD full <last-id> f v ; XADD full (* | <new-id>) f v ; DEL full",
            weight=0.1,
            garble=False,
        ),
        "XLEN <stream>",
        "XRANGE <stream> <start> <end> [COUNT <count>]",
        "XREVRANGE <stream> <end> <start> [COUNT <count>]",
        "XDEL <stream> <id>...",
        Template("XTRIM <stream> <trim>", weight=0.5),
        Template(
            "<backlog> (XTRIM long <rough-trim> ; | XADD long <rough-trim> 1-* n v ; "
            "| XDEL long 1-0 1-99 1-150 ;)... XINFO STREAM long ; DEL long",
            weight=0.03,
        ),
        Template(
            "XSETID <stream> <id> {[ENTRIESADDED (0..20 || -1)] [MAXDELETEDID <id>]}", weight=0.5
        ),
        "XREAD [COUNT <count>] STREAMS (<stream> <from> | <stream> <stream> <from> <from>)",
        Template(
            "XREADGROUP {<member> [COUNT <count>] [NOACK]} STREAMS "
            "(<stream> <group-from> | <stream> <stream> <group-from> <group-from>)",
            weight=4,
        ),
        Template(
            "(XREAD | XREADGROUP <member>) BLOCK (1 || -1 | 0.5) STREAMS <stream> (> | $)",
            weight=0.2,
            garble=False,
        ),
        Template(
            "@1 XREAD [COUNT 1] BLOCK 0 STREAMS <stream> ($ | + | 4) & ; "
            "[DEL <=stream> ;] XADD <=stream> <new-id> f v",
            weight=0.3,
            garble=False,
        ),
        Template(
            "@1 XREADGROUP GROUP g1 ann BLOCK 0 STREAMS <stream> > & ; "
            "@2 XREADGROUP GROUP g1 bob [NOACK] BLOCK 0 STREAMS <=stream> > & ; "
            "(XADD <=stream> <new-id> f v || DEL <=stream> | SET <=stream> v "
            "| XGROUP DESTROY <=stream> g1)",
            weight=0.5,
            garble=False,
        ),
        "XGROUP CREATE <stream> <group> (<id> | $) {[MKSTREAM] [<entries-read>]}",
        "XGROUP SETID <stream> <group> (<id> | $) [<entries-read>]",
        Template("XGROUP DESTROY <stream> <group>", weight=0.2),
        "XGROUP (CREATECONSUMER | DELCONSUMER) <stream> <group> <consumer>",
        "XACK <stream> <group> <id>...",
        "XPENDING <stream> <group> [[IDLE <min-idle>] <start> <end> <count> [<consumer>]]",
        Template(
            "XCLAIM <stream> <group> <consumer> <min-idle> <id>... [<claim-option>...]", weight=2
        ),
        "XAUTOCLAIM <stream> <group> <consumer> <min-idle> <start> {[COUNT <count>] [JUSTID]}",
        "XINFO STREAM <stream> [FULL [COUNT <count>]]",
        Template("XINFO GROUPS <stream>", weight=2),
        "XINFO CONSUMERS <stream> <group>",
    ],
)
