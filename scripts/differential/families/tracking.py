from differential.family import Family, Template

FAMILY = Family(
    words={
        "prefix": "a | ab | b | ''",
        "option": """BCAST | PREFIX <prefix> | OPTIN | OPTOUT | NOLOOP
            || REDIRECT (987654321 | ten) | UNKNOWN""",
        "setting": "CLIENT (TRACKING (ON || OFF | MAYBE) [<option>...] | CACHING (YES | NO || 1))",
        # Redis remembers a reader after it has left, so each sequence has a key of its own.
        "fresh": "1..1000000000",
        "write": "SET <=fresh> 1 | INCR <=fresh> | DEL <=fresh> | SETNX <=fresh> 2",
    },
    templates=[
        "CLIENT (GETREDIR | TRACKINGINFO)",
        "(@1 <setting> ;)... @1 CLIENT TRACKINGINFO ; @1 CLIENT GETREDIR",
        Template(
            """@1 CLIENT TRACKING ON [OPTIN | OPTOUT] [NOLOOP] ; @1 GET <fresh> ;
                (@1 CLIENT CACHING (YES | NO) ; [@1 (GET | STRLEN | TYPE) <=fresh> ;]
                [@1] <write> ; @1 PING ;)... DEL <=fresh> ; @1 PING""",
            weight=3,
        ),
    ],
    nestable=False,
)
