"""Keeps each section's latest results, and writes them into docs/performance.md."""

import json
import re
from dataclasses import asdict

from benchmark import chart
from benchmark.driver import OUTPUT
from benchmark.sections import SECTIONS
from benchmark.table import Kind, Row, Table
from harness.servers import ROOT

PAGE = ROOT / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")


def save(section: str, table: Table) -> None:
    (OUTPUT / f"{section}.json").write_text(json.dumps(asdict(table), indent=1))


def saved() -> dict[str, Table]:
    tables = {}
    for section in SECTIONS:
        if (path := OUTPUT / f"{section}.json").exists():
            data = json.loads(path.read_text())
            rows = {k: Row(**row | {"kind": Kind(row["kind"])}) for k, row in data["rows"].items()}
            tables[section] = Table(data["method"], rows)
    return tables


def write(setup: str) -> None:
    """Fill the page's blocks. One that the page lacks is added at its end."""
    tables = saved()
    page = PAGE.read_text() if PAGE.exists() else ""
    blocks = {"setup": setup} | {section: table.markdown() for section, table in tables.items()}
    for name, text in blocks.items():
        opening, closing = f"<!-- bench:{name} -->", f"<!-- /bench:{name} -->"
        block = f"{opening}\n{text}\n{closing}"
        if old := re.search(f"{opening}.*?{closing}", page, re.DOTALL):
            page = page.replace(old[0], block)
        else:
            page += f"\n{block}\n"
    PAGE.write_text(page)
    if missing := chart.SECTIONS - tables.keys():
        print(f"The chart is unchanged: it needs results of {', '.join(sorted(missing))}.")
    else:
        CHART.write_text(chart.draw(tables))
