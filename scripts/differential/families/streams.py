from collections.abc import Sequence

from differential.family import DataType, Family, Template
from differential.grammar import Draw, Mark
from differential.rules import pairs, ticking_milliseconds
from harness.resp import Reply

# They describe each server's own insides.
IGNORED_FIELDS = (b"radix-tree-",)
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


def same_deliveries(_: Sequence[bytes], expected: Reply, actual: Reply) -> bool:
    """Only the idle times that CLAIM adds to each entry may differ."""

    def timeless(reply: Reply) -> object:
        items = reply.items
        if [item.kind for item in items] == ["$", "*", ":", ":"]:
            items = items[:2] + items[3:]
        return reply.kind, reply.data, [timeless(item) for item in items]

    return timeless(expected) == timeless(actual)


def same_repeats(_: Sequence[bytes], expected: Reply, actual: Reply) -> bool:
    """IDs come from each server's clock. XINFO's counts show which XADDs were repeats."""
    if expected.is_error or actual.is_error or expected.kind == "+":
        return expected == actual
    counts = [
        [pair for pair in pairs(reply) if pair[0].data.startswith((b"length", b"i", b"pids"))]
        for reply in (expected, actual)
    ]
    return expected.kind == actual.kind and counts[0] == counts[1]


def backlog(draw: Draw) -> list[bytes]:
    """Enough XADDs to fill a few blocks."""
    value = draw.random.choice([b"v", b"70000", b"v" * draw.random.randrange(200)])
    add = [b"XADD", b"long", b"1-*", b"n", value, Mark(b";")]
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
        "references": "KEEPREF | DELREF | ACKED | ACKED",
        "ids": "IDS (#<id> || <count> <id>...)",
        "producer": "p | q || ''",
        "sender": "IDMP <producer> (1..3 || '') | IDMPAUTO <producer>",
        "retention": """{[IDMP-DURATION (100 | 5000 || 0 | 86401 | x)]
            [IDMP-MAXSIZE (1 | 2 | 100 || 0 | 10001)]}""",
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
    rules={"XINFO": same_information, "XPENDING": same_pending, "XREADGROUP": same_deliveries},
    templates=[
        Template(
            "XADD <stream> {[NOMKSTREAM] [<trim>] [<references>]} <new-id> <fields>", weight=7
        ),
        Template(
            "XADD full <last-id> f v ; XADD full (* | <new-id>) f v ; DEL full",
            weight=0.1,
            garble=False,
        ),
        "XLEN <stream>",
        "XRANGE <stream> <start> <end> [COUNT <count>]",
        "XREVRANGE <stream> <end> <start> [COUNT <count>]",
        "XDEL <stream> <id>...",
        "XDELEX <stream> {[<references>] <ids>}",
        "XACKDEL <stream> <group> {[<references>] <ids>}",
        Template(
            "XNACK <stream> <group> (SILENT | FAIL | FATAL) {<ids> [RETRYCOUNT <count>] [FORCE]}",
            weight=2,
        ),
        "XCFGSET <stream> <retention>",
        Template(
            "(XADD once <sender> * (f 1..2 | f 1 g 2 | g 2 f 1) ; || XCFGSET once <retention> ;)..."
            " XINFO STREAM once ; DEL once",
            rule=same_repeats,
            garble=False,
        ),
        # A message's age is told by its entry's ID.
        Template(
            "XADD later 4102444800000 f v ; XADD later 4102444800001 f v ; "
            "(XIDMPRECORD later <producer> 1..2 4102444800000..4102444800002 ; "
            "| XADD later IDMP p 1..2 * f v ;)... XINFO STREAM later ; DEL later",
            weight=0.5,
            garble=False,
        ),
        # The hashes of two messages, as Redis has them in its snapshots.
        Template(
            r"""XADD later 4102444800000 f v ; XIDMPRECORD later p
            ('\xca\x53\xfc\x52\x67\x8f\xc3\xae\x7f\x4e\x1e\x97\xc1\x1e\x83\xfc'
            | '\xc5\xb2\x82\x93\x5f\x77\xa5\x31\x23\xe1\xff\x7a\x30\x2a\x11\xf2') 4102444800000 ;
            XADD later IDMPAUTO p * (name value1 | a 1 b 2 | b 2 a 1) ; DEL later""",
            weight=0.3,
            garble=False,
        ),
        Template("XTRIM <stream> {<trim> [<references>]}", weight=0.8),
        Template(
            "<backlog> [XGROUP CREATE long g 0 ; XREADGROUP GROUP g c COUNT 1..150 STREAMS long > ;"
            " XACK long g 1-1 1-50 1-120 ;] "
            "(XTRIM long <rough-trim> [<references>] ; | XADD long <rough-trim> 1-* n v ; "
            "| XDEL long 1-0 1-99 1-150 ;)... XINFO STREAM long ; DEL long",
            weight=0.03,
        ),
        Template(
            "XSETID <stream> <id> {[ENTRIESADDED (0..20 || -1)] [MAXDELETEDID <id>]}", weight=0.5
        ),
        "XREAD [COUNT <count>] STREAMS (<stream> <from> | <stream> <stream> <from> <from>)",
        Template(
            "XREADGROUP {<member> [COUNT <count>] [NOACK] [CLAIM <min-idle>]} STREAMS "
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
        Template(
            "@1 XREAD BLOCK 0 STREAMS one two $ $ & ; MULTI ; XADD two 1 f v ; XADD one 1 f v ; "
            "EXEC ; DEL one two",
            weight=0.1,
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
