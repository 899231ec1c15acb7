from differential.family import Family, Template

FAMILY = Family(
    words={
        "offset": "0..40 | 0..400 || -1 | 4294967296 | <bad-integer>",
        "bit": "0 | 1 || 2 | -1 | <bad-integer>",
        "position": "<index> | -50..50",
        "unit": "BYTE | BIT",
        "bytes": r"'\xff\xff\xff' | '\x00\x00' | '\xff\xf0\x00' | <value>",
        "signed": "i1 | i5 | i8 | i16 | i63 | i64",
        "type": "<signed> | u1 | u4 | u8 | u31 | u63 || u64 | i65 | i0 | I8 | U8 | u | 8",
        "field": "<type> (<offset> | '#0' | '#1' | '#3' || '#-1' | '#' | '#4294967296')",
        # Redis saturates upwards when SET gives a narrow field a number near -2^63.
        "number": "-10..10 | -300..300 | 9223372036854775807 | -4294967297 || <bad-integer>",
        "operation": """GET <field> | SET <field> <number> | INCRBY <field> (<number> | <integer>)
            | OVERFLOW (WRAP | SAT | FAIL)""",
    },
    templates=[
        Template("SETBIT <string> <offset> <bit>", weight=2),
        "SET <string> <bytes>",
        "GETBIT <string> <offset>",
        "BITCOUNT <string> [<position> <position> [<unit>]]",
        "BITPOS <string> <bit> [<position> [<position> [<unit>]]]",
        "BITOP (AND | OR | XOR | DIFF | DIFF1 | ANDOR | ONE || NOT) <string> <string>...",
        "BITOP NOT <string> <string>",
        Template("BITFIELD <string> <operation>...", weight=3),
        "BITFIELD_RO <string> (GET <field> || <operation>)...",
    ],
)
