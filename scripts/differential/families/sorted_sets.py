import re

from differential.family import DataType, Family, Template
from differential.rules import leafwise, normalised, pairs, same_shape
from harness.resp import Reply


def scanned(reply: Reply) -> object:
    """Scores as numbers: in a large set, Redis's ZSCAN alone prints 0.1 with 17 digits."""
    return reply.kind, {(member, score.kind, float(score.data)) for member, score in pairs(reply)}


def same_double(expected: bytes, actual: bytes) -> bool:
    """Several strings of 16 or 17 digits stand for one double, and either server may pick any.

    Zero loses its sign in a packed set, and a stored result is not packed at the same moments.
    """
    if {expected, actual} == {b"0", b"-0"}:
        return True
    both_long = all(re.fullmatch(rb"-?[\d.]{17,}(e.\d+)?", text) for text in (expected, actual))
    return both_long and b"." in expected and float(expected) == float(actual)


FAMILY = Family(
    data_type=DataType(
        "zset",
        create="ZADD <zset> ((<score> <member>)... || <many>)",
        read=["ZRANGE {key} 0 -1 WITHSCORES"],
    ),
    words={
        "member": "1..6 | a | b | c || 1..300 | <value>",
        "score": "0..3 | <float> || 0.1 | 1e20 | 1700000000000123 | -1.5e-9 | +inf",
        "many": " ".join(["-20..20 0..300"] * 220),
        "flags": "{[NX | XX] [GT | LT] [CH]} || (NX | XX | GT | LT | CH | INCR)...",
        "rank": "<index> || -140..140",
        "bound": """-5..5 | -inf | +inf | '(0' | '(1' | '(2.75' | '(-inf' | '(+inf' | 0.5
            || '' | '(' | ' 1' | '1 ' | nan | 1e999 | '[1' | low""",
        "name": "- | + | '[a' | '(a' | '[b' | '(c' | '[2' | '(25' | '[' | '(' || a | '' | -a | ++",
        "limit": "LIMIT (0..3 || <index>) (<count> | -1)",
        "source": "<zset> | <zset> | <set>",
        "sources": "#<source> || <count> <source>",
        "blend": "{[WEIGHTS #=(-2..3 || <score>)] [AGGREGATE (SUM | MIN | MAX | COUNT || AVG)]}",
        "range": """<rank> <rank> [REV] | <bound> <bound> {BYSCORE [REV] [<limit>]}
            || <rank> <rank> <limit> | <bound> <bound> BYSCORE (BYLEX | REV REV)""",
        # Ranges of names are defined only where all scores are equal.
        "level": "ZADD level (0 <member>)... (0 <member>)... [(0 1..300)... || <many-level>]",
        "many-level": " ".join(["0 0..300"] * 220),
        "side": "MIN | MAX",
        "draws": "<count> | -6..-1 || -700 | 700 | -9223372036854775808",
        "no-wait": "0.001 || -1 | soon",
        "wait": "(BZPOPMIN | BZPOPMAX) <zset>... 0 | BZMPOP 0 #<zset> <side> [COUNT 1..3]",
        # A key of another type does not stay: we wait past it, where Redis fails on a later wake.
        "feed": """ZADD <zset> (<score> <member>)... | ZINCRBY <zset> 1 a
            | ZUNIONSTORE <zset> 1 <set> || RPUSH <zset> x ; DEL <=zset>""",
    },
    templates=[
        Template("ZADD <zset> <flags> (<score> <member>)...", weight=6),
        "ZADD <zset> <flags> INCR <score> <member>",
        "ZINCRBY <zset> <score> <member>",
        "(ZREM | ZMSCORE) <zset> <member>...",
        "ZSCORE <zset> <member>",
        "ZCARD <zset>",
        "(ZRANK | ZREVRANK) <zset> <member> [WITHSCORE]",
        "(ZCOUNT | ZCOUNT | ZREMRANGEBYSCORE) <zset> <bound> <bound>",
        Template("ZREMRANGEBYRANK <zset> <rank> <rank>", weight=0.5),
        Template("ZRANGE <zset> <range> [WITHSCORES]", weight=3),
        "ZRANGESTORE <zset> <zset> <range>",
        "ZREVRANGE <zset> <rank> <rank> [WITHSCORES]",
        "(ZRANGEBYSCORE | ZREVRANGEBYSCORE) <zset> <bound> <bound> {[WITHSCORES] [<limit>]}",
        Template("<level>", garble=False),
        "(ZLEXCOUNT | ZREMRANGEBYLEX) (level || <string>) <name> <name>",
        "(ZRANGEBYLEX | ZREVRANGEBYLEX) (level || <string>) <name> <name> [<limit>]",
        "(ZRANGE | ZRANGESTORE <zset>) level <name> <name> {BYLEX [REV] [<limit>]}",
        Template("(ZUNION | ZINTER) <sources> <blend> [WITHSCORES]", weight=2),
        "(ZUNIONSTORE | ZINTERSTORE) <zset> <sources> <blend>",
        "ZDIFF <sources> [WITHSCORES] | ZDIFFSTORE <zset> <sources>",
        "ZINTERCARD <sources> [LIMIT <count>]",
        "(ZPOPMIN | ZPOPMAX) <zset> [<count>]",
        "ZMPOP (#<zset> || <count> <zset>) <side> [COUNT <count>]",
        "ZRANDMEMBER <zset> [<draws> [WITHSCORES]]",
        "ZSCAN <zset> (0 || ten) {[MATCH (? | '[a1]*' | <pattern>)] [COUNT <count>]}",
        # Spoiling one of these could leave a count where the timeout belongs.
        Template(
            """(BZPOPMIN | BZPOPMAX) <zset>... <no-wait>
                | BZMPOP <no-wait> (#<zset> || 0 <zset>) (<side> || MID) [COUNT <count>]""",
            garble=False,
        ),
        Template("MULTI ; <wait> ; EXEC", weight=0.3, garble=False),
        Template(
            "DEL zset:1 zset:2 ; @1 <wait> & ; [@2 <wait> & ;] <feed> [; <feed>]",
            weight=0.3,
            garble=False,
        ),
    ],
    rules={
        "ZSCAN": normalised(scanned),
        "ZRANDMEMBER": same_shape,
        """ZADD ZINCRBY ZSCORE ZMSCORE ZRANK ZREVRANK ZRANGE ZREVRANGE ZRANGEBYSCORE
            ZREVRANGEBYSCORE ZUNION ZINTER ZDIFF ZPOPMIN ZPOPMAX ZMPOP
            BZPOPMIN BZPOPMAX BZMPOP""": leafwise(same_double),
    },
    cursors={"ZSCAN": 2},
)
