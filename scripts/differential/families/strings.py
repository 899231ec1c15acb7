from differential.family import DataType, Family, Template
from differential.rules import close_floats

FAMILY = Family(
    data_type=DataType("string", create="SET <string> <value>", read=["GET {key}"]),
    words={
        "offset": "0..12 || 300 | -1 | 536870912 | <bad-integer>",
        "decimal": "<float> | 0.1 | -10.7 | 3.14159 | 5.0e3 | 1e-5 | 1e17 || <odd-value>",
        # The digests of "hello" and of "a".
        "digest": "9555e8555c62dcfd | E6C632B61E964E1F | 0000000000000000",
        "comparison": "(IFEQ | IFNE) <value> | (IFDEQ | IFDNE) <digest>",
        # Redis keeps a key that MSETEX has written with a past deadline until it is next touched.
        "future": "EX <seconds> | PX <milliseconds> | EXAT 4102444800 | PXAT 4102444800000",
        "lifetime": "[<expiry> | PERSIST] [ENX]",
        "small": "-100..100 | 0.5 | -2.25 || hello | '' | ' 1'",
    },
    templates=[
        Template(
            "SET <string> <value> {[NX | XX | <comparison>] [GET] [<expiry> | KEEPTTL]}", weight=6
        ),
        Template("GET <string>", weight=2),
        "GETEX <string> [<expiry> | PERSIST]",
        "GETDEL <string>",
        "(GETSET | SETNX | APPEND) <string> <value>",
        "SETEX <string> <seconds> <value>",
        "PSETEX <string> <milliseconds> <value>",
        "MGET <string>...",
        "(MSET | MSETNX) (<string> <value>)...",
        "(INCR | DECR | STRLEN) <string>",
        "(INCRBY | DECRBY) <string> <integer>",
        "(GETRANGE | SUBSTR) <string> <index> <index>",
        "SETRANGE <string> <offset> <value>",
        "DELEX <string> [<comparison> || IFDEQ short]",
        "DIGEST <string>",
        "MSETEX #(<string> <value>) {[NX | XX] [<future> | KEEPTTL]}",
        Template(
            """INCREX <string> {[BYINT <integer>] [LBOUND <integer>] [UBOUND <integer>] [SATURATE]
                <lifetime>}""",
            weight=3,
        ),
        Template(
            """SET <string> <small> [<expiry>] ; INCREX <=string>
                {(BYFLOAT <float>) [LBOUND <float>] [UBOUND <float>] [SATURATE] <lifetime>}""",
            garble=False,
        ),
        "SET <string> <value> ; (DELEX <=string> | SET <=string> new) IFEQ <=value>",
        Template("SET <string> <small> [<expiry>] ; INCRBYFLOAT <=string> <float>", garble=False),
        # An inexact sum is deleted at once, before an exact comparison can meet it.
        Template("INCRBYFLOAT <string> <decimal> ; DEL <=string>", rule=close_floats),
    ],
)
