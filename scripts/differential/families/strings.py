from differential.family import DataType, Family, Template
from differential.rules import close_floats

FAMILY = Family(
    data_type=DataType("string", create="SET <string> <value>", read=["GET {key}"]),
    words={
        "offset": "0..12 || 300 | -1 | 536870912 | <bad-integer>",
        "decimal": "<float> | 0.1 | -10.7 | 3.14159 | 5.0e3 | 1e-5 | 1e17 || <odd-value>",
        "small": "-100..100 | 0.5 | -2.25 || hello | '' | ' 1'",
    },
    templates=[
        Template(
            "SET <string> <value> {[NX | XX | IFEQ <value>] [GET] [<expiry> | KEEPTTL]}", weight=6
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
        "DELEX <string> [IFEQ <value>]",
        "SET <string> <value> ; (DELEX <=string> | SET <=string> new) IFEQ <=value>",
        Template("SET <string> <small> [<expiry>] ; INCRBYFLOAT <=string> <float>", garble=False),
        # An inexact sum is deleted at once, before an exact comparison can meet it.
        Template("INCRBYFLOAT <string> <decimal> ; DEL <=string>", rule=close_floats),
    ],
)
