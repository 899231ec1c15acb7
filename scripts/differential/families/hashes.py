from differential.family import DataType, Family, Template
from differential.rules import (
    close_floats,
    exact,
    same_elements,
    same_pairs,
    same_shape,
    ticking_milliseconds,
    ticking_seconds,
    unordered,
    unordered_pairs,
)

FAMILY = Family(
    data_type=DataType(
        "hash",
        create="HSET <hash> ((<field> <value>)... || <many>)",
        read=["HGETALL {key}", "HPEXPIRETIME {key} FIELDS 5 a b c 1 2"],
    ),
    words={
        "field": r"a | b | c | 1 | 2 || '' | 01 | -300 | '\x00\xff' | " + "field" * 60,
        "many": " ".join(["0..2000 0..99"] * 620),
        "fields": "FIELDS (#<field> || <count> <field>...)",
        "condition": "[NX | XX | GT | LT] || (NX | XX | GT | LT)...",
        "cursor": "0 || ten | -1",
        "scan-options": "{[MATCH (? | '[a1]*' | <pattern>)] [COUNT <count>]}",
        "draws": "<count> | -6..-1 || -700 | 700 | -9223372036854775808",
    },
    templates=[
        Template("(HSET | HMSET) <hash> (<field> <value>)...", weight=4),
        "HSETNX <hash> <field> <value>",
        Template("(HGET | HEXISTS | HSTRLEN) <hash> <field>", weight=2),
        Template("(HMGET | HDEL) <hash> <field>...", weight=3),
        Template("(HLEN | HKEYS | HVALS | HGETALL) <hash>", weight=2),
        "HINCRBY <hash> <field> <integer>",
        "HINCRBYFLOAT <hash> missing <float> ; HDEL <=hash> missing",
        Template(
            "HINCRBYFLOAT <hash> <field> (<float> | 0.1 | 1e17) ; DEL <=hash>",
            rule=close_floats,
        ),
        "HRANDFIELD <hash> [<draws> [WITHVALUES]]",
        Template("HRANDFIELD <hash> 5000", rule=unordered, garble=False),
        "HSCAN <hash> <cursor> <scan-options>",
        Template("HSCAN <hash> 0 <scan-options> NOVALUES", rule=same_elements),
        "HEXPIRE <hash> <seconds> {<condition> <fields>}",
        "HPEXPIRE <hash> <milliseconds> <condition> <fields>",
        "HEXPIREAT <hash> <unix-seconds> <condition> <fields>",
        "HPEXPIREAT <hash> <unix-milliseconds> <condition> <fields>",
        Template("(HTTL | HPTTL | HEXPIRETIME | HPEXPIRETIME) <hash> <fields>", weight=3),
        "(HPERSIST | HGETDEL) <hash> <fields>",
        Template("HGETEX <hash> {[<expiry> | PERSIST] <fields>}", weight=2),
        Template(
            "HSETEX <hash> {[FNX | FXX] [KEEPTTL | <expiry>] (FIELDS #(<field> <value>))}", weight=2
        ),
        # A small hash has an order that applications come to rely on.
        Template(
            """DEL <hash> ; (HSET <=hash> (1..9 0..9)... ; HDEL <=hash> 1..9 ;)...
                HGETALL <=hash> ; OBJECT ENCODING <=hash>""",
            rule=exact,
            garble=False,
        ),
    ],
    rules={
        "HKEYS HVALS": unordered,
        "HGETALL": unordered_pairs,
        "HSCAN": same_pairs,
        "HRANDFIELD": same_shape,
        "HTTL HEXPIRETIME": ticking_seconds,
        "HPTTL HPEXPIRETIME": ticking_milliseconds,
    },
    cursors={"HSCAN": 2},
)
