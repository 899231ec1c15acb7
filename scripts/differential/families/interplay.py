"""What only several connections can see: pauses, waking, messages and invalidations.

Each step ends, or is known to wait, before the next is sent, so no outcome depends on timing.
"""

from differential.family import Family, Template
from differential.grammar import Fragment


def text(word: str) -> Fragment:
    return lambda _: [word.encode()]


FAMILY = Family(
    words={
        # These share a hash slot.
        "name": "'{i}a1' | '{i}a2' | '{i}b1' | '{i}c1'",
        "queue": "'{i}q1' | '{i}q2'",
        "clear": "DEL '{i}a1' '{i}a2' '{i}b1' '{i}c1' '{i}q1' '{i}q2'",
        "write": "SET <name> 1 | INCR <name> | DEL <name> <name> | MSET <name> 2 <name> 3",
        "incr-each": text("for _, key in ipairs(KEYS) do redis.call('incr', key) end"),
        "call-each": text("for i, key in ipairs(KEYS) do redis.call(ARGV[1], key, i) end"),
        "publish-each": text("for i, name in ipairs(ARGV) do redis.call('publish', name, i) end"),
        "library": text(
            "#!lua name=paused\nlocal function one() return 1 end "
            "redis.register_function('writer', one) "
            "redis.register_function{function_name='reader', callback=one, flags={'no-writes'}}"
        ),
        "script": r"""'return 1' | '#!lua\nreturn 1' | '#!lua flags=no-writes\nreturn 1'
            || '#!lua flags=odd\nreturn 1'""",
        "request": """<write> | GET <name> | PUBLISH nobody 1 | PFCOUNT '{i}none'
            | (EVAL | EVAL_RO) <script> 0 | (FCALL | FCALL_RO) (reader | writer || missing) 0
            || SET <name> | UNKNOWN""",
        # Libraries outlive FLUSHALL. This one must stay until the held request has run.
        "resume": "CLIENT UNPAUSE ; @1 AWAIT ; FUNCTION DELETE paused",
        # No script of the follower's own, which Redis's NOLOOP overlooks.
        "change": "[@1] <write> | MULTI ; (<write> ;)... EXEC | EVAL <incr-each> #<name>",
        "prefixes": "PREFIX '{i}' | PREFIX '{i}a' [PREFIX '{i}b']",
        "wait": "BLPOP <queue>... 0 | BLMOVE <queue> <queue> LEFT RIGHT 0",
        "wake": """EVAL <call-each> #<queue> RPUSH | MULTI ; (RPUSH <queue> 1..9 ;)... EXEC
            | @3 CLIENT UNBLOCK (id-of-1 | id-of-2) [TIMEOUT | ERROR]""",
        "channel": "one | two",
    },
    templates=[
        Template(template, weight=0.5, garble=False)
        for template in [
            """FUNCTION LOAD <library> ; CLIENT PAUSE 9000 WRITE ; [@1 MULTI ;] @1 <request> & ;
                GET <name> ; <resume>""",
            """FUNCTION LOAD <library> ; @1 MULTI ; (@1 <request> ;)... CLIENT PAUSE 9000 WRITE ;
                @1 EXEC & ; GET <name> ; <resume>""",
            """@1 CLIENT TRACKING ON BCAST <prefixes> [NOLOOP] ; (<change> ; @1 PING ;)...
                @1 CLIENT TRACKING OFF ; <write> ; @1 PING""",
            """@2 SUBSCRIBE __redis__:invalidate ;
                @1 CLIENT TRACKING ON BCAST <prefixes> REDIRECT id-of-2 [NOLOOP] ;
                (<change> ; @2 PING ;)...""",
            """<clear> ; @1 <wait> & ; @2 <wait> & ; (<wake> ;)...
                LRANGE '{i}q1' 0 -1 ; LRANGE '{i}q2' 0 -1""",
            """@1 SUBSCRIBE <channel>... ; @2 PSUBSCRIBE t* ; EVAL <publish-each> 0 <channel>... ;
                @1 PING ; @2 PING""",
        ]
    ],
    nestable=False,
)
