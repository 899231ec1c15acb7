from differential.family import Family, Template
from differential.grammar import Draw


def crowd(draw: Draw) -> list[bytes]:
    """A few of these take a counter from sparse to dense."""
    first = draw.random.randrange(100_000)
    return [b"%d" % number for number in range(first, first + draw.random.randrange(900))]


FAMILY = Family(
    words={
        "counter": "hll:1 | hll:2 | hll:3 | hll:4 || <key>",
        "crowd": crowd,
    },
    templates=[
        Template("PFADD <counter> [(<value> | 0..100000)...]", weight=4),
        "PFADD <counter> <crowd>",
        Template("PFCOUNT <counter>...", weight=3),
        "PFMERGE <counter> [<counter>...]",
        "GET <counter>",
        Template("DEL <counter>", weight=0.5),
        Template("PFDEBUG (ENCODING | DECODE || TODENSE | GETREG) <counter>", weight=0.5),
        Template(
            "PFADD damaged a b ; (APPEND damaged hello | SETRANGE damaged (0 | 4) x) ; "
            "(PFCOUNT damaged [<counter>] | PFMERGE <counter> damaged) ; DEL damaged",
            weight=0.3,
        ),
    ],
)
