from differential.family import Family, Template
from differential.rules import ticking_milliseconds, ticking_seconds

FAMILY = Family(
    words={"condition": "[NX | XX | GT | LT] || (NX | XX | GT | LT)..."},
    templates=[
        "EXPIRE <key> <seconds> <condition>",
        "PEXPIRE <key> <milliseconds> <condition>",
        "EXPIREAT <key> <unix-seconds> <condition>",
        "PEXPIREAT <key> <unix-milliseconds> <condition>",
        "PERSIST <key>",
        Template("(TTL | PTTL | EXPIRETIME | PEXPIRETIME) <key>", weight=3),
    ],
    rules={"TTL EXPIRETIME": ticking_seconds, "PTTL PEXPIRETIME": ticking_milliseconds},
)
