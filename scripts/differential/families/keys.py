from differential.family import Family, Template
from differential.rules import same_elements, same_shape, unordered

FAMILY = Family(
    words={
        "type": "string | hash | list | set | zset | stream || STRING | unknown",
        "cursor": "0 || ten | 1.5 | 18446744073709551616",
    },
    templates=[
        "(DEL | UNLINK) <key>...",
        "(EXISTS | TOUCH) <key>...",
        "TYPE <key>",
        "KEYS <pattern>",
        "SCAN <cursor> {[MATCH <pattern>] [COUNT <count>] [TYPE <type>]}",
        "RANDOMKEY",
        "DBSIZE",
        "(RENAME | RENAMENX) <key> <key>",
        "COPY <key> <key> {[DB <db>] [REPLACE]}",
        "MOVE <key> <db>",
        Template("SWAPDB <db> <db>", weight=0.2),
        "OBJECT (ENCODING | REFCOUNT | IDLETIME | FREQ) <key>",
        "MEMORY USAGE <key> [SAMPLES <count>]",
        "SELECT <db> ; (<command> ;)... SELECT 0",
        Template("(FLUSHDB | FLUSHALL) [SYNC | ASYNC]", weight=0.1),
    ],
    rules={
        "KEYS": unordered,
        "SCAN": same_elements,
        # Encodings, sizes and idle times describe each server's own insides.
        "RANDOMKEY OBJECT MEMORY|USAGE": same_shape,
    },
    cursors={"SCAN": 1},
)
