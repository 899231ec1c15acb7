from differential.family import Family, Template

FAMILY = Family(
    words={
        # Not '' or ' 7', which are numbers to Redis 7.4 and to us, but not to Redis 8.
        "element": "1..6 || 10 | -2.5 | 1e1 | '7 ' | nan | 1e999 | -inf | word",
        "fill": """DEL sorted ; (RPUSH sorted <element>... <element>... | SADD sorted 1..9...
            || SET sorted text)""",
        "weights": """MSET (w_1 | w_2 | w_3) (-3..3 || heavy) (w_4 | w_5) -3..3 ;
            HSET (h_1 | h_2 | h_3) f -3..3""",
        "get": "GET ('#' | w_* | h_*->f | h_* | w_*->f || fixed | h_*-> | *)",
        "options": "[ASC | DESC] [LIMIT <index> <index>] [<get>...]",
    },
    templates=[
        Template("<fill>", garble=False),
        Template("<weights>", garble=False),
        "(SORT | SORT_RO) sorted {[ALPHA | BY (w_* | h_*->f | nosort)] [ASC | DESC] "
        "[LIMIT <index> <index>] [<get>...]}",
        "SORT sorted [ALPHA | BY (w_* | nosort)] <options> STORE <list> ; LRANGE <=list> 0 -1",
        # Without weights in other keys, which Redis looks up in the order of its hash table.
        Template(
            """DEL ranked ; ZADD ranked (0..3 <element>)... ;
                SORT ranked [ALPHA | BY nosort] <options> [STORE <list>]""",
            garble=False,
        ),
        # Redis leaves the order of equal weights open under ALPHA, so these are all different.
        Template(
            """MSET n_1 pear n_2 (fig | 10) n_3 (plum | 9) ; DEL named ; RPUSH named 3 4 1 2 ;
                SORT named BY n_* ALPHA <options>""",
            garble=False,
        ),
    ],
)
