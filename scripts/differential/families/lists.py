from differential.family import DataType, Family, Template

FAMILY = Family(
    data_type=DataType(
        "list", create="RPUSH <list> (<element>... || <many>)", read=["LRANGE {key} 0 -1"]
    ),
    words={
        "element": "a | b | 1 | <value> || " + "long" * 700 + " | " + "huge" * 2100,
        "many": " ".join(["<element>"] * 120),
        "end": "LEFT | RIGHT",
        "position": "<index> || -130..130",
        "no-wait": "0.001 || -1 | soon | 1e300",
        "wait": """(BLPOP | BRPOP) <list>... 0 | BLMPOP 0 #<list> <end> [COUNT 1..3]
            | BLMOVE <list> <list> <end> <end> 0 | BRPOPLPUSH <list> <list> 0""",
        # A key of another type does not stay: we wait past it, where Redis fails on a later wake.
        "feed": """(LPUSH | RPUSH) <list> <element>...
            | MULTI ; (RPUSH <list> <element> ;)... [(LPOP | DEL) <=list> ;] EXEC
            | RPUSH spare x y ; (RENAME spare <list> | LMOVE spare <list> <end> <end>) ; DEL spare
            || SET <list> text ; DEL <=list>""",
    },
    templates=[
        Template("(LPUSH | RPUSH | LPUSHX | RPUSHX) <list> <element>...", weight=6),
        Template("(LPOP | RPOP) <list> [<count>]", weight=2),
        "LLEN <list>",
        "LINDEX <list> <position>",
        "LRANGE <list> <position> <position>",
        Template("LTRIM <list> <position> <position>", weight=0.5),
        # Not the largest indexes, on which Redis overflows and sets an element.
        "LSET <list> (-6..6 || -130..130 | 1000000 | <bad-integer>) <element>",
        "LINSERT <list> (BEFORE | AFTER) <element> <element>",
        "LREM <list> <index> <element>",
        "LPOS <list> <element> {[RANK <index>] [COUNT <count>] [MAXLEN <count>]}",
        "LMOVE <list> <list> <end> <end>",
        "RPOPLPUSH <list> <list>",
        "LMPOP (#<list> || <count> <list>) <end> [COUNT <count>]",
        # Spoiling one of these could leave a count where the timeout belongs.
        Template(
            """(BLPOP | BRPOP) <list>... <no-wait> | BRPOPLPUSH <list> <list> <no-wait>
                | BLMOVE <list> <list> <end> (<end> || UP) <no-wait>
                | BLMPOP <no-wait> (#<list> || 0 <list>) (<end> || UP) [COUNT <count>]""",
            garble=False,
        ),
        Template("MULTI ; <wait> ; EXEC", weight=0.3, garble=False),
        Template(
            """DEL list:1 list:2 [list:3] ; @1 <wait> & ; [@2 <wait> & ;] [@3 <wait> & ;]
                <feed> [; <feed>]""",
            weight=0.5,
            garble=False,
        ),
    ],
)
