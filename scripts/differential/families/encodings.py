from differential.family import Family, Template

# Each sequence changes a limit, builds a value, looks at it, and puts the default back.
_LOOK = "OBJECT ENCODING packed ; DEL packed ; CONFIG SET"

FAMILY = Family(
    nestable=False,
    words={"element": "1..9 | 1..9 | a | b | abcdef", "limit": "0..5"},
    templates=[
        Template(text, weight=0.2, garble=False)
        for text in (
            f"""CONFIG SET hash-max-listpack-entries <limit> hash-max-listpack-value 3..7 ;
                (HSET packed <element> <element> ;)...
                {_LOOK} hash-max-listpack-entries 512 hash-max-listpack-value 64""",
            f"""CONFIG SET set-max-intset-entries <limit> set-max-listpack-entries <limit>
                set-max-listpack-value 3..7 ; (SADD packed <element> ;)... {_LOOK}
                set-max-intset-entries 512 set-max-listpack-entries 128 set-max-listpack-value 64
                """,
            f"""CONFIG SET zset-max-listpack-entries <limit> zset-max-listpack-value 3..7 ;
                (ZADD packed 1 <element> ;)...
                {_LOOK} zset-max-listpack-entries 128 zset-max-listpack-value 64""",
            f"""CONFIG SET list-max-listpack-size <limit> ; (RPUSH packed <element>... ;)...
                {_LOOK} list-max-listpack-size -2""",
            f"""CONFIG SET stream-node-max-entries <limit> stream-node-max-bytes (0 | 20..60) ;
                (XADD packed 1-* <element> <element> ; XADD packed 1-* a <element> ;)...
                XTRIM packed MAXLEN ~ <limit> ;
                {_LOOK} stream-node-max-entries 100 stream-node-max-bytes 4096""",
            """CONFIG SET stream-idmp-maxsize 1..5 ;
                (XADD packed 1 f v | XGROUP CREATE packed g 0 MKSTREAM) ;
                CONFIG SET stream-idmp-maxsize 100 ; XINFO STREAM packed ; DEL packed""",
        )
    ],
)
