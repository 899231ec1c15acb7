from differential.family import Family, Template
from differential.rules import same_shape

# Two strings, a list, a set, a hash and a sorted set.
PAYLOADS = [
    r"'\x00\x02hi\x09\x00\x7f\x99\xce\x24\xda\xb7x\xa5'",
    r"'\x00\xc0\x07\x09\x00\xa4\x3f\x19n\xd7\x2d\xad\x23'",
    r"'\x01\x02\x01x\x01y\x09\x00\xb0\x04m\xff\x7b\x02\xee\xc8'",
    r"'\x02\x02\x01x\x01y\x09\x00\x7c\xc8\xdc\xa4\x45\x02\xc9\x80'",
    r"'\x04\x01\x01x\x01y\x09\x00\xf2\x61\xb8\x36\x12\xe4\x7c\xb7'",
    r"'\x05\x01\x01x\x00\x00\x00\x00\x00\x00\xf8\x3f\x09\x00\x1et\xb1\x56\x5f\xa0k\x2a'",
]
# Empty, with a member twice, cut short, too new, and without a checksum.
BAD_PAYLOADS = [
    r"'\x01\x00\x09\x00\x8b\x0at\x00\x38\x91\x20\xe7'",
    r"'\x02\x02\x01x\x01x\x09\x00\xc2\xf0\x9cjl\x53\xdbt'",
    r"'\x00\x30hi\x09\x00\xa4\x8f\xfc\xe7\x19\x2a\x9e\xb9'",
    r"'\x00\x02hi\x63\x00\x3e\x23\x8b\x05\x34\xfe\x5c\x4b'",
    "garbage",
]

FAMILY = Family(
    words={
        "payload": f"{' | '.join(PAYLOADS)} || {' | '.join(BAD_PAYLOADS)}",
        "usage": "IDLETIME (0..1000 || -1 | x) | FREQ (0..255 || 256 | -1) || IDLETIME 1 FREQ 1",
    },
    templates=[
        "DUMP <key>",
        "RESTORE <key> (0 | 100000000 || -1 | x) <payload> {[REPLACE] [<usage>]}",
        # Without its ABSTTL, the key would expire while it is being compared.
        Template(
            "(RESTORE | RESTORE-ASKING) <key> (0 | 1 | 4102444800000) <payload> {ABSTTL [REPLACE]}",
            garble=False,
        ),
        "LASTSAVE",
    ],
    # We write older layouts than Redis does. scripts/snapshots checks that each reads the other's.
    rules={"DUMP LASTSAVE": same_shape},
)
