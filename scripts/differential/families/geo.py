from differential.family import Family, Template
from differential.grammar import Draw
from differential.rules import close_numbers

# Two cities, both sides of the date line, and the far north and south.
REGIONS = ((2.35, 48.85), (-58.4, -34.6), (179.0, 10.0), (-179.0, 10.0), (20.0, 70.0), (0.0, -82.0))

# The very same float, for which Redis now and then prints a digit more than it takes.
same_floats = close_numbers()


def position(draw: Draw) -> list[bytes]:
    """No two are alike, since places at equal distances may come in any order."""
    spread = draw.random.choice((0.01, 0.9))
    region = draw.random.choice(REGIONS)
    return [b"%.7f" % (degrees + draw.random.uniform(-spread, spread)) for degrees in region]


FAMILY = Family(
    words={
        # Not <zset>: Redis leaves it undefined where a score that is no geohash lies.
        "map": "map:1 | map:2 || missing",
        "source": "<map> || <stream>",
        "place": "1..25",
        "good-position": position,
        "position": "<good-position> || (<good-position> || 181 0 | 0 -85.06 | x 1 | 1 '')",
        "unit": "km | km | KM | mi | m | ft || yd",
        "length": "1..3 | 1..200 | 1000..2000 || 0 | 0.5 | 50000 | -1 | x",
        "centre": "FROMMEMBER <place> | FROMLONLAT <position>",
        "shape": "BYRADIUS <length> <unit> | BYBOX <length> <length> <unit>",
        "order": "{[ASC | DESC] [COUNT <count> [ANY]]}",
        "details": "{[WITHCOORD] [WITHDIST] [WITHHASH]}",
        "store": "(STORE | STOREDIST) found",
        "around": "<position> <length> <unit>",
    },
    rules={
        "GEOPOS GEOSEARCH GEORADIUS GEORADIUS_RO": same_floats,
        "GEORADIUSBYMEMBER GEORADIUSBYMEMBER_RO": same_floats,
    },
    templates=[
        Template("GEOADD <map> {[NX | XX || NX XX] [CH]} (<position> <place>)...", weight=6),
        "(GEOPOS | GEOHASH) <source> [<place>...]",
        "GEODIST <source> <place> <place> [<unit>]",
        Template("GEOSEARCH <source> {<centre> <shape> <order> <details>}", weight=4),
        "(GEORADIUS | GEORADIUS_RO) <source> <around> {<order> (<details> || STORE found)}",
        "(GEORADIUSBYMEMBER | GEORADIUSBYMEMBER_RO) <source> <place> <length> <unit> "
        "{<order> <details>}",
        Template(
            "(GEORADIUS <source> <around> | GEORADIUSBYMEMBER <source> <place> <length> <unit>) "
            "{<order> <store>} ; ZRANGE found 0 -1 WITHSCORES ; DEL found",
            rule=same_floats,
        ),
        Template(
            "GEOSEARCHSTORE found <source> {<centre> <shape> <order> ([STOREDIST] || <details>)} ; "
            "ZRANGE found 0 -1 WITHSCORES ; DEL found",
            rule=same_floats,
        ),
    ],
)
