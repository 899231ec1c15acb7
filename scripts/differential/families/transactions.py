from differential.family import Family, Template

FAMILY = Family(
    words={
        "body": "MULTI ; [(<command> ;)...] (EXEC || DISCARD | MULTI ; EXEC | WATCH <key> ; EXEC)",
        "meddling": """SET <=key> x | DEL <=key> | GET <=key> | SETNX <=key> x | PERSIST <=key>
            | EXPIRE <=key> <seconds> | RENAME <=key> <key> | <command> || FLUSHDB""",
    },
    templates=[
        Template("<body>", weight=4),
        "WATCH <key>... ; [<meddling> ;] [UNWATCH ;] <body> ; UNWATCH",
        Template("WATCH <key>... ; @1 <meddling> ; <body> ; UNWATCH", weight=0.5),
        Template("MULTI ; SELECT <db> ; <command> ; EXEC ; DBSIZE ; SELECT 0", weight=0.5),
        Template("@1 MULTI ; @1 <command> ; (@1 RESET | <command>) ; @1 EXEC", weight=0.2),
        Template("EXEC | DISCARD | UNWATCH", weight=0.3),
    ],
    nestable=False,
)
