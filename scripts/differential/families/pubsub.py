from differential.family import Family, Template
from differential.rules import unordered

FAMILY = Family(
    words={
        "channel": r"news | news.a | sport || '' | '\x00\xff'",
        # At most one pattern matches a channel, since servers try patterns in no set order.
        "glob": "news.* | s?ort | '[m-o]ews' || none*",
        "subscribe": "(SUBSCRIBE | SSUBSCRIBE) <channel>... | PSUBSCRIBE <glob>...",
        "unsubscribe": "(UNSUBSCRIBE | SUNSUBSCRIBE) <channel>... | PUNSUBSCRIBE <glob>...",
        "publish": "(PUBLISH | SPUBLISH) <channel> <value>",
        "inspect": """PUBSUB ((CHANNELS | SHARDCHANNELS) [<glob>] | NUMPAT
            | (NUMSUB | SHARDNUMSUB) [<channel>...])""",
        "event": """@1 <subscribe> | @2 <subscribe> | @1 <unsubscribe> | <publish> | <publish>
            | <inspect> || @1 GET missing | @1 PING <value> | @1 RESET""",
    },
    templates=[
        Template("@1 <subscribe> ; (<event> ;)... (<event> ;)... @1 PING ; @2 PING", weight=0.5),
        # With no argument, several subscriptions would be dropped in no set order.
        Template(
            """@1 (SUBSCRIBE | SSUBSCRIBE | PSUBSCRIBE) <channel> ;
                @1 (UNSUBSCRIBE | SUNSUBSCRIBE | PUNSUBSCRIBE) ; @1 GET missing""",
            weight=0.2,
            garble=False,
        ),
        Template("@1 <subscribe> ; MULTI ; <publish> ; <publish> ; EXEC ; @1 PING", weight=0.1),
        "<publish>",
        "<inspect>",
    ],
    rules={"PUBSUB|CHANNELS PUBSUB|SHARDCHANNELS": unordered},
)
