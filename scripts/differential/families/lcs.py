from differential.family import Family
from differential.grammar import Draw


def strand(draw: Draw) -> list[bytes]:
    """Few letters, so that many subsequences tie for longest."""
    return [bytes(draw.random.choices(b"ACGT", k=draw.random.choice((3, 10, 64, 150))))]


FAMILY = Family(
    words={"strand": strand},
    templates=[
        "SET <string> <strand>",
        "LCS <string> <string> [LEN]",
        "LCS <string> <string> {(IDX || LEN IDX) [MINMATCHLEN <count>] [WITHMATCHLEN]}",
    ],
)
