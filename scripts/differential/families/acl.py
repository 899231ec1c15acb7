"""Every sequence deletes its user, since nothing else would before the next episode.

Commands are sound, as the servers may find different keys in one with a wrong count of keys.
"""

from differential.family import Family, Template
from differential.rules import normalised, pairs
from harness.resp import Reply

HASH_OF_A = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"


def _incidents(log: Reply) -> list[list[tuple[Reply, ...]]]:
    """The entries of ACL LOG, without their times, ids and addresses."""
    return [pairs(entry)[:5] for entry in log.items]


def _as_user(steps: str, weight: float = 1) -> Template:
    """Side connection 1 logs in. It may always PING, which is how its frames are collected."""
    return Template(
        f"""ACL SETUSER u on >pw <grants> +ping ; ACL LOG RESET ; @1 AUTH u pw ; {steps}
        ACL LOG 100 ; @1 RESET ; ACL DELUSER u""",
        weight,
        garble=False,
    )


def _signed(names: str) -> str:
    return " | ".join(f"'{sign}{name}'" for name in names.split() for sign in "+-")


def _with_rights(patterns: str) -> str:
    signs = ("~", "~", "%R~", "%W~", "%rw~")
    return " | ".join(f"'{sign}{pattern}'" for pattern in patterns.split() for sign in signs)


FAMILY = Family(
    words={
        "by-category": _signed(
            """@read @write @keyspace @string @hash @list @set @sortedset @stream @bitmap @geo
            @hyperloglog @pubsub @fast @slow @blocking @dangerous @admin @connection @transaction
            @scripting @array @ALL"""
        ),
        "by-name": _signed(
            """get GET set del mget exists sort eval publish select object object|encoding config
            config|get config|help client client|id xinfo|stream debug cluster|meet"""
        ),
        "commands": "<by-category> | <by-name> || '+SELECT|0' | '+select|1' | '+get|string:1'",
        "keys": _with_rights("*:1 *:[12] string:* list:* s* *:? *"),
        "channels": "&news | &n* | '&[ab]' | &news.*",
        "permission": """<commands> | <keys> | <channels>
            || allkeys | resetkeys | allchannels | resetchannels | allcommands | NOCOMMANDS""",
        "selector": """'(' <permission>... ')' | '(+@all' <keys> '&*)' | '(+get ~*:3)'""",
        "login": f"""on | OFF | nopass | resetpass | '>a' | '>b' | '<a' | '#{HASH_OF_A}'
            | !{HASH_OF_A} | skip-sanitize-payload | sanitize-payload""",
        "mistake": """bogus | +nope | -@nope | '#abc' | %X~a | %~a | %R | '~a b' | '&a b' | '(on)'
            | '(+get' | '+config|nope' | '+config|get|a' | '+get|' | '-select|0' | + | '' """,
        "rule": "<permission> | <login> | <selector> || reset | clearselectors | <mistake>",
        "grants": """(+@all | +@all | +@read +@write) [<commands>...] <keys>... [<channels>...]
            [<selector>]""",
        "channel": "news | news.a | n* | a | other",
        "message": "(PUBLISH | SPUBLISH) <channel> hi",
        "other": """<message> | (SUBSCRIBE | PSUBSCRIBE | SSUBSCRIBE | UNSUBSCRIBE) <channel>...
            | SELECT (0 | 1) | CONFIG (GET a | SET a b | HELP) | CLIENT (ID | LIST)
            | AUTH a | WATCH <key>
            | EVAL a 1 <key> | EVAL_RO a 1 <key> | BLMOVE <key> <key> LEFT LEFT 0 || NOPE | GET""",
    },
    templates=[
        Template(
            """(ACL SETUSER u [<rule>...] ;)... ACL GETUSER u ; ACL LIST ; ACL USERS ;
            ACL SETUSER u +ping ; @1 AUTH u (a | b) ; @1 RESET ;
            ACL DELUSER u [u | nobody]""",
            garble=False,
        ),
        Template(
            """ACL SETUSER u <grants> ; ((ACL DRYRUN u <sound-command> ;)...)...
            (ACL DRYRUN u <other> ;)... ACL DELUSER u""",
            weight=3,
            garble=False,
        ),
        _as_user("(@1 <sound-exact-command> ;)... [@1 <message> ;] @1 ACL WHOAMI ;", weight=2),
        _as_user("@1 SORT missing [BY (nosort | string:*)] [GET ('#' | string:*)] ;"),
        _as_user(
            """(@1 EVAL ('return redis.pcall(unpack(ARGV))' | 'return redis.call(unpack(ARGV))'
            | 'return redis.acl_check_cmd(unpack(ARGV))') 0
            (GET <string> | SET <string> a | MGET <key> <key> | <message>) ;)..."""
        ),
        _as_user(
            """ACL SETUSER u +multi +exec ; @1 MULTI ;
            (@1 (GET <string> | DEL <key> | <message>) ;)...
            ACL SETUSER u (resetchannels | -publish | on) ; @1 EXEC ;"""
        ),
        Template(
            """ACL (LOAD | SAVE | LOG (0 | -1 | ten | 1 2) | DELUSER default | SETUSER 'a b'
            | DRYRUN nobody PING)""",
            weight=0.3,
            garble=False,
        ),
    ],
    rules={"ACL|LOG": normalised(_incidents)},
    nestable=False,
)
