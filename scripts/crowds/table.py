"""The results as Markdown tables."""

import re
from collections.abc import Sequence

from crowds.runner import Cell
from crowds.scenarios import SCENARIOS
from crowds.stacks import Protection
from harness.servers import ROOT


def counts(cells: Sequence[Cell]) -> str:
    """A row for each protection and stack. Stacks with the same counts share one."""
    cells = [cell for cell in cells if not cell.scenario.is_time]
    headings = list(dict.fromkeys(cell.scenario.heading for cell in cells))
    headings.sort(key=[scenario.heading for scenario in SCENARIOS].index)
    rows = []
    for protection in Protection:
        stacks_by_counts: dict[tuple[str, ...], list[str]] = {}
        ours = [cell for cell in cells if cell.protection is protection]
        for title in dict.fromkeys(cell.stack.title for cell in ours):
            row = [cell for cell in ours if cell.stack.title == title]
            texts = tuple(_text([c for c in row if c.scenario.heading == h]) for h in headings)
            stacks_by_counts.setdefault(texts, []).append(title)
        for texts, titles in stacks_by_counts.items():
            stacks = "all" if len(stacks_by_counts) == 1 and len(titles) > 2 else ", ".join(titles)
            rows.append([protection.value, stacks, *texts])
    return _markdown(["with", "stack"], headings, rows)


def times(cells: Sequence[Cell]) -> str:
    cells = [cell for cell in cells if cell.scenario.is_time]
    rows = []
    for title in dict.fromkeys(cell.stack.title for cell in cells):
        row = [cell for cell in cells if cell.stack.title == title]
        rows.append([title, *(_text([c for c in row if c.protection is p]) for p in Protection)])
    return _markdown(["bystanders' median, ms"], [f"with {p.value}" for p in Protection], rows)


def write(cells: Sequence[Cell]) -> None:
    readme = ROOT / "README.md"
    block = r"(?<=<!-- stampedes -->\n).*?(?=<!-- /stampedes -->)"
    readme.write_text(re.sub(block, f"{counts(cells)}\n", readme.read_text(), flags=re.DOTALL))


def _text(cells: Sequence[Cell]) -> str:
    """The counts for one process and for four, or one count if they agree."""
    return " / ".join(dict.fromkeys(str(cell.result) for cell in cells))


def _markdown(labels: list[str], headings: list[str], rows: list[list[str]]) -> str:
    alignment = ["---"] * len(labels) + ["---:"] * len(headings)
    lines = [labels + headings, alignment, *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""
