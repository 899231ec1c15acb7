from differential.family import DataType, Family, Template
from differential.rules import exact, same_elements, same_shape, unordered

FAMILY = Family(
    data_type=DataType(
        "set", create="SADD <set> (<member>... | 1..6... || <many>)", read=["SMEMBERS {key}"]
    ),
    words={
        "member": "1..6 | 1..6 | a | b || -70000..70000 | <value>",
        "many": " ".join(["0..300"] * 170) + " | " + " ".join(["0..2000"] * 620),
        "draws": "<count> | -6..-1 || -700 | 700 | -9223372036854775808",
        "small": "-9..9 | -9..9 | -9999999999..9999999999 || a | b",
    },
    templates=[
        Template("SADD <set> <member>...", weight=5),
        Template("(SREM | SMISMEMBER) <set> <member>...", weight=3),
        "SISMEMBER <set> <member>",
        "(SCARD | SMEMBERS) <set>",
        "SMOVE <set> <set> <member>",
        Template("(SINTER | SUNION | SDIFF) <set>...", weight=3),
        Template("(SINTERSTORE | SUNIONSTORE | SDIFFSTORE) (<set> | <key>) <set>...", weight=2),
        "SINTERCARD (#<set> || <count> <set>) [LIMIT <count>]",
        "SRANDMEMBER <set> [<draws>]",
        Template("(SRANDMEMBER | SPOP) <set> 5000", weight=0.3, rule=unordered, garble=False),
        # What a random pop leaves behind differs.
        Template("SPOP <set> [<count>] ; SCARD <=set> ; DEL <=set>", weight=0.5),
        "SSCAN <set> (0 || ten) {[MATCH (? | '[a1]*' | <pattern>)] [COUNT <count>]}",
        # A small set has an order that applications come to rely on.
        Template(
            """DEL <set> ; (SADD <=set> <small>... ; SREM <=set> <small> ;)...
                SMEMBERS <=set> ; OBJECT ENCODING <=set>""",
            rule=exact,
            garble=False,
            weight=0.5,
        ),
    ],
    rules={
        "SMEMBERS SINTER SUNION SDIFF": unordered,
        "SSCAN": same_elements,
        "SPOP SRANDMEMBER": same_shape,
    },
    cursors={"SSCAN": 2},
)
