"""Measures, their samples, and how they compare with the better peer."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import median

OURS = "cachesrv"
NAMES = (OURS, "Redis", "Valkey")
SLOW = 1.5


class Kind(StrEnum):
    COST = "cost"
    """Less is better. Compared as a speed-up."""
    RATE = "rate"
    """More is better. Compared as a speed-up too."""
    AMOUNT = "amount"
    """Less is better. Compared as a share of the peer's."""
    CAPACITY = "capacity"
    """More is better. Compared as a multiple of the peer's."""
    NOTE = "note"
    """Shown, not compared."""


@dataclass
class Row:
    label: str
    unit: str
    kind: Kind
    samples: dict[str, list[float]] = field(default_factory=dict)
    family: str = ""
    """Rows that have one are costs, too many to list, and are summed up by it."""

    def record(self, name: str, value: float) -> None:
        self.samples.setdefault(name, []).append(value)

    def median(self, name: str) -> float:
        return median(self.samples[name])

    @property
    def ratio(self) -> float | None:
        peers = [self.median(name) for name in self.samples if name != OURS]
        if not peers or self.kind == Kind.NOTE:
            return None
        ours = self.median(OURS)
        if self.kind == Kind.COST:
            return _quotient(min(peers), ours)
        return _quotient(ours, min(peers) if self.kind == Kind.AMOUNT else max(peers))

    @property
    def times_redis(self) -> float:
        """Our figure over Redis's, or over Valkey's where Redis has none."""
        peer = next(name for name in NAMES[1:] if name in self.samples)
        return _quotient(self.median(OURS), self.median(peer))

    @property
    def comparison(self) -> str:
        if self.ratio is None:
            return ""
        words = {Kind.AMOUNT: "as much", Kind.CAPACITY: "as many"}.get(self.kind, "as fast")
        return f"{self.ratio:.2f}× {words}"


@dataclass
class Table:
    method: str
    rows: dict[str, Row] = field(default_factory=dict)

    def row(self, label: str, unit: str, kind: Kind) -> Row:
        """The row with this label, added at first use."""
        return self.rows.setdefault(label, Row(label, unit, kind))

    def markdown(self) -> str:
        rows = list(self.rows.values())
        if not all(row.family and row.comparison for row in rows):
            return f"{self.method}\n\n{_listing(rows)}"
        slow = [row for row in rows if row.times_redis > SLOW]
        heading = f"Cases above {SLOW}× Redis's CPU: {len(slow)} of {len(rows)}."
        return "\n\n".join(
            [self.method, _summary(rows), heading, *([_listing(slow)] if slow else [])]
        )


def _listing(rows: list[Row]) -> str:
    names = [name for name in NAMES if any(name in row.samples for row in rows)]
    lines = [
        ["measure", *names, "against the better peer"],
        ["---", *["---:"] * len(names), "---"],
    ]
    for row in rows:
        figures = [number(row.median(name)) if name in row.samples else "" for name in names]
        lines.append([f"{row.label} ({row.unit})", *figures, row.comparison])
    if not any(row.comparison for row in rows):
        lines = [line[:-1] for line in lines]
    return _grid(lines)


def _summary(rows: list[Row]) -> str:
    lines = [
        [
            "family",
            "cases",
            "median, × Redis's CPU",
            "worst",
            "median, × the better peer's",
            "worst",
        ],
        ["---", *["---:"] * 5],
    ]
    for family in [*sorted({row.family for row in rows}), "all"]:
        members = [row for row in rows if family in (row.family, "all")]
        of_redis = [row.times_redis for row in members]
        of_better = [_quotient(1, row.ratio or 0) for row in members]
        figures = [median(of_redis), max(of_redis), median(of_better), max(of_better)]
        lines.append([family, str(len(members)), *map(number, figures)])
    return _grid(lines)


def _grid(lines: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def number(value: float) -> str:
    if math.isinf(value):
        return "not in time"
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


def _quotient(dividend: float, divisor: float) -> float:
    if divisor <= 0:
        return 1 if dividend <= 0 else math.inf
    return dividend / divisor
