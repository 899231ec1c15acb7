"""Measures, their samples, and how they compare with the better peer."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import median

OURS = "cachesrv"
NAMES = (OURS, "Redis", "Valkey")


class Kind(StrEnum):
    COST = "cost"
    """Less is better. Compared as a speed-up, which must reach the target."""
    RATE = "rate"
    """More is better. Compared as a speed-up too."""
    AMOUNT = "amount"
    """Less is better. Compared as a share of the peer's, which must stay within the target."""
    LIMIT = "limit"
    """Our own figure must stay within the target, whatever the peers do."""
    FLOOR = "floor"
    """Our own figure must reach the target."""
    NOTE = "note"
    """Shown, not compared."""


@dataclass
class Row:
    label: str
    unit: str
    kind: Kind
    target: float | None = None
    samples: dict[str, list[float]] = field(default_factory=dict)

    def record(self, name: str, value: float) -> None:
        self.samples.setdefault(name, []).append(value)

    def median(self, name: str) -> float:
        return median(self.samples[name])

    @property
    def ratio(self) -> float | None:
        peers = [self.median(name) for name in self.samples if name != OURS]
        if not peers or self._is_own or self.kind == Kind.NOTE:
            return None
        ours = self.median(OURS)
        if self.kind == Kind.COST:
            return _quotient(min(peers), ours)
        return _quotient(ours, max(peers) if self.kind == Kind.RATE else min(peers))

    @property
    def is_met(self) -> bool | None:
        figure = self.median(OURS) if self._is_own else self.ratio
        if figure is None or self.target is None:
            return None
        return figure >= self.target if self._is_speed else figure <= self.target

    @property
    def comparison(self) -> str:
        if self.ratio is None:
            return ""
        return f"{self.ratio:.2f}× {'as fast' if self._is_speed else 'as much'}"

    @property
    def verdict(self) -> str:
        if self.is_met is None:
            return ""
        unit = f" {self.unit}" if self._is_own else "×"
        bound = f"{'≥' if self._is_speed else '≤'} {self.target:g}{unit}"
        return f"{bound}: {'met' if self.is_met else '**missed**'}"

    @property
    def _is_speed(self) -> bool:
        return self.kind in (Kind.COST, Kind.RATE, Kind.FLOOR)

    @property
    def _is_own(self) -> bool:
        return self.kind in (Kind.LIMIT, Kind.FLOOR)


@dataclass
class Table:
    method: str
    rows: dict[str, Row] = field(default_factory=dict)

    def row(self, label: str, unit: str, kind: Kind, target: float | None = None) -> Row:
        """The row with this label, added at first use."""
        return self.rows.setdefault(label, Row(label, unit, kind, target))

    def markdown(self) -> str:
        rows = self.rows.values()
        names = [name for name in NAMES if any(name in row.samples for row in rows)]
        lines = [
            ["measure", *names, "against the better peer", "target"],
            ["---", *["---:"] * len(names), "---", "---"],
        ]
        for row in rows:
            figures = [number(row.median(name)) if name in row.samples else "" for name in names]
            lines.append([f"{row.label} ({row.unit})", *figures, row.comparison, row.verdict])
        if names == [OURS]:
            lines = [[*line[:-2], line[-1]] for line in lines]
        return "\n".join([self.method, "", *(f"| {' | '.join(line)} |" for line in lines)])


def number(value: float) -> str:
    if math.isinf(value):
        return "not in time"
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


def _quotient(dividend: float, divisor: float) -> float:
    if divisor <= 0:
        return 1 if dividend <= 0 else math.inf
    return dividend / divisor
